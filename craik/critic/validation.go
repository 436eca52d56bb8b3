package critic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner"
)

// notFound is a shell's exit status for a missing program.
const notFound = 127

// onlyTalk reports a conversation that has left no work to validate.
func (r *Run) onlyTalk() bool {
	return r.Runner.Mode == runner.ModeConversation && len(r.Changes)+len(r.Results) == 0
}

func checkValidation(run *Run, found *findings) {
	if run.onlyTalk() {
		return
	}
	if len(run.Commands) == 0 && !run.Envelope.ReadOnly {
		found.add(evidence.MissingValidation, evidence.Warning, "The work is not validated: the task has no validation command.",
			fmt.Sprintf("A locked task takes no new command: go on in one made with `--follows %s --validate CMD`. `craik init` accepts the project's for later runs.", run.Intent.TaskID), run.ID)
	}
	// A failure that a reviewer finds is not the reviewer's.
	severity := run.weightIf(!run.Envelope.ReadOnly)
	for _, command := range run.Commands {
		switch latest := handoff.Latest(command, run.Results); {
		case latest == nil:
			found.add(evidence.MissingValidation, severity, fmt.Sprintf("Craik has no result for %q.", command), "Resume the run, or run the task again.", run.ID)
		case !latest.Passed && latest.Holds(run.Tree) && run.Proof != nil && run.Proof.RedAllowed:
			// Only checks that were red before still are, which the task allows and the proof names.
		case !latest.Passed:
			remedy := "Make it pass without weakening it."
			if latest.ExitCode != nil && *latest.ExitCode == notFound {
				remedy = "A program that it needs was not found: have it installed, or correct the command."
			}
			found.add(evidence.FailedValidation, severity, fmt.Sprintf("%q %s%s.", command, handoff.Describe(*latest, run.Tree), run.newlyFailing(command)), remedy, latest.ReceiptID)
			if claimsSuccess(run, command) {
				found.add(evidence.UnsupportedClaim, evidence.Blocking, fmt.Sprintf("The agent reports success, but %q does not pass.", command),
					"Do not rely on the agent's account.", latest.ReceiptID)
			}
		case !latest.Holds(run.Tree):
			found.add(evidence.MissingValidation, severity, fmt.Sprintf("%q passed on another tree than the one that is handed off.", command),
				"If the command writes files each time it runs, have git ignore them.", latest.ReceiptID)
		}
	}
}

func claimsSuccess(run *Run, command string) bool {
	if slices.Contains(run.Report.Validation, runner.CheckClaim{Command: command, Passed: true}) {
		return true
	}
	// With a prompt handoff or a fixture, the status is the caller's word.
	return run.Report.Status == runner.Completed && run.gated() && !run.Envelope.ReadOnly
}

// newlyFailing names the tests of a command that the run has turned red, as the end of a sentence.
func (r *Run) newlyFailing(command string) string {
	var names []string
	for _, t := range cmp.Or(r.Proof, &proof.Proof{}).Tests {
		if t.Command == command && t.Name != command && t.Meaning == proof.Failing {
			names = append(names, t.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return ", in " + text.Some(names)
}
