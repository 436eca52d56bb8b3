package receipt_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// farStore takes a second to answer a query, and counts the leaves that it hands out.
type farStore struct {
	journal.Store
	leaves atomic.Int64
}

func (s *farStore) List(ctx context.Context, q journal.Query) ([]journal.Record, error) {
	found, err := s.Store.List(ctx, q)
	if time.Sleep(time.Second); q.Schema == leafSchema {
		s.leaves.Add(int64(len(found)))
	}
	return found, err
}

func TestRunsThatEndTogetherReadEachLeafOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const leaves, runs = 30, 8
		b := newBook(t, leaves)
		store := &farStore{Store: b.rows}
		ledger, err := receipt.NewLedger(journal.New(store, "project", nil), &receipt.Options{Key: b.key})
		require.NoError(t, err)

		var ending sync.WaitGroup
		kept := make([]receipt.Checkpoint, runs)
		for i := range kept {
			ending.Go(func() {
				var err error
				kept[i], err = ledger.Checkpoint(t.Context())
				assert.NoError(t, err)
			})
		}
		synctest.Wait()
		hurried, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err = ledger.Checkpoint(hurried)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		ending.Wait()

		assert.EqualValues(t, leaves, store.leaves.Load())
		for _, c := range kept {
			assert.Equal(t, b.checkpoint(), c)
		}
	})
}
