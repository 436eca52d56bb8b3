// Package critic reads a finished run and says what a reviewer should know.
//
// A [Critic] is given a [Run]: the lock, the receipts, the changed files and
// what Craik observed, beside the agent's own account. [Runtime] makes the checks
// that every run gets, and [RedTeam] those for high-risk work. [Examine] runs several
// critics so that one which fails is a finding and never a pass.
package critic

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/craik-sdk/craik-go/evidence"
)

// Critic checks a run. Implementations are safe for concurrent use.
type Critic interface {
	// Name is used in the finding that is made if Check fails.
	Name() string
	// Check returns its findings, and must not change the run or the work tree.
	Check(ctx context.Context, run *Run) ([]evidence.Finding, error)
}

// Examine returns the findings of some critics, the most severe first. A critic
// that fails or panics adds a blocking finding, and a finding whose severity is
// not known counts as blocking.
func Examine(ctx context.Context, run *Run, critics ...Critic) []evidence.Finding {
	findings := []evidence.Finding{}
	for _, c := range critics {
		found, err := check(ctx, c, run)
		if err != nil {
			found = append(found, evidence.Finding{
				Kind: evidence.CriticFailure, Severity: evidence.Blocking,
				Message:  fmt.Sprintf("The critic %s failed: %v.", c.Name(), err),
				Remedy:   "Repair the critic, or make its checks by other means.",
				Evidence: []string{run.ID},
			})
		}
		findings = append(findings, found...)
	}
	order := []evidence.Severity{evidence.Blocking, evidence.Warning, evidence.Info}
	for i, f := range findings {
		if !slices.Contains(order, f.Severity) {
			findings[i].Severity = evidence.Blocking
		}
	}
	slices.SortStableFunc(findings, func(a, b evidence.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return findings
}

func check(ctx context.Context, c Critic, run *Run) (found []evidence.Finding, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return c.Check(ctx, run)
}
