// Package report shows a run, or a proof that had no task, to a person, the proof and the conclusion first.
//
// [Report.HTML] is one page that needs no network and has no script, and
// [Report.Markdown] fits a pull request. Whatever came from an agent or a repository
// stays text in both.
//
// Start with [Build]. For the same content as data, see the Replay of package craik and
// the packages review and graph.
package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/attest"
	"github.com/craik-sdk/craik-go/craik/graph"
	"github.com/craik-sdk/craik-go/craik/internal/verification"
	"github.com/craik-sdk/craik-go/craik/review"
	"github.com/craik-sdk/craik-go/craik/signing"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// Report is all that is shown of one run, as [Build] found it; the zero value is not
// usable. It reads no store again, and is safe for concurrent use.
type Report struct {
	run     *craik.Replay
	diff    *handoff.Diff
	reviews *review.Outcome
	graph   *graph.Graph
	// others are the task's other runs.
	others []*craik.Run
	note   *attest.Note
	// verified stands in place of all but the note, for a proof that had no task.
	verified *verified
}

// Build gathers the report on a task's latest run, or on the run or the [attest.Prove] with that ID. The
// error wraps [policy.ErrRefused] if the run has no handoff yet. It trusts no signer, so
// it shows an attestation as one that was not checked.
func Build(ctx context.Context, rt *craik.Runtime, id string) (*Report, error) {
	return BuildTrusting(ctx, rt, id, signing.Trust{})
}

// BuildTrusting is [Build] that checks the attestations of some signers.
func BuildTrusting(ctx context.Context, rt *craik.Runtime, id string, trust signing.Trust) (*Report, error) {
	r := &Report{}
	record, err := journal.Last[verification.Record](ctx, rt.Journal(), journal.Filter{IDs: []string{id}})
	switch {
	case err != nil:
	case record != nil:
		r.verified, err = gatherVerified(ctx, rt, record)
	default:
		err = r.gatherRun(ctx, rt, id)
	}
	if err == nil {
		r.note, err = attest.NoteOf(ctx, rt, r.ID(), trust)
	}
	if err != nil {
		return nil, err
	}
	// Paths and rules are read whole, also if they hold a secret.
	for _, part := range []any{r.run, r.diff, r.reviews, r.graph, r.verified, r.note} {
		data, failure := json.Marshal(part)
		if shown := rt.Journal().Shown(data); failure == nil && !bytes.Equal(shown, data) {
			failure = json.Unmarshal(shown, part)
		}
		err = cmp.Or(err, failure)
	}
	return r, err
}

// ID returns that of the run, or of the proof, that the report is on.
func (r *Report) ID() string {
	if r.verified != nil {
		return r.verified.ID
	}
	return r.run.Run.ID
}

func (r *Report) gatherRun(ctx context.Context, rt *craik.Runtime, id string) (err error) {
	if r.run, err = rt.Replay(ctx, id); err != nil {
		return err
	}
	run := r.run.Run
	if r.run.Handoff == nil {
		return fmt.Errorf("%w: run %s has no handoff to report on yet: when its agent is idle, `craik run finish %[2]s` writes one", policy.ErrRefused, run.ID)
	}
	if r.diff, err = journal.Get[handoff.Diff](ctx, rt.Journal(), run.HandoffID); err != nil {
		return err
	}
	if r.reviews, err = review.OutcomeOf(ctx, rt, run.ID); err != nil {
		return err
	}
	if r.graph, err = graph.Build(ctx, rt.Journal(), run.TaskID); err != nil {
		return err
	}
	r.others, err = journal.List[craik.Run](ctx, rt.Journal(), journal.Filter{TaskID: run.TaskID})
	r.graph, r.others = r.graph.Folded(), slices.DeleteFunc(r.others, func(o *craik.Run) bool { return o.ID == run.ID })
	return err
}

// tone is how a piece of news is coloured. Words always say the same.
type tone string

const (
	good tone = "good"
	warn tone = "warn"
	bad  tone = "bad"
)

func toneOf(state string) tone {
	switch state {
	case "completed", "passed", "allow", "approved", "no_objection", "accepted", "relied_upon", "fresh", "decided", "demonstrated", "demonstrates", "preserved":
		return good
	case "failed", "blocked", "blocking", "deny", "denied", "changes_requested", "stale", "invalidated", "rejected", "refuted", "failing", "bent", "broken":
		return bad
	case "partial", "not validated", "warning", "ask", "open", "disputed", "inconclusive", "pending", "unproven", "behaviour_changed", "dropped", "flaky", "already_failing":
		return warn
	}
	return ""
}

// top is what every report begins with.
type top struct {
	Tone           tone
	Lead, Headline string
	Reasons        []string
	// Proof is nil for a run that only read or was cut short.
	Proof      *proof.Proof
	Assurances []assurance
}

// cell is one of the four trees. Its Trial is nil if that was not run.
type cell struct {
	*proof.Trial
	Partial bool
}

// Cell is for the page.
func (t top) Cell(code, checks proof.Age) cell {
	trial := t.Proof.Trial(code, checks)
	return cell{trial, t.Proof.Partial(trial)}
}

