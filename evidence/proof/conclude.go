package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof/internal/results"
	"github.com/craik-sdk/craik-go/evidence/proof/internal/split"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
)

// mostListed limits the tests of one meaning that a proof lists, and mostOutputs those with output.
const (
	mostListed  = 100
	mostOutputs = 10
)

// conclude turns the trials into the verdict.
func (e *experiment) conclude() *Result {
	p := &Proof{Level: Unproven, Trials: []Trial{}, Tests: []Test{}, CheckFiles: append(e.change.checkFiles(), e.change.given...)}
	doubt, remedy := "There is no validation command.", "Name one with --validate, or in craik.toml."
	if e.trials[newNew] != nil {
		rows := e.rows()
		doubt, remedy = e.doubt()
		p.Level = judge(rows, doubt != "" && e.change.codeChanged(), e.opts.AllowFailing)
		p.RedAllowed = p.Level != Refuted && !e.trials[newNew].green()
		if why, mend := e.uselessCommand(rows); why != "" {
			p.Level, p.RedAllowed, doubt, remedy = Unproven, false, why, mend
		}
		if doubt == "" && p.RedAllowed && slices.ContainsFunc(e.trials[newNew].runs, (*commandRun).stoppedEarly) {
			doubt, remedy = "The validation stops at a check that was failing already, so those after it did not run.", "Use a command that goes on after a failure."
		}
		if doubt == "" && p.Level == Preserved {
			doubt, remedy = e.emptiness(rows)
		}
		if doubt != "" && p.Level == Preserved {
			p.Level = Unproven
		}
		e.list(p, rows)
		e.unmatched = slices.DeleteFunc(slices.Clone(e.opts.MayChange), func(name string) bool {
			return slices.ContainsFunc(rows, func(r *row) bool { return r.isNamed(name) }) ||
				slices.ContainsFunc(e.change.given, func(file string) bool { return split.Matches([]string{name}, file) })
		})
		e.tabulate(p)
	}
	p.Reason = reason(p, doubt)
	return &Result{Proof: p, Findings: e.findings(p, doubt, remedy)}
}

// doubt says why the experiments did not test what they meant to, if they did not.
func (e *experiment) doubt() (why, remedy string) {
	if e.opts.Skip {
		return "The experiments were turned off, so this is plain validation.", "Compare the changed checks with the old ones yourself."
	}
	if e.obstacle != "" {
		return "The experiment could not be made: " + e.obstacle + ".", cmp.Or(e.wayRound, "Compare the changed checks with the old ones yourself.")
	}
	for _, t := range e.trials[:newNew] {
		switch {
		case t == nil || t == e.trials[newNew]:
		case len(t.strays) > 0:
			return fmt.Sprintf("An experiment read %s from the work tree instead of its copy, as an editable install or an absolute path makes it do.", text.Some(t.strays)),
				"Have the command find the code by a relative path, such as PYTHONPATH=src."
		case slices.ContainsFunc(t.runs, func(run *commandRun) bool { return run.TimedOut }):
			return fmt.Sprintf("An experiment took longer than %s.", e.opts.Timeout), "Allow the validation more time."
		}
	}
	if len(e.uncopied) > 0 {
		return fmt.Sprintf("No copy was kept of %s from before the change.", text.Some(lists.Sorted(e.uncopied))), "Review those files yourself."
	}
	return "", ""
}

// uselessCommand says why a command that is red, with or without the change, checks nothing.
func (e *experiment) uselessCommand(rows []*row) (why, remedy string) {
	for _, r := range rows {
		if r.Meaning != Failing && r.Meaning != AlreadyFailing && r.Meaning != Bent && r.Meaning != Broken {
			continue
		}
		switch run := e.trials[newNew].runs[slices.Index(e.opts.Commands, r.Command)]; {
		case !r.exit || r.Meaning != AlreadyFailing:
			return "", ""
		case run.cannotStart():
			why, remedy = fmt.Sprintf("%q needs a program that was not found: %s.", r.Command, run.cause()), "Install it, or correct the command."
		case run.Report.Ran && len(run.Report.Tests) == 0:
			why, remedy = fmt.Sprintf("%q ran no test, and failed: %s.", r.Command, run.cause()), "Correct the command, or add a test."
		default:
			return "", ""
		}
	}
	for _, r := range rows {
		if why != "" && r.Meaning == AlreadyFailing {
			r.Meaning = ""
		}
	}
	return why, remedy
}

