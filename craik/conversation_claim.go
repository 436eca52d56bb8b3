package craik

import (
	"context"
	"slices"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/internal/turn"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/runner"
)

// validateClaim fills in s.Checked for a turn that changed nothing, and returns the commands that
// bear on its claim. Mere talk runs none, and nor does a result that still holds. The results stay out
// of the run's own, since its handoff is of the agent's work, and the tree may have other people's.
func (a *attempt) validateClaim(ctx context.Context, s *turn.State, claim turn.Claim) (commands []string, _ error) {
	// A tree whose proof took too long is not tried again.
	if !claim.NeedsValidation() || s.Unproved {
		return nil, nil
	}
	project, err := a.rt.describe(ctx, a.lock.envelope, a.lock.task.Validate)
	if err != nil || len(project.Validate) == 0 {
		return nil, err
	}
	if err := a.rt.checkConfinement(ctx, a.lock.task, runner.Info{}); err != nil {
		return nil, err
	}
	// A red result may have had a cause outside the tree, which the agent has dealt with since.
	known := lists.Filter(slices.Concat(a.run.Attestations, s.Checked), func(r evidence.Attestation) bool { return r.Passed && r.Holds(s.Seen.Tree) })
	results, err := a.validateApart(ctx, project.Validate, s.Seen, known)
	if s.Checked = nil; err == nil {
		s.Checked = lists.Map(project.Validate, func(command string) evidence.Attestation { return *handoff.Latest(command, results) })
	}
	return project.Validate, err
}

// openRefutation returns a proof that takes the worth from a green validation in this work tree, or nil.
func (a *attempt) openRefutation(ctx context.Context, claim turn.Claim) (*turn.Refutation, error) {
	if !claim.NeedsValidation() {
		return nil, nil
	}
	waiting, err := a.rt.waitingProofs(ctx)
	for _, p := range waiting {
		if len(p.Bent) > 0 && p.Host == a.run.Host && p.Dir == a.run.Dir {
			return &turn.Refutation{RunID: p.ID, Reason: p.Reason}, nil
		}
	}
	return nil, err
}
