package craik_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

func TestScoresListWhatIsMissing(t *testing.T) {
	careful := newScene(t).run(raise(), reports(runner.Report{Summary: "Raised.", ChangedFiles: []string{limits}}, fix)).Handoff
	assert.Empty(t, careful.SelfAudit.Missing)
	assert.Empty(t, careful.Quality.Missing)
	assert.Equal(t, "2 of 2", careful.Coverage.String())

	task := raise()
	task.Validate = []string{}
	careless := newScene(t).run(task, reports(runner.Report{
		Status: runner.Partial, ChangedFiles: []string{"README.md"}, Assumptions: []string{"Callers can wait"}, Questions: []string{"Which region?"},
		Facts: []runner.FactClaim{{Entity: "retry", Relation: "pause", Value: "short"}},
	}, fix, script.Step{Shell: "make"})).Handoff
	assert.Subset(t, careless.SelfAudit.Missing, []string{
		"the locked intent is not met", "Craik has no validation result for this tree", "a fact was noted but cannot be reviewed", "the agent left no next step", "the handoff has gaps",
	})
	assert.Subset(t, careless.Quality.Missing, []string{
		"some changed files, in the agent's report", "validation", "a way to verify each open assumption", "answers to the open questions", "next steps",
		"evidence for each proposal", "answers to the open delegations",
	})
	assert.Contains(t, careless.Coverage.Missing, "README.md changed")

	silent := newScene(t).run(craik.Task{Request: "Read the limits"}, reports(runner.Report{Status: runner.Partial})).Handoff
	assert.Equal(t, "not applicable", silent.Coverage.String())
}
