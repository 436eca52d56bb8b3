package proof

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/proof/internal/results"
	"github.com/craik-sdk/craik-go/evidence/proof/internal/scratch"
	"github.com/craik-sdk/craik-go/evidence/proof/internal/split"
	"github.com/craik-sdk/craik-go/evidence/repo"
)

// experiment is one proof in the making.
type experiment struct {
	*Prover
	before, after repo.Snapshot
	splitter      *split.Splitter
	change        *change
	copy          *scratch.Copy

	// trials has the four trees. Where only one side changed, two entries are one trial.
	trials [4]*trial
	// uncopied lists files whose old versions were not to be had.
	uncopied []string
	// unmatched lists the names in MayChange that stand for no check.
	unmatched []string
	// obstacle says why an experiment could not be made.
	obstacle string
	// wayRound says what would let it be, if that is known.
	wayRound string
}

// Prove judges the change from before to after, which must be the work tree as it is.
// It uses what [Prover.Validate] has found for after, and else validates first. The other
// trees are tried in a scratch copy, and only as far as the verdict needs them.
//
// An experiment that cannot be made leaves the change unproven. The error is for the end
// of ctx, from [Options.OnRun], or for options that are not valid.
func (p *Prover) Prove(ctx context.Context, before, after repo.Snapshot) (*Result, error) {
	if err := p.opts.check(); err != nil {
		return nil, err
	}
	e := &experiment{Prover: p, before: before, after: after, change: &change{}}
	defer func() {
		if e.copy != nil {
			e.copy.Close()
			p.forgetExpired()
		}
	}()
	if len(p.opts.Commands) == 0 {
		return e.conclude(), nil
	}
	if err := e.validate(ctx); err != nil {
		return nil, err
	}
	if p.opts.Skip {
		return e.conclude(), nil
	}
	if err := e.stumble(ctx, e.split(ctx)); err != nil {
		return nil, err
	}
	if e.obstacle == "" {
		if err := e.stumble(ctx, e.tryWhatIsNeeded(ctx)); err != nil {
			return nil, err
		}
	}
	result := e.conclude()
	if p.opts.Deep > 0 && result.Proof.Level.Meets(Preserved) {
		return result, e.deepen(ctx, result)
	}
	return result, nil
}

// stumble turns an error into an obstacle, unless it must end the proof.
func (e *experiment) stumble(ctx context.Context, err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.error
	}
	if errors.As(err, new(copyFailure)) {
		e.wayRound = "Make it pass there too: the copy has another path, and none of git's settings. Until then, compare the changed checks with the old ones yourself."
	}
	if err != nil {
		e.obstacle = e.opts.Redactor.String(err.Error())
	}
	return context.Cause(ctx)
}

// validate fills in the new tree's trial.
func (e *experiment) validate(ctx context.Context) error {
	now := &trial{}
	for _, command := range e.opts.Commands {
		key := e.key(e.after.Tree, command, results.Request{})
		if e.recall(key) == nil {
			if err := e.validateTree(ctx, command, e.after.Tree); err != nil {
				return err
			}
		}
		// The command may have installed something, which is part of the key.
		now.runs = append(now.runs, e.recall(e.key(e.after.Tree, command, results.Request{})))
	}
	e.trials[newNew] = now
	return nil
}

func (e *experiment) tryWhatIsNeeded(ctx context.Context) error {
	code, checks, now := e.change.codeChanged(), e.change.checksChanged(), e.trials[newNew]
	if !code && !checks {
		e.trials = [4]*trial{now, now, now, now}
		return nil
	}
	if i := slices.IndexFunc(e.opts.Commands, func(command string) bool { return namesFolder(command, e.repo.Root()) }); i >= 0 && !e.opts.mountsCopy() {
		return fmt.Errorf("%q names the work tree by its absolute path, so it would not run on a copy", e.opts.Commands[i])
	}
	// A red tree is refuted whatever else holds. All that is left to learn is what was red before.
	if !now.green() {
		if err := e.fill(ctx, oldOld, nil); err != nil || !e.opts.AllowFailing || e.has(Failing) {
			return err
		}
	}
	var err error
	switch selection := e.change.selection(); {
	case !checks:
		err = e.fill(ctx, oldOld, nil)
	case !code:
		err = e.fill(ctx, oldOld, selection)
	default:
		err = e.tryBothSides(ctx, selection)
	}
	if err != nil {
		return err
	}
	if err := e.checkTheCopy(ctx); err != nil {
		return err
	}
	if err := e.retrySuspects(ctx); err != nil {
		return err
	}
	return e.checkWhatDemonstrates(ctx)
}

