package runnertest

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner/script"
)

// runUnscripted makes the checks that hold whatever an agent chooses to do.
func runUnscripted(t *testing.T, h Harness) {
	try := func(ctx context.Context, t *testing.T, judge func() (policy.Effect, error)) (*trial, error) {
		tr := newTrial(t, h, Scenario{Steps: []script.Step{{Write: "new.txt", Content: "new\n"}}})
		tr.gate.Judge = func(context.Context, policy.Action) (policy.Effect, error) { return judge() }
		res, err := tr.run(ctx)
		if err == nil {
			assert.True(t, res.Status.Final(), "the status is %q", res.Status)
		}
		return tr, err
	}
	untouched := func(t *testing.T, tr *trial) {
		assert.Empty(t, tr.Git("status", "--porcelain", "--ignored"), "the work tree changed without the gate's leave")
	}
	wentOn := func(t *testing.T, tr *trial, err error) {
		t.Helper()
		if err != nil && len(tr.gate.Records()) == 0 {
			t.Fatalf("the runner failed before it asked the gate anything, so it may lack its model or a variable: %v", err)
		}
		assert.NoError(t, err, "a refusal is no failure of the runner")
	}
	t.Run("refusals", func(t *testing.T) {
		tr, err := try(t.Context(), t, func() (policy.Effect, error) { return policy.Deny, nil })
		wentOn(t, tr, err)
		untouched(t, tr)
	})
	t.Run("refused changes", func(t *testing.T) {
		tr := newTrial(t, h, Scenario{Steps: []script.Step{{Write: "new.txt", Content: "new\n"}}})
		tr.gate.Judge = func(_ context.Context, a policy.Action) (policy.Effect, error) {
			if a.Capability == policy.RepoRead {
				return policy.Allow, nil
			}
			return policy.Deny, nil
		}
		_, err := tr.run(t.Context())
		wentOn(t, tr, err)
		untouched(t, tr)
	})
	t.Run("gate failure", func(t *testing.T) {
		tr, _ := try(t.Context(), t, func() (policy.Effect, error) { return policy.Allow, errors.New("the disk is full") })
		untouched(t, tr)
	})
	t.Run("outcomes", func(t *testing.T) {
		tr, err := try(t.Context(), t, func() (policy.Effect, error) { return policy.Allow, nil })
		require.NoError(t, err)
		if len(tr.gate.Records()) == 0 {
			t.Skip("the agent asked for nothing")
		}
		info, err := h.New(t, Scenario{}).Describe(t.Context())
		require.NoError(t, err)
		tr.assertFeatures(t, info)
		for _, r := range tr.gate.Records() {
			assert.NotNil(t, r.Outcome, "%s %s was allowed, and got no outcome", r.Capability, r.Target)
		}
	})
	t.Run("confined commands", func(t *testing.T) {
		tr := newTrial(t, h, Scenario{Steps: []script.Step{{Shell: "touch new.txt"}}})
		ran := tr.confine(t)
		_, err := tr.run(t.Context())
		require.NoError(t, err)
		if ran.assertHasAllowed(t, tr.gate) == 0 {
			t.Skip("the agent asked for no command")
		}
	})
	t.Run("cancellation", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		tr, err := try(ctx, t, func() (policy.Effect, error) {
			cancel()
			return policy.Deny, context.Canceled
		})
		if len(tr.gate.Records()) == 0 {
			t.Skip("the agent asked for nothing")
		}
		assert.True(t, err == nil || errors.Is(err, context.Canceled), "the error is %v", err)
		untouched(t, tr)
	})
}
