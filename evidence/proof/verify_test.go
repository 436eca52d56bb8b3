package proof_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof"
)

const wantsNew = "grep -q new value"

var (
	tested = files{"value": "old new\n", "tests/new": wantsNew}
	hidden = files{"value": "new\n", "tests/old": gone}
)

func kinds(r *proof.Result) (kinds []evidence.FindingKind) {
	for _, f := range r.Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func TestOnlyTheTreesThatTheVerdictNeedsAreRun(t *testing.T) {
	t.Parallel()
	p := scripted(t, nil)
	for _, c := range []struct {
		change files
		runs   string
		want   []string
	}{
		{nil, "work", []string{"unproven"}},
		{files{"value": "old too\n"}, "work old/old", []string{"preserved"}},
		{files{"tests/more": "true"}, "work old/old", []string{"preserved"}},
		{files{"tests/old": gone, "tests/more": "true"}, "work old/old", []string{"preserved", "dropped old"}},
		// A failure that decides is run again in case it is flaky, unless its test is known to be new.
		{tested, "work old/new new/old old/new, again", []string{"demonstrated", "demonstrates new"}},
		{files{"value": "new\n", "tests/old": "true"}, "work old/new new/old old/old new/old, again", []string{"refuted", "broken old"}},
		{files{"value": "new\n"}, "work old/old", []string{"refuted", "failing old"}},
	} {
		p.change(c.change).proves(c.want...)
		assert.Equal(t, c.runs, strings.Join(p.runs, " "), c.change)
	}
}

func TestResultsAreCachedByTreeCommandAndEnvironment(t *testing.T) {
	t.Parallel()
	p := scripted(t, nil)
	p.CacheDir = t.TempDir()
	n := 0
	cached := func() bool {
		n++
		got := p.change(files{"value": "old" + strings.Repeat("!", n)}).proves("preserved").Proof.Trial(proof.Old, proof.Old).Cached
		assert.Equal(t, got, len(p.runs) == 1)
		return got
	}
	entries := func(spoil func(file string) error) {
		found, _ := filepath.Glob(filepath.Join(p.CacheDir, "*"))
		for _, file := range found {
			require.NoError(t, spoil(file))
		}
	}
	assert.False(t, cached())
	p.Environ = append(p.Environ, "SHLVL=7")
	assert.True(t, cached(), "the same base, from another shell")
	p.Environ = append(p.Environ, "MODE=strict")
	assert.False(t, cached(), "another environment")
	p.Commands = []string{"sh ./check.sh"}
	assert.False(t, cached(), "another command")
	entries(func(file string) error { return os.Chtimes(file, time.Time{}, time.Now().Add(-25*time.Hour)) })
	assert.False(t, cached(), "a day later")
	entries(func(file string) error { return os.Truncate(file, 9) })
	assert.False(t, cached(), "a damaged entry")
}

// failsOnce is a test that fails the first time that a condition holds.
func failsOnce(when string) string { return `! { ` + when + ` && mkdir "$STATE/seen"; }` }

func TestAFlakyTestDecidesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		when   string
		change files
	}{
		"on the new tree":        {"true", files{"value": "old new"}},
		"on the old tree":        {"! grep -q new value", files{"value": "old new"}},
		"with the old checks":    {"grep -q new value && [ ! -e tests/more ]", files{"value": "old new", "tests/more": "true"}},
		"with the new checks":    {"! grep -q new value && [ -e tests/more ]", files{"value": "old new", "tests/more": "true"}},
		"when only checks moved": {"[ ! -e tests/more ]", files{"tests/more": "true"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := scripted(t, files{"tests/moody": failsOnce(c.when)}).change(c.change).proves("preserved", "flaky moody")
			assert.Equal(t, []evidence.FindingKind{evidence.FlakyTest}, kinds(result))
		})
	}
}

func TestATestThatStopsRunningHasNotPassed(t *testing.T) {
	t.Parallel()
	p := scripted(t, files{"tests/able": "grep -q skip value && exit 77; true"})
	p.change(files{"value": "old skip"}).proves("refuted", "broken able")
	p.change(files{"value": "new", "tests/old": "exit 77"}).proves("refuted", "broken old")
	p.change(files{"value": "new", "check.sh": strings.Replace(junitRunner, "tests/*", "tests/a*", 1)}).proves("refuted", "broken old")
	p.change(files{"value": "new", "check.sh": strings.Replace(junitRunner, "exit $status", "", 1)}).proves("refuted", "broken old")
	assert.Equal(t, "The validation ran no test.", p.change(files{"tests": gone}).proves("unproven", "dropped able", "dropped old").Proof.Reason)
}

func TestACrashLeavesLaterTestsUnknown(t *testing.T) {
	t.Parallel()
	p := scripted(t, files{"tests/first": wantsNew + " || exit 99"})
	p.change(files{"value": "old new"}).proves("demonstrated", "demonstrates first")
}

