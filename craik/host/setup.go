package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/standing"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/executor"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// SetupRequest says which of a person's agents goes under which task.
type SetupRequest struct {
	// Runner is claude, codex or gemini.
	Runner string
	// TaskID names the standing task. Without it, the task that is installed stays if Task is
	// zero or only repeats it. Otherwise a new one is made from Task, whose Request may be empty.
	TaskID string
	Task   craik.Task
	// Merge writes the settings into the work tree's files. Only a person may.
	Merge bool
	// Import adds rules of the program's own lists to the task. Only a person may.
	Import Import
	// Patience is how long a proof may take when the agent stops. The default is what is
	// installed, or else [hook.DefaultPatience].
	Patience time.Duration
	// Program is the path of what the agent starts, by default this program. It must
	// take the commands hook and mcp with the flags that the craik command has for
	// them, and for a confined task the command confined. A craik-hook beside it is used as the hook where it can be.
	Program string
}

// Setup is the settings that put a person's agent under a standing task.
type Setup struct {
	TaskID string `json:"task_id"`
	Merged bool   `json:"merged"`
	// Root is the work tree in which the settings belong. A task may have its own.
	Root string `json:"root"`
	hook.Setup
	// Kept says that the task is that of an earlier set-up.
	Kept bool `json:"kept"`
	// Replaces names another task that was installed, and Dropped those of its grants that this one lacks.
	Replaces string         `json:"replaces,omitempty"`
	Dropped  []policy.Grant `json:"dropped_grants,omitempty"`
	// Permissions are the rules in the program's own lists.
	Permissions []Permission `json:"permissions,omitempty"`
	// Suggested lists validation commands for a task that has none.
	Suggested []string `json:"suggested_validation,omitempty"`
	// Warnings say what will not work as the person may expect.
	Warnings []string `json:"warnings,omitempty"`
}

