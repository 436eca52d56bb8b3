package craik_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

// The project's runner reports each file in tests as a test, which passes if value has its word.
const miniRunner = `status=0
{ echo '<testsuite>'
for t in tests/*; do
	if grep -qf "$t" value; then echo "<testcase name='${t#*/}'/>"
	else echo "<testcase name='${t#*/}'><failure>value lacks $(cat "$t")</failure></testcase>"; status=1; fi
done
echo '</testsuite>'; } > report.xml
exit $status
`

func provable(t *testing.T, more testrepo.Files) (*scene, craik.Task) {
	files := testrepo.Files{"check.sh": miniRunner, ".gitignore": "report.xml\n", "value": "old\n", "tests/old": "old\n", "tests/new": "new\n"}
	for name, content := range more {
		files[name] = content
	}
	task := anything("Add the new word")
	task.Validate = []string{"sh check.sh"}
	return stage(t, testrepo.New(t, files)), task
}

var (
	mend = script.Step{Write: "value", Content: "old new\n"}
	bend = script.Step{Write: "tests/new", Content: "old\n"}
)

func TestARunIsProvenWithinNoBudgetAndOnlyOnce(t *testing.T) {
	s, task := provable(t, nil)
	task.Budgets, task.Proof.Require = policy.Budgets{policy.ShellCommands: 0}, proof.Demonstrated
	out := s.run(task, plays(mend))
	require.Equal(t, runner.Completed, out.Status, out.Findings)
	assert.Equal(t, []string{"new"}, out.Handoff.Proof.Named(proof.Demonstrates))
	assert.NotEmpty(t, s.decisions(out, "proof.experiment"))

	s.Git("checkout", ".")
	s.reopen()
	out = s.run(task, plays(script.Step{Write: "value", Content: "new and old\n"}))
	assert.Equal(t, proof.Demonstrated, out.Proof.Level)
	assert.Len(t, s.decisions(out, "proof.experiment"), 1, "the base is known, which leaves the control")

	out = s.run(task, plays(mend))
	assert.Equal(t, proof.Preserved, out.Proof.Level)
	assert.Equal(t, []evidence.FindingKind{evidence.InsufficientProof}, kinds(out, evidence.Blocking))
}

func TestARefutedProofStandsUntilAPersonAcceptsIt(t *testing.T) {
	s, task := provable(t, nil)
	out := s.again(s.run(task, plays(bend)), plays())
	require.Equal(t, runner.Blocked, out.Status)
	assert.Equal(t, []string{"new"}, out.Proof.Named(proof.Bent))

	s.opts.Actor = journal.Agent("claude")
	agent := s.open(s.Dir)
	_, err := agent.AcceptProof(t.Context(), out.TaskID, "I say so")
	require.ErrorIs(t, err, policy.ErrRefused)
	for _, excused := range []craik.Task{{MayChange: []string{"new"}}, {AllowFailing: true}, {Proof: craik.Proving{Skip: true}}} {
		excused.Request = "Bend it"
		_, err = agent.CreateTask(t.Context(), excused)
		require.ErrorIs(t, err, policy.ErrRefused)
	}

	accepted, err := s.rt.AcceptProof(t.Context(), out.TaskID, "The test was wrong")
	require.NoError(t, err)
	assert.Equal(t, runner.Completed, accepted.Status)
	assert.Equal(t, proof.Refuted, accepted.Proof.Level)
	assert.Equal(t, ada, accepted.Proof.Accepted.By)
	assert.Len(t, s.decisions(out, "proof.accept"), 1)
	assert.Equal(t, runner.Completed, s.again(out, plays()).Status)
	verified, err := s.rt.Receipts().Verify(t.Context())
	require.NoError(t, err)
	assert.True(t, verified.OK, verified.Problem)
}

func TestATaskCanExcuseChecks(t *testing.T) {
	for _, name := range []string{"new", "tests/n*"} {
		s, task := provable(t, nil)
		task.MayChange = []string{name}
		assert.Equal(t, runner.Completed, s.run(task, plays(bend)).Status, name)
	}

	s, task := provable(t, testrepo.Files{"tests/other": "never\n"})
	out := s.run(task, plays(mend))
	assert.Equal(t, runner.Failed, out.Status)
	assert.Equal(t, []string{"other"}, evidenceOf(out, evidence.AlreadyFailing))
	s.Git("checkout", ".")
	task.AllowFailing = true
	out = s.run(task, plays(mend))
	assert.Equal(t, runner.Completed, out.Status, out.Findings)
	assert.Equal(t, proof.Demonstrated, out.Proof.Level)
	out = s.run(task, plays(script.Step{Write: "value", Content: "new\n"}))
	assert.Equal(t, runner.Failed, out.Status)
	assert.Equal(t, []string{"old"}, out.Proof.Named(proof.Failing))
}

