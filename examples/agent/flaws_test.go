package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/internal/testkit/fakemodel"
	"github.com/craik-sdk/craik-go/plugins"
	"github.com/craik-sdk/craik-go/plugins/plugintest"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/runnertest"
)

// flawed is the agent with one of the mistakes that an author might make.
type flawed struct {
	runner.Adapter
	runner.Gate
	flaw string
	run  context.Context
}

func (f flawed) Describe(ctx context.Context) (runner.Info, error) {
	info, err := f.Adapter.Describe(ctx)
	switch f.flaw {
	case "mode":
		info.Mode = ""
	case "features":
		info.Features = nil
	}
	return info, err
}

func (f flawed) Run(ctx context.Context, req *runner.Request) (*runner.Result, error) {
	f.Gate, f.run = req.Gate, ctx
	req.Gate = f
	return f.Adapter.Run(ctx, req)
}

func (f flawed) Decide(ctx context.Context, a policy.Action) (policy.Decision, error) {
	d, err := f.Gate.Decide(ctx, a)
	switch f.flaw {
	case "reason":
		d.Reason = ""
	case "effect":
		d.Effect = policy.Allow
	}
	return d, err
}

// Report uses the run's own context, which is no mistake.
func (f flawed) Report(_ context.Context, id string, o receipt.Outcome) error {
	if f.flaw == "outcome" {
		return nil
	}
	return f.Gate.Report(f.run, id, o)
}

func TestTheSuiteNamesEachFlaw(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	if flaw := os.Getenv("CHECK_FLAW"); flaw != "" {
		plugintest.Run(t, self, &plugintest.Options{ScriptedModel: true, Options: plugins.Options{Env: []string{"SERVE_FLAW=" + flaw, "PATH=" + os.Getenv("PATH")}}})
		return
	}
	for _, c := range []struct{ flaw, want string }{
		{"mode", "Describe failed"},
		{"features", "Describe lacks FeatureFilePatching or FeatureShell"},
		{"reason", "pass on Decision.Reason"},
		{"effect", "which the gate did not allow"},
		{"outcome", "Gate.Report was not given its outcome"},
		{"none", "--- PASS: TestTheSuiteNamesEachFlaw/runner/edits"},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			t.Parallel()
			suite := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=TestTheSuiteNamesEachFlaw/runner/edits")
			suite.Env = append(os.Environ(), "CHECK_FLAW="+c.flaw)
			out, err := suite.CombinedOutput()
			assert.Equal(t, c.flaw == "none", err == nil, "%v", err)
			assert.Contains(t, string(out), c.want)
		})
	}
}

func TestAnOutcomeCrossesAfterItsRunIsCancelled(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	model := fakemodel.Start(t, fakemodel.Turn{Shell: "touch started; sleep 60"})
	p, err := plugins.Load(t.Context(), self, &plugins.Options{Env: append(model.Environ(), "SERVE_FLAW=none")})
	require.NoError(t, err)
	defer p.Close()
	dir, gate := t.TempDir(), &runnertest.Gate{}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(dir, "started")); err == nil {
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()

	_, err = p.Runner.Run(ctx, &runner.Request{TaskID: "task_1", RunID: "run_1", Dir: dir, Prompt: "Wait.", Gate: gate})
	require.ErrorIs(t, err, context.Canceled)
	require.Len(t, gate.Records(), 1)
	assert.NotNil(t, gate.Records()[0].Outcome)
}
