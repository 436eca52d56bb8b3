package runner_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

func ExampleFixture() {
	res, err := runner.Fixture(runner.Info{}).Run(context.Background(), &runner.Request{
		Context: runner.Context{FixtureStatus: runner.Blocked, BlockedReason: "nobody approved the command"},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(res.Status, "because", res.Outputs.HandoffInput.BlockedReason)
	// Output: blocked because nobody approved the command
}

func TestFixtureStatuses(t *testing.T) {
	for asked, want := range map[runner.Status]runner.Status{"": runner.Completed, "failed": runner.Failed, "partial": runner.Partial} {
		res, err := runner.Fixture(runner.Info{}).Run(t.Context(), &runner.Request{Context: runner.Context{FixtureStatus: asked}})
		require.NoError(t, err)
		assert.Equal(t, want, res.Status)
		assert.Equal(t, "fixture", res.Outputs.RunnerMetadata.ID)
		assert.Contains(t, res.Diagnostics[0], "proves nothing")
	}
	_, err := runner.Fixture(runner.Info{}).Run(t.Context(), &runner.Request{Context: runner.Context{FixtureStatus: runner.Pending}})
	assert.ErrorContains(t, err, `unknown fixture status "pending"`)
}

func TestPromptHandoffStandsInForARunner(t *testing.T) {
	info, err := runner.PromptHandoff(runner.Info{}).Describe(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "prompt-handoff", info.ID)

	req := &runner.Request{Prompt: "Fix it.", Grants: []policy.Grant{policy.Write("a/**")}}
	res, err := runner.PromptHandoff(runner.Info{ID: "codex", Mode: runner.ModeLive}).Run(t.Context(), req)
	require.NoError(t, err)
	assert.Equal(t, runner.Pending, res.Status)
	assert.Equal(t, runner.HandedPrompt{RunnerID: "codex", Prompt: "Fix it."}, res.Outputs.PromptHandoff)
	assert.Equal(t, req.Grants, res.Outputs.ReceiptInputs)
	assert.Equal(t, runner.ModePromptHandoff, res.Outputs.RunnerMetadata.Mode)
	assert.Contains(t, res.Diagnostics[0], "no gate")
}
