package sqlite

import (
	"strings"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// watchedLog notes what reaches the disk. One that is full takes half of a write.
type watchedLog struct {
	vfs.File
	calls []string
	full  bool
}

func (w *watchedLog) WriteAt(p []byte, at int64) (int, error) {
	if w.calls = append(w.calls, "write"); w.full {
		n, _ := w.File.WriteAt(p[:len(p)/2], at)
		return n, sqlite3.FULL
	}
	return w.File.WriteAt(p, at)
}

func (w *watchedLog) Sync(flags vfs.SyncFlag) error {
	w.calls = append(w.calls, "sync")
	return w.File.Sync(flags)
}

func TestACommitIsOneWriteAndItsSync(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	s, other := open(t, path), open(t, path)
	require.NoError(t, s.Append(ctx, batch(note("a", "{}"))))
	disk := &watchedLog{File: s.idle[0].log.File}
	s.idle[0].log.File = disk
	require.NoError(t, s.Append(ctx, batch(note("b", "{}"))))
	assert.Equal(t, []string{"write", "sync"}, disk.calls)

	// Neither a commit that fails nor pages that overflowed the cache are written late, over another's.
	large := `"` + strings.Repeat("x", 8<<20) + `"`
	disk.full = true
	assert.ErrorContains(t, s.Append(ctx, batch(note("refused", "{}"))), "the disk is full")
	disk.full = false
	require.NoError(t, other.Append(ctx, batch(note("c", "{}"))))
	assert.ErrorIs(t, s.Append(ctx, batch(note("undone", large), note("a", "{}"))), journal.ErrConflict)
	require.NoError(t, other.Append(ctx, batch(note("d", "{}"))))
	require.NoError(t, s.Append(ctx, batch(note("e", large))))

	require.NoError(t, other.Check(ctx))
	var ids string
	for _, r := range list(t, other, "", journal.Filter{}) {
		ids += r.ID
	}
	assert.Equal(t, "abcde", ids)
}
