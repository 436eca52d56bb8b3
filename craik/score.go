package craik

import (
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

// score rates a handoff from the records. A point that does not apply is not counted.
func score(a *assessment, h *handoff.Handoff) {
	h.Coverage = coverage(a, h)
	h.Quality = quality(a, h)

	audit := &h.SelfAudit
	audit.Missing = []string{}
	audit.Check(h.Status == runner.Completed, "the locked intent is not met")
	if len(a.Changes) > 0 {
		audit.Check(len(a.Ungranted()) == 0, "files outside the grants changed")
		audit.Check(!slices.ContainsFunc(a.blocking(), func(f evidence.Finding) bool { return f.Kind == evidence.PolicyViolation }), "the policy was broken")
	}
	if len(a.Citations) > 0 {
		audit.Check(!slices.ContainsFunc(a.Citations, func(c critic.Citation) bool { return c.Ref == nil }), "a citation does not resolve")
	}
	if stated := said(a.Report.Assumptions); len(stated) > 0 {
		audit.Check(len(h.Assumptions) >= len(stated), "an assumption is not on record")
	}
	audit.Check(h.Validation.Verdict != handoff.NotValidated, "Craik has no validation result for this tree")
	if len(a.Report.Facts) > 0 {
		audit.Check(!slices.ContainsFunc(h.Proposals, func(p handoff.Proposal) bool { return p.State == belief.Observed }), "a fact was noted but cannot be reviewed")
	}
	if h.Status != runner.Completed {
		audit.Check(len(h.NextSteps) > 0, "the agent left no next step")
	}
	audit.Check(h.Quality.Met == h.Quality.Of, "the handoff has gaps")
}

// coverage counts the report's claims that Craik could confirm.
func coverage(a *assessment, h *handoff.Handoff) evidence.Score {
	s := evidence.Score{Missing: []string{}}
	if a.Report.Status == runner.Completed {
		s.Check(h.Validation.Verdict == handoff.Passed, "that the work is complete")
	}
	for _, claim := range a.Report.Validation {
		latest := handoff.Latest(claim.Command, a.Results)
		s.Check(latest != nil && latest.Holds(a.Tree) && latest.Passed == claim.Passed, fmt.Sprintf("the result of %q", claim.Command))
	}
	for _, name := range said(a.Report.ChangedFiles) {
		s.Check(a.Changed(name), "that "+name+" changed")
	}
	for _, c := range a.Citations {
		s.Check(c.Ref != nil && c.Ref.Kind.Substantiates(), fmt.Sprintf("that %s", c.Claim))
	}
	for _, id := range usedFacts(a.Report) {
		s.Check(slices.Contains(h.UsedFacts, id), "that it was given the fact "+id)
	}
	return s
}

func quality(a *assessment, h *handoff.Handoff) evidence.Score {
	s := evidence.Score{Missing: []string{}}
	when := func(applies, holds bool, missing string) {
		if applies {
			s.Check(holds, missing)
		}
	}
	s.Check(strings.TrimSpace(h.Summary) != "", "an account of the work")
	when(len(a.Changes) > 0, len(a.Unreported()) == 0, "some changed files, in the agent's report")
	s.Check(h.Validation.Verdict != handoff.NotValidated, "validation")
	when(len(h.Assumptions) > 0, !slices.ContainsFunc(h.Assumptions, func(x *belief.Assumption) bool {
		return x.Status == belief.Open && x.Verification == ""
	}), "a way to verify each open assumption")
	when(len(h.Unknowns)+len(h.Requests) > 0, len(handoff.OpenItems(h.Standing, false)) == 0, "answers to the open questions")
	when(h.Status != runner.Completed, len(h.NextSteps) > 0, "next steps")
	when(len(h.Proposals) > 0, !slices.ContainsFunc(h.Proposals, func(p handoff.Proposal) bool { return len(p.Evidence) == 0 }), "evidence for each proposal")
	when(len(a.Changes)+h.Receipts.Allowed > 0, h.Receipts.Allowed > 0 && len(h.Receipts.Unreported) == 0, "a receipt and an outcome for each action")
	when(len(h.Debt) > 0, !slices.ContainsFunc(h.Debt, func(d handoff.Debt) bool { return d.Risk == handoff.HighRisk }), "context whose lack is a high risk")
	when(len(h.Delegations) > 0, !slices.ContainsFunc(h.Delegations, func(d *policy.Delegation) bool { return d.Status == policy.Open }), "answers to the open delegations")
	return s
}
