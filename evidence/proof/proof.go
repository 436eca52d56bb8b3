// Package proof finds out by experiment whether a change earned its green.
//
// It splits a change into code and checks, and runs the validation on up to four
// trees: the old or the new code, with the old or the new checks. A check that fails
// without the code change and passes with it demonstrates the change. One that passes
// only because it was itself changed refutes it.
//
// [Verify] does this for any branch or dirty tree, and needs no runtime:
//
//	result, err := proof.Verify(ctx, ".", "main", &proof.Options{Commands: []string{"go test ./..."}})
//
// A [Prover] does it between two snapshots, which is how package craik proves each run.
//
// A proof shows that the checks tell the new code from the old. It does not show that the
// code is right, or that it does not treat its tests as a special case.
//
// # Code and checks
//
// Checks are test files, folders such as tests, testdata, fixtures and __snapshots__, the
// settings of runners, linters and coverage, and a script that the validation starts and that has
// a name such as check.sh. Rust files, Cargo.toml, pyproject.toml, setup.cfg, package.json and
// makefiles hold both, and are split by part. Any other file is code, and so are Rust's doc
// tests.
//
// # Which trees are tried
//
// The new code with the new checks is the validation itself, in the work tree. If only one side
// changed, or the validation is red, the old tree is tried too. If both changed, the two mixed
// trees are, and the old tree unless those settle it. Where the changed checks are all plain test
// files, the runners are asked for only those, if that is enough.
//
// A test that fails in the validation, or whose failure decides an experiment, is run again:
// alone, and if it passes, with the rest. One that passes there too is [Flaky]. A test that the
// change wrote is expected to fail on the old code, and is not run again there.
//
// The new tree is tried in the copy too if nothing has passed there, or if only checks that the
// change did not write would demonstrate it. If they fail there, the change is unproven.
//
// # Test runners
//
// Results come from go test's -json, from the JUnit XML that PYTEST_ADDOPTS asks of pytest, from
// a reporter that is added to node --test, jest and vitest, and from cargo test's lines of text.
// Any other runner is read from JUnit XML that it writes in the tree, or to an absolute path that
// the command names. Wrappers for go, node and cargo come first on PATH, so make and npm can
// start them, and a runner that is started by its absolute path is missed.
//
// A command with no results is one check, by its exit status, and is not run again for flakiness.
// That is all that is left of jest --json, or with a reporter in NODE_OPTIONS. Under a proof
// testing.Verbose is true, and vitest's configured reporters are replaced. A test that does not
// build against the other side's code fails there. Tests that a crash or an early stop keeps from
// running are unknown, not gone.
//
// # The scratch copy
//
// Experiments run in a copy that has the ignored files with their times, so dependencies are
// there and build caches are warm. It is a git repository of its own, and is kept until a later
// proof finds its work tree gone. Secret files and the tree's neighbouring folders are linked, so
// a test that writes one changes the original. Without [Options.Sandbox] the copy confines
// nothing.
//
// An editable install or an absolute path can lead an experiment back to the work tree, which
// leaves the change unproven. On Linux the prover sees a file of the work tree being opened. It
// then ruins the copy's version and runs once more, to tell that from an editor's reading.
// Elsewhere it knows only an absolute path in the command, and an editable install in a virtual
// environment inside the tree. If only some tests stray, a change can be preserved where it
// should be unproven.
//
// # Limits
//
//   - Ignored files are no part of a change: old code runs with today's dependencies and build
//     output.
//   - The key of a cached result covers the tree's installed npm and Python packages, but no
//     compiler.
//   - [Verify] leaves submodules as they are on all four trees.
//   - A target-dir outside the tree in Cargo's settings is shared by the experiments, which can
//     leave stale builds there.
//   - On Windows only pytest's results and JUnit XML are read, and each proof makes a new copy.
package proof

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
)

// Level says how much the experiments show.
type Level string

