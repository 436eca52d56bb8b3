package sqlite

import (
	"context"
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
)

func TestRegistersNoDriver(t *testing.T) { assert.Empty(t, sql.Drivers()) }

func TestOddPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	paths := []string{"with space/#1 100%25 &x=y/数据库.db", "plain.db"}
	if runtime.GOOS != "windows" {
		paths = append(paths, "what?mode=memory", "file:name", ":memory:")
	}
	for _, path := range paths {
		s := open(t, path)
		require.NoError(t, s.Append(t.Context(), batch(note("a", path))))
		require.NoError(t, s.Close())
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.True(t, strings.Contains(string(content), path), path)
		assert.Len(t, list(t, open(t, path), "", journal.Filter{}), 1)
	}
}

func TestUnusablePaths(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "file"), nil, 0o600))
	for _, path := range []string{"", dir, filepath.Join(dir, "file", "craik.db")} {
		_, err := Open(t.Context(), path)
		assert.ErrorContains(t, err, path)
	}
}

func TestRefusedFilesAreLeftAlone(t *testing.T) {
	ours := func(t *testing.T, path string) []byte {
		s := open(t, path)
		require.NoError(t, s.Append(t.Context(), batch(note("a", "{}"))))
		require.NoError(t, s.Close())
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return content
	}
	for name, c := range map[string]struct {
		make func(t *testing.T, path string) error
		want string
	}{
		"text": {func(_ *testing.T, path string) error {
			return os.WriteFile(path, []byte(strings.Repeat("my notes\n", 50)), 0o600)
		}, "is not a database"},
		"one byte": {func(_ *testing.T, path string) error { return os.WriteFile(path, []byte("\n"), 0o600) }, "is not a database"},
		"zeros":    {func(_ *testing.T, path string) error { return os.WriteFile(path, make([]byte, 8192), 0o600) }, "is damaged"},
		"foreign": {func(t *testing.T, path string) error {
			return outsider(t, path, "PRAGMA journal_mode = WAL; CREATE TABLE theirs (x)").Close()
		}, "another program's"},
		"cut short": {func(t *testing.T, path string) error { return os.WriteFile(path, ours(t, path)[:9000], 0o600) }, "is damaged"},
		"overwritten": {func(t *testing.T, path string) error {
			content := ours(t, path)
			copy(content[100:], strings.Repeat("?", 8000))
			return os.WriteFile(path, content, 0o600)
		}, "is damaged"},
		"newer": {func(t *testing.T, path string) error {
			ours(t, path)
			return outsider(t, path, "PRAGMA user_version = 99").Close()
		}, "has format 99"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "craik.db")
			require.NoError(t, c.make(t, path))
			before := files(t, path)
			_, err := Open(t.Context(), path)
			assert.ErrorContains(t, err, c.want)
			assert.ErrorContains(t, err, path)
			assert.True(t, assert.ObjectsAreEqual(before, files(t, path)), "the files changed")
		})
	}
}

func TestCreationCutShort(t *testing.T) {
	// This is what a creator leaves when it has sized the file and not yet
	// written its first page: zeros, and a journal that undoes them.
	unfinished := filepath.Join(t.TempDir(), "craik.db")
	outsider(t, unfinished, "PRAGMA cache_size = 1; BEGIN; CREATE TABLE t AS SELECT randomblob(200000)")
	dir := t.TempDir()
	for name, content := range files(t, unfinished) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	assert.NoError(t, open(t, filepath.Join(dir, "craik.db")).Append(t.Context(), batch(note("a", "{}"))))
}

func TestDamageFoundLater(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	fill(t, s, 500, decision)
	require.NoError(t, s.Check(t.Context()))
	require.NoError(t, s.Close())
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	clear(content[len(content)/2:])
	require.NoError(t, os.WriteFile(path, content, 0o600))

	_, err = open(t, path).List(t.Context(), journal.Query{Project: "p"})
	assert.ErrorContains(t, err, "is damaged")
	assert.ErrorContains(t, open(t, path).Check(t.Context()), "is damaged")
}

func TestFullDatabase(t *testing.T) {
	s := open(t, newPath(t))
	limit := func(pages string) {
		require.NoError(t, s.use(t.Context(), func(c *conn) error { return c.db.Exec("PRAGMA max_page_count = " + pages) }))
	}
	large := batch(note("a", "{}"), note("b", strings.Repeat("x", 1<<20)))
	limit("50")
	assert.ErrorContains(t, s.Append(t.Context(), large), "the disk is full")
	assert.Empty(t, list(t, s, "", journal.Filter{}))
	limit("5000")
	assert.NoError(t, s.Append(t.Context(), large))
}

func TestLargestRecord(t *testing.T) {
	s := open(t, newPath(t))
	r := note("a", strings.Repeat("x", maxValue))
	for r.Version = 1; r.Version <= 2; r.Version++ {
		require.NoError(t, s.Append(t.Context(), batch(r)))
	}
	assert.Equal(t, maxValue, len(list(t, s, "", journal.Filter{})[0].Body))
	r.Body = append(r.Body, 'x')
	assert.ErrorContains(t, s.Append(t.Context(), batch(r)), "over the limit of 32 MiB")
}

func TestCancelWhileWaitingForAnotherWriter(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	other := outsider(t, path, "BEGIN IMMEDIATE")
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, s.Append(ctx, batch(note("a", "{}"))), context.DeadlineExceeded)
	assert.Empty(t, list(t, open(t, path), "", journal.Filter{}), "opening and reading wait for no writer")

	require.NoError(t, other.Exec("COMMIT"))
	assert.NoError(t, s.Append(t.Context(), batch(note("a", "{}"))))
}

// fuse is a context that ends after it has been asked so many times.
type fuse struct {
	context.Context
	left int
}

func (f *fuse) Err() error {
	if f.left--; f.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelAtEveryPoint(t *testing.T) {
	path := newPath(t)
	for left := 0; ; left++ {
		s, err := Open(&fuse{t.Context(), left}, path)
		if err == nil {
			require.NoError(t, s.Close())
			break
		}
		require.ErrorIs(t, err, context.Canceled)
	}
	s := open(t, path)
	for left := 0; ; left++ {
		err := s.Append(&fuse{t.Context(), left}, batch(note("a", "{}"), note("b", "{}")))
		if err == nil {
			require.Greater(t, left, 3)
			break
		}
		require.ErrorIs(t, err, context.Canceled)
		require.Empty(t, list(t, s, "", journal.Filter{}))
	}
	for left := 0; ; left++ {
		err := s.Put(&fuse{t.Context(), left}, memory.PutRequest{Project: "p", Facts: []memory.Fact{fact("a", 1, "x"), fact("b", 1, "x")}})
		if err == nil {
			break
		}
		require.ErrorIs(t, err, context.Canceled)
		require.Empty(t, search(t, s, "x", 5))
	}
	assert.Len(t, list(t, s, "", journal.Filter{}), 2)
	assert.Len(t, search(t, s, "x", 5), 2)
}

func TestCloseDuringUse(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	var started, ended sync.WaitGroup
	for range 2 * maxConns {
		started.Add(1)
		ended.Go(func() {
			err := s.Append(t.Context(), batch(note(journal.NewID("n"), "{}")))
			for started.Done(); err == nil; {
				_, err = s.List(t.Context(), journal.Query{Project: "p"})
			}
			assert.ErrorIs(t, err, fs.ErrClosed)
		})
	}
	started.Wait()
	require.NoError(t, s.Close())
	ended.Wait()
	assert.Len(t, files(t, path), 1, "a closed database is one file")
}