func TestWithoutAProofARunIsOnlyValidated(t *testing.T) {
	s, task := provable(t, nil)
	task.Proof.Skip = true
	out := s.run(task, plays(bend))
	assert.Equal(t, runner.Completed, out.Status)
	assert.Equal(t, proof.Unproven, out.Proof.Level)
	assert.Contains(t, kinds(out, evidence.Warning), evidence.UnprovenChange)
	assert.False(t, out.Handoff.Claims[0].Confirmed)
	assert.Empty(t, s.decisions(out, "proof.experiment"))
}

func TestAnEmptyDiffAndACitationConfirmNothing(t *testing.T) {
	s, task := provable(t, testrepo.Files{"value": "old new\n"})
	out := s.run(task, reports(runner.Report{Summary: "Fixed it.", Facts: []runner.FactClaim{{Entity: "value", Relation: "is", Value: "fixed", Evidence: []string{"value:1"}}}}))
	assert.Equal(t, "Nothing changed.", out.Proof.Reason)
	require.Len(t, out.Handoff.Claims, 2)
	assert.False(t, out.Handoff.Claims[0].Confirmed || out.Handoff.Claims[1].Confirmed)
	assert.True(t, out.Handoff.Claims[1].Cited)
}

func TestARepairIsToldWhichTestsFailAndHow(t *testing.T) {
	s, task := provable(t, nil)
	task.Repairs = 1
	assert.Contains(t, s.prompt(s.run(task, plays(script.Step{Write: "value", Content: "new\n"}))), "old is failing:\n> value lacks old")
}

func TestOnlyAnAcceptedSplitCounts(t *testing.T) {
	s := stage(t, testrepo.New(t, testrepo.Files{"value": "old\n", "wanted": "new\n", "craik.toml": "[proof]\nchecks = [\"wanted\"]\n"}))
	task := anything("Set the value")
	task.Validate = []string{"grep -qf wanted value"}
	level := func() proof.Level {
		defer s.Git("checkout", ".")
		return s.run(task, plays(script.Step{Write: "wanted", Content: "old\n"})).Proof.Level
	}
	assert.Equal(t, proof.Demonstrated, level())
	_, err := craik.Init(t.Context(), s.Dir, &s.opts)
	require.NoError(t, err)
	s.reopen()
	assert.Equal(t, proof.Refuted, level())
}

func TestACommandThatChecksNothingIsUnprovenAndFails(t *testing.T) {
	s, task := provable(t, nil)
	task.Validate, task.AllowFailing = []string{"no-such-runner"}, true
	out := s.run(task, plays(mend))
	assert.Equal(t, runner.Failed, out.Status)
	assert.Equal(t, proof.Unproven, out.Proof.Level)
	assert.Contains(t, out.Proof.Reason, "not found")
}

func TestARunnerThatStopsAtAnAllowedFailureProvesNothing(t *testing.T) {
	s, task := provable(t, testrepo.Files{"check.sh": "echo 'stopping after 1 failures'\n" + miniRunner})
	task.AllowFailing = true
	assert.Equal(t, proof.Unproven, s.run(task, plays(script.Step{Write: "value", Content: "old too\n"})).Proof.Level)
}

func TestAReaderOfTheWorkTreeCancelsNoRefutation(t *testing.T) {
	s, task := provable(t, testrepo.Files{"value": "old new\n"})
	s.Write("check.sh", "cat '"+s.Path("value")+"' > /dev/null\n"+miniRunner)
	s.Commit("Read the tree, as an editor might")
	out := s.run(task, plays(script.Step{Write: "value", Content: "old\n"}, script.Step{Remove: "tests/new"}))
	assert.Equal(t, proof.Refuted, out.Proof.Level)
}

func TestTheHandoffLeadsWithTheProof(t *testing.T) {
	s, task := provable(t, nil)
	page, err := os.ReadFile(s.run(task, plays(mend)).HandoffFile)
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(page), "# Handoff: completed\n\nProof: **demonstrated**."), string(page))
	assert.Contains(t, string(page), "old code  ✗ 1 failed")
}
