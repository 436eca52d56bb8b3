package receipt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

func TestOnlyTheCallersOwnConflictIsAnError(t *testing.T) {
	b := newBook(t, 1)
	other := *b
	other.reopen()
	other.add("run", "make")
	require.NoError(t, b.Append(t.Context(), receipt.Step(ada, "note", "", ""), &memo{Header: journal.Header{ID: "memo"}}))

	// The conflict is reported even though the log never stops moving.
	var busy func()
	busy = func() {
		other.add("run", "make")
		b.rows.beforeAppend = busy
	}
	b.rows.beforeAppend = busy
	late := receipt.Step(ada, "note", "", "")
	assert.ErrorIs(t, b.Append(t.Context(), late, &memo{Header: journal.Header{ID: "memo"}}), journal.ErrConflict)
	assert.NotContains(t, b.everything(), late.ID)
	assert.True(t, b.verify().OK)
}

func TestListKeepsAReceiptWhereItWasDecided(t *testing.T) {
	b := newBook(t, 0)
	first, second := b.add("a", "first"), b.add("b", "second")
	first.Outcome = &receipt.Outcome{Detail: "done"}
	require.NoError(t, b.Append(t.Context(), first))
	for _, c := range []struct {
		filter journal.Filter
		want   []*receipt.Receipt
	}{
		{journal.Filter{}, []*receipt.Receipt{first, second}},
		{journal.Filter{RunID: "a"}, []*receipt.Receipt{first}},
		{journal.Filter{Newest: true, Limit: 1}, []*receipt.Receipt{second}},
	} {
		got, err := b.List(t.Context(), c.filter)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
}
