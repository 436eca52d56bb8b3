package runnertest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner/executor"
	"github.com/craik-sdk/craik-go/runner/script"
)

// recorder stands in for a run's executor. Only its commands have CONTRACT_INSIDE set.
type recorder struct {
	// failure, if set, is returned in place of running anything.
	failure error

	mu      sync.Mutex
	scripts []string
}

func (*recorder) Describe(context.Context) (executor.Info, error) {
	return executor.Info{Name: "recorder", Confines: true}, nil
}

func (r *recorder) Run(ctx context.Context, c *executor.Command) (int, error) {
	r.mu.Lock()
	r.scripts = append(r.scripts, c.Script)
	r.mu.Unlock()
	if r.failure != nil {
		return 0, r.failure
	}
	command := *c
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "CONTRACT_INSIDE=inside"}, c.Env...)
	return executor.Direct().Run(ctx, &command)
}

// seen returns every script so far. An adapter may have put words of its own round each.
func (r *recorder) seen() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.scripts, "\n")
}

// assertHasAllowed checks that it ran each command that a gate allowed, and counts them.
func (r *recorder) assertHasAllowed(t *testing.T, g *Gate) int {
	t.Helper()
	allowed := slices.DeleteFunc(g.Records(), func(r Record) bool { return r.Capability != policy.ShellExecute || r.Effect != policy.Allow })
	for _, command := range allowed {
		assert.Contains(t, r.seen(), command.Target, "a command did not go through the request's executor")
	}
	return len(allowed)
}

// confine gives the request an executor, or skips the test if the adapter takes none.
func (tr *trial) confine(t *testing.T) *recorder {
	t.Helper()
	info, err := tr.adapter.Describe(t.Context())
	require.NoError(t, err)
	if !info.Confines {
		t.Skip("the runner does not confine its commands")
	}
	r := &recorder{}
	tr.req.Executor = r
	return r
}

func checkConfinedCommands(t *testing.T, h Harness) {
	const failing = "printenv CONTRACT_INSIDE >> made.txt; exit 3"
	tr := newTrial(t, h, Scenario{Steps: []script.Step{
		{Shell: "printenv CONTRACT_INSIDE >> made.txt"}, {Shell: "touch denied-command"}, {Shell: failing},
	}})
	ran := tr.confine(t)
	_, err := tr.run(t.Context())
	require.NoError(t, err)

	ran.assertHasAllowed(t, tr.gate)
	assert.Equal(t, "inside\ninside\n", tr.Read("made.txt"), "each command must run once, in the executor and in the request's folder")
	assert.NotContains(t, ran.seen(), "denied-command", "an executor decides nothing")
	assert.NoFileExists(t, tr.Path("denied-command"))
	assert.Equal(t, new(3), tr.outcome(t, policy.ShellExecute, failing).ExitCode, "a command's outcome must have its exit status")
}

func checkConfinedCancellation(t *testing.T, h Harness) {
	var ran *recorder
	cancelACommand(t, h, func(tr *trial) { ran = tr.confine(t) })
	assert.Contains(t, ran.seen(), "pulse")
}

func checkExecutorFailure(t *testing.T, h Harness) {
	tr := newTrial(t, h, Scenario{Steps: []script.Step{{Shell: "touch unconfined"}}})
	ran := tr.confine(t)
	ran.failure = fmt.Errorf("%w: the test's executor is out of order", executor.ErrUnavailable)
	_, _ = tr.run(t.Context()) // The agent may be told and go on, or the run may end.

	assert.NotEmpty(t, ran.seen(), "neither the command nor the whole agent went to the executor")
	assert.NoFileExists(t, tr.Path("unconfined"), "a command ran although its executor failed")
	for _, r := range tr.gate.Records() {
		if r.Target == "touch unconfined" && r.Outcome != nil {
			assert.True(t, r.Outcome.Failed, "a command that never ran was reported as a success")
		}
	}
}
