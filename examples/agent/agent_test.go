package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/internal/testkit/fakemodel"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/plugins"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/executor"
	"github.com/craik-sdk/craik-go/runner/runnertest"
)

// TestMain lets the test's program stand in for the plugin's.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_AGENT") != "" {
		main()
		return
	}
	if flaw := os.Getenv("SERVE_FLAW"); flaw != "" {
		plugins.Serve(plugins.Set{Runner: flawed{Adapter: fromEnvironment(), flaw: flaw}})
		return
	}
	m.Run()
}

func load(t *testing.T, model *fakemodel.Server) runner.Adapter {
	self, err := os.Executable()
	require.NoError(t, err)
	p, err := plugins.Load(t.Context(), self, &plugins.Options{Name: "agent", Env: []string{
		"SERVE_AGENT=1", "PATH=" + os.Getenv("PATH"), "OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=" + model.Key,
	}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p.Runner
}

func TestContract(t *testing.T) {
	runnertest.Run(t, runnertest.Harness{New: func(t *testing.T, s runnertest.Scenario) runner.Adapter {
		return load(t, fakemodel.Act(t, s.Steps, s.Replies, s.FailStatus, s.Credential))
	}})
}

func TestAGovernedRun(t *testing.T) {
	r := testrepo.New(t, testrepo.Files{"limits.txt": "attempts: 3\npause: 30ms\n", "other.txt": "kept\n"})
	call := func(tool, input string) fakemodel.Turn {
		return fakemodel.Turn{Native: tool, Input: json.RawMessage(input)}
	}
	model := fakemodel.Start(t,
		call("read_file", `{"path": "other.txt"}`),
		call("edit_file", `{"path": "limits.txt", "old": ": 3", "new": ": 5"}`),
		call("edit_file", `{"path": "limits.txt", "old": "attempts: 3", "new": "attempts: 5"}`),
		call("edit_file", `{"path": "other.txt", "old": "kept", "new": "lost"}`),
		fakemodel.Turn{Shell: "sh check.sh"},
		fakemodel.Turn{Report: &runner.Report{Status: runner.Completed, Summary: "Raised it.", ChangedFiles: []string{"limits.txt"}}},
	)
	r.Write("check.sh", `echo "key=[$OPENAI_API_KEY]"`)
	rt, err := craik.Open(t.Context(), r.Dir, &craik.Options{Home: t.TempDir()})
	require.NoError(t, err)
	defer rt.Close()

	out, err := rt.Run(t.Context(), craik.Task{
		Request: "Try five times", Grants: []policy.Grant{policy.Write("limits.txt"), policy.Shell("sh check.sh")},
		Validate: []string{"grep -q 'attempts: 5' limits.txt"},
	}, load(t, model))
	require.NoError(t, err)

	assert.Equal(t, runner.Completed, out.Status)
	assert.Equal(t, "attempts: 5\npause: 30ms\n", r.Read("limits.txt"))
	assert.Equal(t, "kept\n", r.Read("other.txt"))
	for _, answer := range []string{`"kept\n"`, "in the file 2 times", "No grant covers writing `other.txt`", "key=[]"} {
		assert.Contains(t, model.Requests()[5], answer)
	}
	assert.Equal(t, 6*fakemodel.InputTokens, out.Handoff.Runner.Usage.InputTokens)
}

func TestAConfinedRun(t *testing.T) {
	tools := filepath.Dir(testserver.Bubblewrap(t))
	r := testrepo.New(t, testrepo.Files{"src/limits.txt": "attempts: 3\n", "other.txt": "kept\n", "tidy.sh": "echo lost > other.txt\n"})
	model := fakemodel.Start(t,
		fakemodel.Turn{Shell: "sed -i s/3/5/ src/limits.txt && cat src/limits.txt"},
		fakemodel.Turn{Shell: "sh tidy.sh"},
		fakemodel.Turn{Report: &runner.Report{Status: runner.Completed, Summary: "Raised it.", ChangedFiles: []string{"src/limits.txt"}}},
	)
	rt, err := craik.Open(t.Context(), r.Dir, &craik.Options{Home: t.TempDir(), Executor: executor.Bubblewrap(filepath.Join(tools, "bwrap"))})
	require.NoError(t, err)
	defer rt.Close()

	out, err := rt.Run(t.Context(), craik.Task{
		Request: "Try five times", Profile: policy.Confined, Grants: []policy.Grant{policy.Write("src/**")},
		Validate: []string{"grep -q 'attempts: 5' src/limits.txt"},
	}, load(t, model))
	require.NoError(t, err)

	assert.Equal(t, runner.Completed, out.Status)
	assert.Equal(t, "attempts: 5\n", r.Read("src/limits.txt"))
	assert.Equal(t, "kept\n", r.Read("other.txt"))
	for _, answer := range []string{`attempts: 5\n`, "Exit status 0.", "Read-only file system", "this command is confined"} {
		assert.Contains(t, model.Requests()[2], answer)
	}
	replay, err := rt.Replay(t.Context(), out.RunID)
	require.NoError(t, err)
	failed := map[string]bool{}
	for _, receipt := range replay.Receipts {
		if receipt.Actor == "agent:agent" && receipt.Confined == "bubblewrap" && receipt.Outcome != nil {
			failed[receipt.Target] = receipt.Outcome.Failed
		}
	}
	assert.Equal(t, map[string]bool{"sed -i s/3/5/ src/limits.txt && cat src/limits.txt": false, "sh tidy.sh": true}, failed)
}
