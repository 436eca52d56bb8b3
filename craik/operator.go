package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/fspath"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/internal/privatefile"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/prompt"
)

// Resolve answers an open delegation of any kind. For a promotion it approves or
// rejects the proposal. For a contradiction, the answer's text must hold the ID of
// the one fact to keep. In a process that a run has started, the answer is that run's
// agent's whoever it names, and so is refused.
func (rt *Runtime) Resolve(ctx context.Context, id string, a policy.Answer) (*policy.Delegation, error) {
	a.By = cmp.Or(rt.home.Agent(rt.opts.Environ), a.By)
	d, err := journal.Get[policy.Delegation](ctx, rt.project.Journal, id)
	if err != nil {
		return nil, err
	}
	review := memory.Review{By: a.By, Reason: a.Text}
	switch {
	case d.Subject == "" || d.Status != policy.Open || !a.By.IsUser():
		return policy.Resolve(ctx, rt.project.Ledger, id, a)
	case d.Kind == policy.AskAdjudication:
		err = rt.adjudicate(ctx, d.Subject, review)
	case a.Approve:
		_, err = rt.memory.Approve(ctx, d.Subject, review)
	default:
		_, err = rt.memory.Reject(ctx, d.Subject, review)
	}
	if err != nil {
		return nil, err
	}
	return journal.Get[policy.Delegation](ctx, rt.project.Journal, id)
}

func (rt *Runtime) adjudicate(ctx context.Context, id string, review memory.Review) error {
	c, err := journal.Get[belief.Contradiction](ctx, rt.project.Journal, id)
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(c.Sides), func(s belief.Side) bool { return !strings.Contains(review.Reason, s.ProposalID) })
	if len(named) != 1 {
		return fmt.Errorf("the answer must name the one fact to keep, by its ID: %s", c)
	}
	_, err = rt.memory.Adjudicate(ctx, id, named[0].ProposalID, review)
	return err
}

// Purge removes a secret that slipped through from the project's records, its
// facts, and the prompts, handoffs and caches in this home. The ledger still
// verifies. Only a person can purge.
func (rt *Runtime) Purge(ctx context.Context, secret, reason string) (*receipt.Receipt, error) {
	r, records, err := rt.project.Ledger.Purge(ctx, rt.Actor(), secret, reason)
	if err != nil {
		return nil, err
	}
	errs := []error{rt.memory.Republish(ctx, records), fspath.RemoveAll(rt.disk.Cache())}
	var runs []string
	for _, record := range records {
		if record.RunID != "" && !slices.Contains(runs, record.RunID) {
			runs = append(runs, record.RunID)
			errs = append(errs, rt.rewriteFiles(ctx, record.RunID))
		}
	}
	// A page on a proof with no task also shows files, which are in no record.
	proofs, err := rt.project.Journal.Records(ctx, new(ProofSummary).Label().Schema, journal.Filter{})
	for _, p := range proofs {
		if p.RunID == "" {
			errs = append(errs, rt.removePage(p.ID))
		}
	}
	return r, errors.Join(append(errs, err)...)
}

func (rt *Runtime) rewriteFiles(ctx context.Context, runID string) error {
	inRun := journal.Filter{RunID: runID}
	p, err := journal.Last[prompt.Prompt](ctx, rt.project.Journal, inRun)
	if p != nil {
		err = privatefile.Write(rt.disk.RunFile(runID, promptFile), []byte(p.Text))
	}
	h, readErr := journal.Last[handoff.Handoff](ctx, rt.project.Journal, inRun)
	if h != nil {
		readErr = rt.writeHandoff(h)
	}
	return errors.Join(err, readErr, rt.removePage(runID))
}

func (rt *Runtime) removePage(id string) error {
	if err := os.Remove(rt.disk.RunFile(id, home.ReportFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// personOnly refuses an agent a step.
func (rt *Runtime) personOnly(step string) error {
	if !rt.Actor().IsUser() {
		return fmt.Errorf("%w: only a person can %s, and %q is none", policy.ErrRefused, step, rt.Actor())
	}
	return nil
}
