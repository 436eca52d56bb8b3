package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// agentGate is all of a gate that an adapter gets.
type agentGate struct {
	in  Input
	run journal.Header

	mu sync.Mutex
	// usage has the last total, and spent is what has been charged for it.
	usage    *usage
	spent    runner.Usage
	doubtful []handoff.Action
}

func newAgentGate(in Input) *agentGate {
	run := journal.Header{TaskID: in.Request.TaskID, RunID: in.Request.RunID}
	g := &agentGate{in: in, run: run, usage: &usage{Header: run}, doubtful: slices.Clone(in.Doubtful)}
	g.usage.ID = journal.NewID("result")
	return g
}

func (g *agentGate) Decide(ctx context.Context, a policy.Action) (d policy.Decision, err error) {
	if earlier, repeated := g.repeats(a); repeated {
		d, err = g.warn(ctx, a, earlier)
	} else {
		d, err = g.in.Gate.Decide(ctx, a)
	}
	line := fmt.Sprintf("%s %s %s", d.Effect, a.Capability, text.Clip(g.in.Ledger.Journal().Redact(a.Target), 200))
	if !d.Allowed() {
		line += ": " + d.Reason
	}
	g.in.Observer.Tell(runner.EventDecision, line)
	return d, err
}

func (g *agentGate) repeats(a policy.Action) (handoff.Action, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for i, earlier := range g.doubtful {
		if a.Capability != policy.RepoRead && earlier.Action == string(a.Capability) && earlier.Target == g.in.Ledger.Journal().Redact(a.Target) {
			g.doubtful = slices.Delete(g.doubtful, i, i+1)
			return earlier, true
		}
	}
	return handoff.Action{}, false
}

func (g *agentGate) warn(ctx context.Context, a policy.Action, earlier handoff.Action) (policy.Decision, error) {
	r := receipt.Step(g.in.Gate.Actor(), string(a.Capability), a.Target, fmt.Sprintf(
		"This was allowed before the run was interrupted (%s), and may have happened. Look at its effect, and call again only if it is still needed.",
		earlier.ReceiptID)).For(g.run)
	r.Effect, r.Rule, r.Tool = policy.Deny, string(critic.RuleRecovery), a.Tool
	return policy.Decision{Effect: policy.Deny, Rule: critic.RuleRecovery, Reason: r.Reason, ReceiptID: r.ID}, g.in.Ledger.Append(ctx, r)
}

// Report records what has happened, even if the run has been cancelled meanwhile.
func (g *agentGate) Report(ctx context.Context, receiptID string, outcome receipt.Outcome) error {
	return g.in.Gate.Report(context.WithoutCancel(ctx), receiptID, outcome)
}

// Spend charges the growth of the total. A total that shrinks gives nothing back.
func (g *agentGate) Spend(ctx context.Context, total runner.Usage) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	more := policy.Usage{
		Model:       total.Model,
		InputTokens: max(0, total.InputTokens-g.spent.InputTokens), OutputTokens: max(0, total.OutputTokens-g.spent.OutputTokens),
	}
	var err error
	if g.usage.Total = total; more.InputTokens+more.OutputTokens > 0 || total.CostUSD != nil {
		err = g.in.Ledger.Journal().Append(context.WithoutCancel(ctx), g.usage)
	}
	g.spent.InputTokens += more.InputTokens
	g.spent.OutputTokens += more.OutputTokens
	// An estimate that was charged earlier counts towards a cost that is reported later.
	if cost, estimated := g.in.Prices.Cost(total); cost != nil {
		charged := 0.0
		if g.spent.CostUSD != nil {
			charged = *g.spent.CostUSD
		}
		if !estimated {
			more.CostUSD = new(max(0, *cost-charged))
		}
		g.spent.CostUSD = new(max(*cost, charged))
	}
	return errors.Join(err, g.in.Gate.AddUsage(ctx, more))
}

// reconcile makes a result's usage and the account agree, whichever the adapter told.
func (g *agentGate) reconcile(ctx context.Context, result *runner.Result) error {
	g.mu.Lock()
	told := g.usage.Total
	g.mu.Unlock()
	switch usage := &result.Outputs.RunnerMetadata.Usage; {
	case usage.InputTokens == 0 && usage.OutputTokens == 0 && usage.CostUSD == nil:
		told.Model = cmp.Or(usage.Model, told.Model)
		*usage = told
	default:
		return g.Spend(ctx, *usage)
	}
	return nil
}
