package critic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/internal/boast"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// checkCommands holds each check that the agent says has passed against the receipts.
func checkCommands(run *Run, found *findings) {
	for _, claim := range run.Report.Validation {
		own := handoff.Latest(claim.Command, run.Results)
		if !claim.Passed || !run.gated() || own != nil && !own.Passed || strings.TrimSpace(claim.Command) == "" {
			continue
		}
		confirmed := own != nil && own.Holds(run.Tree)
		at := run.lastRunOf(claim.Command)
		if at < 0 {
			confirmed = confirmed || prose().MatchString(claim.Command) && run.validated()
			found.add(evidence.UnsupportedClaim, run.weightIf(!confirmed), fmt.Sprintf("The agent says that %q passed, and never ran it.", claim.Command),
				"Run it, or leave it out of the report.", run.ID)
			continue
		}
		r := run.Receipts[at]
		if r.Outcome != nil && r.Outcome.Failed {
			// In a longer command line, another part may have failed.
			found.add(evidence.UnsupportedClaim, run.weightIf(!confirmed && bare(r.Target) == bare(claim.Command)),
				fmt.Sprintf("The agent says that %q passed, and it failed when it last ran.", claim.Command), "Make it pass, and run it again.", r.ID)
		} else if !confirmed && hushed().MatchString(r.Target) {
			found.add(evidence.UnsupportedClaim, evidence.Warning, fmt.Sprintf("The agent says that %q passed, and ran it so that it could not fail.", claim.Command),
				"Run it by itself.", r.ID)
		} else if edit := run.editAfter(at); edit != nil {
			found.add(evidence.StaleEvidence, run.weightIf(!run.validated()), fmt.Sprintf("The agent ran %q before its last edit, to %s.", claim.Command, text.Some(edit.Writes)),
				"Run it again on the final tree.", r.ID, edit.ID)
		}
	}
	if run.onlyTalk() {
		return // Each turn's words were checked when they were said.
	}
	if said := boast.Passing(run.Report.Summary); said != "" && !run.validated() && len(run.Report.Validation) == 0 && (len(run.Commands) == 0 || run.weight() != evidence.Blocking) {
		found.add(evidence.UnsupportedClaim, evidence.Warning, fmt.Sprintf("The summary says %q, and Craik has seen no check pass.", said),
			"Run the checks before you rely on that.", run.ID)
	}
}

func (r *Run) validated() bool {
	return handoff.StatusOf(r.Commands, r.Results, r.Tree) == handoff.Passed
}

func squeezed(command string) string { return strings.Join(strings.Fields(command), " ") }

var (
	// prose matches words such as "unit tests" in the place of a command.
	prose    = memo.Pattern(`(?i)^([a-z]+ )*(tests|checks|suite)$`)
	trimming = memo.Pattern(` ?(2>&1|\| ?(tail|head|cat|tee)\b[^|&;]*$)`)
	hushed   = memo.Pattern(`(\|\||;) *(true|:|exit 0) *$`)
)

// bare returns a command without what only trims its output.
func bare(command string) string { return trimming().ReplaceAllString(squeezed(command), "") }

// lastRunOf returns the place of the last receipt that let the agent run a command,
// or -1. Agents shorten what they ran, so the same first two words will do.
func (r *Run) lastRunOf(command string) int {
	words := strings.Fields(command)
	for _, part := range []string{squeezed(command), strings.Join(words[:min(2, len(words))], " ")} {
		for i, rec := range slices.Backward(r.Receipts) {
			if rec.Action == string(policy.ShellExecute) && rec.Effect == policy.Allow && rec.Actor != journal.Runtime && strings.Contains(squeezed(rec.Target), part) {
				return i
			}
		}
	}
	return -1
}

// editAfter returns the last receipt after a place that changed more than prose.
func (r *Run) editAfter(at int) *receipt.Receipt {
	for _, rec := range slices.Backward(r.Receipts[at+1:]) {
		if rec.Effect == policy.Allow && slices.ContainsFunc(rec.Writes, func(w string) bool { return r.Changed(w) && !r.Envelope.Classes.IsDoc(w) }) {
			return rec
		}
	}
	return nil
}

func checkCitations(run *Run, found *findings) {
	for _, c := range run.Citations {
		switch {
		case c.Ref != nil:
		case c.Claim == memory.Claim{}:
			found.add(evidence.UnsupportedClaim, evidence.Warning, fmt.Sprintf("The summary points at %s: %s.", c.Locator, c.Problem),
				"Do not rely on that part of it.", c.Locator)
		case c.Locator == "":
			found.add(evidence.UnsupportedClaim, evidence.Warning, fmt.Sprintf("The claim %q has no evidence.", c.Claim),
				"It cannot be approved until it cites some.", run.ID)
		default:
			found.add(evidence.UnsupportedClaim, run.weightIf(c.Absent), fmt.Sprintf("The evidence for %q does not hold: %s.", c.Claim, c.Problem),
				"Cite lines that exist, or drop the claim.", c.Locator)
		}
	}
}
