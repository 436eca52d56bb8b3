package craik_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/memory/postgres"
	"github.com/craik-sdk/craik-go/memory/sqlite"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

// workerVariable makes the test's program a worker on the database that it names.
const workerVariable = "CRAIK_TEST_WORKER"

// togetherVariable has a worker's runs begin and end their reads together, so that
// nobody's case file or handoff is timed with them.
const togetherVariable = "CRAIK_TEST_TOGETHER"

func checkout(t testing.TB) *testrepo.Repo {
	r := testrepo.New(t, testrepo.Files{limits: "attempts: 3\n"})
	r.Git("remote", "add", "origin", "https://example.com/team/widgets.git")
	return r
}

// openWorker takes a server's URL, or the absolute path of an SQLite file.
func openWorker(ctx context.Context, address, dir, home string) (_ *craik.Runtime, _ io.Closer, err error) {
	var store interface {
		journal.Store
		io.Closer
	}
	if filepath.IsAbs(address) {
		store, err = sqlite.Open(ctx, address)
	} else {
		store, err = postgres.Open(ctx, address, nil)
	}
	if err != nil {
		return nil, nil, err
	}
	rt, err := craik.Open(ctx, dir, &craik.Options{Home: home, Records: store, Actor: ada, Counter: func(s string) int { return len(s) / 4 }})
	return rt, store, err
}

// work does some runs at once, each of some reads, and prints each receipt that it
// was told is stored. Its arguments are a work tree, a home, the two numbers, and
// a folder to meet the other workers in, with their number.
func work(address string, args []string) error {
	runs, _ := strconv.Atoi(args[2])
	reads, _ := strconv.Atoi(args[3])
	ctx := context.Background()
	rt, _, err := openWorker(ctx, address, args[0], args[1])
	if err != nil {
		return err
	}
	var ready, done sync.WaitGroup
	ready.Add(runs)
	done.Add(runs)
	meet := func(all *sync.WaitGroup, step string) {
		if all.Done(); os.Getenv(togetherVariable) != "" {
			all.Wait()
			meetWorkers(filepath.Join(args[4], step), args[5])
		}
	}
	reader := adapterFunc{"reader", func(ctx context.Context, req *runner.Request) (*runner.Result, error) {
		meet(&ready, "ready")
		defer meet(&done, "done")
		for range reads {
			d, err := req.Gate.Decide(ctx, policy.Action{Capability: policy.RepoRead, Target: limits})
			if err == nil {
				err = req.Gate.Report(ctx, d.ReceiptID, receipt.Outcome{})
			}
			if err != nil {
				return nil, err
			}
			fmt.Println(d.ReceiptID)
		}
		return runner.NewResult(req, runner.Info{}, runner.Report{Status: runner.Completed, Summary: "Read it."}), nil
	}}
	var group errgroup.Group
	for range runs {
		group.Go(func() error {
			_, err := rt.Run(ctx, craik.Task{Request: "Read the limits"}, reader)
			return err
		})
	}
	return group.Wait()
}

// meetWorkers waits until that many processes have come to a folder.
func meetWorkers(dir, workers string) {
	_ = os.MkdirAll(filepath.Join(dir, fmt.Sprint(os.Getpid())), 0o700)
	for come, _ := os.ReadDir(dir); fmt.Sprint(len(come)) != workers; come, _ = os.ReadDir(dir) {
		time.Sleep(50 * time.Millisecond)
	}
}

// fleet runs workers to their end, each in a checkout of its own, and returns the
// receipts that they were told of.
func fleet(t testing.TB, address string, workers, runs, reads int) []string {
	outputs, meeting := make([]bytes.Buffer, workers), t.TempDir()
	var group sync.WaitGroup
	for i := range outputs {
		cmd := exec.CommandContext(t.Context(), os.Args[0], checkout(t).Dir, t.TempDir(), fmt.Sprint(runs), fmt.Sprint(reads), meeting, fmt.Sprint(workers))
		cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), workerVariable+"="+address), &outputs[i], os.Stderr
		group.Go(func() { assert.NoError(t, cmd.Run()) })
	}
	group.Wait()
	var told []string
	for i := range outputs {
		told = append(told, strings.Fields(outputs[i].String())...)
	}
	return told
}

