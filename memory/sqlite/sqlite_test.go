package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestStore(t *testing.T) {
	memorytest.TestStore(t, func(t *testing.T) memory.Store { return open(t, newPath(t)) })
}

func TestJournal(t *testing.T) {
	memorytest.TestJournal(t, func(t *testing.T) journal.Store { return open(t, newPath(t)) })
}