func TestWhatWasRedIsNotBlamedOnTheChange(t *testing.T) {
	t.Parallel()
	p := scripted(t, files{"tests/red": "false"}).change(tested)
	assert.Equal(t, []evidence.FindingKind{evidence.FailedValidation, evidence.AlreadyFailing}, kinds(p.proves("refuted", "already_failing red")))
	p.AllowFailing = true
	assert.True(t, p.proves("demonstrated", "already_failing red", "demonstrates new").OK())
	p.change(files{"value": "new"}).proves("refuted", "failing old", "already_failing red")
	p.change(files{"value": "old new", "tests/new": wantsNew, "tests/red": "true"}).proves("refuted", "bent red", "demonstrates new")
}

func TestARedValidationThatShowsNothingIsUnproven(t *testing.T) {
	t.Parallel()
	p := scripted(t, nil).change(files{"value": "new"})
	p.AllowFailing, p.Commands = true, []string{"no-such-program"}
	result := p.proves("unproven")
	assert.Contains(t, result.Proof.Reason, "not found")
	assert.False(t, result.OK())
}

func TestChecksThatAreMeantToChange(t *testing.T) {
	t.Parallel()
	p := scripted(t, files{"tests/more": "true"}).change(hidden)
	assert.False(t, p.proves("refuted", "broken old").OK())
	p.MayChange = []string{"old"}
	assert.True(t, p.proves("preserved", "behaviour_changed old").OK())
	p.MayChange, p.Require = []string{"tests/o*"}, proof.Demonstrated
	assert.Contains(t, kinds(p.proves("preserved")), evidence.InsufficientProof)

	p.MayChange = nil
	p.change(files{"value": "new", "tests/old": gone, "tests/new": wantsNew}).proves("demonstrated", "behaviour_changed old", "demonstrates new")
}

func TestAnExperimentThatCannotBeMadeOnlyWarns(t *testing.T) {
	t.Parallel()
	unproven := func(p *project, why string) {
		t.Helper()
		result := p.proves("unproven")
		assert.Contains(t, result.Proof.Reason, why)
		assert.True(t, result.OK())
	}
	p := scripted(t, nil).change(tested)
	p.Commands = []string{"cd " + p.Dir + " && sh check.sh"}
	unproven(p, "absolute path")

	p.Commands, p.Skip = []string{"sh check.sh"}, true
	unproven(p, "turned off")
	assert.Equal(t, []string{"work"}, p.runs)

	p.Commands, p.Skip = nil, false
	unproven(p, "no validation command")

	p.Commands = []string{`[ -e .git/logs ] || exit 1; sh check.sh`}
	unproven(p, "fails in a copy of it: it ended with status 1 and printed nothing")
	p.Commands = []string{`[ -e .git/logs ] || { printf '%s\n' Starting 'OSError: no logs' a b c; exit 1; }; sh check.sh`}
	unproven(p, "fails in a copy of it: OSError: no logs.")
	p.Commands = []string{`[ -e .git/logs ] || { echo 'fatal: no reflog'; exit 1; }`}
	unproven(p, "fails in a copy of it: fatal: no reflog.")
	p.Commands = []string{`test -e .git/logs`}
	unproven(p, "fails in a copy of it")
	p.Commands = []string{"true", `test -e .git/logs`}
	unproven(p, `"test -e .git/logs" passes in the work tree`)

	// One test of several is enough, and the code's change has nothing to do with it.
	placed := scripted(t, files{"tests/placed": "test -e .git/logs\n"})
	unproven(placed.change(files{"other": "new\n"}), "fails in a copy of it")

	p.Commands, p.Timeout = []string{`grep -q new value || while :; do sleep 1; done`}, 3*time.Second
	unproven(p.change(files{"value": "new"}), "took longer than 3s")
}

func TestBadInputIsRefusedBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	p := scripted(t, nil)
	for want, opts := range map[string]proof.Options{
		"does not parse": {Commands: []string{"if"}}, "command is empty": {Commands: []string{" "}}, "valid glob": {Checks: []string{"["}},
		"may change is empty": {MayChange: []string{""}}, "unknown level": {Require: proof.Refuted},
	} {
		opts.OnRun = p.OnRun
		_, err := proof.Verify(t.Context(), p.Dir, "main", &opts)
		assert.ErrorContains(t, err, want)
	}
	_, err := proof.Verify(t.Context(), p.Dir, "--nowhere", &p.Options)
	assert.ErrorContains(t, err, "no branch or commit")
	assert.ErrorContains(t, err, "its default branch, main")
	assert.Empty(t, p.runs)
}

func TestAFailureIsShownWithoutItsColours(t *testing.T) {
	t.Parallel()
	p := newProject(t, `printf '\033[31mred\033[39m'; grep -q old value`, files{"value": "old\n"})
	got, err := proof.Verify(t.Context(), p.change(files{"value": "new\n"}).Dir, "main", &p.Options)
	require.NoError(t, err)
	assert.Equal(t, "red", got.Proof.Tests[0].Output)
}

