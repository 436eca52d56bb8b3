package postgres_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/memorytest"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

func TestBehindPgBouncer(t *testing.T) {
	t.Parallel()
	server := testserver.StartPostgres(t)
	pooled := server.Pooled()
	conn, err := pgx.Connect(t.Context(), server.URL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `CREATE SCHEMA "o'ther";
		ALTER DATABASE postgres SET synchronous_commit = off; ALTER DATABASE postgres SET default_transaction_isolation = serializable`)
	require.NoError(t, err)

	for _, c := range [][2]string{{"public", pooled}, {`"o'ther"`, pooled + "&search_path=%22o'ther%22"}} {
		t.Run(c[0], func(t *testing.T) {
			ledgers := make([]*receipt.Ledger, 4)
			var all sync.WaitGroup
			for i := range ledgers {
				all.Go(func() {
					s := open(t, c[1]+"&pool_max_conns=1", nil)
					key, err := s.Key(t.Context(), "p")
					assert.NoError(t, err)
					ledgers[i], err = receipt.NewLedger(journal.New(s, "p", nil), &receipt.Options{Key: key})
					assert.NoError(t, err)
				})
			}
			all.Wait()
			require.False(t, t.Failed())
			_, err := conn.Exec(t.Context(), "ALTER TABLE "+c[0]+`.craik_records ADD CHECK (
				current_setting('synchronous_commit') = 'on' AND current_setting('transaction_isolation') = 'read committed')`)
			require.NoError(t, err)
			for i := range 32 {
				all.Go(func() {
					for range 10 {
						l, r := ledgers[i%len(ledgers)], receipt.Step("user:ada", "note", "", "")
						assert.NoError(t, l.Append(t.Context(), r))
						read, err := journal.Get[receipt.Receipt](t.Context(), l.Journal(), r.ID)
						assert.NoError(t, err)
						assert.Equal(t, r, read)
					}
				})
			}
			all.Wait()
			verdict, err := ledgers[0].Verify(t.Context())
			require.NoError(t, err)
			assert.True(t, verdict.OK, verdict.Problem)
			var rows int
			require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM "+c[0]+".craik_records WHERE project = 'p'").Scan(&rows))
			assert.Equal(t, 2*32*10, rows)

			s := open(t, c[1], nil)
			memorytest.TestJournal(t, func(*testing.T) journal.Store { return s })
			memorytest.TestStore(t, func(*testing.T) memory.Store { return s })
		})
	}
}

func TestAWorkerThatStallsLosesItsTurnAndNothingElse(t *testing.T) {
	t.Parallel()
	address := testserver.StartPostgres(t).URL
	stalled, other := open(t, address, nil), open(t, address, nil)
	require.NoError(t, other.Append(t.Context(), note("first")))
	require.NoError(t, stalled.InTurn(t.Context(), "p", func(ctx context.Context) error {
		_, err := stalled.List(ctx, journal.Query{Project: "p"})
		require.NoError(t, err)
		start := time.Now()
		require.NoError(t, other.Append(t.Context(), note("second")))
		assert.Greater(t, time.Since(start), time.Second, "the turn held nobody back")
		return stalled.Append(ctx, note("third"))
	}))
	stored, err := other.List(t.Context(), journal.Query{Project: "p"})
	require.NoError(t, err)
	assert.Len(t, stored, 3)
}