func (r *Report) runTop() top {
	p := r.run.Handoff.Proof
	t := top{Lead: lead(p), Proof: p, Assurances: []assurance{r.confinement(), r.attestation()}}
	t.Tone, t.Headline, t.Reasons = r.conclusion()
	return t
}

// lead goes before the headline.
func lead(p *proof.Proof) string {
	if p == nil {
		return ""
	}
	return fmt.Sprintf("Proof: %s. ", p.Level)
}

// conclusion answers in one line whether to trust the run, and then says why.
func (r *Report) conclusion() (_ tone, headline string, reasons []string) {
	h, t := r.run.Handoff, good
	lower := func(to tone, words string) {
		if t != bad {
			t = to
		}
		reasons = append(reasons, words)
	}
	switch headline = "Completed, and validated by Craik"; {
	case h.Exit != nil:
		headline = "Not completed: " + string(h.Status)
		if h.Reported == runner.Completed {
			headline += ", although the agent reported success"
		}
		lower(toneOf(string(h.Status)), h.Exit.Why)
	case h.Proof != nil && h.Proof.Accepted != nil:
		headline = "Completed, because a person accepted it"
		lower(warn, string(h.Proof.Accepted.By)+": "+h.Proof.Accepted.Reason)
	case h.Validation.Verdict == handoff.Failed:
		headline = "Completed, with checks that were failing already"
		lower(warn, "The task allows those.")
	case h.Validation.Verdict == handoff.Passed && h.Proof != nil && h.Proof.Level == proof.Unproven:
		t = warn
	case h.Validation.Verdict != handoff.Passed && h.Runner.Mode == runner.ModeConversation && len(h.Changes) == 0:
		headline, t = "Completed, with no file changed", ""
	case h.Validation.Verdict != handoff.Passed:
		headline = "Completed, but not validated"
		lower(warn, "Craik has run no check on this work.")
	}
	if warnings := len(r.findings(evidence.Warning)); warnings > 0 && h.Exit == nil {
		lower(warn, fmt.Sprintf("Warnings to read: %d.", warnings))
	}
	if verdict := r.reviews.Verdict; verdict == review.ChangesRequested || verdict == review.Disputed {
		if lower(toneOf(string(verdict)), "Review: "+words(verdict)+"."); h.Exit == nil {
			headline = "Completed, but a reviewer objects"
		}
	} else if len(r.reviews.Results) > 0 {
		reasons = append(reasons, "Review: "+words(verdict)+".")
	}
	if !r.reviews.Current {
		lower(warn, "The work tree has changed since, so the validation and the reviews do not speak for it now.")
	}
	if mode := h.Runner.Mode; mode != runner.ModeLive {
		reasons = append(reasons, map[runner.Mode]string{
			runner.ModeScripted: "This run was scripted: no model took part.", runner.ModeFixture: "This run is a fixture: no agent took part.",
			runner.ModePromptHandoff: "This run had no gate of its own.", runner.ModeConversation: "This was a conversation with a person's own agent, gated by its hooks.",
		}[mode])
	} else if h.Runner.ComparedAfterwards {
		reasons = append(reasons, "This agent can act without asking the gate, so its changes were compared afterwards.")
	}
	if p := h.Proof; p != nil {
		reasons = slices.Insert(slices.DeleteFunc(reasons, func(why string) bool { return why == p.Reason }), 0, p.Reason)
	}
	return t, headline, reasons
}

func (r *Report) findings(severity evidence.Severity) []evidence.Finding {
	return slices.DeleteFunc(slices.Clone(r.run.Handoff.Findings), func(f evidence.Finding) bool { return f.Severity != severity })
}

type score struct {
	Name string
	evidence.Score
}

func (r *Report) scores() []score {
	h := r.run.Handoff
	return []score{{"Claims confirmed", h.Coverage}, {"Self-audit", h.SelfAudit}, {"Handoff quality", h.Quality}}
}

// refused returns the decisions that did not let an action run.
func (r *Report) refused() []*receipt.Receipt {
	return slices.DeleteFunc(slices.Clone(r.run.Receipts), func(rec *receipt.Receipt) bool { return rec.Effect == policy.Allow })
}

// briefing returns the items that reached the prompt, and those that did not.
func (r *Report) briefing() (shown, withheld []casefile.Item) {
	for _, item := range slices.Concat(r.run.CaseFile.Instructions, r.run.CaseFile.Items) {
		if item.Disposition == casefile.OnDemand {
			withheld = append(withheld, item)
		} else {
			shown = append(shown, item)
		}
	}
	return shown, withheld
}

func outcome(rec *receipt.Receipt) string {
	switch {
	case rec.Effect != policy.Allow:
		return rec.Reason
	case rec.Rule == receipt.Step("", "", "", "").Rule:
		return ""
	case rec.Outcome == nil:
		return "no outcome"
	case rec.Outcome.Failed:
		return "failed"
	case rec.FailOpen:
		return "done, with no grant"
	}
	return "done"
}
