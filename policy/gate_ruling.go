package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// ruling is a decision once the task's stored state, its delegations and its
// account, has had its say, with the changes to that state that go with it.
type ruling struct {
	Decision
	at         time.Time
	delegation *Delegation
	account    *Account
	changed    []journal.Entry
	// ends is why the run must end after this decision, if it must.
	ends error
}

func (g *Gate) rule(ctx context.Context, a Action, d Decision) (ruling, error) {
	r := ruling{Decision: d, at: g.ledger.Journal().Now()}
	use := Budgets{}
	if d.answerable() {
		if err := g.delegate(ctx, a, &r, use); err != nil {
			return r, err
		}
	}
	if len(g.envelope.Budgets) == 0 {
		return r, nil
	}

	if r.Allowed() {
		use = r.counted()
	}
	var err error
	if r.account, err = ReadAccount(ctx, g.ledger.Journal(), g.envelope); err != nil {
		return r, err
	}
	r.account.Used[Seconds] += max(0, r.at.Sub(g.clock).Seconds())
	if err := r.account.Take(use); err != nil {
		id := r.ReceiptID
		r.Decision = r.denied(RuleBudget, fmt.Sprintf("The task's %v. The run ends here.", err))
		r.ReceiptID, r.delegation, r.changed, r.ends = id, nil, nil, err
	}
	r.changed = append(r.changed, r.account)
	return r, nil
}

// counted returns what an action takes from the budgets. It takes no time or
// money itself, but cannot start once they are gone.
func (d Decision) counted() Budgets {
	use := Budgets{SpendUSD: 0, Seconds: 0}
	for capability, resource := range map[Capability]Resource{ShellExecute: ShellCommands, GitHubWrite: GitHubWrites, MemoryWrite: MemoryWrites} {
		if slices.Contains(d.Uses, capability) {
			use[resource] = 1
		}
	}
	return use
}

// delegate applies what a person has said about this action, or asks.
func (g *Gate) delegate(ctx context.Context, a Action, r *ruling, use Budgets) error {
	id := fingerprint(a, r.Decision)
	known, err := journal.Last[Delegation](ctx, g.ledger.Journal(), journal.Filter{TaskID: g.envelope.TaskID, Key: id})
	if err != nil {
		return err
	}
	if known != nil && (known.TaskID != g.envelope.TaskID || known.UsedBy != "") {
		known = nil
	}
	r.delegation = known
	switch {
	case known != nil && known.Status == Approved:
		r.Effect, r.Rule, r.Needs = Allow, RuleAnswer, nil
		r.Reason = fmt.Sprintf("%s approved it in delegation %s.", known.Answer.By, known.ID)
		if !known.lasting() {
			known.UsedBy = r.ReceiptID
			r.changed = append(r.changed, known)
		}
		return nil
	case known != nil && known.Status == Denied:
		r.Effect, r.Rule, r.Needs = Deny, RuleAnswer, nil
		r.Reason = strings.TrimSpace(fmt.Sprintf("%s declined it; do not try it another way. %s", known.Answer.By, known.Answer.Text))
		return nil
	case r.Effect == Deny:
		r.ends = fmt.Errorf("%w: %s %s is not granted", ErrStopped, a.Capability, g.quote(a.Target))
		// No grant can stand in for a signoff, so even a run that asks nobody
		// leaves that question behind.
		if r.Rule != RuleSignoff {
			return nil
		}
	}
	if known == nil {
		r.delegation = g.question(a, r.Decision, id)
		r.changed = append(r.changed, r.delegation)
		use[Approvals] = 1
	}
	return nil
}

func (g *Gate) question(a Action, d Decision, fingerprint string) *Delegation {
	kind := AskOverride
	switch d.Rule {
	case RuleUngranted:
		kind = AskApproval
	case RuleSignoff:
		kind = AskSignoff
	}
	a.Content = ""
	asked := NewDelegation(kind, g.opts.Actor, g.header(), d.Reason)
	asked.Action, asked.Fingerprint = &a, fingerprint
	return asked
}

// Spend counts some more use of a model, and the time that has passed. If that
// exhausts a budget the error wraps [ErrExhausted], and the gate stops.
func (g *Gate) Spend(ctx context.Context, more Usage) error {
	return g.charge(ctx, func(account *Account) error {
		switch cost, estimated := g.opts.Prices.Cost(more); {
		case cost != nil:
			account.Used[SpendUSD] += max(0, *cost)
			account.Estimated = account.Estimated || estimated
		case more != Usage{}:
			account.Unpriced = true
		}
		return account.Take(Budgets{SpendUSD: 0, Seconds: 0})
	})
}

// Take counts a use that is no action, such as a retry. If it does not fit the
// budgets the error wraps [ErrExhausted], and the gate stops.
func (g *Gate) Take(ctx context.Context, use Budgets) error {
	return g.charge(ctx, func(account *Account) error { return account.Take(use) })
}

func (g *Gate) charge(ctx context.Context, change func(*Account) error) error {
	g.accounting.Lock()
	defer g.accounting.Unlock()
	j := g.ledger.Journal()
	var exhausted error
	now := j.Now()
	err := journal.Retry(ctx, func() error {
		account, err := ReadAccount(ctx, j, g.envelope)
		if err != nil {
			return err
		}
		account.Used[Seconds] += max(0, now.Sub(g.clock).Seconds())
		exhausted = change(account)
		return j.Append(ctx, account)
	})
	if err == nil {
		g.clock = now
	}
	if exhausted != nil {
		g.stop(exhausted)
	}
	return errors.Join(err, exhausted)
}

// Watch returns a context for the agent's work. It ends, with [Gate.Err] as its
// cause, when the gate stops or the task's time runs out. Call done when the
// work is over: it counts the time since the last decision.
func (g *Gate) Watch(ctx context.Context) (work context.Context, done func() error, err error) {
	account, err := ReadAccount(ctx, g.ledger.Journal(), g.envelope)
	if err != nil {
		return nil, nil, err
	}
	work, cancel := context.WithCancelCause(ctx)
	release := []func() bool{context.AfterFunc(g.stopped, func() { cancel(g.Err()) })}
	if limit, limited := g.envelope.Budgets[Seconds]; limited {
		left := time.Duration(min(limit-account.Used[Seconds], 1e9) * float64(time.Second))
		release = append(release, time.AfterFunc(left, func() {
			g.stop(fmt.Errorf("%w: %s: all %g used", ErrExhausted, Seconds, limit))
		}).Stop)
	}
	return work, func() error {
		for _, stop := range release {
			stop()
		}
		cancel(nil)
		return g.Take(context.WithoutCancel(ctx), nil)
	}, nil
}