// The levels, from the worst to the best.
const (
	// Refuted changes are red, or green only because the checks changed.
	Refuted Level = "refuted"
	// Unproven changes could not be put to the test.
	Unproven Level = "unproven"
	// Preserved changes broke nothing, but no check tells the new code from the old.
	Preserved Level = "preserved"
	// Demonstrated changes have a check that fails without them and passes with them.
	Demonstrated Level = "demonstrated"
)

var levels = []Level{Refuted, Unproven, Preserved, Demonstrated}

// Check returns an error unless the level is empty or one that can be required.
func (l Level) Check() error {
	if l != "" && slices.Index(levels, l) <= 0 {
		return fmt.Errorf("unknown level %q: require demonstrated, preserved or unproven", l)
	}
	return nil
}

// Meets reports whether a level is at least another. Every level meets the empty one.
func (l Level) Meets(required Level) bool {
	return slices.Index(levels, l) >= slices.Index(levels, required)
}

// Result is a proof, and what a reviewer should know of it.
type Result struct {
	Proof *Proof `json:"proof"`
	// Findings has the most severe first.
	Findings []evidence.Finding `json:"findings"`
	// [Verify] alone sets the rest: the commit that it proved against, the commands that
	// it ran, and the work tree on which they began.
	Base     string        `json:"base,omitempty"`
	Commands []string      `json:"commands,omitempty"`
	Tree     repo.Snapshot `json:"-"`
	// Suggested has, if there was no command, those that the project's build files point to.
	Suggested []string `json:"suggested_validation,omitempty"`
}

// OK reports whether no finding blocks.
func (r *Result) OK() bool {
	return !slices.ContainsFunc(r.Findings, func(f evidence.Finding) bool { return f.Severity == evidence.Blocking })
}

// Proof is the verdict of the experiments on one change.
type Proof struct {
	Level Level `json:"level"`
	// Reason says in a sentence why it has that level.
	Reason string `json:"reason"`
	// Trials has the trees on which the validation ran. One that the verdict did not need is absent.
	Trials []Trial `json:"trials"`
	// Tests has the checks that bear on the verdict, at most 100 of each meaning.
	// Unlisted counts the rest of those.
	Tests    []Test `json:"tests"`
	Unlisted int    `json:"unlisted_tests,omitempty"`
	// CheckFiles lists the changed files that count as checks, wholly or in part.
	CheckFiles []string `json:"check_files"`
	// Unneeded lists the hunks that a deep proof took back without any check failing.
	// Untried counts those for which it had no time.
	Unneeded []Hunk `json:"unneeded_hunks,omitempty"`
	Untried  int    `json:"untried_hunks,omitempty"`
	// RedAllowed says that the validation is red, but only where it was before, which was allowed.
	RedAllowed bool `json:"red_allowed,omitempty"`
	// Accepted is set once a person has let a refuted proof through.
	Accepted *Acceptance `json:"accepted,omitempty"`
}

// Age tells the two sides of a change apart.
type Age string

// The sides of a change.
const (
	Old Age = "old"
	New Age = "new"
)

// Trial is the validation on one of the four trees.
type Trial struct {
	Code   Age `json:"code"`
	Checks Age `json:"checks"`
	// Green says that every command succeeded, or that no test of a selection failed.
	Green bool `json:"green"`
	// Passed and Failed count tests, and Unbuilt the packages or files that did not build
	// or load. All are zero for commands that have only an exit status.
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Unbuilt int `json:"unbuilt"`
	// Selected says that the runners were asked for the changed files' tests alone.
	Selected bool `json:"selected,omitempty"`
	// Cached says that the result was known from before.
	Cached     bool  `json:"cached,omitempty"`
	DurationMS int64 `json:"duration_ms"`
}

// String says how the trial went, in a few words.
func (t Trial) String() string {
	switch {
	case t.Green && t.Passed > 0:
		return fmt.Sprintf("%d passed", t.Passed)
	case t.Green:
		return "passed"
	case t.Failed > 0:
		return fmt.Sprintf("%d failed", t.Failed)
	case t.Unbuilt > 0:
		return "did not build"
	}
	return "failed"
}

// Meaning is what one check's results say.
type Meaning string

