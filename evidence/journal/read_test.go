package journal_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
)

func TestGetAndLast(t *testing.T) {
	ctx, store := t.Context(), ephemeral.New()
	j := journal.New(store, "p", nil)
	a, b := ticket("a"), ticket("b")
	require.NoError(t, j.Append(ctx, a, b))
	first := *a
	a.State = "done"
	require.NoError(t, j.Append(ctx, a))

	versions, err := journal.List[Ticket](ctx, j, journal.Filter{IDs: []string{"a"}, FromVersion: 1})
	require.NoError(t, err)
	assert.Equal(t, []*Ticket{&first, a}, versions)

	for state, want := range map[string]*Ticket{"": a, "open": b, "other": nil} {
		got, err := journal.Last[Ticket](ctx, j, journal.Filter{State: state})
		require.NoError(t, err)
		assert.Equal(t, want, got, state)
	}

	_, err = journal.Get[Ticket](ctx, j, "")
	assert.ErrorIs(t, err, journal.ErrNotFound)
	_, err = journal.Get[measurement](ctx, j, "a")
	assert.ErrorIs(t, err, journal.ErrNotFound)
	_, err = journal.Get[Ticket](ctx, journal.New(store, "other", nil), "a")
	assert.ErrorContains(t, err, `help ticket "a": not found`)
}

func TestAll(t *testing.T) {
	j := journal.New(ephemeral.New(), "p", nil)
	var want []string
	for i := range 1001 {
		want = append(want, fmt.Sprint(i))
		require.NoError(t, j.Append(t.Context(), ticket(want[i]), &measurement{Header: journal.Header{ID: want[i]}}))
	}

	var got []string
	for entry, err := range journal.All[Ticket](t.Context(), j, journal.Filter{Newest: true, Limit: 3}) {
		require.NoError(t, err)
		if got = append(got, entry.ID); len(got) == 1 {
			require.NoError(t, j.Append(t.Context(), entry))
		}
	}
	assert.Equal(t, append(want, "0"), got, "a record that changed on the way comes again")

	count := 0
	for _, err := range j.Walk(t.Context(), "", journal.Filter{}) {
		require.NoError(t, err)
		if count++; count == 1500 {
			break
		}
	}
	assert.Equal(t, 1500, count)
}

func TestReadErrors(t *testing.T) {
	store := ephemeral.New()
	j := journal.New(store, "p", nil)
	require.NoError(t, store.Append(t.Context(), journal.Batch{Project: "p", Records: []journal.Record{
		{Schema: "craik.help_ticket", ID: "a", Version: 1, Body: []byte(`{"title": 7}`)},
	}}))
	require.NoError(t, j.Append(t.Context(), ticket("b")))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	for want, ctx := range map[string]context.Context{"craik.help_ticket a is damaged": t.Context(), "canceled": cancelled} {
		_, err := journal.Get[Ticket](ctx, j, "a")
		assert.ErrorContains(t, err, want)
		_, err = journal.Last[Ticket](ctx, j, journal.Filter{IDs: []string{"a"}})
		assert.ErrorContains(t, err, want)
		var errs []error
		for _, err := range journal.All[Ticket](ctx, j, journal.Filter{}) {
			errs = append(errs, err)
		}
		require.Len(t, errs, 1)
		assert.ErrorContains(t, errs[0], want)
	}
}

func TestRetryLosesNoChange(t *testing.T) {
	ctx, j := t.Context(), journal.New(ephemeral.New(), "p", nil)
	require.NoError(t, j.Append(ctx, &measurement{Header: journal.Header{ID: "m"}}))
	var wg, haveRead sync.WaitGroup
	haveRead.Add(8)
	for range 8 {
		// All read the first version, so seven must try again.
		meet := sync.OnceFunc(func() { haveRead.Done(); haveRead.Wait() })
		wg.Go(func() {
			assert.NoError(t, journal.Retry(ctx, func() error {
				m, err := journal.Get[measurement](ctx, j, "m")
				if meet(); err != nil {
					return err
				}
				m.Value++
				return j.Append(ctx, m)
			}))
		})
	}
	wg.Wait()
	m, err := journal.Get[measurement](ctx, j, "m")
	require.NoError(t, err)
	assert.EqualValues(t, 8, m.Value)
}

func TestRetryStops(t *testing.T) {
	broken := errors.New("broken")
	assert.ErrorIs(t, journal.Retry(t.Context(), func() error { return broken }), broken)

	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, journal.Retry(ctx, func() error { cancel(); return journal.ErrConflict }), context.Canceled)
}

func TestTheEnvironmentsSecretsAreRedactedByDefault(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "k7Qm2ZxP9vLr4TnB8wYc")
	assert.NotContains(t, journal.New(ephemeral.New(), "p", nil).Redact("deploy k7Qm2ZxP9vLr4TnB8wYc"), "k7Qm")
}
