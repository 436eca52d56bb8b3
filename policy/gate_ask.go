package policy

import (
	"context"
	"errors"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Clarify puts a question to a person through [GateOptions.Ask], and returns its
// delegation: with the answer, or still open if nobody gave one. Under
// [Automation] it does not wait. A question that the task has asked before is
// not asked again.
func (g *Gate) Clarify(ctx context.Context, question string) (*Delegation, error) {
	if question = strings.TrimSpace(question); question == "" {
		return nil, errors.New("the question is empty")
	}
	j, fingerprint := g.ledger.Journal(), digestOf(g.envelope.TaskID, string(AskClarification), question)
	var d *Delegation
	err := journal.Retry(ctx, func() (err error) {
		if d, err = journal.Last[Delegation](ctx, j, journal.Filter{Key: fingerprint}); d != nil || err != nil {
			return err
		}
		d = g.question(AskClarification, question, fingerprint, nil)
		r := receipt.Step(g.opts.Actor, "delegation.ask", d.ID, g.quote(question)).For(d.Header)
		r.DelegationID = d.ID
		return g.ledger.Append(ctx, r, d)
	})
	if err != nil {
		return nil, err
	}
	if d.Status != Open || g.envelope.Profile == Automation {
		return d, nil
	}
	if answered, err := g.consult(ctx, d); !answered {
		return d, err
	}
	return journal.Get[Delegation](ctx, j, d.ID)
}

// consult puts a delegation to the host, and reports whether it has an answer.
func (g *Gate) consult(ctx context.Context, d *Delegation) (bool, error) {
	if g.opts.Ask == nil {
		return false, nil
	}
	select {
	case g.asking <- struct{}{}:
		defer func() { <-g.asking }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	// Somebody can answer from another process at any moment.
	answered := func() (bool, error) {
		now, err := journal.Get[Delegation](ctx, g.ledger.Journal(), d.ID)
		return err == nil && now.Status != Open, err
	}
	if done, err := answered(); done || err != nil {
		return done, err
	}
	answer, err := g.opts.Ask(ctx, *d)
	if err != nil {
		return false, err
	}
	if answer == nil {
		return answered()
	}
	if _, err := Resolve(ctx, g.ledger, d.ID, *answer); err != nil {
		if done, _ := answered(); !done {
			return false, err
		}
	}
	return true, nil
}
