package belief

import (
	"fmt"
	"slices"
	"time"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Lifecycle is a claim's state and how it got there. Its zero value is a claim
// that has yet to be observed.
type Lifecycle struct {
	State   State  `json:"state"`
	History []Step `json:"history"`
}

// Step is one move in a [Lifecycle].
type Step struct {
	To        State         `json:"to"`
	By        journal.Actor `json:"by"`
	Reason    string        `json:"reason,omitempty"`
	At        time.Time     `json:"at"`
	ReceiptID string        `json:"receipt_id"`
}

// CanMove reports whether a claim in state s may next be in another.
func (s State) CanMove(to State) bool {
	var next []State
	switch s {
	case "":
		next = []State{Observed, Proposed}
	case Observed:
		next = []State{Proposed, Rejected}
	case Proposed:
		next = []State{Accepted, Rejected}
	case Accepted:
		next = []State{ReliedUpon, Stale, Invalidated}
	case ReliedUpon:
		next = []State{Stale, Invalidated}
	case Stale:
		next = []State{Accepted, Invalidated}
	}
	return slices.Contains(next, to)
}

// Remembered reports whether a claim in this state is a fact that search finds.
func (s State) Remembered() bool { return s == Accepted || s == ReliedUpon || s == Stale }

// Move takes the step that a receipt records. The caller stores the two together.
// The error wraps [receipt.ErrRefused] if the step is not one that the state allows.
func (l *Lifecycle) Move(to State, r *receipt.Receipt, at time.Time) error {
	if !l.State.CanMove(to) {
		return fmt.Errorf("%w: %s is %s, so it cannot become %s", receipt.ErrRefused, r.Target, l.State, to)
	}
	l.State = to
	l.History = append(l.History, Step{To: to, By: r.Actor, Reason: r.Reason, At: at, ReceiptID: r.ID})
	return nil
}

// Latest returns the step that led to the present state.
func (l *Lifecycle) Latest() Step {
	if len(l.History) == 0 {
		return Step{}
	}
	return l.History[len(l.History)-1]
}
