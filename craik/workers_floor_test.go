package craik_test

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/memory/postgres"
	"github.com/craik-sdk/craik-go/memory/sqlite"
)

// row is about as long as a receipt or a leaf.
var row = bytes.Repeat([]byte("0"), 400)

// BenchmarkFloorOfWorkers gives what [BenchmarkWorkers] could reach against one real run, if
// its 64 runs decided, encoded and looked up nothing, and every commit were full. "store"
// gives ready-made rows to Craik's store, and "bare" puts them in a table with no index.
func BenchmarkFloorOfWorkers(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		path := filepath.Join(b.TempDir(), "craik.db")
		store, err := sqlite.Open(b.Context(), path)
		require.NoError(b, err)
		defer store.Close()
		againstOneRun(b, path, map[string][]commit{"store": {storeCommit(store, 64)}})
	})
	b.Run("postgres", func(b *testing.B) {
		address, sides := testserver.StartPostgres(b).URL, map[string][]commit{}
		for range 8 {
			store, err := postgres.Open(b.Context(), address, nil)
			require.NoError(b, err)
			defer store.Close()
			sides["store"], sides["bare"] = append(sides["store"], storeCommit(store, 8)), append(sides["bare"], bareCommit(b, address, 8))
		}
		againstOneRun(b, address, sides)
	})
}

// commit stores a version of a receipt, and a leaf, for each of one writer's share of 64 runs.
type commit func(ctx context.Context, version int) error

func againstOneRun(b *testing.B, address string, sides map[string][]commit) {
	const reads = 50
	rt, figures := worker(b, address), map[string][]float64{}
	for b.Loop() {
		one := receiptRate(b, rt, fleet(b, address, 1, 1, 500))
		for name, writers := range sides {
			var all errgroup.Group
			start := time.Now()
			for _, write := range writers {
				all.Go(func() (err error) {
					for i := 0; i < 2*reads && err == nil; i++ {
						err = write(b.Context(), 1+i%2)
					}
					return err
				})
			}
			require.NoError(b, all.Wait())
			figures["x-one-"+name] = append(figures["x-one-"+name], 64*reads/time.Since(start).Seconds()/one)
		}
	}
	reportMedians(b, figures)
}

func storeCommit(store interface {
	journal.Store
	journal.Sequencer
}, runs int) commit {
	receipts := make([]journal.Record, runs)
	for i := range receipts {
		receipts[i] = journal.Record{Schema: "floor.capability_receipt", TaskID: journal.NewID("task"), RunID: journal.NewID("run"), Body: row}
	}
	return func(ctx context.Context, version int) error {
		return store.InTurn(ctx, "floor", func(ctx context.Context) error {
			leaf := journal.Record{Schema: "floor.ledger_leaf", ID: "ledger", Body: row}
			head, err := store.List(ctx, journal.Query{Project: "floor", Schema: leaf.Schema, Filter: journal.Filter{IDs: []string{leaf.ID}}})
			if err != nil {
				return err
			}
			if len(head) > 0 {
				leaf.Version = head[0].Version
			}
			batch := journal.Batch{Project: "floor", Successive: true}
			for i := range receipts {
				if receipts[i].Version = version; version == 1 {
					receipts[i].ID = journal.NewID("rcpt")
				}
				leaf.Version++
				batch.Records = append(batch.Records, receipts[i], leaf)
			}
			return store.Append(ctx, batch)
		})
	}
}

// bareCommit takes turns with the other writers too, as those of one chain must.
func bareCommit(b *testing.B, address string, runs int) commit {
	conn, err := pgx.Connect(b.Context(), address)
	require.NoError(b, err)
	b.Cleanup(func() { _ = conn.Close(context.Background()) })
	_, err = conn.Exec(b.Context(), "CREATE TABLE IF NOT EXISTS bare (body bytea)")
	require.NoError(b, err)
	return func(ctx context.Context, _ int) error {
		if _, err := conn.Exec(ctx, "BEGIN; SELECT pg_advisory_xact_lock(1)"); err != nil {
			return err
		}
		var batch pgx.Batch
		batch.Queue("INSERT INTO bare SELECT unnest($1::bytea[])", slices.Repeat([][]byte{row}, 2*runs))
		batch.Queue("COMMIT")
		return conn.SendBatch(ctx, &batch).Close()
	}
}
