// Package plugintest runs a plugin's program through the conformance suite of each
// interface that it offers. `craik plugins check` calls it, and so can an author's tests:
//
//	func TestPlugin(t *testing.T) { plugintest.Run(t, "bin/my-plugin", nil) }
//
// The suites are memorytest, runnertest, evidencetest and critictest. Those checks of a source that
// change its content run only through evidencetest itself. docs/guides/runner-plugin.md lists what
// a runner must do.
package plugintest

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik/critic/critictest"
	"github.com/craik-sdk/craik-go/evidence/evidencetest"
	"github.com/craik-sdk/craik-go/internal/testkit/fakemodel"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/memorytest"
	"github.com/craik-sdk/craik-go/plugins"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/runnertest"
	"github.com/craik-sdk/craik-go/runner/script"
)

// Options says how to start a plugin, and what the suites cannot find out.
type Options struct {
	plugins.Options
	// Locator leads to something in the plugin's source. Without it the checks
	// of pinning and probing are skipped.
	Locator string
	// ScriptedModel gives a runner a model that is told what to answer, at an
	// OpenAI-compatible OPENAI_BASE_URL with OPENAI_API_KEY, and so makes every check.
	// Otherwise it gets those of [runnertest.UnknownModel].
	ScriptedModel bool
}

// Run runs the suites. That of a store leaves facts in it, under made-up projects.
// opts may be nil.
func Run(t *testing.T, path string, opts *Options) {
	o := *cmp.Or(opts, &Options{})
	load := func(t *testing.T, env ...string) *plugins.Plugin {
		with := o.Options
		with.Env = slices.Concat(o.Env, env)
		p, err := plugins.Load(t.Context(), path, &with)
		require.NoError(t, err)
		t.Cleanup(func() { _ = p.Close() })
		return p
	}
	p := load(t)
	if p.Store != nil {
		t.Run("store", func(t *testing.T) { memorytest.TestStore(t, func(*testing.T) memory.Store { return p.Store }) })
	}
	if p.Source != nil {
		t.Run("source", func(t *testing.T) { evidencetest.RunReadOnly(t, p.Source, o.Locator) })
	}
	if p.Critic != nil {
		t.Run("critic", func(t *testing.T) { critictest.Run(t, p.Critic) })
	}
	if p.Runner != nil {
		h := runnertest.Harness{Model: runnertest.UnknownModel, New: func(*testing.T, runnertest.Scenario) runner.Adapter { return p.Runner }}
		if o.ScriptedModel {
			h = runnertest.Harness{New: func(t *testing.T, s runnertest.Scenario) runner.Adapter {
				model := fakemodel.Act(t, s.Steps, s.Replies, s.FailStatus, s.Credential)
				t.Cleanup(func() { assertToldOfRefusal(t, s, model) })
				return load(t, "OPENAI_BASE_URL="+model.URL+"/v1", "OPENAI_API_KEY="+model.Key).Runner
			}}
		}
		t.Run("runner", func(t *testing.T) {
			if _, err := h.New(t, runnertest.Scenario{Credential: rand.Text()}).Describe(t.Context()); err != nil {
				t.Fatalf("Describe failed, so no check can be made: %v", err)
			}
			runnertest.Run(t, h)
		})
	}
}

// assertToldOfRefusal makes the one check that needs the model's side. The suite's gate
// refuses commands with "denied" in them.
func assertToldOfRefusal(t *testing.T, s runnertest.Scenario, model *fakemodel.Server) {
	refused := slices.ContainsFunc(s.Steps, func(step script.Step) bool { return strings.Contains(step.Shell, "denied") })
	if refused && !t.Failed() && !t.Skipped() && !model.Saw(runnertest.Refusal) {
		t.Error("the model must be told why an action was refused: pass on Decision.Reason")
	}
}
