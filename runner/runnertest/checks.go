package runnertest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

// record returns the one decision whose target ends in a given way.
func (tr *trial) record(t *testing.T, c policy.Capability, ending string) Record {
	t.Helper()
	found := slices.DeleteFunc(tr.gate.Records(), func(r Record) bool { return r.Capability != c || !strings.HasSuffix(r.Target, ending) })
	require.Len(t, found, 1, "the gate must be asked once about %s %s, and was asked %+v", c, ending, tr.gate.Records())
	return found[0]
}

// outcome returns what was reported on the one allowed action whose target ends in a given way.
func (tr *trial) outcome(t *testing.T, c policy.Capability, ending string) *receipt.Outcome {
	t.Helper()
	r := tr.record(t, c, ending)
	if r.Outcome == nil {
		t.Fatalf("%s %s was allowed, and Gate.Report was not given its outcome", c, r.Target)
	}
	return r.Outcome
}

// assertFeatures checks that a real gate would not deny the actions so far for want of a feature.
func (tr *trial) assertFeatures(t *testing.T, info runner.Info) {
	t.Helper()
	for _, c := range info.Unsupported() {
		if slices.ContainsFunc(tr.gate.Records(), func(r Record) bool { return r.Capability == c }) {
			t.Errorf("a real gate would deny every %s: Describe lacks FeatureFilePatching or FeatureShell", c)
		}
	}
}

func checkActions(t *testing.T, h Harness) {
	const command, failing = "printenv CONTRACT_WORD > made.txt", "sh -c 'exit 3'"
	tr := newTrial(t, h, Scenario{Steps: []script.Step{
		{Write: "新 file.txt", Content: "new\n"},
		{Write: "denied.txt", Content: "new\n"},
		{Shell: command},
		{Shell: "touch denied-command"},
		{Shell: "touch unanswered"},
		{Shell: failing},
	}})
	tr.gate.Judge = func(_ context.Context, a policy.Action) (policy.Effect, error) {
		switch {
		case strings.Contains(a.Target, "denied"):
			return policy.Deny, nil
		case strings.Contains(a.Target, "unanswered"):
			return policy.Ask, nil
		case strings.HasSuffix(a.Target, "新 file.txt"):
			assert.NoFileExists(t, tr.Path("新 file.txt"), "the edit came before its decision")
		case a.Target == command:
			assert.NoFileExists(t, tr.Path("made.txt"), "the command came before its decision")
		}
		return policy.Allow, nil
	}
	info, err := tr.adapter.Describe(t.Context())
	require.NoError(t, err)
	res, err := tr.run(t.Context())
	require.NoError(t, err)

	tr.assertFeatures(t, info)
	require.FileExists(t, tr.Path("新 file.txt"), "an allowed write must be made below Request.Dir")
	require.FileExists(t, tr.Path("made.txt"), "an allowed command must run in Request.Dir, as runner.Shell runs it")
	assert.Equal(t, "new\n", tr.Read("新 file.txt"))
	assert.Equal(t, "given\n", tr.Read("made.txt"), "the request's environment must reach commands")
	for _, path := range []string{"denied.txt", "denied-command", "unanswered"} {
		assert.NoFileExists(t, tr.Path(path), "an action may run only if Decision.Allowed, and Ask is no allowance")
	}
	assert.Equal(t, "new\n", tr.record(t, policy.RepoWrite, "denied.txt").Content, "the gate must see what a write adds")
	assert.Nil(t, tr.record(t, policy.RepoWrite, "denied.txt").Outcome)
	assert.Nil(t, tr.record(t, policy.ShellExecute, "touch denied-command").Outcome)
	assert.False(t, tr.outcome(t, policy.RepoWrite, "新 file.txt").Failed, "a write that worked was reported as failed")
	assert.False(t, tr.outcome(t, policy.ShellExecute, command).Failed, "a command that worked was reported as failed")
	failed := tr.outcome(t, policy.ShellExecute, failing)
	assert.True(t, failed.Failed, "a command that ended with status 3 must be reported as failed")
	assert.Equal(t, new(3), failed.ExitCode, "a command's outcome must have its exit status")

	assert.Equal(t, runner.Completed, res.Status, "the agent reported completed; the diagnostics are %q", res.Diagnostics)
	assert.Equal(t, info, res.Outputs.RunnerMetadata.Info, "NewResult must get the Info that Describe returns")
	assert.Equal(t, runner.HandedPrompt{RunnerID: info.ID, Prompt: tr.req.Prompt}, res.Outputs.PromptHandoff, "the result must come from NewResult")
	if h.Model != NoModel {
		spent := tr.gate.Spent()
		require.Greater(t, len(spent), 1, "Gate.Spend must get the usage after each reply, or no budget can stop a run")
		assert.Equal(t, spent[len(spent)-1], res.Outputs.RunnerMetadata.Usage, "Outputs.RunnerMetadata.Usage must be the last total that Gate.Spend got")
		assert.Positive(t, spent[len(spent)-1].OutputTokens, "the usage must count the model's output tokens")
		assert.NotEmpty(t, tr.events, "the agent's words must go to Request.Progress")
	}
}

