package sqlite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/memorytest"
)

func newPath(tb testing.TB) string { return filepath.Join(tb.TempDir(), "state", "craik", "craik.db") }

func open(tb testing.TB, path string) *Store {
	tb.Helper()
	s, err := Open(tb.Context(), path)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, s.Close()) })
	return s
}

func fact(id string, version int, value string) memory.Fact {
	return memory.Fact{ProposalID: id, Version: version, State: belief.Accepted, Claim: memory.Claim{Value: value}}
}

func put(t *testing.T, s *Store, facts ...memory.Fact) {
	t.Helper()
	require.NoError(t, s.Put(t.Context(), memory.PutRequest{Project: "p", Facts: facts}))
}

func search(t *testing.T, s *Store, text string, limit int) (ids []string) {
	t.Helper()
	found, err := s.Search(t.Context(), memory.SearchRequest{Project: "p", Text: text, Limit: limit})
	require.NoError(t, err)
	for _, f := range found.Facts {
		ids = append(ids, f.ProposalID)
	}
	return ids
}

func note(id, body string) journal.Record {
	return journal.Record{Schema: "note", ID: id, Version: 1, Body: []byte(body)}
}

func batch(records ...journal.Record) journal.Batch {
	return journal.Batch{Project: "p", Records: records}
}

func list(t *testing.T, s *Store, schema journal.Schema, filter journal.Filter) []journal.Record {
	t.Helper()
	records, err := s.List(t.Context(), journal.Query{Project: "p", Schema: schema, Filter: filter})
	require.NoError(t, err)
	return records
}

// outsider opens a file as another program would.
func outsider(t *testing.T, path, sql string) *sqlite3.Conn {
	t.Helper()
	db, err := sqlite3.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	require.NoError(t, db.Exec(sql))
	return db
}

// files returns the content of everything in the database's folder.
func files(t *testing.T, path string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	contents := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(filepath.Dir(path), entry.Name()))
		require.NoError(t, err)
		contents[entry.Name()] = string(content)
	}
	return contents
}

func TestStore(t *testing.T) {
	memorytest.TestStore(t, func(t *testing.T) memory.Store { return open(t, newPath(t)) })
}

func TestJournal(t *testing.T) {
	memorytest.TestJournal(t, func(t *testing.T) journal.Store { return open(t, newPath(t)) })
}
