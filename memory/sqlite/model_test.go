package sqlite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
)

// TestAgreesWithEphemeral plays random calls on both stores, and wants the same
// answers in the same order.
func TestAgreesWithEphemeral(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			path := newPath(t)
			m := &model{t: t, Rand: rand.New(rand.NewPCG(seed, 0)), got: open(t, path), want: ephemeral.New()}
			steps := []func(string){m.append, m.append, m.list, m.list, m.list, m.list, m.put, m.search, m.search}
			for step := range 1200 {
				if step%400 == 399 {
					require.NoError(t, m.got.Close())
					m.got = open(t, path)
				}
				pick(m, steps...)(pick(m, "p", "P"))
			}
			require.Greater(t, m.answered, 200, "too many empty answers for a fair comparison")
		})
	}
}

type model struct {
	*rand.Rand
	t        *testing.T
	got      *Store
	want     *ephemeral.Store
	answered int
}

func pick[T any](m *model, from ...T) T { return from[m.IntN(len(from))] }

func (m *model) schema() journal.Schema { return pick[journal.Schema](m, "a", "ab", "c") }
func (m *model) id() string             { return pick(m, "1", "01", "x", "x\x00y", "\xff", "数", "y", "z") }
func (m *model) label() string          { return pick(m, "", "u", "v") }

func (m *model) text() string {
	words := make([]string, m.IntN(6))
	for i := range words {
		words[i] = pick(m, "retry", "Retries", "maxRetry", "the", "of", "cache", "pool_size", "数据库", "库", "ошибка", "é", "\"", "42")
	}
	return strings.Join(words, " ")
}

func (m *model) same(request, got, want any) {
	m.t.Helper()
	// Printing makes nil and empty slices alike.
	require.Equal(m.t, fmt.Sprint(want), fmt.Sprint(got), "%+v", request)
}

func (m *model) records(store journal.Store, query journal.Query) []journal.Record {
	records, err := store.List(m.t.Context(), query)
	require.NoError(m.t, err)
	return records
}

func (m *model) append(project string) {
	next := func() journal.Record {
		r := journal.Record{
			Schema: m.schema(), ID: m.id(), TaskID: m.label(), RunID: m.label(), Key: m.label(), State: m.label(),
			Body: []byte(m.text()),
		}
		history := journal.Filter{IDs: []string{r.ID}, FromVersion: 1}
		r.Version = len(m.records(m.want, journal.Query{Project: project, Schema: r.Schema, Filter: history})) + 1
		if m.IntN(12) == 0 {
			r.Version += pick(m, -1, 1)
		}
		return r
	}
	b := journal.Batch{Project: project}
	for range m.IntN(4) {
		b.Records = append(b.Records, next())
	}
	if m.IntN(30) == 0 {
		purge := next()
		purge.Version -= m.IntN(3)
		b.Purges = append(b.Purges, purge)
	}
	got, want := m.got.Append(m.t.Context(), b), m.want.Append(m.t.Context(), b)
	m.same(b, got, want)
	m.same(b, errors.Is(got, journal.ErrConflict), errors.Is(want, journal.ErrConflict))
}

func (m *model) list(project string) {
	rarely := func() string { return pick(m, "", "", m.label()) }
	query := journal.Query{Project: project, Schema: pick(m, "", m.schema()), Filter: journal.Filter{
		TaskID: rarely(), RunID: rarely(), Key: rarely(), State: rarely(),
		FromVersion: pick(m, -1, 0, 0, 1, 1, 3), Newest: m.IntN(2) == 0, Limit: pick(m, -1, 0, 1, 4),
	}}
	for range pick(m, 0, 0, 1, 4) {
		query.IDs = append(query.IDs, m.id())
	}
	// Each store has its own numbers for the same place.
	theirs := query
	all := journal.Query{Project: project, Filter: journal.Filter{FromVersion: 1}}
	if records := m.records(m.want, all); len(records) > 0 && m.IntN(4) == 0 {
		i := m.IntN(len(records))
		query.After, theirs.After = m.records(m.got, all)[i].Seq, records[i].Seq
	}
	got, want := m.records(m.got, query), m.records(m.want, theirs)
	for i := range min(len(got), len(want)) {
		got[i].Seq = want[i].Seq
	}
	m.same(query, got, want)
	m.answered += min(len(want), 1)
}

func (m *model) put(project string) {
	req := memory.PutRequest{Project: project}
	for range m.IntN(5) {
		f := fact(pick(m, "1", "x", fmt.Sprint(m.IntN(40))), m.IntN(30), m.text())
		f.State = pick(m, belief.Accepted, belief.Accepted, belief.Stale, belief.Invalidated)
		req.Facts = append(req.Facts, f)
	}
	require.NoError(m.t, errors.Join(m.got.Put(m.t.Context(), req), m.want.Put(m.t.Context(), req)))
}

func (m *model) search(project string) {
	req := memory.SearchRequest{Project: project, Text: m.text(), Limit: pick(m, 0, 1, 3, 100)}
	got, err := m.got.Search(m.t.Context(), req)
	require.NoError(m.t, err)
	want, err := m.want.Search(m.t.Context(), req)
	require.NoError(m.t, err)
	m.same(req, got, want)
	m.answered += min(len(want.Facts), 1)
}
