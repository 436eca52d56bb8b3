package proof

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/proof/internal/results"
	"github.com/craik-sdk/craik-go/internal/memo"
)

// noSuchCheck matches what a command says when the check that it names does not exist yet.
var noSuchCheck = memo.Pattern(`No rule to make target|[Mm]issing script|No tests? (files )?found|no tests ran|file or directory not found`)

// rows sets each check's results side by side. A tree that was not tried is nil.
func (e *experiment) rows() (rows []*row) {
	for i, command := range e.opts.Commands {
		var runs [4]*commandRun
		tests, units := map[string]results.Test{}, map[string]bool{}
		for tree, t := range e.trials {
			if t != nil {
				runs[tree] = t.runs[i]
				maps.Copy(tests, runs[tree].Report.Tests)
				for prefix := range runs[tree].Report.Unbuilt {
					units[prefix] = true
				}
			}
		}
		stillRun := map[string]bool{}
		for _, t := range runs[newNew].Report.Tests {
			stillRun[t.Func] = stillRun[t.Func] || t.Outcome == results.Passed
		}
		renamed := renamedCases(runs)
		add := func(r *row, stateIn func(tree int, run *commandRun) (state, string)) {
			r.Command = command
			for tree, run := range runs {
				if run == nil {
					continue
				}
				s, output := stateIn(tree, run)
				if len(e.trials[tree].strays) > 0 && !s.red() {
					s = unknown
				}
				// A later tree's failure says more than an earlier one's, but the old check's most.
				if r.on[tree] = s; s.red() && (tree != oldNew || !r.on[newOld].red()) {
					r.Output, r.Unbuilt = output, s == unbuilt
				}
				r.flaky = r.flaky || slices.Contains(run.Flaky, r.Name)
			}
			if r.on[newNew] == absent && r.on[oldNew] == unknown {
				r.on[oldNew] = absent
			}
			r.mayChange = slices.ContainsFunc(e.opts.MayChange, r.isNamed)
			rows = append(rows, r)
		}
		for _, name := range slices.Sorted(maps.Keys(tests)) {
			function := tests[name].Func
			r := &row{Test: Test{Name: name}, function: function, generated: stillRun[function] && !strings.HasSuffix(name, function) || strings.Contains(name, " Doc-tests ")}
			r.renamed = renamed[name]
			add(r, func(tree int, run *commandRun) (state, string) {
				if t, reported := run.Report.Tests[name]; reported {
					return [...]state{results.Skipped: absent, results.Passed: passed, results.Failed: failed}[t.Outcome], t.Output
				}
				if prefix, ok := run.Report.UnbuiltWith(name); ok {
					r.group = unitName(prefix, command)
					return unbuilt, run.Report.Unbuilt[prefix]
				}
				return e.trials[tree].unreported(run), ""
			})
		}
		for _, prefix := range slices.Sorted(maps.Keys(units)) {
			add(&row{Test: Test{Name: unitName(prefix, command)}, unit: true}, func(tree int, run *commandRun) (state, string) {
				if output, ok := run.Report.Unbuilt[prefix]; ok {
					return unbuilt, output
				}
				for name := range run.Report.Tests {
					if strings.HasPrefix(name, prefix) {
						return passed, ""
					}
				}
				return e.trials[tree].unreported(run), ""
			})
		}
		add(&row{Test: Test{Name: command}, exit: true}, func(tree int, run *commandRun) (state, string) {
			return e.exitState(tree, command, run), run.Tail
		})
		if exit := rows[len(rows)-1]; len(e.change.settings) == 0 && e.splitter != nil && e.splitter.OnlyInspects(command) {
			exit.on[newOld], exit.on[oldNew] = exit.on[newNew], cmp.Or(exit.on[oldOld], exit.on[oldNew])
		}
	}
	return rows
}

// renamedCases returns the cases that are gone from a test which passes no fewer than it did.
// A runner that numbers them renames all those that follow a new one.
func renamedCases(runs [4]*commandRun) map[string]bool {
	type test struct{ place, function string }
	of := func(name string, t results.Test) test {
		place, _, _ := strings.Cut(name, t.Func)
		return test{place, t.Func}
	}
	passes := map[test][4]int{}
	for tree, run := range runs {
		for name, t := range cmp.Or(run, runs[newNew]).Report.Tests {
			if count := passes[of(name, t)]; t.Outcome == results.Passed {
				count[tree]++
				passes[of(name, t)] = count
			}
		}
	}
	renamed := map[string]bool{}
	for _, tree := range []int{oldOld, newOld} {
		for name, t := range cmp.Or(runs[tree], runs[newNew]).Report.Tests {
			_, named := runs[newNew].Report.Tests[name]
			count := passes[of(name, t)]
			renamed[name] = !named && count[newNew] >= max(count[oldOld], count[newOld], 1)
		}
	}
	return renamed
}

func unitName(prefix, command string) string {
	return cmp.Or(strings.TrimRight(prefix, " >."), command)
}

// unreported is the state of a test that a run did not name. Only a run that was asked for
// everything, and got to its end, shows that a test is gone.
func (t *trial) unreported(run *commandRun) state {
	if run.ExitCode == 0 && !t.selected || run.Report.Ran && len(run.Report.Tests)+len(run.Report.Unbuilt) == 0 && !t.selected {
		return absent
	}
	return unknown
}

// exitState judges what a command checks beyond its tests: a linter, a coverage
// threshold, or all of it if no runner was heard from.
func (e *experiment) exitState(tree int, command string, run *commandRun) state {
	oldChecks := tree == oldOld || tree == newOld
	switch report := run.Report; {
	case run.ExitCode == 0:
		return passed
	case len(report.Failing())+len(report.Unbuilt) > 0:
		return unknown
	case e.trials[tree] == e.trials[newNew]:
		return failed
	case run.TimedOut, report.Ran && e.trials[tree].selected:
		return unknown
	case oldChecks && e.change.checksChanged() && (run.cannotStart() || noSuchCheck().MatchString(run.Tail) || e.change.addsCheckIn(command)):
		return absent
	}
	return failed
}

// isNamed reports whether a person who wrote a name meant this check: by its whole name,
// its function's, or the end of its name as a runner's own selection spells it.
func (r *row) isNamed(name string) bool {
	if at := strings.LastIndex(name, "::"); at >= 0 {
		name = name[at+2:]
	}
	before, isEnd := strings.CutSuffix(r.Name, name)
	return name == r.function || name == r.group || name == r.Command && r.exit || isEnd && (before == "" || strings.ContainsAny(before[len(before)-1:], " .:/"))
}
