package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/internal/config"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/acp"
	"github.com/craik-sdk/craik-go/runner/claude"
	"github.com/craik-sdk/craik-go/runner/codex"
	"github.com/craik-sdk/craik-go/runner/gemini"
	"github.com/craik-sdk/craik-go/runner/script"
)

// builtIn names the runners that are no plugins. The agents' programs come first.
func builtIn() []string {
	return []string{"claude", "codex", "gemini", "script", "prompt-handoff", "fixture"}
}

// runnerNames lists the built-in runners, and then the agents of the user's settings.
func runnerNames(agents map[string]config.Agent) []string {
	return append(builtIn(), slices.Sorted(maps.Keys(agents))...)
}

// RunnerNames lists the built-in runners, the agents of the user's settings and the plugins that
// are runners. It needs no repository. With an error it still returns those that it could find.
func RunnerNames(ctx context.Context, opts *Options) ([]string, error) {
	o := opts.withDefaults()
	plugins, err := o.Plugins.Load(ctx, o.Environ)
	for _, p := range plugins {
		err = errors.Join(err, p.Close())
	}
	agents, settingsErr := userAgents(o)
	return slices.Concat(runnerNames(agents), runnersAmong(plugins)), errors.Join(err, settingsErr)
}

func userAgents(o Options) (_ map[string]config.Agent, err error) {
	if o.Home == "" {
		if o.Home, err = home.Locate(o.Environ); err != nil {
			return nil, err
		}
	}
	settings, err := config.LoadUser(home.Dir(o.Home).Settings())
	if err != nil {
		return nil, err
	}
	return settings.Agents, nil
}

// program returns what is known of an agent's program without looking for it, and
// its adapter. For any other name the adapter is nil.
func program(agents map[string]config.Agent, name string, opts runner.ProgramOptions) (runner.Info, runner.Adapter) {
	switch name {
	case "claude":
		return claude.Info(), claude.New(&opts)
	case "codex":
		return codex.Info(), codex.New(&opts)
	case "gemini":
		return gemini.Info(), gemini.New(&opts)
	}
	if a, ok := agents[name]; ok {
		agent := acp.Agent{Name: name, Command: a.Command, Env: a.Env, Show: a.Show, IdleTimeout: a.IdleTimeout()}
		return agent.Info(), acp.New(agent, &opts)
	}
	return runner.Info{}, nil
}

// Choice is a runner as a person names it. The zero value saves the prompt for
// the person's own agent.
type Choice struct {
	// Name is claude, codex, gemini, script, fixture, prompt-handoff, a plugin's name, that
	// of an agent in the user's config.toml, or auto for the best of those that it enables.
	Name string
	// Mode is live (the default), prompt-handoff or fixture. The last two stand in
	// for the named runner, and start nothing.
	Mode string
	// Script is the JSON file that the script runner plays.
	Script string
	// Program is for an agent's program. A plugin refuses a path, a model and NoSandbox.
	Program runner.ProgramOptions
	// KeepSandbox stops [Choice.Like] from taking over an earlier run's NoSandbox.
	KeepSandbox bool

	// inherited says that the model is an earlier run's, and was not asked for.
	inherited bool
}

// Like fills in what is not set from the runner of an earlier run, to resume it.
// The program's path and sandbox carry over only to the same runner. No run keeps
// its script, so that must be given again.
func (c Choice) Like(earlier runner.Info) Choice {
	c.inherited, c.Program.Model = c.Program.Model == "", cmp.Or(c.Program.Model, earlier.Model)
	if c.Name == "" || c.Name == earlier.ID {
		c.Program.Path = cmp.Or(c.Program.Path, earlier.Program)
		c.Program.NoSandbox = c.Program.NoSandbox || earlier.NoSandbox && !c.KeepSandbox
	}
	if c.Name == "" {
		if c.Name = earlier.ID; earlier.Adapter == "script" {
			c.Name = "script"
		} else if earlier.Mode != runner.ModeScripted {
			c.Mode = cmp.Or(c.Mode, string(earlier.Mode))
		}
	}
	return c
}

