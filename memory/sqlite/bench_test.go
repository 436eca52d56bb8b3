package sqlite

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/words"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/memorytest"
)

var large = flag.Int("large", 100_000, "the size of the benchmarks' larger store")

func BenchmarkJournal(b *testing.B) {
	memorytest.BenchmarkJournal(b, func(b *testing.B) journal.Store { return open(b, newPath(b)) }, 1000, *large)
}

func BenchmarkStore(b *testing.B) {
	memorytest.BenchmarkStore(b, func(b *testing.B) memory.Store { return open(b, newPath(b)) }, 1000, *large)
}

// BenchmarkLikeScan is the baseline for BenchmarkStore.
func BenchmarkLikeScan(b *testing.B) {
	memorytest.BenchmarkStore(b, func(b *testing.B) memory.Store { return likeScan{openBare(b)} }, *large)
}

// openBare opens a table of texts, with no index, as durable as a Store.
func openBare(b *testing.B) *conn {
	db, err := sqlite3.Open(filepath.Join(b.TempDir(), "bare.db"))
	require.NoError(b, err)
	c := &conn{log: new(gatheredLog), db: db, statements: map[string]*sqlite3.Stmt{}}
	b.Cleanup(func() { require.NoError(b, c.close()) })
	require.NoError(b, db.Exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE texts (text)"))
	return c
}

// likeScan ranks texts by how many of the query's words they contain.
type likeScan struct{ *conn }

func (l likeScan) Put(_ context.Context, req memory.PutRequest) error {
	return l.transact("BEGIN", func() error {
		for _, fact := range req.Facts {
			if err := l.exec("INSERT INTO texts VALUES (?)", fact.String()); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l likeScan) Search(_ context.Context, req memory.SearchRequest) (found memory.SearchResult, err error) {
	var patterns []any
	for _, word := range words.Query(req.Text) {
		patterns = append(patterns, "%"+word+"%")
	}
	sql := fmt.Sprint("SELECT text FROM texts ORDER BY 0", strings.Repeat(" + (text LIKE ?)", len(patterns)), " DESC LIMIT ", req.Limit)
	err = l.query(sql, patterns, func(row *sqlite3.Stmt) bool {
		found.Facts = append(found.Facts, memory.Fact{Claim: memory.Claim{Value: row.ColumnText(0)}})
		return true
	})
	return found, err
}

var receiptBody = `"` + strings.Repeat("x", 400) + `"`

// decision is what the gate stores for its nth decision: a receipt, and the next
// version of the ledger's head. A task has a hundred.
func decision(n int) journal.Batch {
	return journal.Batch{Project: "p", Records: []journal.Record{
		{
			Schema: "craik.capability_receipt", ID: journal.NewID("rcpt"), Version: 1, Body: []byte(receiptBody),
			TaskID: fmt.Sprintf("task_%020d", n/100), RunID: fmt.Sprintf("run_%020d", n/100),
		},
		{Schema: "craik.ledger_leaf", ID: "ledger", Version: n, Body: []byte(receiptBody[:350])},
	}}
}

// fill stores many batches quickly, by committing a thousand at a time.
func fill(tb testing.TB, s *Store, count int, batch func(n int) journal.Batch) {
	require.NoError(tb, s.Append(tb.Context(), batch(1)))
	for n := 2; n <= count; {
		require.NoError(tb, s.write(tb.Context(), func(c *conn) error {
			return c.commit(func() (err error) {
				for last := min(count, n+1000); n <= last && err == nil; n++ {
					err = c.appendBatch(batch(n))
				}
				return err
			})
		}))
	}
}

// BenchmarkDecision takes turns between a bare insert and a decision in a small
// and a large store, so that the disk's moods cancel out of the ratios.
func BenchmarkDecision(b *testing.B) {
	bare := openBare(b)
	decide := func(receipts int) func() error {
		s := open(b, newPath(b))
		fill(b, s, receipts, decision)
		head := journal.Query{Project: "p", Schema: "craik.ledger_leaf", Filter: journal.Filter{IDs: []string{"ledger"}}}
		return func() error {
			found, err := s.List(b.Context(), head)
			if err != nil {
				return err
			}
			return s.Append(b.Context(), decision(found[0].Version+1))
		}
	}
	steps := []func() error{
		func() error { return bare.exec("INSERT INTO texts VALUES (?)", receiptBody) },
		decide(1000),
		decide(*large),
	}
	var times [3][]time.Duration
	for b.Loop() {
		for i, step := range steps {
			start := time.Now()
			require.NoError(b, step())
			times[i] = append(times[i], time.Since(start))
		}
	}
	var mean, median [3]float64
	for i, all := range times {
		slices.Sort(all)
		median[i] = float64(all[len(all)/2])
		for _, d := range all {
			mean[i] += float64(d) / float64(len(all))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median[0], "bare-median-ns")
	b.ReportMetric(median[1]/median[0], "small/bare-median")
	b.ReportMetric(mean[1]/mean[0], "small/bare-mean")
	b.ReportMetric(median[2]/median[1], "large/small-median")
	b.ReportMetric(mean[2]/mean[1], "large/small-mean")
}

// BenchmarkOpen measures what a short-lived process pays, alone with the file
// and beside a host that keeps it open.
func BenchmarkOpen(b *testing.B) {
	path, n := newPath(b), *large
	host := open(b, path)
	fill(b, host, n, decision)
	visit := func(write bool) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				s, err := Open(b.Context(), path)
				require.NoError(b, err)
				if write {
					n++
					require.NoError(b, s.Append(b.Context(), decision(n)))
				}
				require.NoError(b, s.Close())
			}
		}
	}
	b.Run("beside", visit(false))
	b.Run("beside+append", visit(true))
	require.NoError(b, host.Close())
	b.Run("alone", visit(false))
	b.Run("alone+append", visit(true))
}