func TestThePictureSaysWhyACountIsSmaller(t *testing.T) {
	t.Parallel()
	p := proof.Proof{Trials: []proof.Trial{
		{Code: proof.New, Checks: proof.Old, Green: true, Passed: 3, Selected: true},
		{Code: proof.New, Checks: proof.New, Green: true, Passed: 40},
	}}
	assert.Regexp(t, `✓ 3 passed\* +✓ 40 passed\n\* Only the changed tests`, p.Picture())
	p.Trials[0].Selected = false
	assert.NotContains(t, p.Picture(), "*")
}

func TestAHostCanEndAProof(t *testing.T) {
	t.Parallel()
	p, no := scripted(t, nil).change(tested), errors.New("no")
	p.OnRun = func(_ context.Context, _, tree string) error {
		return map[bool]error{false: no}[tree == "the work tree"]
	}
	_, err := proof.Verify(t.Context(), p.Dir, "main", &p.Options)
	assert.ErrorIs(t, err, no)
}

func TestABranchIsProvenAgainstItsMergeBaseAndThatProjectFile(t *testing.T) {
	t.Parallel()
	p := scripted(t, files{"craik.toml": "validate = ['sh check.sh']\n[proof]\nchecks = ['wanted']\n", "wanted": "old", "tests/old": "grep -qf wanted value"})
	p.Commands = nil
	p.Git("branch", "topic")
	p.Write("value", "moved on")
	p.Commit("Move on")
	p.Git("checkout", "-q", "topic")
	p.change(files{"value": "new", "wanted": "[on]", "craik.toml": "validate = ['true']\n[proof]\ncode = ['wanted']\n"}).Commit("Loosen")
	p.proves("refuted", "broken old")
}

func TestADeepProofListsTheHunksThatNoCheckNeeds(t *testing.T) {
	t.Parallel()
	filler := strings.ReplaceAll("1 2 3 4 5 6 7 8 9 ", " ", "\r\n")
	p := scripted(t, files{"value": "old\r\n" + filler + "end", "spare": "1\n"})
	p.Deep = time.Hour
	p.change(files{"value": "old new\r\n" + filler + "idle\r\nend", "tests/new": wantsNew, "spare": gone, "added": "1\n2\n", "README.md": "words"})
	got := p.proves("demonstrated", "demonstrates new").Proof
	assert.Equal(t, []proof.Hunk{{Path: "added", FirstLine: 1, LastLine: 2}, {Path: "spare"}, {Path: "value", FirstLine: 11, LastLine: 11}}, got.Unneeded)
	p.Deep = time.Nanosecond
	got = p.proves("demonstrated", "demonstrates new").Proof
	assert.Empty(t, got.Unneeded)
	assert.Equal(t, 4, got.Untried)
}

func TestAFileOfBothIsSplitByPart(t *testing.T) {
	t.Parallel()
	// Each file has a value, and a check of it that the command finds by its word "wants".
	for file, form := range map[string]string{
		"Makefile":       "build:\n\techo has HAS\n\ntest:\n\techo wants WANTS\n",
		"package.json":   "\ufeff{\n\"description\": \"has HAS\",\n\"scripts\": {\"test\": \"wants WANTS\"}\n}\n",
		"pyproject.toml": "[project]\nname = 'has HAS'\n\n[tool.pytest.ini_options]\naddopts = 'wants WANTS'\n",
		"src/lib.rs":     "// has HAS\nfn f() {}\n\n#[cfg(test)]\nmod tests {\n    // wants WANTS }\n}\n",
	} {
		for _, end := range []string{"\n", "\r\n"} {
			version := func(has, wants string) files {
				return files{file: strings.NewReplacer("HAS", has, "WANTS", wants, "\n", end).Replace(form)}
			}
			p := scripted(t, files{file: version("1", "1")[file], "tests/old": `grep -q "has $(sed -n 's/.*wants \([0-9.]\).*/\1/p' ` + file + `)" ` + file})
			assert.Equal(t, []string{file}, p.change(version("2", ".")).proves("refuted", "broken old").Proof.CheckFiles)
			p.change(version("2", "2")).proves("demonstrated", "behaviour_changed old")
		}
	}
}

func TestOutputIsRedacted(t *testing.T) {
	t.Parallel()
	p := newProject(t, `echo "$API_TOKEN"; grep -q new value`, files{"value": "old"}).change(files{"value": "new"})
	p.Environ = append(p.Environ, "API_TOKEN=not-for-anyone-to-read")
	output := p.proves("demonstrated", "demonstrates "+p.Commands[0]).Proof.Tests[0].Output
	assert.NotEmpty(t, output)
	assert.NotContains(t, output, "not-for-anyone")
}