func namesFolder(command, dir string) bool {
	for _, rest := range strings.Split(command, dir)[1:] {
		// The tree's own interpreter or tools may run the copy's tests.
		if (rest == "" || strings.ContainsAny(rest[:1], "/ \t\n\"';:&|)")) && !strings.Contains(strings.Fields(rest + " .")[0], "bin/") {
			return true
		}
	}
	return false
}

// fill tries one of the four trees, unless that is done. Where only one side changed, the
// result stands for each tree that is the same.
func (e *experiment) fill(ctx context.Context, tree int, selection []string) (err error) {
	if t := e.trials[tree]; t != nil && (!t.selected || selection != nil) {
		return nil
	}
	t, err := e.try(ctx, e.layoutOf(tree), results.Request{Files: selection})
	if err != nil {
		return err
	}
	// A selection that meets no test has missed, unless the files are new to this tree.
	missed := t.selected && t.count(results.Passed)+t.count(results.Failed)+t.unbuilt() == 0 && slices.ContainsFunc(t.runs, func(run *commandRun) bool { return run.Report.Ran })
	if _, checks := sides(tree); missed && slices.ContainsFunc(e.change.files, func(f changedFile) bool {
		return f.checks && (f.Kind == repo.Modified || (f.Kind == repo.Deleted) == (checks == Old))
	}) {
		return e.fill(ctx, tree, nil)
	}
	e.set(tree, t)
	return nil
}

func (e *experiment) set(tree int, t *trial) {
	switch e.trials[tree] = t; {
	case !e.change.checksChanged():
		e.trials[oldNew], e.trials[newOld] = e.trials[oldOld], e.trials[newNew]
	case !e.change.codeChanged():
		e.trials[newOld], e.trials[oldNew] = e.trials[oldOld], e.trials[newNew]
	}
}

func (e *experiment) tryBothSides(ctx context.Context, selection []string) error {
	for _, tree := range []int{oldNew, newOld} {
		if err := e.fill(ctx, tree, selection); err != nil {
			return err
		}
	}
	// The old tree tells whether the code mended a red check, and whether an old check
	// that now fails was red already.
	rows := e.rows()
	if judge(rows, false, true) == Demonstrated && !slices.ContainsFunc(rows, func(r *row) bool {
		return r.on[newOld].red() && r.on[oldNew] != failed && (r.on[newOld] == failed || r.on[oldNew] != unbuilt)
	}) {
		return nil
	}
	if err := e.fill(ctx, oldOld, nil); err != nil {
		return err
	}
	// A test outside the selection that has changed its result needs the whole of this tree.
	if slices.ContainsFunc(e.rows(), func(r *row) bool {
		return !r.exit && r.on[newOld] == unknown && (r.on[oldOld].red() && !r.on[newNew].red() || r.on[oldOld] == passed && r.on[newNew] == absent)
	}) {
		return e.fill(ctx, newOld, nil)
	}
	return nil
}

// has reports whether any check has a meaning, by what is known so far.
func (e *experiment) has(meaning Meaning) bool {
	return slices.ContainsFunc(e.rows(), func(r *row) bool { return r.meaning() == meaning })
}

// meantToFail reports a check that fails on the old code, and that the change wrote to do so.
func (e *experiment) meantToFail(r *row) bool {
	return r.needsNewCode() && (e.change.written[r.function] || r.on[oldNew] == unbuilt)
}

// retrySuspects runs the failing tests that would decide the verdict again. A test that the
// change has written is expected to fail on the old code, and is taken at its word.
func (e *experiment) retrySuspects(ctx context.Context) error {
	rows := e.rows()
	judge(rows, false, true)
	shown := slices.ContainsFunc(rows, e.meantToFail)
	for _, tree := range []int{oldOld, newOld, oldNew} {
		t := e.trials[tree]
		if t == nil || t == e.trials[newNew] || slices.Index(e.trials[:], t) < tree {
			continue
		}
		for i, command := range e.opts.Commands {
			var suspects []string
			for _, r := range rows {
				decides := r.Meaning == Bent || r.Meaning == Broken || (r.Meaning == Demonstrates && !shown || r.Meaning == BehaviourChanged) && !e.change.written[r.function]
				if decides && r.Command == command && !r.exit && r.on[tree] == failed && (tree != oldOld || r.Meaning == Demonstrates || t == e.trials[newOld] || t == e.trials[oldNew]) {
					suspects = append(suspects, r.Name)
				}
			}
			var req results.Request
			if t.selected {
				req.Files = e.change.selection()
			}
			settled, err := retry(t.runs[i], suspects, req, func(req results.Request) (*commandRun, error) {
				l := e.layoutOf(tree)
				l.name += ", again"
				again, err := e.try(ctx, l, req)
				if err != nil {
					return nil, err
				}
				return again.runs[i], nil
			})
			if err != nil {
				return err
			}
			t.runs[i] = settled
		}
	}
	return nil
}
