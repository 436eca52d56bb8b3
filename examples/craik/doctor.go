package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/craik-sdk/craik-go/evidence/redact"
	"github.com/craik-sdk/craik-go/internal/config"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/internal/privatefile"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/sqlite"
	"github.com/craik-sdk/craik-go/memory/stigmem"
	"github.com/craik-sdk/craik-go/plugins"
)

// checkup collects what the doctor finds.
type checkup struct {
	OK     bool    `json:"ok"`
	Checks []check `json:"checks"`
}

func (c *checkup) note(name, result, detail string) {
	c.OK = c.OK && result != "fail"
	c.Checks = append(c.Checks, check{name, result, redact.FromEnv(os.Environ()).String(detail)})
}

// test notes a check, and reports whether it passed.
func (c *checkup) test(name, detail string, err error) bool {
	if err != nil {
		c.note(name, "fail", err.Error())
	} else {
		c.note(name, "pass", detail)
	}
	return err == nil
}

func (a *app) doctorCommand() *cobra.Command {
	return a.bare("doctor", "Check git, your home, the runners and the backends", func(ctx context.Context, _ []string) error {
		c := &checkup{OK: true}
		checkGit(ctx, c)
		if settings, usable := checkHome(c); usable {
			a.checkRunners(ctx, c, settings, checkPlugins(ctx, c))
			a.checkProject(ctx, c)
			checkDatabase(ctx, c)
		}
		if home.Backend(os.Environ()) == "stigmem" {
			checkStigmem(ctx, c)
		}
		return a.judge(c.OK, c, func(s *screen) {
			for _, found := range c.Checks {
				s.line("%s  %s: %s", found.Result, found.Name, found.Output)
			}
		})
	})
}

func checkGit(ctx context.Context, c *checkup) {
	version, err := git.Value(ctx, ".", "version")
	var major, minor int
	if _, scanErr := fmt.Sscanf(version, "git version %d.%d", &major, &minor); scanErr == nil && slices.Compare([]int{major, minor}, []int{2, 31}) < 0 {
		err = fmt.Errorf("%s is too old: Craik needs 2.31", version)
	}
	c.test("git", version, err)
}

func checkHome(c *checkup) (settings config.User, usable bool) {
	dir, err := home.Make("", os.Environ(), "")
	if err == nil {
		err = cmp.Or(privatefile.Write(dir.RunFile("", "probe"), nil), os.Remove(dir.RunFile("", "probe")))
	}
	if !c.test("home", string(dir), err) {
		return settings, false
	}
	for _, path := range []string{dir.Database(), dir.KeyFile()} {
		if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			c.note("home", "fail", path+" is open to other users: chmod 600 it")
		}
	}
	settings, err = config.LoadUser(dir.Settings())
	return settings, c.test("settings", dir.Settings(), err)
}

func checkDatabase(ctx context.Context, c *checkup) {
	dir, _ := home.Locate(os.Environ()) // The home was found before.
	path := home.Dir(dir).Database()
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return
	}
	store, err := sqlite.Open(ctx, path)
	if err == nil {
		err = errors.Join(store.Check(ctx), store.Close())
	}
	c.test("database", "no page is damaged", err)
}

// checkPlugins starts each plugin, and returns the names of those that are runners.
func checkPlugins(ctx context.Context, c *checkup) (runners []string) {
	folder, err := plugins.UserFolder(os.Environ())
	entries, listErr := folder.List(ctx)
	if err := cmp.Or(err, listErr); err != nil {
		c.test("plugins", "", err)
	}
	for _, e := range entries {
		p, err := plugins.Load(ctx, e.Path, e.Options(os.Environ()))
		if c.test("plugin "+e.Name, "it starts", err) {
			if _ = p.Close(); p.Runner != nil {
				runners = append(runners, e.Name)
			}
		}
	}
	return runners
}

func (a *app) checkRunners(ctx context.Context, c *checkup, settings config.User, known []string) {
	for _, program := range programs() {
		known = append(known, program.ID)
		adapter, _ := new(runnerFlags).named(a, program.ID) // Each program has an adapter.
		if info, err := adapter.Describe(ctx); err != nil && !slices.Contains(settings.Runners, program.ID) {
			c.note("runner "+program.ID, "skip", err.Error())
		} else {
			c.test("runner "+program.ID, info.Version, err)
		}
	}
	for _, id := range slices.Concat(settings.Runners, slices.Sorted(maps.Keys(settings.Trust))) {
		if !slices.Contains(append(known, "script", "fixture", "prompt-handoff"), id) && !strings.HasPrefix(id, "script-") {
			c.note("settings", "warn", fmt.Sprintf("config.toml names the runner %q, and this program has none of that name", id))
		}
	}
}

func (a *app) checkProject(ctx context.Context, c *checkup) {
	if _, err := git.Run(ctx, ".", "rev-parse", "--show-toplevel"); err != nil {
		c.note("project", "skip", "this is no git work tree, so its settings, store and ledger were not checked")
		return
	}
	err := a.opened(func(ctx context.Context, _ []string) error {
		c.note("project", "pass", fmt.Sprintf("%s, with the backend %s", a.rt.Project(), home.Backend(os.Environ())))
		verdict, err := a.rt.Receipts().Verify(ctx)
		if err == nil && !verdict.OK {
			err = errors.New(verdict.Problem + " " + verdict.BadReceipt)
		}
		c.test("ledger", fmt.Sprintf("all %d entries verify", verdict.Leaves), err)
		if a.opts.Shared != nil {
			_, err := a.opts.Shared.Search(ctx, memory.SearchRequest{Project: a.rt.Project(), Text: "doctor", Limit: 1})
			c.test("shared store", "it answers", err)
		}
		failures, err := a.rt.Memory().Failures(ctx)
		if len(failures) > 0 {
			c.note("memory", "warn", fmt.Sprintf("%d facts are not published (%s): try `craik memory publish`", len(failures), failures[0].Error))
		}
		return err
	})(ctx, nil)
	if err != nil {
		c.test("project", "", err)
	}
}

func checkStigmem(ctx context.Context, c *checkup) {
	var node stigmem.Node
	store, err := stigmem.FromEnv(os.Environ())
	if err == nil {
		node, err = store.Connect(ctx)
	}
	if c.test("stigmem", node.URL, err) && !node.CanWrite {
		c.note("stigmem", "warn", "your key can only read")
	}
}