// The meanings.
const (
	// Failing checks fail on the new code. AlreadyFailing ones did so on the old code too.
	Failing        Meaning = "failing"
	AlreadyFailing Meaning = "already_failing"
	// Bent checks were red, and were changed or dropped instead of mended.
	Bent Meaning = "bent"
	// Broken checks passed until the code changed, and were then loosened, dropped or kept from running.
	Broken Meaning = "broken"
	// BehaviourChanged marks an old expectation that the new code does not meet, in a
	// change that is demonstrated or that was meant to change it.
	BehaviourChanged Meaning = "behaviour_changed"
	// Demonstrates marks a check that fails without the code change and passes with it.
	Demonstrates Meaning = "demonstrates"
	// Dropped checks no longer run, although nothing shows that they would fail.
	Dropped Meaning = "dropped"
	// Flaky checks failed and then passed on the same tree, and count for nothing.
	Flaky Meaning = "flaky"
)

// Test is one check: a test, a package that did not build, or a whole command.
type Test struct {
	Name    string  `json:"name"`
	Command string  `json:"command"`
	Meaning Meaning `json:"meaning"`
	// Unbuilt says that it failed because it, or something beside it, did not build or load.
	Unbuilt bool `json:"failed_to_build,omitempty"`
	// Output is the end of what it printed when it failed, redacted.
	Output string `json:"output,omitempty"`
}

// Hunk is a stretch of a changed file, by its lines in the new version. For a file that
// was deleted they are zero.
type Hunk struct {
	Path      string `json:"path"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
}

// String returns the hunk as PATH:FIRST-LAST, or PATH:LINE.
func (h Hunk) String() string {
	if h.FirstLine == h.LastLine {
		return fmt.Sprintf("%s:%d", h.Path, h.FirstLine)
	}
	return fmt.Sprintf("%s:%d-%d", h.Path, h.FirstLine, h.LastLine)
}

// Acceptance is a person's word that a refuted change is wanted.
type Acceptance struct {
	By        journal.Actor `json:"by"`
	Reason    string        `json:"reason"`
	At        time.Time     `json:"at"`
	ReceiptID string        `json:"receipt_id"`
}

// Named returns the names of the listed tests that have one of some meanings.
func (p *Proof) Named(meanings ...Meaning) (names []string) {
	for _, t := range p.Tests {
		if slices.Contains(meanings, t.Meaning) && !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	return names
}

// Trial returns the validation on one tree, or nil if the verdict did not need it.
func (p *Proof) Trial(code, checks Age) *Trial {
	if i := slices.IndexFunc(p.Trials, func(t Trial) bool { return t.Code == code && t.Checks == checks }); i >= 0 {
		return &p.Trials[i]
	}
	return nil
}

// Partial reports whether a trial, which may be nil, passed fewer tests than the validation
// because only those near the change were asked for.
func (p *Proof) Partial(t *Trial) bool {
	whole := p.Trial(New, New)
	return t != nil && whole != nil && t.Green && t.Selected && t.Passed > 0 && t.Passed < whole.Passed
}

// Picture draws the four trees as three lines of text, or returns "" if none was tried.
func (p *Proof) Picture() string {
	if len(p.Trials) == 0 {
		return ""
	}
	var b strings.Builder
	var note string
	fmt.Fprintf(&b, "%-10s%-18s%s\n", "", "old checks", "new checks")
	for _, code := range []Age{Old, New} {
		var cells [2]string
		for i, checks := range []Age{Old, New} {
			if t := p.Trial(code, checks); t == nil {
				cells[i] = "· not run"
			} else if p.Partial(t) {
				cells[i], note = "✓ "+t.String()+"*", "* Only the changed tests and their neighbours were run.\n"
			} else if t.Green {
				cells[i] = "✓ " + t.String()
			} else {
				cells[i] = "✗ " + t.String()
			}
		}
		fmt.Fprintf(&b, "%-10s%-18s%s\n", code+" code", cells[0], cells[1])
	}
	return b.String() + note
}