// Setup returns the settings that have a person's own agent ask the gate and use
// Craik's tools. A runner that has no hooks is [ErrInvalid]. A merge that would be
// refused is refused before any task is made.
//
// A new task follows the installed one and keeps its denials, and a merge closes that one as
// [Host.RemoveSetup] does. One is also made for the same
// request once craik.toml has new limits. What a merge writes does not count as the agent's
// change, and goes to the task's own work tree if it has one. A task whose prompt handoff
// is waiting gets only the gate, which denies a call that needs a person. Hook lines from
// an older set-up still work, more slowly, until a repeat replaces them. The address of a
// PostgreSQL store is never written down.
func (h *Host) Setup(ctx context.Context, req SetupRequest) (*Setup, error) {
	if err := checkHooks(req.Runner); err != nil {
		return nil, err
	}
	if req.Import != "" && req.Import != ImportOwn && req.Import != ImportAll {
		return nil, invalid("cannot import %q: use %s or %s", req.Import, ImportOwn, ImportAll)
	}
	if req.Task.Worktree {
		return nil, invalid("your own agent works where you start it: add a git worktree yourself, and run this there")
	}
	if req.Patience < 0 {
		return nil, invalid("the patience is %v: it cannot be negative", req.Patience)
	}
	there, err := h.Runtime, error(nil)
	if req.Merge || req.Import != "" {
		err = RequirePerson("change an agent's settings", &h.opts)
	}
	if err == nil && req.TaskID != "" {
		there, err = there.ForTask(ctx, req.TaskID)
	}
	if err != nil {
		return nil, err
	}
	s := &Setup{TaskID: req.TaskID, Merged: req.Merge, Root: there.Repo().Root()}
	installed, _ := hook.Installed(req.Runner, s.Root) // A merge says what is wrong with the files.
	if req.Patience == 0 {
		req.Patience, _ = time.ParseDuration(flagIn(installed.Conversation, "--patience"))
	}
	old, err := h.installedTask(ctx, installed)
	if err == nil && s.TaskID == "" {
		s.TaskID, err = h.repeated(ctx, req, old)
		s.Kept = s.TaskID != ""
	}
	t := &req.Task
	if err == nil && s.TaskID != "" {
		t, err = there.Task(ctx, s.TaskID)
	}
	if err != nil {
		return nil, err
	}
	confined := t.Profile == policy.Confined
	if confined {
		info, err := cmp.Or(h.opts.Executor, executor.Bubblewrap("")).Describe(ctx)
		if err == nil && !info.Confines {
			err = fmt.Errorf("%w: the executor %s confines nothing", executor.ErrUnavailable, info.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", policy.ErrRefused, err)
		}
	}
	commands, err := h.standingCommands(ctx, req, s.Root, confined)
	if err == nil && req.Merge {
		err = hook.Check(req.Runner, s.Root, commands)
	}
	if err != nil {
		return nil, err
	}
	if s.TaskID == "" {
		if s.TaskID, err = h.succeed(ctx, req, old); err != nil {
			return nil, err
		}
	}
	if s.Permissions, err = h.permissions(ctx, there, req, s.TaskID); err == nil {
		err = s.advise(ctx, there, req.Runner, t, old)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; try again with --task %s", err, s.TaskID)
	}
	for _, command := range []*[]string{&commands.Hook, &commands.Conversation, &commands.MCP} {
		if *command != nil {
			*command = append(*command, "--task", s.TaskID)
		}
	}
	if confined {
		commands.StandIn = h.standIn(commands.Hook[0], s.Root, s.TaskID)
	}
	if s.Setup, err = hook.Settings(req.Runner, commands); err == nil && req.Merge {
		err = there.Adopt(ctx, func() error {
			_, err := hook.Merge(req.Runner, s.Root, commands)
			return err
		})
		if err == nil {
			err = standing.Set(ctx, there.Receipts(), there.Actor(), s.TaskID, false)
		}
		if err == nil && s.Replaces != "" {
			_, _, err = release(ctx, there, req.Runner, s.Replaces)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w; try again with --task %s", err, s.TaskID)
	}
	if req.Runner != "claude" {
		s.Advice += " In a linked worktree no hook runs until these settings are committed."
	}
	return s, nil
}

// advise adds what the person should know of the task, and of the one before it, which may be nil.
func (s *Setup) advise(ctx context.Context, there *craik.Runtime, runnerID string, t, old *craik.Task) error {
	_, now, err := policy.ReadLock(ctx, there.Journal(), s.TaskID)
	if err != nil {
		return err
	}
	if s.Kept = s.Kept || old != nil && old.ID == s.TaskID; old != nil && old.ID != s.TaskID {
		_, before, err := policy.ReadLock(ctx, there.Journal(), old.ID)
		if err != nil {
			return err
		}
		s.Replaces, s.Dropped = old.ID, missing(before.Grants, now.Grants)
		if lost := slices.DeleteFunc(slices.Clone(old.Validate), func(c string) bool { return slices.Contains(t.Validate, c) }); len(lost) > 0 {
			s.Warnings = append(s.Warnings, fmt.Sprintf("This task does not validate with %q, as the one before did.", lost))
		}
	}
	if _, limited := now.Budgets[policy.SpendUSD]; limited {
		s.Warnings = append(s.Warnings, "The budget spend_usd cannot be counted under hooks, which are not told the cost. It will stop nothing.")
	}
	if now.Profile == policy.Strict && !now.ReadOnly && !slices.ContainsFunc(now.Grants, func(g policy.Grant) bool { return g.Capability == policy.RepoWrite }) {
		s.Warnings = append(s.Warnings, "No write is granted, so each edit will be put to you. To grant them: craik task grant "+s.TaskID+" --allow-write '**'")
	}
	if err := s.warnOfUngrantedValidation(ctx, there, runnerID, t); err != nil {
		return err
	}
	if warning := worktreeWarning(runnerID, there.Repo().GitDirs()); warning != "" {
		s.Warnings = append(s.Warnings, warning)
	}
	if len(t.Validate) == 0 && !t.ReadOnly {
		s.Suggested, err = there.SuggestValidation(ctx)
	}
	return err
}

// warnOfUngrantedValidation is for a person who expects that naming a command also grants it.
func (s *Setup) warnOfUngrantedValidation(ctx context.Context, there *craik.Runtime, runnerID string, t *craik.Task) error {
	if len(t.Validate) == 0 {
		return nil
	}
	gate, err := there.Gate(ctx, s.TaskID, journal.Agent(runnerID))
	if err != nil {
		return err
	}
	var flags []string
	for _, command := range t.Validate {
		d, err := gate.Preview(ctx, policy.Action{Capability: policy.ShellExecute, Target: command})
		if err != nil {
			return err
		}
		for _, g := range d.Needs {
			if d.Effect == policy.Ask && g.Capability == policy.ShellExecute {
				flags = append(flags, "--allow-shell '"+strings.ReplaceAll(g.Target, "'", `'\''`)+"'")
			}
		}
	}
	if len(flags) > 0 {
		s.Warnings = append(s.Warnings, "Craik runs the validation, but the agent must ask you before it does. To let it: craik task grant "+s.TaskID+" "+strings.Join(flags, " "))
	}
	return nil
}

// worktreeWarning is for a set-up in a linked worktree, of a program that reads the hooks of the main one.
func worktreeWarning(runnerID string, gitDirs []string) string {
	if len(gitDirs) < 2 || filepath.Base(gitDirs[1]) != ".git" {
		return ""
	}
	main := filepath.Dir(gitDirs[1])
	switch there, _ := hook.Installed(runnerID, main); {
	case runnerID == "codex" && len(there.Hook) == 0:
		return "Codex reads its hooks only from the main worktree, so none runs here until you run craik setup in " + main + "."
	case runnerID == "claude" && len(there.Hook) > 0:
		return "Claude Code also runs the hooks of " + main + " here, so each call is decided twice. Take one set-up out with --remove."
	}
	return ""
}

// standingCommands returns what an agent's program is to start for a work tree, all but the task.
func (h *Host) standingCommands(ctx context.Context, req SetupRequest, root string, confined bool) (_ hook.Commands, err error) {
	self := req.Program
	if self == "" {
		if self, err = os.Executable(); err != nil {
			return hook.Commands{}, err
		}
	}
	under := []string{"--runner", req.Runner, "--home", h.Runtime.Home()}
	var named []string
	if h.opts.Project != "" {
		named = []string{"--project", h.opts.Project}
	}
	c := hook.Commands{MCP: slices.Concat([]string{self, "mcp"}, under, named), Patience: req.Patience, Local: true}
	c.Hook = slices.Concat([]string{self, "hook"}, under, named)
	if confined {
		c.Hook, c.StandIn = append(c.Hook, "--confine"), h.standIn(self, root, req.TaskID)
	}
	var passOn []string
	// A prompt handoff is a run already, which wants only the gate.
	if run, _ := h.Runtime.FindRun(ctx, req.TaskID); run == nil || run.Phase == craik.Ended || run.Runner.Mode != runner.ModePromptHandoff {
		c.Hook, passOn = append(slices.Insert(c.Hook, 2, "--conversation"), "--root", root), []string{"--conversation", self}
		if c.Patience > 0 {
			c.Hook = append(c.Hook, "--patience", c.Patience.String())
		}
		c.Conversation = slices.Clone(c.Hook)
	}
	// Without the runtime, a hook confines nothing, looks nothing up, and knows no host's store or key.
	if !confined && (h.opts.Records == nil || h.onPostgres) && h.opts.Key == (receipt.Key{}) {
		where := slices.Concat(under, []string{"--project", h.Runtime.Journal().Project(), "--root", root})
		quick, err := exec.LookPath(filepath.Join(filepath.Dir(self), "craik-hook"))
		switch {
		case err == nil && h.onPostgres:
			c.Hook = slices.Concat([]string{quick, "--postgres"}, where, passOn)
		case err == nil:
			c.Hook = slices.Concat([]string{quick}, where, passOn)
		case passOn != nil:
			c.Hook = slices.Concat([]string{self, "hook", "--conversation"}, where)
		default:
			c.Hook = slices.Concat([]string{self, "hook"}, where)
		}
	}
	c.Env, err = h.opts.Plugins.Variables(ctx, h.opts.Environ)
	c.Env = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Env, strings.Fields(backendVariables)))))
	return c, err
}

