package account

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/internal/assess"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

// exit says what a run that did not complete leaves for the next.
func exit(why string, a *assess.Assessment, h *handoff.Handoff) *handoff.Exit {
	e := &handoff.Exit{Why: why, Checked: []string{}, Safe: []string{}, Unsafe: []string{}, Delegations: []string{}}
	e.MissingContext = lists.Union(handoff.OpenItems(h.Standing, false))
	for _, r := range a.Results {
		e.Checked = lists.Union(e.Checked, []string{r.Command + ": " + handoff.Describe(r, a.Tree)})
	}
	e.Checked = append(e.Checked, fmt.Sprintf("the work tree against the grants (files changed: %d)", len(a.Changes)))
	for _, d := range h.Debt {
		if d.Risk == handoff.HighRisk && !strings.HasPrefix(d.Item, "knowledge:") {
			e.MissingContext = append(e.MissingContext, d.Item)
		}
	}

	doubted, next := a.Ungranted(), ""
	if strings.Contains(a.Stopped, policy.ErrExhausted.Error()) {
		next = "A task's budgets do not grow: create one with larger budgets that follows " + h.TaskID + "."
	}
	for _, f := range a.Blocking() {
		e.Unsafe, doubted, next = append(e.Unsafe, f.Message), append(doubted, f.Evidence...), cmp.Or(next, f.Message+" "+f.Remedy)
	}
	for _, action := range h.Receipts.Unreported {
		if action.Action != string(policy.RepoRead) {
			e.Unsafe = append(e.Unsafe, fmt.Sprintf("repeating %s %s, which may have happened", action.Action, action.Target))
		}
	}
	for _, c := range a.Changes {
		if slices.Contains(doubted, c.Path) {
			e.Unsafe = append(e.Unsafe, "keeping the change to "+c.Path+" without a review")
		} else {
			e.Safe = append(e.Safe, "working on from the change to "+c.Path)
		}
	}
	if len(a.Changes) == 0 && a.Tree != "" {
		e.Safe = append(e.Safe, "starting afresh, since no file changed")
	}

	for _, d := range h.Delegations {
		if d.Status == policy.Open {
			e.Delegations = append(e.Delegations, fmt.Sprintf("%s (%s)", d.Question, d.ID))
			next = cmp.Or(next, "Have a person answer delegation "+d.ID+", then run the task again.")
		}
	}
	if open := handoff.OpenItems(h.Standing, true); len(open) > 0 {
		next = cmp.Or(next, "Find the answer to: "+open[0])
	}
	if len(h.NextSteps) > 0 {
		next = cmp.Or(next, h.NextSteps[0])
	}
	if i := slices.IndexFunc(a.Findings, func(f evidence.Finding) bool { return f.Kind == evidence.FailedValidation }); i >= 0 {
		next = cmp.Or(next, a.Findings[i].Message+" "+a.Findings[i].Remedy)
	}
	if h.Status == runner.Partial && a.Stopped != "" {
		next = cmp.Or(next, text.Either(h.Runner.Mode == runner.ModeConversation, "Go on with a new prompt.", "Resume the run."))
	}
	e.Next = cmp.Or(next, "Deal with what stopped it, then run the task again.")
	return e
}
