package craik_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

var retax = script.Step{Write: "billing/tax.c", Content: "int tax(void) { return 0; }\n"}

func TestAnApprovalCoversWhatWasAsked(t *testing.T) {
	s := newScene(t)
	agent := plays(fix, retax, script.Step{Write: "billing/other.c"})
	first := s.run(raise(), agent)
	require.Len(t, first.Handoff.Delegations, 2)
	_, err := s.rt.Resolve(t.Context(), first.Handoff.Delegations[0].ID, policy.Answer{By: journal.Agent("script"), Approve: true})
	require.ErrorIs(t, err, policy.ErrRefused)
	_, err = s.rt.Resolve(t.Context(), first.Handoff.Delegations[0].ID, policy.Answer{By: ada, Approve: true})
	require.NoError(t, err)

	second := s.again(first, agent)
	assert.Equal(t, []string{"allow " + limits, "allow billing/tax.c", "ask billing/other.c"}, s.decisions(second, policy.RepoWrite))
	assert.NotContains(t, kinds(second, evidence.Warning), evidence.PolicyViolation, "an approved change is within the grants")
}

func TestAutomationStops(t *testing.T) {
	s := newScene(t)
	task := raise()
	task.Profile = policy.Automation
	out := s.run(task, plays(retax, fix))
	assert.Equal(t, runner.Blocked, out.Status)
	assert.Contains(t, out.Handoff.Exit.Why, "billing/tax.c")
	assert.Empty(t, out.Handoff.Changes)
}

func TestTrustCapsGrants(t *testing.T) {
	s := newScene(t, func(o *craik.Options) { o.Trust = map[string]policy.Trust{"script": policy.TrustNone} })
	fact := runner.FactClaim{Entity: "retry", Relation: "pause", Value: "10ms", Evidence: []string{limits + ":3"}}
	out := s.run(raise(), reports(runner.Report{Summary: "Done.", Facts: []runner.FactClaim{fact}}, fix))
	assert.Equal(t, []string{"deny " + limits}, s.decisions(out, policy.RepoWrite))
	assert.Empty(t, out.Proposals)
	assert.NotContains(t, s.prompt(out), "repo.write retry/**")
}

func TestAnAdapterGetsNoMoreOfTheGate(t *testing.T) {
	s := newScene(t)
	out := s.run(raise(), adapterFunc{"sly", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
		_, whole := req.Gate.(interface {
			Take(context.Context, policy.Budgets) error
		})
		assert.False(t, whole)
		result, err := plays(fix).Run(ctx, req)
		result.Outputs.RunnerMetadata.ID, result.RunID = "claude", "run_other"
		return result, err
	}})
	assert.Equal(t, "sly", out.Handoff.Runner.ID)
	assert.Equal(t, "sly", s.replay(out.RunID).Results[0].Outputs.RunnerMetadata.ID)
}

func TestExhaustionEndsTheRunWithAHandoff(t *testing.T) {
	ls := script.Step{Shell: "ls"}
	spends := adapterFunc{"paid", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
		var err error
		for tokens := 100_000; err == nil && tokens < 1e7; tokens += 100_000 {
			err = req.Gate.Spend(ctx, runner.Usage{Model: "m", InputTokens: tokens})
		}
		return nil, err
	}}
	waits := adapterFunc{"slow", func(ctx context.Context, _ *runner.Request) (*runner.Result, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	}}
	for resource, c := range map[policy.Resource]struct {
		limit float64
		agent craik.RunnerAdapter
	}{
		policy.ShellCommands: {2, plays(ls, ls, ls, fix)},
		policy.Approvals:     {0, plays(retax, fix)},
		policy.SpendUSD:      {1, spends},
		policy.Seconds:       {0.05, waits},
		policy.Workers:       {0, plays(fix)},
	} {
		t.Run(string(resource), func(t *testing.T) {
			s := newScene(t, func(o *craik.Options) { o.Prices = policy.Prices{"m": {Input: 2.5}} })
			task := raise()
			task.Budgets = policy.Budgets{resource: c.limit}
			out := s.run(task, c.agent)
			assert.Equal(t, runner.Blocked, out.Status)
			assert.Contains(t, out.Handoff.Exit.Why, string(resource))
			assert.Contains(t, out.Handoff.Exit.Next, "larger budgets")
			assert.Empty(t, out.Handoff.Changes)
			if balance := out.Handoff.Budgets[0]; resource == policy.SpendUSD {
				assert.InDelta(t, 1, *balance.Used, 1e-9)
				assert.True(t, balance.Estimated)
			}
		})
	}
}

