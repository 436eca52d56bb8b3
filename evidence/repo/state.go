package repo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/git"
)

// State says what is checked out.
type State struct {
	// Branch is empty on a detached HEAD.
	Branch string `json:"branch,omitempty"`
	// Head is empty before the first commit.
	Head string `json:"head,omitempty"`
	// DefaultBranch is empty if nothing tells which it is.
	DefaultBranch string `json:"default_branch,omitempty"`
	// Remote is what [Repo.Remote] returns.
	Remote string `json:"remote,omitempty"`
	// Dirty reports that git sees uncommitted changes or untracked files.
	Dirty bool `json:"dirty"`
}

// String describes the state in one line.
func (s State) String() string {
	place, commit, tree := "detached HEAD", "with no commits", "clean"
	if s.Branch != "" {
		place = "branch " + s.Branch
	}
	if s.Head != "" {
		commit = fmt.Sprintf("at %.12s", s.Head)
	}
	if s.Dirty {
		tree = "uncommitted changes"
	}
	return fmt.Sprintf("%s %s, %s; default branch %s; remote %s",
		place, commit, tree, cmp.Or(s.DefaultBranch, "unknown"), cmp.Or(s.Remote, "none"))
}

// State reads what is checked out now.
func (r *Repo) State(ctx context.Context) (State, error) {
	s, err := r.checkout(ctx)
	if err == nil {
		s.Dirty, err = r.dirty(ctx)
	}
	if err != nil {
		return State{}, fmt.Errorf("read the state of %s: %w", r.root, err)
	}
	return s, nil
}

// OnDefaultBranch reports whether the default branch is checked out and the
// given files and folders, line endings aside, are as its last commit has them.
// Only then does a probe of those paths speak for the project, and not merely
// for somebody's work in progress.
func (r *Repo) OnDefaultBranch(ctx context.Context, paths ...string) (bool, error) {
	s, err := r.checkout(ctx)
	if err != nil || s.Head == "" || s.Branch == "" || s.Branch != s.DefaultBranch {
		return false, err
	}
	if len(paths) == 0 {
		return true, nil
	}
	return r.committed(ctx, s.Head, paths)
}

// checkout returns the state without Dirty, which is the costly part.
func (r *Repo) checkout(ctx context.Context) (s State, err error) {
	ref, err := git.Value(ctx, r.root, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return s, err
	}
	s.Branch = strings.TrimPrefix(ref, "refs/heads/")
	if s.Head, err = r.headCommit(ctx); err != nil {
		return s, err
	}
	var remote string
	if remote, s.Remote, err = r.mainRemote(ctx); err != nil {
		return s, err
	}
	s.DefaultBranch, err = r.defaultBranch(ctx, remote, s.Branch)
	return s, err
}

// defaultBranch believes the remote's HEAD, then a customary name, and then the
// only branch of a repository that has no remote.
func (r *Repo) defaultBranch(ctx context.Context, remote, current string) (string, error) {
	const local = "refs/heads/"
	tracking := "refs/remotes/" + remote + "/"
	out, err := git.Run(ctx, r.root, "for-each-ref", "--format=%(refname) %(symref)", local, tracking)
	if err != nil {
		return "", err
	}
	var branches []string
	for line := range strings.Lines(string(out)) {
		ref, target, _ := strings.Cut(strings.TrimSpace(line), " ")
		if ref == tracking+"HEAD" && target != "" {
			return strings.TrimPrefix(target, tracking), nil
		}
		branches = append(branches, strings.TrimPrefix(strings.TrimPrefix(ref, local), tracking))
	}
	configured, err := git.Value(ctx, r.root, "config", "--get", "init.defaultBranch")
	if err != nil {
		return "", err
	}
	for _, name := range []string{configured, "main", "master", "trunk"} {
		if slices.Contains(branches, name) {
			return name, nil
		}
	}
	switch {
	case len(branches) == 0:
		return current, nil
	case len(branches) == 1 && remote == "":
		return branches[0], nil
	}
	return "", nil
}

func (r *Repo) dirty(ctx context.Context) (bool, error) {
	// Left to itself git would enter each submodule, with that one's filters on.
	out, err := git.RunUnfiltered(ctx, r.root, "status", "--porcelain", "-z",
		"--no-renames", "--untracked-files=no", "--ignore-submodules=dirty")
	if err == nil && len(out) == 0 { // only now is a walk of the tree needed
		out, err = git.Run(ctx, r.root, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	}
	if err != nil || len(out) > 0 {
		return len(out) > 0, err
	}
	listed, err := git.Tracked(ctx, r.root)
	if err != nil {
		return false, err
	}
	for _, file := range listed {
		if !file.Repository {
			continue
		}
		if sub := r.nested(ctx, file.Path); sub != nil {
			if dirty, err := sub.dirty(ctx); dirty || err != nil {
				return dirty, err
			}
		}
	}
	return false, nil
}
