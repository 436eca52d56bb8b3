// Package critic reads a finished run and says what a reviewer should know.
//
// A [Critic] is given a [Run]: the lock, the receipts, the changed files and
// what Craik observed, beside the agent's own account. [Runtime] makes the checks
// that every run gets, and [Examine] runs several critics so that one which fails
// is a finding and never a pass.
package critic

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// Critic checks a run. Implementations are safe for concurrent use.
type Critic interface {
	// Name is used in the finding that is made if Check fails.
	Name() string
	// Check returns its findings, and must not change the run or the work tree.
	Check(ctx context.Context, run *Run) ([]evidence.Finding, error)
}

// Run is all that is known of a run once the agent and the validation are done.
type Run struct {
	ID        string           `json:"id"`
	StartedAt time.Time        `json:"started_at"`
	Intent    *policy.Intent   `json:"intent"`
	Envelope  *policy.Envelope `json:"envelope"`
	Runner    runner.Info      `json:"runner"`
	// Report is the agent's account. Nothing else here comes from the agent.
	Report   runner.Report      `json:"report"`
	Receipts []*receipt.Receipt `json:"receipts"`

	// Stopped says why the run was cut short, if it was. Validation has not run then.
	Stopped string `json:"stopped,omitempty"`

	Changes []Change `json:"changes"`
	// Overlapping names other runs that were at work in the same tree.
	Overlapping []string `json:"overlapping_runs,omitempty"`
	// Tree is the hash of the work tree that is handed off.
	Tree string `json:"tree"`
	// Commands are the task's validation commands, and Results what is known of
	// those and of any others.
	Commands []string               `json:"validation_commands"`
	Results  []evidence.Attestation `json:"validation_results"`

	// Citations are those of the facts in the report, as Craik resolved them.
	Citations []Citation `json:"citations"`
	// Recalls are the remembered facts that the report cites, judged now.
	Recalls []memory.Recall `json:"recalls"`
	// Proposals are those that the run has filed or written so far.
	Proposals []*memory.Proposal `json:"proposals"`
}

// Change is a file that differs from the start of the run.
type Change struct {
	repo.Change
	// Before and After are its text, which is not redacted.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Unread says why the text is missing: the file is binary, secret or large.
	Unread string `json:"unread,omitempty"`
	// ByValidation marks a file that a validation command changed.
	ByValidation bool `json:"by_validation,omitempty"`
}

// Citation is one piece of evidence that an agent gave for a fact.
type Citation struct {
	Claim   memory.Claim `json:"claim"`
	Locator string       `json:"locator"`
	// Ref is nil if the locator did not resolve, and Problem then says why.
	Ref     *evidence.Ref `json:"ref,omitempty"`
	Problem string        `json:"problem,omitempty"`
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
