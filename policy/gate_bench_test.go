package policy_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory/sqlite"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

var largeLedger = flag.Int("receipts", 100_000, "the size of BenchmarkGate's larger ledger")

// BenchmarkGate takes turns between a bare durable insert and decisions with
// their receipts, so that the disk's moods cancel out of the ratios of medians.
// x-insert should be at most 2, and x-small, a large ledger against one that
// starts with 1,000 receipts, at most 1.5. The "cold" figures open the store and
// build a gate for each decision, as a hook does.
func BenchmarkGate(b *testing.B) {
	ctx, root := b.Context(), b.TempDir()
	require.NoError(b, os.Mkdir(filepath.Join(root, "app"), 0o755))
	var grants []policy.Grant
	for i := range 49 {
		grants = append(grants, policy.Shell(fmt.Sprintf("go task%d *", i)), policy.Write(fmt.Sprintf("pkg%d/**", i)))
	}
	grants = append(grants, policy.Shell("go vet *"), policy.Shell("go test *"))
	action := sh("cd app && go vet ./... && go test -run 'TestA|TestB' ./... 2>&1 | tail -n 20")
	key, err := receipt.NewKey()
	require.NoError(b, err)

	open := func(path string) *sqlite.Store {
		store, err := sqlite.Open(ctx, path)
		require.NoError(b, err)
		return store
	}
	decider := func(store journal.Store, budgets policy.Budgets) func() error {
		ledger, err := receipt.NewLedger(journal.New(store, "p", nil), &receipt.Options{Key: key})
		require.NoError(b, err)
		envelope := &policy.Envelope{Header: journal.Header{TaskID: journal.NewID("task")}, Grants: grants, Budgets: budgets}
		g, err := policy.NewGate(ledger, envelope, policy.Workspace{Root: root}, &policy.GateOptions{RunID: journal.NewID("run")})
		require.NoError(b, err)
		return func() error {
			_, err := g.Require(ctx, action)
			return err
		}
	}
	var sample []journal.Record
	filled := func(receipts int) string {
		path := filepath.Join(b.TempDir(), "craik.db")
		store := open(path)
		require.NoError(b, decider(store, nil)())
		sample, err = store.List(ctx, journal.Query{Project: "p"})
		require.NoError(b, err)
		fill(b, store, sample, receipts)
		require.NoError(b, store.Close())
		return path
	}
	warm := func(path string, budgets policy.Budgets) func() error {
		store := open(path)
		b.Cleanup(func() { require.NoError(b, store.Close()) })
		return decider(store, budgets)
	}
	cold := func(path string) func() error {
		return func() error {
			store := open(path)
			defer store.Close()
			return decider(store, nil)()
		}
	}
	small, large := filled(1000), filled(*largeLedger)

	b.Run("cold", func(b *testing.B) {
		took := medians(b, cold(small), cold(large))
		b.ReportMetric(took[0], "ns/op")
		b.ReportMetric(took[1]/took[0], "x-small")
	})
	b.Run("warm", func(b *testing.B) {
		limited := warm(filled(1000), policy.Budgets{policy.ShellCommands: 1e9})
		steps := []func() error{bareInsert(b, sample[0].Body), warm(small, nil), warm(large, nil), limited}
		// A write-ahead log costs more to sync until it has reached its full size.
		for i, calls := range []int{1000, 150, 150, 150} {
			for range calls {
				require.NoError(b, steps[i]())
			}
		}
		took := medians(b, steps...)
		b.ReportMetric(took[1], "ns/op")
		b.ReportMetric(took[0], "ns/insert")
		b.ReportMetric(took[1]/took[0], "x-insert")
		b.ReportMetric(took[2]/took[1], "x-small")
		b.ReportMetric(took[3]/took[0], "x-insert-budgeted")
	})
	// The floor is the store alone, given a receipt and its leaf ready-made.
	b.Run("floor", func(b *testing.B) {
		store, rows := open(filled(1000)), slices.Clone(sample)
		defer store.Close()
		rows[1].ID, rows[1].Version = "floor", 0
		insert, stored := bareInsert(b, sample[0].Body), func() error {
			rows[0].ID = journal.NewID("rcpt")
			rows[1].Version++
			return store.Append(ctx, journal.Batch{Project: "p", Records: rows})
		}
		for range 1000 {
			require.NoError(b, errors.Join(insert(), stored()))
		}
		took := medians(b, insert, stored)
		b.ReportMetric(took[1], "ns/op")
		b.ReportMetric(took[1]/took[0], "x-insert")
	})
}

// fill stores copies of a real receipt and its leaf, a hundred to a task. A batch
// names a record only once, so the copied leaves have IDs of their own.
func fill(b *testing.B, store journal.Store, sample []journal.Record, receipts int) {
	batch := journal.Batch{Project: "p"}
	for n := range receipts {
		for _, r := range sample {
			if r.ID = fmt.Sprintf("ledger%09d", n); r.TaskID != "" {
				r.ID, r.TaskID, r.RunID = fmt.Sprintf("rcpt_%020d", n), fmt.Sprintf("task_%020d", n/100), fmt.Sprintf("run_%020d", n/100)
			}
			batch.Records = append(batch.Records, r)
		}
		if len(batch.Records) >= 4000 || n == receipts-1 {
			require.NoError(b, store.Append(b.Context(), batch))
			batch.Records = nil
		}
	}
}

// bareInsert adds a row to a table with no index, as durably as the store would.
func bareInsert(b *testing.B, row []byte) func() error {
	db, err := sqlite3.Open(filepath.Join(b.TempDir(), "bare.db"))
	require.NoError(b, err)
	require.NoError(b, db.Exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE t (body)"))
	insert, _, err := db.Prepare("INSERT INTO t VALUES (?)")
	require.NoError(b, err)
	b.Cleanup(func() {
		require.NoError(b, insert.Close())
		require.NoError(b, db.Close())
	})
	require.NoError(b, insert.BindBlob(1, row))
	return insert.Exec
}

func medians(b *testing.B, steps ...func() error) []float64 {
	times := make([][]float64, len(steps))
	for b.Loop() {
		for i, step := range steps {
			start := time.Now()
			err := step()
			times[i] = append(times[i], float64(time.Since(start)))
			require.NoError(b, err)
		}
	}
	middle := make([]float64, len(steps))
	for i, list := range times {
		slices.Sort(list)
		middle[i] = list[len(list)/2]
	}
	return middle
}