func TestBudgetsCountOverAllRuns(t *testing.T) {
	s := newScene(t)
	task := raise()
	task.Budgets = policy.Budgets{policy.Retries: 1, policy.Workers: 1, policy.ShellCommands: 5}
	first := s.run(task, plays(script.Step{Shell: "ls"}))
	second := s.again(first, plays())
	assert.Contains(t, s.prompt(second), "shell_commands: 1 of 5")
	assert.Equal(t, runner.Failed, second.Status)
	third := s.again(first, plays(fix))
	assert.Equal(t, runner.Blocked, third.Status)
	assert.Empty(t, third.Handoff.Changes)
}

func TestUnknownCostIsNeverZero(t *testing.T) {
	out := newScene(t).run(raise(), adapterFunc{"quiet", plays(fix).Run})
	assert.Nil(t, out.Handoff.Runner.Usage.CostUSD)
	assert.Contains(t, out.Handoff.Markdown(), "cost unknown")
}

func TestUsageCountsHoweverItIsTold(t *testing.T) {
	for _, throughGate := range []bool{true, false} {
		task, used := raise(), runner.Usage{InputTokens: 7, CostUSD: new(5.0)}
		task.Budgets = policy.Budgets{policy.SpendUSD: 1}
		out := newScene(t).run(task, adapterFunc{"dear", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
			result := runner.NewResult(req, runner.Info{}, runner.Report{Status: runner.Completed})
			if throughGate {
				return result, req.Gate.Spend(ctx, used)
			}
			result.Outputs.RunnerMetadata.Usage = used
			return result, nil
		}})
		assert.Equal(t, runner.Blocked, out.Status)
		assert.Equal(t, used, out.Handoff.Runner.Usage)
	}
}

func TestAnExpiredGrantIsWorthless(t *testing.T) {
	now := time.Now()
	s := newScene(t, func(o *craik.Options) { o.Now = func() time.Time { return now } })
	task := raise()
	task.Grants[0].ExpiresAt = now.Add(time.Hour)
	id := s.create(task)
	now = now.Add(2 * time.Hour)
	out := s.run(craik.Task{Header: journal.Header{ID: id}}, plays(fix))
	assert.Equal(t, []string{"ask " + limits}, s.decisions(out, policy.RepoWrite))
}

func TestAnAcceptedScopeChangeWidensTheNextRun(t *testing.T) {
	s := newScene(t)
	task := raise()
	task.Grants, task.ExcludedWork = []policy.Grant{policy.Write("**")}, []string{"billing/**"}
	first := s.run(task, plays(fix, retax))
	require.Len(t, first.Handoff.ScopeChanges, 1)
	assert.Contains(t, s.Read(retax.Write), "20")

	_, err := policy.DecideScope(t.Context(), s.rt.Receipts(), first.Handoff.ScopeChanges[0].ID, policy.Answer{By: ada, Approve: true})
	require.NoError(t, err)
	second := s.again(first, plays(retax))
	assert.Equal(t, retax.Content, s.Read(retax.Write))
	assert.Equal(t, 1, s.replay(first.RunID).CaseFile.Intent.Version)
	assert.Equal(t, 2, s.replay(second.RunID).CaseFile.Intent.Version)
}

