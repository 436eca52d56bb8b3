package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/craik-sdk/craik-go/craik/host"
	"github.com/craik-sdk/craik-go/policy"
)

func (a *app) setupCommand() *cobra.Command {
	var (
		req              host.SetupRequest
		remove, own, all bool
		flags            *taskFlags
		cmd              *cobra.Command
	)
	cmd = a.command("setup RUNNER", "Put your own agent under a standing task, or print the settings that do", func(ctx context.Context, args []string) (err error) {
		a.verbatim, req.Runner = true, args[0]
		if remove {
			if flags.given() != "" {
				return usage("--remove makes no task, so it does not take %s", flags.given())
			}
			return a.removeSetup(ctx, req)
		}
		req.Task, err = flags.build("")
		if req.Task.Worktree = cmd.Flags().Changed("worktree"); req.TaskID != "" && flags.given() != "" && !req.Task.Worktree {
			err = usage("%s cannot change a task that is locked: `craik task grant` adds grants to one", flags.given())
		}
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("profile") {
			req.Task.Profile = ""
		}
		if all {
			req.Import = host.ImportAll
		} else if own {
			req.Import = host.ImportOwn
		}
		setup, err := a.host.Setup(ctx, req)
		if err := a.printResult(setup, err, func(s *screen) { a.showSetup(s, setup) }); err != nil {
			return err
		}
		if !req.Merge || a.json || !onTerminal() || cmd.Flags().Changed("import") || all {
			return nil
		}
		return a.offerImport(ctx, req.Runner, setup)
	})
	set := cmd.Flags()
	set.StringVar(&req.TaskID, "task", "", "the standing `task` (default: the installed one, or a new one if the other flags differ from its)")
	set.BoolVar(&req.Merge, "merge", false, "add the settings to the repository's files")
	set.BoolVar(&remove, "remove", false, "take them out again")
	set.BoolVar(&own, "import", false, "add your allow and deny lists for that program to the task, and the repository's deny list")
	set.BoolVar(&all, "import-all", false, "add the repository's allow list too")
	durationFlag(set, &req.Patience, "patience", "the `time` that a proof may take when the agent stops (default: 5m)")
	for _, name := range []string{"merge", "import", "import-all", "patience"} {
		cmd.MarkFlagsMutuallyExclusive("remove", name)
	}
	flags = addTaskFlags(cmd)
	return cmd
}

func (a *app) removeSetup(ctx context.Context, req host.SetupRequest) error {
	r, err := a.host.RemoveSetup(ctx, req.Runner, req.TaskID)
	return a.printResult(r, err, func(s *screen) {
		if s.list("Took Craik out of", r.Changed); len(r.Changed) == 0 {
			s.line("Nothing is set up for %s in %s.", req.Runner, r.Root)
		}
		s.list("Ended these conversations, each with its handoff", r.Ended)
		if r.Closed {
			s.line("Closed %s. Its records stay, and a set-up with --task opens it again.", r.TaskID)
		} else if r.TaskID != "" {
			s.line("%s stays open, since another set-up or a run has it.", r.TaskID)
		}
	})
}

func (a *app) showSetup(s *screen, setup *host.Setup) {
	s.line("The standing task is %s.", setup.TaskID)
	if setup.Kept {
		s.line("It is kept from an earlier set-up, with all that it was granted since.")
	}
	if setup.Replaces != "" {
		s.line("It takes the place of %s, which was set up otherwise. To keep that one, give --task %[1]s; `craik task grant` adds to it.", setup.Replaces)
		s.list("No longer granted", each(setup.Dropped, policy.Grant.String))
	}
	if setup.Root != a.rt.Repo().Root() {
		s.line("It has a work tree of its own. The settings belong there, and so does your agent: %s", setup.Root)
	}
	for _, f := range setup.Files {
		if setup.Merged {
			s.line("Merged the settings into %s.", f.Path)
			continue
		}
		s.line("Add this to %s, or run again with --merge --task %s:", f.Path, setup.TaskID)
		s.block("  ", f.Content)
	}
	showPermissions(s, setup.Permissions)
	if len(setup.Suggested) > 0 {
		s.line("The task has no validation, so nothing checks the agent's \"done\". Run set-up again with these flags and:%s",
			strings.Join(each(setup.Suggested, func(command string) string { return " --validate '" + strings.ReplaceAll(command, "'", `'\''`) + "'" }), ""))
	}
	for _, warning := range setup.Warnings {
		s.line("%s", warning)
	}
	s.line("%s", setup.Advice)
}

// offered selects the rules that one kind of import would add.
func offered(needs host.Import) func(host.Permission) bool {
	return func(p host.Permission) bool { return !p.Held && p.Needs == needs }
}

func showPermissions(s *screen, found []host.Permission) {
	show := func(heading string, belongs func(host.Permission) bool) {
		var lines []string
		file := ""
		for _, p := range found {
			if !belongs(p) {
				continue
			}
			if p.File != file {
				file, lines = p.File, append(lines, "in "+p.File)
			}
			switch verb := either(p.Deny, "deny", "allow"); {
			case p.Skipped == "":
				lines = append(lines, fmt.Sprintf("- %s %s", verb, strings.Join(each(p.Grants, policy.Grant.String), ", ")))
			case p.Deny:
				lines = append(lines, fmt.Sprintf("- deny %s: %s", clip(p.Rule, 200), p.Skipped))
			default:
				lines = append(lines, "- "+strings.TrimPrefix(clip(p.Rule, 200)+": "+p.Skipped, ": "))
			}
		}
		s.list(heading, lines)
	}
	show("The task has these of the program's own rules", func(p host.Permission) bool { return p.Held })
	show("--import adds these rules to the task", offered(host.ImportOwn))
	show("The repository allows these, and anybody who commits may have written them. --import-all adds them too", offered(host.ImportAll))
	show("These cannot be carried over", offered(""))
}

func (a *app) offerImport(ctx context.Context, runnerID string, setup *host.Setup) error {
	req := host.SetupRequest{Runner: runnerID, TaskID: setup.TaskID}
	for _, offer := range []struct {
		choice   host.Import
		question string
	}{{host.ImportOwn, "Add the rules listed for --import?"}, {host.ImportAll, "Add those that the repository allows?"}} {
		if !slices.ContainsFunc(setup.Permissions, offered(offer.choice)) {
			continue
		}
		if reply, _ := ask(ctx, new(screen), offer.question+" y or n:"); !slices.Contains([]string{"y", "yes"}, strings.ToLower(reply)) {
			break
		}
		req.Import = offer.choice
	}
	if req.Import == "" {
		return nil
	}
	if _, err := a.host.Setup(ctx, req); err != nil {
		return err
	}
	return a.done("Added them to " + setup.TaskID + ".")
}