// Runner returns the adapter for a choice, or [ErrInvalid] if it names none. Only
// auto looks at the task and at which programs are installed, and gives a reason.
func (h *Host) Runner(ctx context.Context, c Choice, t craik.Task) (adapter runner.Adapter, reason string, err error) {
	switch {
	case c.Name == "auto":
		return h.best(ctx, c, t)
	case c.Name == "script" && c.Script != "":
		adapter, err = script.Load(c.Script)
	default:
		adapter, err = h.named(c)
	}
	return adapter, "", err
}

func (h *Host) named(c Choice) (runner.Adapter, error) {
	mode := runner.Mode(strings.ReplaceAll(c.Mode, "-", "_"))
	if wait := h.opts.WaitForAnswer; wait > 0 && c.Program.GateTimeout == 0 {
		c.Program.GateTimeout = wait + 10*time.Minute // The adapter must not give up first.
	}
	info, live := program(h.agents, c.Name, c.Program)
	switch plugin := h.plugin(c.Name).Runner; {
	case plugin != nil && h.agents[c.Name].Command != nil:
		return nil, invalid("%s is both a plugin and an agent in config.toml: rename one of them", c.Name)
	case live != nil:
	case c.Name == "" || c.Name == "prompt-handoff":
		mode = runner.ModePromptHandoff
	case c.Name == "fixture":
		mode = runner.ModeFixture
	case c.Name == "script":
		return nil, invalid("the script runner needs the file that it is to play")
	case plugin == nil:
		return nil, invalid("unknown runner %q: you have %s; add another as a plugin, or as an agent in your config.toml",
			c.Name, strings.Join(append(runnerNames(h.agents), runnersAmong(h.plugins)...), ", "))
	case c.Program.Path != "" || c.Program.NoSandbox || c.Program.Model != "" && !c.inherited:
		return nil, invalid("%s is a plugin, which takes its settings from its environment and not from --model, --program or --no-sandbox", c.Name)
	default:
		info, live = runner.Info{ID: c.Name}, plugin
	}
	switch mode {
	case "", runner.ModeLive:
		return live, nil
	case runner.ModePromptHandoff:
		return runner.PromptHandoff(info), nil
	case runner.ModeFixture:
		return runner.Fixture(info), nil
	}
	return nil, invalid("unknown mode %q: use live, prompt-handoff or fixture", c.Mode)
}

func (h *Host) best(ctx context.Context, c Choice, t craik.Task) (runner.Adapter, string, error) {
	var candidates []runner.Adapter
	for _, c.Name = range h.Runtime.EnabledRunners() {
		adapter, err := h.named(c)
		if err != nil {
			// The mistake is in the settings, so it is not wrapped as the caller's.
			return nil, "", fmt.Errorf("the runners of config.toml in %s: %s", h.Runtime.Home(), err.Error())
		}
		candidates = append(candidates, adapter)
	}
	if len(candidates) == 0 {
		return nil, "", errors.New(`no runner is enabled: put a line such as runners = ["claude"] in config.toml in ` + h.Runtime.Home())
	}
	return h.Runtime.Choose(ctx, t, candidates...)
}

// Describe returns what a runner can do. An agent's program need not be installed,
// but a plugin is started. An unknown name is [ErrInvalid].
func (h *Host) Describe(ctx context.Context, name string) (runner.Info, error) {
	if info, live := program(h.agents, name, runner.ProgramOptions{}); live != nil {
		return info, nil
	}
	if name == "script" {
		return script.New(script.Script{Report: runner.Report{Summary: "none"}, Steps: []script.Step{}}).Describe(ctx)
	}
	adapter, err := h.named(Choice{Name: name})
	if err != nil {
		return runner.Info{}, err
	}
	return adapter.Describe(ctx)
}

// Profiles returns every runner with the trust that it has here. A plugin that is
// not available is left out, and Progress is told why.
func (h *Host) Profiles(ctx context.Context) (profiles []runner.Profile, err error) {
	for _, name := range slices.Concat(runnerNames(h.agents), runnersAmong(h.plugins)) {
		switch info, err := h.Describe(ctx, name); {
		case errors.Is(err, runner.ErrUnavailable):
			h.warn(err)
		case err != nil:
			return nil, err
		default:
			profiles = append(profiles, h.Runtime.Profile(info))
		}
	}
	return profiles, nil
}

func runnersAmong(plugins []Plugin) []string {
	usable := lists.Filter(plugins, func(p Plugin) bool { return p.Runner != nil && p.Err == nil })
	return lists.Map(usable, func(p Plugin) string { return p.Name })
}
