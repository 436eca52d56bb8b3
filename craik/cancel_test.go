package craik_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

func TestCancelStopsARunThatAnotherOwns(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	id, working, ended := s.create(raise()), make(chan struct{}), make(chan error, 1)
	owner := s.open(s.Dir)
	go func() {
		_, err := owner.Run(ctx, craik.Task{Header: journal.Header{ID: id}}, adapterFunc{"slow", func(ctx context.Context, _ *runner.Request) (*runner.Result, error) {
			s.Write(limits, "half done\n")
			close(working)
			<-ctx.Done()
			return nil, context.Cause(ctx)
		}})
		ended <- err
	}()
	<-working
	assert.Equal(t, craik.MatterWorking, s.overview().Running[0].Kind)

	s.opts.Actor = journal.Agent("claude")
	_, err := s.open(s.Dir).Cancel(ctx, id, "")
	require.ErrorIs(t, err, policy.ErrRefused)

	out, err := s.rt.Cancel(ctx, id, "wrong branch")
	require.NoError(t, err)
	require.ErrorIs(t, <-ended, context.Canceled)
	assert.Equal(t, runner.Partial, out.Status)
	assert.Contains(t, out.Handoff.Exit.Why, "user:ada cancelled it: wrong branch")
	assert.Len(t, out.Handoff.Changes, 1)
	assert.FileExists(t, out.HandoffFile)
	assert.Len(t, s.decisions(out, "run.cancel"), 1)
	assert.Empty(t, s.overview().Running)

	_, err = s.rt.Cancel(ctx, id, "")
	require.ErrorIs(t, err, craik.ErrEnded)
	resumed, err := s.rt.Resume(ctx, id, plays(fix))
	require.NoError(t, err)
	assert.Equal(t, runner.Completed, resumed.Status)
}

func TestAnOutcomeIsRecordedAfterItsRunIsCancelled(t *testing.T) {
	s := newScene(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var id string
	_, err := s.rt.Run(ctx, raise(), adapterFunc{"late", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
		d, err := req.Gate.Decide(ctx, policy.Action{Capability: policy.RepoRead, Target: limits})
		require.NoError(t, err)
		id = d.ReceiptID
		cancel()
		assert.NoError(t, req.Gate.Report(ctx, id, receipt.Outcome{Failed: true}))
		return nil, ctx.Err()
	}})
	require.ErrorIs(t, err, context.Canceled)
	r, err := journal.Get[receipt.Receipt](t.Context(), s.rt.Journal(), id)
	require.NoError(t, err)
	assert.NotNil(t, r.Outcome)
}

func TestCancelEndsARunWhoseMachineIsGone(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	id := s.run(raise(), nil).RunID
	assert.Equal(t, []string{"pending " + id}, matters(s.overview().Running))
	run, err := s.rt.FindRun(ctx, id)
	require.NoError(t, err)
	held, err := journal.Get[lease.Lease](ctx, s.rt.Journal(), id)
	require.NoError(t, err)
	run.Host, held.Host, held.Until = "elsewhere", "elsewhere", time.Now().Add(-time.Second)
	require.NoError(t, s.rt.Journal().Append(ctx, run, held))
	assert.Equal(t, []string{"interrupted " + id}, matters(s.overview().Running))

	s.Write(adr, "my own work\n")
	out, err := s.rt.Cancel(ctx, id, "")
	require.NoError(t, err)
	assert.Equal(t, runner.Partial, out.Status)
	assert.Empty(t, out.Handoff.Changes, "this machine's tree is not the run's")
	assert.Contains(t, out.Handoff.Markdown(), "on elsewhere is out of reach")
}

func TestCancelEndsOneOfATasksConversations(t *testing.T) {
	one := standing(t, nil)
	two := one.another("two")
	one.prompt("Raise the value")
	two.prompt("Look round")
	_, err := one.rt.Cancel(t.Context(), one.task, "")
	require.ErrorIs(t, err, craik.ErrAmbiguous)

	one.edits("src/value", "4\n")
	out, err := one.rt.Cancel(t.Context(), one.runs()[0].ID, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"src/value"}, changedIn(out.Handoff))
	read := fields{"file_path": one.Path("src/value")}
	assert.Equal(t, "deny", one.decides("Read", read))
	assert.Equal(t, "allow", two.decides("Read", read))
}
