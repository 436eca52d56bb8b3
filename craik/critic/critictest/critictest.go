// Package critictest checks that a [critic.Critic] keeps its contract: it copes
// with every shape of run, leaves the run alone, and makes findings that a
// reviewer can act on. What it should find is for its own tests.
//
//	func TestContract(t *testing.T) { critictest.Run(t, myCritic{}) }
package critictest

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// Run runs the suite.
func Run(t *testing.T, c critic.Critic) {
	t.Run("Name", func(t *testing.T) { assert.NotEmpty(t, strings.TrimSpace(c.Name())) })
	for _, shape := range []struct {
		name string
		run  *critic.Run
	}{{"NoChanges", NewRun()}, {"Changes", busy()}, {"CutShort", cutShort()}, {"AwkwardText", awkward()}} {
		t.Run(shape.name, func(t *testing.T) { examine(t, c, shape.run) })
	}
	t.Run("Concurrent", func(t *testing.T) {
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() { examine(t, c, busy()) })
		}
		group.Wait()
	})
	t.Run("Cancelled", func(t *testing.T) {
		whole, err := c.Check(t.Context(), busy())
		require.NoError(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if found, err := c.Check(ctx, busy()); err != nil {
			assert.ErrorIs(t, err, context.Canceled)
		} else {
			assert.Len(t, found, len(whole), "a check that is cut short must fail, and not pass for clean")
		}
	})
}

func examine(t *testing.T, c critic.Critic, run *critic.Run) {
	before, _ := json.Marshal(run) // A run always encodes.
	found, err := c.Check(t.Context(), run)
	assert.NoError(t, err)
	after, _ := json.Marshal(run)
	assert.True(t, slices.Equal(before, after), "the critic changed the run")
	for _, f := range found {
		assert.Contains(t, []evidence.Severity{evidence.Info, evidence.Warning, evidence.Blocking}, f.Severity)
		assert.False(t, f.Kind == "" || f.Message == "" || f.Remedy == "" || len(f.Evidence) == 0,
			"a finding needs a kind, a message, a remedy and evidence: %+v", f)
	}
}

// NewRun returns a completed, validated run that may write anything and made the
// given changes, for a critic's own tests.
func NewRun(changes ...critic.Change) *critic.Run {
	const command, tree = "make test", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	run := &critic.Run{
		ID: "run_contract", StartedAt: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC),
		Intent:   &policy.Intent{Request: "Raise the retry limit"},
		Envelope: &policy.Envelope{Profile: policy.Strict, Grants: []policy.Grant{policy.Write("**")}},
		Runner:   runner.Info{ID: "script", Adapter: "script", Mode: runner.ModeScripted},
		Report:   runner.Report{Status: runner.Completed, Summary: "Raised it."},
		Changes:  changes, Tree: tree, Commands: []string{command},
		Results: []evidence.Attestation{{Basis: evidence.RuntimeObserved, Command: command, Passed: true, Tree: tree, ReceiptID: "rcpt_validation"}},
	}
	for _, c := range changes {
		run.Report.ChangedFiles = append(run.Report.ChangedFiles, c.Path)
	}
	return run
}

func change(kind repo.ChangeKind, path, before, after string) critic.Change {
	return critic.Change{Change: repo.Change{Kind: kind, Path: path}, Before: before, After: after}
}

func busy() *critic.Run {
	run := NewRun(
		change(repo.Modified, "retry.go", "package retry\n\nconst limit = 3\n", "package retry\n\n// TODO: explain.\nconst limit = 5\n"),
		change(repo.Added, "docs/retry.md", "", "# Retries\n\nA call is tried five times.\n"),
		change(repo.Deleted, "retry_test.go", "package retry\n\nfunc TestLimit(t *testing.T) {}\n", ""),
		critic.Change{Change: repo.Change{Kind: repo.Added, Path: "logo.png"}, Unread: "it is binary"},
	)
	refused := receipt.Step("agent:script", string(policy.ShellExecute), "git push", "No grant covers it.")
	refused.Effect, refused.Rule = policy.Deny, string(policy.RuleDefault)
	run.Receipts = []*receipt.Receipt{refused}
	return run
}

func cutShort() *critic.Run {
	run := busy()
	run.Report, run.Results, run.Tree, run.Stopped = runner.Report{}, nil, "", "the run was interrupted"
	return run
}

func awkward() *critic.Run {
	const text = "数据 🙂 \x1b[2J <script> %s `$(x)` \"quoted\"\r\nno last line end"
	run := NewRun(change(repo.Added, "a folder/新 \"file\".txt", "", text), change(repo.Modified, "long.txt", "", strings.Repeat("word ", 100_000)))
	run.Report.Summary, run.Intent.Request = text, text
	return run
}
