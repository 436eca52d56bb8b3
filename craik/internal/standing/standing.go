// Package standing records which standing tasks are closed, because no agent is set up under them any more.
package standing

import (
	"context"
	"errors"
	"time"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// closing has its task's ID. ClosedAt is zero once the task is set up again.
type closing struct {
	journal.Header
	ClosedAt time.Time `json:"closed_at,omitzero"`
}

// Label implements [journal.Entry].
func (*closing) Label() journal.Label { return journal.Label{Schema: "craik.task_closing"} }

// Set closes a task or opens it again, with a receipt. One that is open needs no opening.
func Set(ctx context.Context, l *receipt.Ledger, by journal.Actor, taskID string, closed bool) error {
	return journal.Retry(ctx, func() error {
		c, err := journal.Get[closing](ctx, l.Journal(), taskID)
		if errors.Is(err, journal.ErrNotFound) {
			c, err = &closing{Header: journal.Header{ID: taskID, TaskID: taskID}}, nil
		}
		if err != nil || !closed && c.ClosedAt.IsZero() {
			return err
		}
		if c.ClosedAt = (time.Time{}); closed {
			c.ClosedAt = l.Journal().Now()
		}
		r := receipt.Step(by, text.Either(closed, "task.close", "task.reopen"), taskID, text.Either(closed, "No agent is set up under it any more.", "An agent is set up under it again."))
		return l.Append(ctx, r.For(c.Header), c)
	})
}

// Closed returns when each of some tasks was closed, if it is.
func Closed(ctx context.Context, j *journal.Journal, taskIDs []string) (map[string]time.Time, error) {
	if len(taskIDs) == 0 {
		return nil, nil
	}
	records, err := journal.List[closing](ctx, j, journal.Filter{IDs: taskIDs})
	at := map[string]time.Time{}
	for _, c := range records {
		if !c.ClosedAt.IsZero() {
			at[c.ID] = c.ClosedAt
		}
	}
	return at, err
}
