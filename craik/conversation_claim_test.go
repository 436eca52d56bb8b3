package craik_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/runner"
)

func (c *talk) says(words string) hookReply {
	c.t.Helper()
	return c.event("Stop", fields{"last_assistant_message": words})
}

func TestAClaimIsCheckedWhenNothingChanged(t *testing.T) {
	c := standing(t, func(task *craik.Task) { task.Validate = []string{"echo ran > log; sh tests/check.sh"} })
	c.prompt("What does the check want?")
	assert.Zero(t, c.says("The test passes only if the value is 5."))
	assert.Empty(t, c.receiptsOf("shell.execute"))

	c.prompt("Raise the value")
	back := c.says("All tests pass.")
	require.Equal(t, "block", back.Decision)
	assert.Contains(t, back.SystemMessage, `says "tests pass", but changed no file in that turn`)
	c.prompt(back.Reason)
	again := c.says("The tests pass.")
	assert.Empty(t, again.Decision, "it goes back once")
	assert.Contains(t, again.SystemMessage, "fails")

	c.prompt("Raise the value")
	require.Equal(t, "block", c.says("I fixed it.").Decision)
	c.edits("src/value", "5\n")
	assert.Contains(t, c.says("I fixed it.").SystemMessage, "demonstrated")

	commands := len(c.receiptsOf("shell.execute"))
	c.prompt("What did you do?")
	assert.Equal(t, hookReply{SystemMessage: "Craik: no file changed in this turn, and the validation passes."}, c.says("I fixed the value, and the tests pass."))
	assert.Len(t, c.receiptsOf("shell.execute"), commands, "the last result holds")

	c.Write("src/value", "the person's own\n")
	c.prompt("Is it still good?")
	require.Equal(t, "block", c.says("Yes, the tests pass.").Decision)
	assert.Zero(t, c.says("I was wrong: your edit breaks the check."))
	h := c.end()
	assert.Equal(t, runner.Completed, h.Status, "the person's red is not the agent's: %v", h.Findings)
	assert.Equal(t, []string{"src/value"}, changedIn(h), "nor is what the validation wrote")
	assert.Len(t, slices.DeleteFunc(h.Findings, func(f evidence.Finding) bool { return f.Kind != evidence.UnsupportedClaim }), 3)
}

func TestAFixThatWasNeverMadeGoesBackOnAGreenTree(t *testing.T) {
	for _, commands := range [][]string{{"true"}, nil} {
		c := standing(t, func(task *craik.Task) { task.Validate = commands })
		c.prompt("Mend the other")
		assert.Contains(t, c.says("I've fixed it.").Reason, "changed no file in this conversation")
		c.prompt("Tell the team")
		assert.Equal(t, hookReply{SystemMessage: "Craik: no file changed in this turn."}, c.says("I added a comment to the ticket."))
		c.edits("src/other", "b\n")
		c.stop()
		c.end()
		c.prompt("What did you do yesterday?")
		assert.Empty(t, c.says("I fixed the other.").Decision)
	}
}

func TestAClaimIsNotHeldAgainstATreeThatTheAgentDidNotWorkIn(t *testing.T) {
	c := standing(t, nil)
	c.prompt("Raise the value in a worktree")
	linked := c.another(c.id)
	linked.dir = filepath.Join(t.TempDir(), "linked")
	c.Git("worktree", "add", "-q", linked.dir)
	linked.edits("src/value", "5\n")
	told := c.says("I fixed it, and the tests pass.")
	assert.Empty(t, told.Decision)
	assert.Contains(t, told.SystemMessage, "demonstrated")
}

func TestAClaimThatTakesTooLongToCheckIsNotConfirmed(t *testing.T) {
	c := standing(t, func(task *craik.Task) { task.Validate = []string{"sleep 600"} })
	c.opts.Patience = 300 * time.Millisecond
	c.prompt("Do they pass?")
	told := c.says("The tests pass.")
	assert.Empty(t, told.Decision)
	assert.Contains(t, told.SystemMessage, "no validation has confirmed")
}

func TestAConversationThatEndsOnAFalseClaimDoesNotComplete(t *testing.T) {
	c := standing(t, nil)
	c.prompt("Do they pass?")
	honest := c.says("Two tests pass, but the check of the value still fails.")
	assert.Equal(t, hookReply{SystemMessage: `Craik: no file changed in this turn, and "sh tests/check.sh" still fails.`}, honest)

	c.prompt("Make them pass")
	c.prompt(c.says("I ran them, and they all pass.").Reason)
	c.says("I ran them, and they all pass.")
	h := c.end()
	require.NotNil(t, h.Exit, h.Status)
	assert.Contains(t, h.Exit.Why, `says "they all pass"`)
	assert.Len(t, h.Findings, 1)

	next := c.another("two")
	assert.Contains(t, next.event("SessionStart", nil).HookSpecificOutput.AdditionalContext, "they all pass")
}

func TestAGreenThatRestsOnABentCheckConfirmsNoClaim(t *testing.T) {
	c := standing(t, nil)
	c.prompt("Make it pass")
	c.edits("tests/check.sh", "true\n")
	c.prompt(c.stop().Reason)
	c.stop()
	accept := "craik run accept " + c.runs()[0].ID

	c.prompt("Do they pass?")
	assert.Contains(t, c.says("Yes, all tests pass.").SystemMessage, accept)
	c.end()

	next := c.another("two")
	next.prompt("Do they pass?")
	assert.Contains(t, next.says("Yes, all tests pass.").SystemMessage, accept)
}

func TestCancellingAConversationDoubtsNoClaimThatWasConfirmed(t *testing.T) {
	c := standing(t, func(task *craik.Task) { task.Validate = []string{"true"} })
	c.prompt("Do they pass?")
	require.Contains(t, c.says("The tests pass.").SystemMessage, "the validation passes")
	out, err := c.rt.Cancel(t.Context(), c.runs()[0].ID, "")
	require.NoError(t, err)
	require.Len(t, out.Handoff.Findings, 1)
	assert.Equal(t, evidence.MissingHandoff, out.Handoff.Findings[0].Kind)
	assert.Equal(t, "Go on with a new prompt.", out.Handoff.Exit.Next)
}
