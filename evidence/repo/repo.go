// Package repo reads a git work tree.
package repo

// Repo is a git work tree.
type Repo struct{ root string }

// Root returns the absolute path of the work tree, with links resolved.
func (r *Repo) Root() string { return r.root }
