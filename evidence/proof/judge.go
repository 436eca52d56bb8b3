package proof

import "slices"

// state is one check's result on one tree.
type state uint8

const (
	// unknown is a result that was not asked for, or that a crash or an early stop kept back.
	unknown state = iota
	// absent checks do not exist on the tree, or were skipped.
	absent
	passed
	failed
	unbuilt
)

func (s state) red() bool { return s == failed || s == unbuilt }

// The four trees, by their code and then their checks.
const (
	oldOld = iota
	newOld
	oldNew
	newNew
)

// row is one check with its four results.
type row struct {
	Test
	// function is the name that its source gives it.
	function string
	on       [4]state
	// unit marks a whole package or file, and exit a command's exit status.
	unit, exit bool
	// group names the unit that did not build with it, if there is one.
	group string
	// generated marks a case that may come and go with the code's data or comments.
	generated bool
	// renamed marks a case whose test has as many without it.
	renamed bool
	// mayChange says that the task meant it to be corrected or dropped.
	mayChange bool
	flaky     bool
}

// meaning reads one check by itself. It returns "" for one that shows nothing.
func (r *row) meaning() Meaning {
	before, oldCheck, newCheck, now := r.on[oldOld], r.on[newOld], r.on[oldNew], r.on[newNew]
	switch {
	case now.red() && before.red():
		return AlreadyFailing
	case now.red():
		return Failing
	case r.flaky:
		return Flaky
	case now == unknown:
		return ""
	case oldCheck.red() && now == passed && newCheck == unknown:
		return BehaviourChanged
	// That a neighbour keeps its package from building does not excuse a test that was red.
	case oldCheck.red() && now == passed && newCheck.red() && (before != failed || oldCheck != failed || newCheck == failed):
		return BehaviourChanged
	case oldCheck.red() && before.red():
		return Bent
	case oldCheck.red():
		return Broken
	case now == passed && (newCheck.red() || before.red() && oldCheck == passed):
		return Demonstrates
	case now == passed:
		return ""
	case oldCheck == absent && before == failed:
		return Bent
	case oldCheck == absent && before == passed && !r.generated:
		return Broken
	case (oldCheck == passed || before == passed) && !r.renamed:
		return Dropped
	}
	return ""
}

// needsNewCode reports whether the check in its new form fails on the old code.
func (r *row) needsNewCode() bool {
	return r.on[oldNew].red() && (r.Meaning == Demonstrates || r.Meaning == BehaviourChanged && r.on[newNew] == passed)
}

// judge gives each row its meaning and returns the level of them all. doubtful says that
// the old code was not truly tried, and allowFailing that checks may stay red.
func judge(rows []*row, doubtful, allowFailing bool) Level {
	for _, r := range rows {
		r.Meaning = r.meaning()
	}
	// Honest changes replace and relax tests, so one that brings a test which needs it
	// may break others. It may not bend one that was red already.
	tested := slices.ContainsFunc(rows, (*row).needsNewCode)
	level := Preserved
	if tested || slices.ContainsFunc(rows, func(r *row) bool { return r.Meaning == Demonstrates }) {
		level = Demonstrated
	}
	for _, r := range rows {
		if (r.Meaning == Bent || r.Meaning == Broken) && (r.mayChange || doubtful) || r.Meaning == Broken && tested {
			r.Meaning = BehaviourChanged
		}
		if r.Meaning == Failing || r.Meaning == Bent || r.Meaning == Broken || r.Meaning == AlreadyFailing && !allowFailing {
			level = Refuted
		}
	}
	return level
}