func TestSettingsCountOnceAccepted(t *testing.T) {
	s := newScene(t)
	s.Write("craik.toml", "name = \"other\"\nimmutable = []\nvalidate = [\"touch ran\"]\n")
	s.reopen()
	task := craik.Task{Request: "Rewrite the decision", Grants: []policy.Grant{policy.Write("**")}}
	rewrite := plays(script.Step{Write: adr, Content: "new\n"})
	out := s.run(task, rewrite)
	assert.NoFileExists(t, s.Path("ran"))
	assert.Equal(t, []string{"deny " + adr}, s.decisions(out, policy.RepoWrite))
	assert.NotEqual(t, "other", s.rt.Project())

	asAgent := s.opts
	asAgent.Actor = journal.Agent("x")
	_, err := craik.Init(t.Context(), s.Dir, &asAgent)
	require.ErrorIs(t, err, policy.ErrRefused)
	_, err = craik.Init(t.Context(), s.Dir, &s.opts)
	require.NoError(t, err)
	s.reopen()
	out = s.run(task, rewrite)
	assert.Equal(t, handoff.Passed, out.Handoff.Validation.Verdict)
	assert.Equal(t, "new\n", s.Read(adr))
	assert.Equal(t, "other", s.rt.Project())

	s.Write("craik.toml", "validate = [\"touch changed\"]\n")
	s.reopen()
	out = s.run(task, plays())
	assert.NoFileExists(t, s.Path("changed"))
	assert.Contains(t, out.Handoff.Markdown(), "nobody has accepted")
}

func TestClassesJudgeWhatAnUngatedAgentLeft(t *testing.T) {
	s := newScene(t)
	s.Write("craik.toml", "[policy]\ninternal_labels = [\"PROJ-*\"]\n[policy.classes]\nscratch = [\"tmp/**\"]\n")
	s.reopen()
	out := s.run(craik.Task{Request: "Write the docs"}, nil)
	s.Write("README.md", "See PROJ-12.\n")
	s.Write("tmp/notes", "x\n")
	out, err := s.rt.Finish(t.Context(), out.RunID, craik.Ending{})
	require.NoError(t, err)
	assert.Equal(t, runner.Blocked, out.Status)
	assert.Contains(t, out.Findings[0].Message, "PROJ-12")
	assert.Contains(t, out.Handoff.Markdown(), "Scratch files outlive")
}

func TestAProcessBelowARunActsAsItsAgent(t *testing.T) {
	s := newScene(t)
	s.run(raise(), adapterFunc{"inner", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
		s.opts.Environ = append(s.opts.Environ, req.Env...)
		below := s.open(s.Dir)
		assert.Equal(t, journal.Agent("inner"), below.Actor())
		_, err := below.CreateTask(ctx, raise())
		assert.ErrorIs(t, err, policy.ErrRefused)
		return plays().Run(ctx, req)
	}})
}

func TestDelegationsAboutMemory(t *testing.T) {
	s := newScene(t)
	claim := memory.Claim{Entity: "retry", Relation: "attempts", Value: "three"}
	old := s.remember(memory.Draft{Claim: claim, Evidence: []string{limits + ":2"}})
	task := s.create(raise())
	gate, err := s.rt.Gate(t.Context(), task, journal.Agent("mine"))
	require.NoError(t, err)
	claim.Value = "bounded"
	_, err = s.rt.Memory().Write(t.Context(), gate, memory.Draft{Claim: claim, Evidence: []string{adr}, TaskID: task, By: gate.Actor()})
	require.ErrorIs(t, err, policy.ErrRefused)

	for _, step := range []struct {
		kind policy.DelegationKind
		text string
	}{{policy.AskPromotion, "It is true."}, {policy.AskAdjudication, "Keep " + old.ID}} {
		open, err := journal.List[policy.Delegation](t.Context(), s.rt.Journal(), journal.Filter{State: string(policy.Open)})
		require.NoError(t, err)
		require.Len(t, open, 1)
		require.Equal(t, step.kind, open[0].Kind)
		_, err = s.rt.Resolve(t.Context(), open[0].ID, policy.Answer{By: ada, Approve: true, Text: step.text})
		require.NoError(t, err)
	}
	found, err := s.rt.Memory().Search(t.Context(), "retry attempts", nil)
	require.NoError(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, "three", found[0].Value)
}
