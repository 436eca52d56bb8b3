package repo

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/secretfile"
)

// ErrNotKept reports a file that a snapshot lists but whose content is not to
// be had.
var ErrNotKept = errors.New("content not kept")

// copyLimit keeps a large untracked folder from flooding the object store.
const copyLimit = 1000

// Content returns a file as it was in a snapshot; for a link, that is its
// target. The error wraps [fs.ErrNotExist] if there was no such file.
//
// It wraps [ErrNotKept] for a secret file and for one in ".git". It also does
// so for an uncommitted file that has changed since, if [Repo.Snapshot] made no
// copy or git has pruned it.
func (r *Repo) Content(ctx context.Context, s Snapshot, path string) ([]byte, error) {
	data, err := r.content(ctx, s, path)
	if err != nil {
		return nil, fmt.Errorf("read %s from a snapshot: %w", path, err)
	}
	return data, nil
}

func (r *Repo) content(ctx context.Context, s Snapshot, name string) ([]byte, error) {
	t, err := r.recent.rebuild(ctx, r, s)
	if err != nil {
		return nil, err
	}
	l := t.layerOf(name)
	v, ok := t.files[name]
	switch {
	case !ok && slices.Contains(t.lost, l.Prefix):
		return nil, fmt.Errorf("%w: the repository in %s is gone", ErrNotKept, l.Prefix)
	case !ok || !fs.ValidPath(strings.ToValidUTF8(name, "?")):
		return nil, fs.ErrNotExist
	case secretfile.Is(name, t.Secrets) || inGitDir(name):
		return nil, fmt.Errorf("%w: it may hold secrets", ErrNotKept)
	case v.Target != "":
		return []byte(v.Target), nil
	}
	data, err := git.Run(ctx, r.onDisk(l.Prefix), "cat-file", "--end-of-options", "blob", cmp.Or(v.Blob, v.LFBlob))
	switch {
	case err == nil && v.Blob == "":
		return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")), nil
	case err == nil || ctx.Err() != nil:
		return data, ctx.Err()
	}
	if info, err := os.Lstat(r.onDisk(name)); err == nil && info.Mode().IsRegular() {
		// A submodule may name its objects differently from the repository around it.
		owner := &Repo{sha256: len(v.Blob) == 2*sha256.Size}
		if data, err := os.ReadFile(r.onDisk(name)); err == nil && owner.blobName(data) == v.Blob {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%w: it has changed, and git has no copy", ErrNotKept)
}

// recentTrees remembers the last two snapshots that were read from, since a
// diff asks each of a pair for one file after another.
type recentTrees struct {
	mu    sync.Mutex
	keys  [2]string
	trees [2]*rebuiltTree
}

func (c *recentTrees) rebuild(ctx context.Context, r *Repo, s Snapshot) (*rebuiltTree, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := string(s.Manifest)
	if i := slices.Index(c.keys[:], key); i >= 0 && c.trees[i] != nil {
		return c.trees[i], nil
	}
	t, err := r.rebuild(ctx, s)
	if err == nil && len(t.lost) == 0 {
		c.keys, c.trees = [2]string{key, c.keys[0]}, [2]*rebuiltTree{t, c.trees[0]}
	}
	return t, err
}

// keepCopies stores a layer's uncommitted files as loose objects, which git
// prunes by itself in time. They serve only to show a difference, so a failure,
// as in a read-only repository, costs no more than that.
func (r *Repo) keepCopies(ctx context.Context, l layer, secrets []string) {
	var names strings.Builder
	count := 0
	for _, v := range l.Uncommitted {
		if v.copyable && count < copyLimit && !secretfile.Is(l.Prefix+v.Path, secrets) {
			names.WriteString(v.Path + "\x00")
			count++
		}
	}
	if count == 0 {
		return
	}
	// A filter may be there to encrypt a file, or to keep it out of the store.
	out, err := git.Feed(ctx, r.root, names.String(), "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return
	}
	var quoted strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for answer := range slices.Chunk(git.Fields(out), 3) {
		if value := answer[len(answer)-1]; value == "unspecified" || value == "unset" {
			quoted.WriteString(`"` + escape.Replace(answer[0]) + "\"\n")
		}
	}
	_, _ = git.Feed(ctx, r.root, quoted.String(), "hash-object", "-w", "--no-filters", "--stdin-paths")
}
