package proof

import (
	"context"
	"fmt"
	"slices"

	"github.com/craik-sdk/craik-go/evidence/proof/internal/results"
	"github.com/craik-sdk/craik-go/internal/lists"
)

// The new tree is validated in the work tree and the others in a copy, so a difference may be
// the copy's doing. A control is the new tree, tried in the copy.

// copyFailure is a validation that cannot pass in the scratch copy.
type copyFailure struct{ error }

// checkTheCopy runs a control if nothing at all has passed in the copy.
func (e *experiment) checkTheCopy(ctx context.Context) error {
	now := e.trials[newNew]
	works := func(t *trial) bool { return t.green() || t.count(results.Passed) > 0 }
	copied := lists.Filter(e.trials[:], func(t *trial) bool { return t != nil && t != now })
	if len(copied) == 0 || slices.ContainsFunc(copied, works) || !now.green() {
		return nil
	}
	control, err := e.try(ctx, e.layoutOf(newNew), results.Request{Files: e.change.selection()})
	if err != nil || works(control) {
		return err
	}
	return e.blameCopy(control, slices.IndexFunc(control.runs, func(run *commandRun) bool { return run.ExitCode != 0 }))
}

// checkWhatDemonstrates runs a control if the change would be demonstrated only by checks
// that it did not write, and that have yet to pass in the copy. One of them must.
func (e *experiment) checkWhatDemonstrates(ctx context.Context) error {
	rows := e.rows()
	if judge(rows, false, true) != Demonstrated {
		return nil
	}
	rows = lists.Filter(rows, func(r *row) bool { return r.Meaning == Demonstrates || r.needsNewCode() })
	if e.change.checksChanged() && slices.ContainsFunc(rows, func(r *row) bool {
		return e.meantToFail(r) || r.on[oldOld] == passed || !r.on[newOld].red()
	}) {
		return nil
	}
	// Tests run alone first, which is quick, but some need the others.
	requests := []results.Request{{}}
	if funcs := lists.Filled(lists.Map(rows, func(r *row) string { return r.function })); len(funcs) > 0 {
		requests = []results.Request{{Funcs: lists.Sorted(funcs)}, {}}
	}
	var control *trial
	for _, req := range requests {
		var err error
		if control, err = e.try(ctx, e.layoutOf(newNew), req); err != nil || slices.ContainsFunc(rows, func(r *row) bool { return e.passes(r, control) }) {
			return err
		}
	}
	return e.blameCopy(control, slices.Index(e.opts.Commands, rows[0].Command))
}

// passes reports whether a check passed in some other trial than its four.
func (e *experiment) passes(r *row, t *trial) bool {
	run := t.runs[slices.Index(e.opts.Commands, r.Command)]
	if r.exit || r.unit {
		return run.ExitCode == 0 || r.unit && len(run.Report.Unbuilt) == 0
	}
	return run.Report.Tests[r.Name].Outcome == results.Passed
}

// blameCopy drops what was found in the copy, because of the command at some index.
func (e *experiment) blameCopy(control *trial, command int) error {
	e.trials = [4]*trial{newNew: e.trials[newNew]}
	return copyFailure{fmt.Errorf("%q passes in the work tree, and fails in a copy of it: %s", e.opts.Commands[command], control.runs[command].cause())}
}
