package worktree

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/craik/internal/observe"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Tree is a work tree, as one task's envelope sees it.
type Tree struct {
	Repo     *repo.Repo
	Files    *repo.Source
	Envelope *policy.Envelope
	Observer *observe.Observer
}

// Snapshot reads the tree, and the ignored files that the envelope guards.
func (t Tree) Snapshot(ctx context.Context) (repo.Snapshot, error) {
	return t.Repo.Snapshot(ctx, t.Envelope.Guarded(), t.Envelope.SecretFiles...)
}

// Glance is [Tree.Snapshot] that trusts the files' change times. No verdict rests on one.
func (t Tree) Glance(ctx context.Context) (repo.Snapshot, error) {
	return t.Files.Snapshot(ctx, t.Envelope.Guarded(), t.Envelope.SecretFiles...)
}

// KeptSnapshot is a snapshot that goes into a record.
func (t Tree) KeptSnapshot(ctx context.Context) (repo.Snapshot, error) {
	s, err := t.Snapshot(ctx)
	return t.Keep(ctx, s), err
}

// Keep makes a snapshot safe from git's garbage collection. In a repository that
// cannot be written the run goes on without that.
func (t Tree) Keep(ctx context.Context, s repo.Snapshot) repo.Snapshot {
	if s.Tree == "" {
		return s
	}
	kept, err := t.Repo.Keep(ctx, s)
	if err != nil {
		t.Observer.Warn("The run may not be one that can be undone: %v", err)
	}
	return kept
}

// SideEffects are the files of which validation is the only author.
type SideEffects struct {
	// Paths is sorted, and Tree is the work tree as validation last left it.
	Paths []string
	Tree  repo.Snapshot
}

// still returns those that nobody has changed between then and now.
func (s SideEffects) still(ctx context.Context, r *repo.Repo, now repo.Snapshot) ([]string, error) {
	if s.Tree.Tree == "" {
		return nil, nil
	}
	return Untouched(ctx, r, s.Tree, now, s.Paths)
}

// AddSideEffects brings them up to date with a validation that ran from before to after.
func (t Tree) AddSideEffects(ctx context.Context, known SideEffects, start, before, after repo.Snapshot) (s SideEffects, err error) {
	still, err := known.still(ctx, t.Repo, before)
	var more []string
	if err == nil && !bytes.Equal(before.Manifest, after.Manifest) {
		more, err = ChangedAlone(ctx, t.Repo, start, before, after)
	}
	if s.Paths = slices.Compact(slices.Sorted(slices.Values(append(still, more...)))); len(s.Paths) > 0 {
		s.Tree = t.Keep(ctx, after)
	}
	return s, err
}

// Comparison says what a run's changes are measured from, and whose they are.
type Comparison struct {
	// Start is the tree as the run found it, and Baseline that with earlier starts for some paths.
	Start, Baseline, After repo.Snapshot
	SideEffects            SideEffects
	// Earlier lists the paths that earlier runs of the task changed.
	Earlier  []string
	Receipts []*receipt.Receipt
}

var discards = memo.Pattern(`\bgit\b[^;&|\n]*\s(reset|checkout|restore|stash|switch|clean|read-tree)\b`)

// Compare lists the files that a run answers for, with their text.
func (t Tree) Compare(ctx context.Context, c Comparison) ([]critic.Change, error) {
	changes, err := ReadChanges(ctx, t.Repo, c.Baseline, c.After)
	if err != nil {
		return nil, err
	}
	sideEffects, err := c.SideEffects.still(ctx, t.Repo, c.After)
	if err != nil {
		return nil, err
	}
	for i := range changes {
		_, changes[i].ByValidation = slices.BinarySearch(sideEffects, changes[i].Path)
	}
	return changes, markLost(ctx, t.Repo, c.Start, c.After, changes, c.Earlier, ran(c.Receipts, discards()))
}

// ran reports whether the gate allowed a command that matches a pattern.
func ran(receipts []*receipt.Receipt, command *regexp.Regexp) bool {
	return slices.ContainsFunc(receipts, func(r *receipt.Receipt) bool {
		return r.Action == string(policy.ShellExecute) && r.Effect == policy.Allow && command.MatchString(r.Target)
	})
}
