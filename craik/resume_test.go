package craik_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

// hostVariable makes the test's program a host that runs a task in a folder.
const hostVariable = "CRAIK_TEST_DYING_HOST"

// fatal counts its two commands in a file. The second kills its host.
func fatal() *script.Adapter {
	return plays(tool("note_scratch", `{"note": "halfway there"}`), script.Step{Shell: "sh count.sh first"}, script.Step{Shell: "sh count.sh die"}, fix)
}

func dyingHost(dir string) int {
	ctx := context.Background()
	rt, err := craik.Open(ctx, dir, &craik.Options{Home: os.Args[1], Actor: ada, Counter: func(string) int { return 1 }})
	if err == nil {
		_, err = rt.Run(ctx, craik.Task{Header: journal.Header{ID: os.Args[2]}}, fatal())
	}
	fmt.Println("the host lived:", err)
	return 1
}

func killedRun(t *testing.T) (s *scene, taskID string) {
	s = newScene(t)
	s.Write("count.sh", "echo $1 >> retry/count\n[ $1 != die ] || kill -9 $(cat .git/host)\n")
	task := raise()
	task.Grants = append(task.Grants, policy.Shell("sh count.sh *"))
	task.Budgets = policy.Budgets{policy.ShellCommands: 5}
	taskID = s.create(task)
	self, err := os.Executable()
	require.NoError(t, err)
	host := exec.Command("sh", "-c", `echo $$ > .git/host; exec "$@"`, "sh", self, s.opts.Home, taskID)
	host.Dir, host.Env = s.Dir, append(os.Environ(), hostVariable+"="+s.Dir)
	said, err := host.Output()
	require.ErrorContains(t, err, "killed", string(said))
	return s, taskID
}

func TestResumeAfterAKill(t *testing.T) {
	s, task := killedRun(t)
	require.True(t, s.replay(task).Interrupted)

	out, err := s.rt.Resume(t.Context(), task, fatal())
	require.NoError(t, err)
	assert.Equal(t, runner.Completed, out.Status)
	assert.Equal(t, "first\ndie\n", s.Read("retry/count"), "nothing is repeated")
	require.Len(t, out.Handoff.Receipts.Unreported, 1)
	assert.Equal(t, "sh count.sh die", out.Handoff.Receipts.Unreported[0].Target)
	assert.InDelta(t, 2, *out.Handoff.Budgets[0].Used, 0)
	for _, text := range []string{"may have happened", "added retry/count", "halfway there", "shell_commands: 2 of 5"} {
		assert.Contains(t, s.prompt(out), text)
	}
	assert.Len(t, s.replay(task).Recoveries, 1)
	_, err = s.rt.Resume(t.Context(), task, fatal())
	assert.ErrorIs(t, err, craik.ErrEnded)
}

func TestARunThatIsNotResumedGetsAHandoff(t *testing.T) {
	for name, then := range map[string]func(s *scene, task string){
		"finished": func(s *scene, task string) {
			_, err := s.rt.Finish(t.Context(), task, craik.Ending{})
			require.NoError(t, err)
		},
		"followed by other work": func(s *scene, _ string) { s.run(craik.Task{Request: "Other work"}, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			s, task := killedRun(t)
			then(s, task)
			h := s.replay(task).Handoff
			require.NotNil(t, h)
			assert.Equal(t, runner.Partial, h.Status)
			assert.Contains(t, h.Exit.Unsafe, "repeating shell.execute sh count.sh die, which may have happened")

			out, err := s.rt.Resume(t.Context(), task, fatal())
			require.NoError(t, err)
			assert.Equal(t, runner.Completed, out.Status)
			assert.Equal(t, "first\ndie\n", s.Read("retry/count"))
		})
	}
}

func TestARunHasOneOwner(t *testing.T) {
	s := newScene(t)
	out := s.run(raise(), adapterFunc{"mine", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
		other := s.open(s.Dir)
		_, err := other.Resume(ctx, req.RunID, plays())
		assert.ErrorIs(t, err, craik.ErrOwned)
		_, err = other.Finish(ctx, req.RunID, craik.Ending{})
		assert.ErrorIs(t, err, craik.ErrOwned)
		return plays(fix).Run(ctx, req)
	}})
	assert.Equal(t, runner.Completed, out.Status)
}

func TestWorktreesKeepParallelTasksApart(t *testing.T) {
	s := newScene(t)
	outs, errs := make([]*craik.Outcome, 3), make([]error, 3)
	var group sync.WaitGroup
	for i := range outs {
		group.Go(func() {
			task := craik.Task{Request: "Add a file", Grants: []policy.Grant{policy.Write("retry/**")}, Worktree: true}
			outs[i], errs[i] = s.rt.Run(t.Context(), task, plays(script.Step{Write: fmt.Sprint("retry/", i)}, script.Step{Read: filepath.Join(s.opts.Home, "ledger.key")}))
		})
	}
	group.Wait()
	for i, out := range outs {
		require.NoError(t, errs[i])
		require.Len(t, out.Handoff.Changes, 1)
		assert.FileExists(t, filepath.Join(out.Dir, "retry", fmt.Sprint(i)))
		assert.Equal(t, 1, out.Handoff.Receipts.Refused, "the rest of the home stays private")
	}
	assert.Empty(t, s.Git("status", "--porcelain"))
}

func TestChoosingARunner(t *testing.T) {
	s := newScene(t, func(o *craik.Options) { o.Trust = map[string]policy.Trust{"distrusted": policy.TrustNone} })
	boaster, worker := adapterFunc{"boaster", plays().Run}, adapterFunc{"worker", plays(fix).Run}
	choose := func(request string) (id, why string) {
		task := raise()
		task.Request = request
		chosen, why, err := s.rt.Choose(t.Context(), task, adapterFunc{id: "distrusted"}, boaster, worker)
		require.NoError(t, err)
		return chosen.(adapterFunc).id, why
	}
	id, why := choose("Fix the retries")
	assert.Equal(t, "boaster", id)
	assert.Contains(t, why, "too little to go on")
	assert.Contains(t, why, "distrusted lacks")

	task := raise()
	task.Request = "Fix the attempts"
	for _, agent := range []adapterFunc{boaster, boaster, boaster, worker} {
		s.run(task, agent)
	}
	_, err := s.rt.Run(t.Context(), task, adapterFunc{"worker", func(context.Context, *runner.Request) (*runner.Result, error) { return nil, runner.ErrAuth }})
	require.ErrorIs(t, err, runner.ErrAuth)
	id, why = choose("Fix the retries")
	assert.Contains(t, why, "worker: 1 of 1 runs attested", "a refused key says nothing of the agent")
	assert.Equal(t, "worker", id)
	assert.Contains(t, why, "boaster: 0 of 3 runs attested")
	id, _ = choose("Update the README")
	assert.Equal(t, "boaster", id, "each kind of work has its own record")
}