func worker(t testing.TB, address string) *craik.Runtime {
	rt, store, err := openWorker(t.Context(), address, checkout(t).Dir, t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return rt
}

func TestSixtyFourRunsLoseNothingInACrashOfTheServer(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector")
	}
	const workers, runs, reads = 8, 8, 10
	server := testserver.StartPostgres(t)
	rt := worker(t, server.URL)
	done := make(chan []string)
	go func() { done <- fleet(t, server.URL, workers, runs, reads) }()
	require.Eventually(t, func() bool {
		so, _ := rt.Journal().Records(t.Context(), new(receipt.Receipt).Label().Schema, journal.Filter{})
		begun, _ := journal.List[craik.Run](t.Context(), rt.Journal(), journal.Filter{})
		by := map[string]bool{}
		for _, r := range begun {
			by[r.Dir] = true
		}
		return len(so) > 200 && len(by) == workers
	}, 3*time.Minute, 100*time.Millisecond)
	server.Stop()
	server.Start()
	restarted, told := time.Now(), <-done

	all, err := rt.Receipts().List(t.Context(), journal.Filter{})
	require.NoError(t, err)
	assert.True(t, all[len(all)-1].CreatedAt.After(restarted), "the crash must come in the middle")
	var stored []string
	for _, r := range all {
		if r.Action == string(policy.RepoRead) && r.Outcome != nil {
			stored = append(stored, r.ID)
		}
	}
	assert.Len(t, told, workers*runs*reads)
	assert.ElementsMatch(t, told, stored)
	ended, err := journal.List[craik.Run](t.Context(), rt.Journal(), journal.Filter{})
	require.NoError(t, err)
	require.Len(t, ended, workers*runs)
	var checkpoints []receipt.Checkpoint
	for _, run := range ended {
		replay, err := rt.Replay(t.Context(), run.ID)
		require.NoError(t, err)
		assert.Equal(t, runner.Completed, replay.Handoff.Status)
		checkpoints = append(checkpoints, replay.Handoff.Checkpoint)
	}
	verdict, err := rt.Receipts().Verify(t.Context(), checkpoints...)
	require.NoError(t, err)
	assert.True(t, verdict.OK, verdict.Problem)
}

func TestWorkersShareATasksBudgets(t *testing.T) {
	t.Parallel()
	address := testserver.StartPostgres(t).URL
	first, second := worker(t, address), worker(t, address)
	task := craik.Task{Key: "order-7", Request: "Say hello", Grants: []policy.Grant{policy.Shell("echo *")}, Budgets: policy.Budgets{policy.ShellCommands: 3}}
	twice := plays(script.Step{Shell: "echo a"}, script.Step{Shell: "echo b"})
	for i, rt := range []*craik.Runtime{first, second} {
		created, err := rt.CreateTask(t.Context(), task)
		require.NoError(t, err)
		out, err := rt.Run(t.Context(), *created, twice)
		require.NoError(t, err)
		assert.Equal(t, 2-i, out.Handoff.Receipts.Allowed)
	}
	task.Request = "Say goodbye"
	_, err := first.CreateTask(t.Context(), task)
	assert.ErrorContains(t, err, "asks for something else")
}

// BenchmarkWorkers gives the receipts, each with its outcome, that runs store in a second,
// from the first decision to the last outcome. It takes turns between one run, 64 in one
// process and 64 in eight, and reports the medians of the rates and of their ratios.
func BenchmarkWorkers(b *testing.B) {
	for _, backend := range []string{"sqlite", "postgres"} {
		b.Run(backend, func(b *testing.B) {
			address, sizes := filepath.Join(b.TempDir(), "craik.db"), [][3]int{{1, 1, 500}, {1, 64, 50}}
			if backend == "postgres" {
				address, sizes = testserver.StartPostgres(b).URL, append(sizes, [3]int{8, 8, 50})
			}
			rt, figures := worker(b, address), map[string][]float64{}
			b.Setenv(togetherVariable, "1")
			for b.Loop() {
				var one float64
				for _, size := range sizes {
					rate, name := receiptRate(b, rt, fleet(b, address, size[0], size[1], size[2])), fmt.Sprintf("%dx%d", size[0], size[1])
					figures["receipts/s-"+name] = append(figures["receipts/s-"+name], rate)
					if one = cmp.Or(one, rate); size[1] > 1 {
						figures["x-one-"+name] = append(figures["x-one-"+name], rate/one)
					}
				}
			}
			reportMedians(b, figures)
		})
	}
}

func receiptRate(b *testing.B, rt *craik.Runtime, ids []string) float64 {
	all, err := rt.Receipts().List(b.Context(), journal.Filter{IDs: ids})
	require.NoError(b, err)
	last := slices.MaxFunc(all, func(a, b *receipt.Receipt) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	return float64(len(all)) / last.UpdatedAt.Sub(all[0].CreatedAt).Seconds()
}

func reportMedians(b *testing.B, figures map[string][]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, values := range figures {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], unit)
	}
}
