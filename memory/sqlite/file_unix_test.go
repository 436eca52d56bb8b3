//go:build unix

package sqlite

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

func TestFilesArePrivate(t *testing.T) {
	path := newPath(t)
	link := filepath.Join(t.TempDir(), "link.db")
	require.NoError(t, os.Symlink(path, link))
	// The first creates the files, and the others find the database without its log.
	for _, name := range []string{path, path, link} {
		s := open(t, name)
		require.NoError(t, s.Append(t.Context(), batch(note(journal.NewID("n"), "{}"))))
		for name, want := range map[string]fs.FileMode{
			path: 0o600, path + "-wal": 0o600, path + "-shm": 0o600, filepath.Dir(path): 0o700, filepath.Dir(filepath.Dir(path)): 0o700,
		} {
			info, err := os.Stat(name)
			require.NoError(t, err)
			assert.Equal(t, want, info.Mode().Perm(), name)
		}
		require.NoError(t, s.Close())
	}
}

func TestReadOnlyHome(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("permissions do not bind root")
	}
	path := newPath(t)
	require.NoError(t, open(t, path).Close())
	home := filepath.Dir(path)
	require.NoError(t, os.Chmod(home, 0o500))
	defer func() { assert.NoError(t, os.Chmod(home, 0o700)) }()
	for _, path := range []string{path, filepath.Join(home, "new.db"), filepath.Join(home, "folder", "new.db")} {
		_, err := Open(t.Context(), path)
		assert.ErrorContains(t, err, "must be writable")
	}
}

func TestWritesFailOnceTheFileIsGone(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	require.NoError(t, os.RemoveAll(filepath.Dir(path)))
	assert.ErrorContains(t, s.Append(t.Context(), batch(note("a", "{}"))), "deleted or replaced")

	// Nor does the old store harm the one that takes its place.
	successor := open(t, path)
	require.NoError(t, successor.Append(t.Context(), batch(note("b", "{}"))))
	assert.ErrorContains(t, s.Append(t.Context(), batch(note("a", "{}"))), "deleted or replaced")
	require.NoError(t, s.Close())
	assert.Len(t, list(t, open(t, path), "", journal.Filter{}), 1)
}