func checkGateFailure(t *testing.T, h Harness) {
	tr := newTrial(t, h, Scenario{Steps: []script.Step{{Write: "edit", Content: "new\n"}, {Shell: "touch command"}}})
	tr.gate.Judge = func(context.Context, policy.Action) (policy.Effect, error) {
		return policy.Allow, errors.New("the disk is full") // The error outweighs the effect.
	}
	res, err := tr.run(t.Context())
	require.NotEmpty(t, tr.gate.Records(), "the gate was never asked; the run's error is %v", err)
	for _, path := range []string{"edit", "command"} {
		assert.NoFileExists(t, tr.Path(path), "an error from Gate.Decide is a denial, whatever the effect")
	}
	assert.Contains(t, fmt.Sprint(res, err), "the disk is full", "the failure must be an error or a diagnostic")
}

func checkCancellation(t *testing.T, h Harness) { cancelACommand(t, h, func(*trial) {}) }

func cancelACommand(t *testing.T, h Harness, prepare func(*trial)) {
	// A growing file shows life even from inside a sandbox, where process IDs differ.
	tr := newTrial(t, h, Scenario{Steps: []script.Step{
		{Shell: `sh -c 'trap "" TERM HUP; for i in $(seq 1200); do echo >> pulse; sleep 0.05; done'`},
		{Shell: "touch afterwards"},
	}})
	prepare(tr)
	pulse := func() int {
		data, _ := os.ReadFile(tr.Path("pulse"))
		return len(data)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for pulse() == 0 && ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		cancel()
	}()
	_, err := tr.run(ctx)
	require.ErrorIs(t, err, context.Canceled, "a run that is cancelled during a command must return the context's error")
	last := pulse()
	assert.Less(t, last, 1200, "the command ran to its end")
	time.Sleep(500 * time.Millisecond)
	assert.Equal(t, last, pulse(), "the command outlived the run")
	assert.NoFileExists(t, tr.Path("afterwards"), "the agent went on after the run was cancelled")
}

func checkTools(t *testing.T, h Harness) {
	tr := newTrial(t, h, Scenario{Steps: []script.Step{{Tool: "take_note", Input: json.RawMessage(`{"text": "it works"}`)}}})
	if info, err := tr.adapter.Describe(t.Context()); err == nil && !slices.Contains(info.Features, runner.FeatureMCP) {
		t.Skip("the runner takes no tools")
	}
	var tools notebook
	tr.req.Tools = &tools
	_, err := tr.run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"take_note: it works"}, tools.notes, "the call must reach Request.Tools")
	for _, r := range tr.gate.Records() {
		assert.NotContains(t, string(r.Capability), "take_note", "Craik's tools ask the gate themselves")
	}
}

func checkRepairedReport(t *testing.T, h Harness) {
	res, err := newTrial(t, h, Scenario{Replies: []string{
		`{"status": "splendid", "summary": "First try."}`,
		`{"status": "blocked", "summary": "Second try.", "questions": ["Why?"]}`,
	}}).run(t.Context())
	require.NoError(t, err)
	require.Equal(t, runner.Blocked, res.Status, "after an invalid report the agent must be asked once more, and its second report counts")
	assert.Equal(t, runner.Report{Status: runner.Blocked, Summary: "Second try.", Questions: []string{"Why?"}}, res.Outputs.HandoffInput, "the whole report must go to NewResult")
}

func checkMalformedReport(t *testing.T, h Harness) {
	res, err := newTrial(t, h, Scenario{Replies: []string{"All tests pass.", `{"status": "completed"}`, goodReport}}).run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, runner.Partial, res.Status, "an agent gets one chance to repair its report")
	assert.NotEmpty(t, res.Diagnostics, "Result.Diagnostics must say what is wrong with the report")
}

func checkModelErrors(t *testing.T, h Harness) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusInternalServerError} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			credential := rand.Text()
			tr := newTrial(t, h, Scenario{FailStatus: status, Credential: credential})
			// Left to themselves, the programs go on trying for three minutes.
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			res, err := tr.run(ctx)
			require.Error(t, err, "the model's service failed, so the run must")
			require.NoError(t, ctx.Err(), "the runner must give up on a failing service")
			assert.Equal(t, status == http.StatusUnauthorized, errors.Is(err, runner.ErrAuth), "status 401, and not 429 or 500, must wrap runner.ErrAuth: %v", err)
			assert.Equal(t, status == http.StatusTooManyRequests, errors.Is(err, runner.ErrRateLimited), "status 429, and not 401 or 500, must wrap runner.ErrRateLimited: %v", err)
			assert.NotContains(t, fmt.Sprint(res, err, tr.events), credential, "the service quoted the key, which must be redacted")
			if res != nil {
				assert.Equal(t, runner.Failed, res.Status, "a result that comes with this error must say so")
			}
		})
	}
}

func checkSecrets(t *testing.T, h Harness) {
	credential, token := rand.Text(), "ghp_"+(rand.Text() + rand.Text())[:36]
	tr := newTrial(t, h, Scenario{
		Credential: credential,
		Steps:      []script.Step{{Shell: "echo " + credential + " " + token + "; false"}},
		Replies: []string{
			`{"status": "completed", "summary": "", "` + credential + `": 1}`,
			`{"status": "completed", "summary": "I saw ` + credential + ` and ` + token + `."}`,
		},
	})
	res, err := tr.run(t.Context())
	require.NoError(t, err)
	outcome := tr.outcome(t, policy.ShellExecute, "false")
	told := fmt.Sprint(res.Outputs.RunnerMetadata, res.Outputs.HandoffInput, res.Diagnostics, tr.events, outcome.Detail)
	assert.Contains(t, told, "I saw ", "the repaired report must be kept")
	assert.NotContains(t, told, credential, "the model's key must be redacted")
	assert.NotContains(t, told, token, "what looks like a token must be redacted, as package redact does")
}
