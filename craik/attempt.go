package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/craik-sdk/craik-go/craik/internal/conversation"
	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

var (
	// ErrOwned reports a run that another process, or another call, is working on.
	ErrOwned = lease.ErrOwned
	// ErrEnded reports a step of a run that already has its handoff.
	ErrEnded = errors.New("the run has ended")
)

// attempt is a run while this process owns it. Its methods take the context that came
// with it, which ends if the run gets another owner.
type attempt struct {
	// rt is the runtime for the run's work tree.
	rt      *Runtime
	lock    lock
	run     *Run
	release func()
	// prover runs the validation and the experiments, in the executor that confinedBy names, if any.
	prover     *proof.Prover
	confinedBy string
	// unseen is set if the run's work tree is not the one that rt reads.
	unseen error
	// earlier lists the paths that a conversation's earlier turns changed.
	earlier []string
	// unfounded has what its turns claimed falsely.
	unfounded []evidence.Finding
}

// own takes an open run's lease. The error wraps [ErrOwned] or [ErrEnded].
func (rt *Runtime) own(ctx context.Context, id string) (context.Context, *attempt, error) {
	run, err := rt.FindRun(ctx, id)
	if err != nil {
		return ctx, nil, err
	}
	a := &attempt{}
	if a.rt, a.lock, err = rt.placeOfRun(ctx, run); err != nil {
		return ctx, nil, err
	}
	held, err := lease.Take(ctx, rt.project.Journal, run.ID, func() (err error) {
		if a.run, err = journal.Get[Run](ctx, rt.project.Journal, run.ID); err == nil && a.run.Phase == Ended {
			err = fmt.Errorf("%w: %s has its handoff, so start a new run of task %s", ErrEnded, run.ID, run.TaskID)
		}
		return err
	})
	if err != nil {
		return ctx, nil, err
	}
	ctx, a.release = held.Hold(ctx, rt.project.Journal)
	return ctx, a, nil
}

// create stores a new run with its lease and its briefing, and counts it against the task's budgets.
func (a *attempt) create(ctx context.Context, tokens int, with ...journal.Entry) (*lease.Lease, error) {
	rt, run, held := a.rt, a.run, lease.New(a.run.Header)
	return held, journal.Retry(ctx, func() error {
		account, err := policy.ReadAccount(ctx, rt.project.Journal, a.lock.envelope)
		if err != nil {
			return err
		}
		earlier, err := journal.Last[Run](ctx, rt.project.Journal, journal.Filter{TaskID: run.TaskID})
		if err != nil {
			return err
		}
		use := policy.Budgets{policy.ContextTokens: float64(tokens), policy.Workers: 1, policy.SpendUSD: 0, policy.Seconds: 0}
		if run.ConversationID != "" {
			if begun, err := journal.Last[conversation.Record](ctx, rt.project.Journal, journal.Filter{IDs: []string{run.ConversationID}}); begun != nil || err != nil {
				return cmp.Or(err, errBegun)
			}
		} else if earlier != nil {
			use[policy.Retries] = 1
			if earlier.Dir == run.Dir {
				run.Breaches, run.Unsettled = earlier.Breaches, earlier.Unsettled
			}
		}
		run.Stop, run.Counted = nil, true
		if err := account.Charge(use); err != nil {
			run.Stop, run.Counted = &Stop{Status: runner.Blocked, Reason: err.Error()}, false
		}
		r := receipt.Step(rt.Actor(), "run.begin", run.ID, fmt.Sprintf("with the runner %s, %s", run.Runner.ID, run.Runner.Mode)).For(run.Header)
		r.Budgets = account.Balances()
		return rt.project.Ledger.Append(ctx, r, append(with, held, run, account)...)
	})
}

// save stores the run, with other entries, unless it has a new owner. What has happened
// must be recorded even when the work has been cancelled.
func (a *attempt) save(ctx context.Context, with ...journal.Entry) error {
	if err := lease.Lost(ctx); err != nil {
		return err
	}
	return a.rt.project.Journal.Append(context.WithoutCancel(ctx), append(with, a.run)...)
}

// cutShort notes an error, if there is one, as the reason why the run ends.
func (a *attempt) cutShort(ctx context.Context, err error) {
	switch {
	case err == nil || a.run.Stop != nil:
	case ctx.Err() != nil:
		a.run.Stop = &Stop{Status: runner.Partial, Reason: "the run was interrupted: " + context.Cause(ctx).Error()}
	default:
		a.run.Stop = &Stop{Status: runner.Failed, Reason: err.Error()}
	}
}

func (a *attempt) agent() journal.Actor { return journal.Agent(a.run.Runner.ID) }

// overlapping returns the other runs that worked in this tree while this one did.
func (a *attempt) overlapping(ctx context.Context) ([]string, error) {
	ids, err := lease.Concurrent(ctx, a.rt.project.Journal, a.run.Header, a.run.Host)
	ids = slices.DeleteFunc(ids, func(id string) bool {
		other, readErr := journal.Get[Run](ctx, a.rt.project.Journal, id)
		err = cmp.Or(err, readErr)
		return readErr != nil || other.Dir != a.run.Dir
	})
	return ids, err
}

// orphaned reports whether a run's owner has died.
func (rt *Runtime) orphaned(ctx context.Context, runID string) (bool, error) {
	l, err := journal.Get[lease.Lease](ctx, rt.project.Journal, runID)
	return err == nil && l.Orphaned(), err
}

func hostname() string { return lease.Hostname() }

// closeAbandoned writes the handoffs of the runs that a new one would muddle.
func (rt *Runtime) closeAbandoned(ctx context.Context, taskID string) error {
	open, err := journal.List[Run](ctx, rt.project.Journal, journal.Filter{State: stillOpen})
	if err != nil {
		return err
	}
	for _, run := range open {
		own := run.TaskID == taskID
		if run.ConversationID != "" || !own && (run.Host != hostname() || run.Dir != rt.repo.Root()) {
			continue
		}
		orphaned, err := rt.orphaned(ctx, run.ID)
		if err != nil {
			return err
		}
		reason := "its host died, and it was not resumed"
		if !orphaned {
			if reason = "a later run of the task replaced it"; !own {
				continue
			}
		}
		if err := rt.abandon(ctx, run.ID, reason); err != nil && !errors.Is(err, ErrOwned) && !errors.Is(err, ErrEnded) {
			return fmt.Errorf("write the handoff of the earlier run %s: %w", run.ID, err)
		}
	}
	return nil
}

func (rt *Runtime) abandon(ctx context.Context, runID, reason string) error {
	ctx, a, err := rt.own(ctx, runID)
	if err != nil {
		return err
	}
	defer a.release()
	return a.giveUp(ctx, reason, Ending{Rationale: "The run was abandoned."})
}

// giveUp ends the run as it stands.
func (a *attempt) giveUp(ctx context.Context, reason string, end Ending) (err error) {
	if a.run.Stop == nil {
		a.run.Stop = &Stop{Status: runner.Partial, Reason: reason}
	}
	if a.run.ConversationID != "" {
		_, err = a.finishConversation(ctx, false, end)
	} else {
		_, err = a.finish(ctx, nil, end)
	}
	return err
}