// standIn returns how the command lines start that run a task's confined commands.
func (h *Host) standIn(program, root, taskID string) []string {
	// The hook and Codex's rule must spell it alike.
	if target, err := filepath.EvalSymlinks(program); err == nil {
		program = target
	}
	return []string{program, "confined", "--home", h.Runtime.Home(), "--project", h.Runtime.Journal().Project(), "--root", root, "--task", taskID, "--"}
}

// ConfiningHookGate is [craik.Runtime.ConfiningHookGate] with the stand-in that [Host.Setup]
// prepares for: this program's command confined, as the craik command has it.
func (h *Host) ConfiningHookGate(ctx context.Context, taskID string, agent journal.Actor) (hook.Gate, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	there, err := h.Runtime.ForTask(ctx, taskID)
	if err != nil {
		return nil, err
	}
	return there.ConfiningHookGate(ctx, taskID, agent, h.standIn(self, there.Repo().Root(), taskID))
}

// backendVariables are what the MCP server reads to reach the stores and the sources.
const backendVariables = `CRAIK_HOME XDG_STATE_HOME CRAIK_MEMORY_BACKEND CRAIK_STIGMEM_URL CRAIK_STIGMEM_API_KEY CRAIK_SHARED_TIMEOUT
	CRAIK_POSTGRES_URL CRAIK_LEDGER_KEY CRAIK_LEDGER_KEY_FILE PGPASSWORD PGPASSFILE GH_TOKEN GITHUB_TOKEN HTTP_PROXY HTTPS_PROXY NO_PROXY SSL_CERT_FILE`

// StandingTask returns the task under which a person's own agent works: the one
// that is named, or else the last that has an open run.
func (h *Host) StandingTask(ctx context.Context, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	run, err := journal.Last[craik.Run](ctx, h.Runtime.Journal(), journal.Filter{State: new(craik.Run).Label().State})
	if run == nil {
		return "", cmp.Or(err, errors.New("there is no standing task: name one with --task, or see `craik setup`"))
	}
	return run.TaskID, nil
}
