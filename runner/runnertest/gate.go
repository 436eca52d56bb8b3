package runnertest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// Refusal is the reason that a [Gate] gives for every denial.
const Refusal = "the test's gate does not allow this"

// Gate is a [runner.Gate] that records what it is told. The zero Gate denies an
// action that has "denied" in its target or capability, and allows any other.
//
// It is safe for concurrent use.
type Gate struct {
	// Judge, if set, decides instead.
	Judge func(context.Context, policy.Action) (policy.Effect, error)

	mu      sync.Mutex
	records []Record
	spent   []runner.Usage
}

// Record is one decision of a [Gate].
type Record struct {
	policy.Action
	Effect policy.Effect
	// Outcome is nil until one is reported.
	Outcome *receipt.Outcome
}

// Decide records the action with its effect. A refusal has [Refusal] as its reason.
func (g *Gate) Decide(ctx context.Context, action policy.Action) (d policy.Decision, err error) {
	d.Effect = policy.Allow
	if g.Judge != nil {
		d.Effect, err = g.Judge(ctx, action)
	} else if strings.Contains(action.Target+string(action.Capability), "denied") {
		d.Effect = policy.Deny
	}
	if !d.Allowed() {
		d.Reason = Refusal
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	d.ReceiptID = strconv.Itoa(len(g.records))
	g.records = append(g.records, Record{Action: action, Effect: d.Effect})
	return d, err
}

// Report implements [runner.Gate]. It takes one outcome for each allowed action.
func (g *Gate) Report(_ context.Context, receiptID string, outcome receipt.Outcome) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	i, err := strconv.Atoi(receiptID)
	if err != nil || i < 0 || i >= len(g.records) {
		return fmt.Errorf("an outcome was reported for %q, which is no decision's ReceiptID", receiptID)
	}
	switch r := g.records[i]; {
	case r.Effect != policy.Allow:
		return fmt.Errorf("an outcome was reported for %s %s, which the gate did not allow", r.Capability, r.Target)
	case r.Outcome != nil:
		return fmt.Errorf("a second outcome was reported for %s %s", r.Capability, r.Target)
	}
	g.records[i].Outcome = &outcome
	return nil
}

// Spend keeps the total for [Gate.Spent], and never fails.
func (g *Gate) Spend(_ context.Context, total runner.Usage) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spent = append(g.spent, total)
	return nil
}

// Records returns the decisions so far, in order.
func (g *Gate) Records() []Record {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.records)
}

// Spent returns the totals that the gate was told, in order.
func (g *Gate) Spent() []runner.Usage {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.spent)
}