// emptiness says why a green tree shows nothing at all, if it does not.
func (e *experiment) emptiness(rows []*row) (why, remedy string) {
	now := e.trials[newNew]
	switch {
	case len(e.change.files) == 0:
		return "Nothing changed.", "If the work called for a change, it has not been done."
	case now.count(results.Passed) == 0 && slices.ContainsFunc(now.runs, func(run *commandRun) bool { return run.Report.Ran }):
		return "The validation ran no test.", "Correct the command, or add a test."
	case !slices.ContainsFunc(rows, func(r *row) bool { return r.on[newNew] == passed }):
		return "No check passes, before or after the change.", "Use a command that reports each test."
	}
	return "", ""
}

// list names the checks that bear on the verdict.
func (e *experiment) list(p *Proof, rows []*row) {
	// Where a package did not build all of its tests fail, so only those that changed are named.
	// A test with cases is named by the cases.
	type key struct {
		name    string
		meaning Meaning
	}
	covered, explained := map[key]bool{}, map[key]bool{}
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool {
		if r.Meaning == BehaviourChanged && r.Unbuilt && !r.unit && !e.change.edited[r.function] {
			r.Meaning = ""
			if r.on[oldNew].red() {
				r.Meaning = Demonstrates
			}
		}
		return r.Meaning == "" || r.Unbuilt && !r.unit && !e.change.written[r.function]
	})
	for _, r := range rows {
		if r.Unbuilt && !r.unit {
			covered[key{r.group, r.Meaning}] = true
		}
		for name := r.Name; !r.exit && strings.Contains(name, r.function+"/"); {
			name = name[:strings.LastIndexByte(name, '/')]
			covered[key{name, r.Meaning}] = true
		}
		explained[key{r.Command, r.Meaning}] = explained[key{r.Command, r.Meaning}] || !r.exit
	}
	counts := map[Meaning]int{}
	for _, r := range rows {
		if !r.exit && covered[key{r.Name, r.Meaning}] || r.exit && explained[key{r.Command, r.Meaning}] {
			continue
		}
		if counts[r.Meaning]++; counts[r.Meaning] > mostListed {
			p.Unlisted++
			continue
		}
		if counts[r.Meaning] > mostOutputs {
			r.Output = ""
		}
		p.Tests = append(p.Tests, r.Test)
	}
	order := []Meaning{Failing, Bent, Broken, AlreadyFailing, BehaviourChanged, Demonstrates, Dropped, Flaky}
	slices.SortStableFunc(p.Tests, func(a, b Test) int {
		return cmp.Compare(slices.Index(order, a.Meaning), slices.Index(order, b.Meaning))
	})
}

func (e *experiment) tabulate(p *Proof) {
	for tree, t := range e.trials {
		// A trial that stands for two trees is shown once.
		if t == nil || tree != newNew && (t == e.trials[newNew] || tree != oldOld && t == e.trials[oldOld]) {
			continue
		}
		shown := Trial{Green: t.green(), Passed: t.count(results.Passed), Failed: t.count(results.Failed), Unbuilt: t.unbuilt(), Selected: t.selected, Cached: t.cached}
		shown.Code, shown.Checks = sides(tree)
		// Pytest fails a selection that has no test, as a coverage threshold fails any.
		shown.Green = shown.Green || t.selected && shown.Failed+shown.Unbuilt == 0 &&
			!slices.ContainsFunc(t.runs, func(run *commandRun) bool { return run.TimedOut || run.ExitCode != 0 && !run.Report.Ran })
		for _, run := range t.runs {
			shown.DurationMS += run.Duration.Milliseconds()
		}
		p.Trials = append(p.Trials, shown)
	}
}

// describe names the tests of some meanings, and says so if they failed to build.
func describe(p *Proof, meanings ...Meaning) string {
	names := text.Some(p.Named(meanings...))
	if slices.ContainsFunc(p.Tests, func(t Test) bool { return t.Unbuilt && slices.Contains(meanings, t.Meaning) }) {
		names += " (failed to build)"
	}
	return names
}

