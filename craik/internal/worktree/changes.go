// Package worktree answers a run's questions about its work tree: what changed, who
// changed it, and whether a person's work was lost. It also checks out a task's own tree.
package worktree

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/text"
)

// Critics are shown the text of changed files up to these limits. A file past one is
// marked, and the run is then blocked.
const (
	largestText = 16 << 20
	mostText    = 96 << 20
)

// ReadChanges lists what differs between two snapshots, with the text of the files.
func ReadChanges(ctx context.Context, r *repo.Repo, before, after repo.Snapshot) ([]critic.Change, error) {
	changed, err := r.Changes(ctx, before, after)
	if err != nil {
		return nil, err
	}
	changes := make([]critic.Change, len(changed))
	var readable []*critic.Change
	var names []string
	for i, change := range changed {
		c := &changes[i]
		c.Change = change
		if head, large := headOfLarge(filepath.Join(r.Root(), c.Path)); large {
			markUnread(c, head, "it is large")
		} else {
			readable, names = append(readable, c), append(names, c.Path)
		}
	}
	room := mostText
	read := func(from repo.Snapshot, into func(*critic.Change) *string) {
		i := 0
		for data, err := range r.Contents(ctx, from, names) {
			c := readable[i]
			i++
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				c.Unread = err.Error()
			case len(data) > largestText:
				markUnread(c, data, "it is large")
			case len(data) > room || isBinary(data):
				markUnread(c, data, "too much has changed")
			default:
				*into(c), room = text.Decode(data), room-len(data)
			}
		}
	}
	read(before, func(c *critic.Change) *string { return &c.Before })
	read(after, func(c *critic.Change) *string { return &c.After })
	return changes, ctx.Err()
}

const binary = "it is binary"

// markUnread notes a file whose text is left out: as binary, or else as past a limit.
func markUnread(c *critic.Change, head []byte, limit string) {
	if isBinary(head) {
		c.Unread = binary
	} else {
		c.Unread, c.PastLimit = limit, true
	}
}

// sniffed is how much of a file tells whether it is text.
const sniffed = 8000

func isBinary(data []byte) bool {
	return strings.ContainsRune(text.Decode(data[:min(len(data), sniffed)]), 0)
}

// headOfLarge returns the start of a file that is too large to read whole.
func headOfLarge(file string) (head []byte, large bool) {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() <= largestText {
		return nil, false
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, true
	}
	defer f.Close()
	head = make([]byte, sniffed)
	n, _ := f.Read(head)
	return head[:n], true
}

// changedPaths returns the paths that differ between two snapshots, as a set.
func changedPaths(ctx context.Context, r *repo.Repo, before, after repo.Snapshot) (map[string]bool, error) {
	changes, err := r.Changes(ctx, before, after)
	paths := make(map[string]bool, len(changes))
	for _, c := range changes {
		paths[c.Path] = true
	}
	return paths, err
}

// Untouched returns those of some paths that are the same in two snapshots.
func Untouched(ctx context.Context, r *repo.Repo, before, after repo.Snapshot, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	touched, err := changedPaths(ctx, r, before, after)
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return touched[path] }), err
}

// ChangedAlone returns, sorted, the paths that changed from before to after and that
// were in before as they were in start. So whatever ran in between is their only author.
func ChangedAlone(ctx context.Context, r *repo.Repo, start, before, after repo.Snapshot) ([]string, error) {
	changed, err := changedPaths(ctx, r, before, after)
	if err != nil {
		return nil, err
	}
	return Untouched(ctx, r, start, before, slices.Sorted(maps.Keys(changed)))
}