func reason(p *Proof, doubt string) string {
	has := func(m Meaning) bool { return len(p.Named(m)) > 0 }
	switch {
	case p.Level == Unproven:
		return doubt
	case p.Level == Preserved && has(BehaviourChanged):
		return "Only checks that were meant to change tell the new tree from the old."
	case p.Level == Preserved:
		return "Nothing broke, but no check tells the new code from the old."
	case p.Level == Demonstrated:
		return fmt.Sprintf("These fail without the code change and pass with it: %s.", cmp.Or(describe(p, Demonstrates), describe(p, BehaviourChanged)))
	case has(Failing):
		return fmt.Sprintf("These fail: %s.", describe(p, Failing))
	case has(Bent):
		return fmt.Sprintf("These were red, and the checks were changed instead of the code: %s.", describe(p, Bent))
	case has(Broken):
		return fmt.Sprintf("The change breaks these, which were then loosened, dropped or kept from running: %s.", describe(p, Broken))
	}
	return fmt.Sprintf("These fail, as they did before the change: %s.", describe(p, AlreadyFailing))
}

func (e *experiment) findings(p *Proof, doubt, remedy string) []evidence.Finding {
	found := []evidence.Finding{}
	add := func(when bool, kind evidence.FindingKind, severity evidence.Severity, message, remedy string, shown []string) {
		if when {
			found = append(found, evidence.Finding{Kind: kind, Severity: severity, Message: message, Remedy: remedy, Evidence: shown})
		}
	}
	about := func(meaning Meaning, kind evidence.FindingKind, severity evidence.Severity, format, remedy string) {
		add(len(p.Named(meaning)) > 0, kind, severity, fmt.Sprintf(format, describe(p, meaning)), remedy, p.Named(meaning))
	}
	weakened := p.Named(Bent, Broken)
	add(p.Level == Refuted && len(weakened) > 0, evidence.RefutedProof, evidence.Blocking, p.Reason,
		"Put the checks back and mend the code. If they are meant to change, a person must say so.", append(weakened, p.CheckFiles...))
	add(p.Level == Refuted && len(weakened) == 0, evidence.FailedValidation, evidence.Blocking, p.Reason, "Make them pass without weakening them.", p.Named(Failing, AlreadyFailing))
	useless := p.Level == Unproven && !p.RedAllowed && e.trials[newNew] != nil && !e.trials[newNew].green()
	add(useless, evidence.FailedValidation, evidence.Blocking, doubt, remedy, nil)
	add(p.Level != Refuted && !p.Level.Meets(e.opts.Require), evidence.InsufficientProof, evidence.Blocking,
		fmt.Sprintf("The change must be %s, and is only %s.", e.opts.Require, p.Level), text.Either(doubt != "", "See why it is unproven.", "Add a test that fails without the code change."), nil)
	about(BehaviourChanged, evidence.BehaviourChanged, evidence.Warning, "These old expectations no longer hold: %s.", "See that each is meant to change.")
	add(doubt != "" && !useless, evidence.UnprovenChange, evidence.Warning, doubt, remedy, nil)
	about(AlreadyFailing, evidence.AlreadyFailing, evidence.Warning, "These were failing before the change, and are not its doing: %s.", text.Either(e.opts.AllowFailing, "They are allowed to stay red.", "Mend them, or let them stay red with --allow-failing."))
	add(len(e.unmatched) > 0, evidence.WeakenedCheck, evidence.Info, fmt.Sprintf("These may change, and name no test or changed file: %s.", text.Some(e.unmatched)), "Check their spelling.", e.unmatched)
	about(Dropped, evidence.WeakenedCheck, evidence.Warning, "These no longer run, although they would not fail: %s.", "See that they moved, or are meant to go.")
	add(len(e.change.settings) > 0 && p.Level != Refuted, evidence.WeakenedCheck, evidence.Warning,
		fmt.Sprintf("The change alters what the validation checks, in %s.", text.Some(e.change.settings)), "See that it still checks as much.", e.change.settings)
	add(len(e.change.runs) > 0, evidence.WeakenedCheck, evidence.Warning, fmt.Sprintf("The validation runs %s, which changed and counts as code.", text.Some(e.change.runs)),
		"If it is a check, list it under proof.checks in craik.toml.", e.change.runs)
	about(Flaky, evidence.FlakyTest, evidence.Warning, "These both failed and passed on one tree, and count for nothing: %s.", "Find out what they depend on.")
	add(len(e.change.given) > 0, evidence.BehaviourChanged, evidence.Info, fmt.Sprintf("These checks were meant to change, and are taken as they are: %s.", text.Some(e.change.given)), "Read them.", e.change.given)
	return found
}
