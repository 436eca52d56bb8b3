package distill

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/secretfile"
	"github.com/craik-sdk/craik-go/internal/text"
)

const (
	maxFileBytes  = 256 << 10
	maxFileLines  = 10000
	maxTotalBytes = 8 << 20
	maxTotalLines = 200000
	maxUses       = 2000
	maxDepth      = 16
	maxReferences = 10000
)

// cause says why a file was not read. Skips are grouped by it.
type cause string

const (
	outside     cause = "outside the repository"
	secret      cause = "a secret file"
	ignored     cause = "ignored by git, or in a submodule"
	vendored    cause = "vendored"
	missing     cause = "no such file"
	irregular   cause = "not a regular file"
	unreadable  cause = "unreadable"
	binary      cause = "not text"
	misencoded  cause = "bytes that are not UTF-8 were replaced"
	duplicate   cause = "a copy of another instruction file"
	rejected    cause = "rejected by a person"
	orphaned    cause = "imported only by a rejected file"
	unasked     cause = "a rule that applies only when a task asks for it"
	badPattern  cause = "its front matter has an invalid pattern, so it applies to every file"
	tooLarge    cause = "over the limit of 256 KiB or 10,000 lines for one instruction file"
	tooMany     cause = "over the limit of 2,000 instruction files, 8 MiB or 200,000 lines in all"
	tooDeep     cause = "over the limit of 16 imports in a row"
	tooManyRefs cause = "over the limit of 10,000 @words in all, so its further imports were not followed"
	tooIndented cause = "nested more than 100 deep, so read as one item"
)

type skip struct {
	path   string
	cause  cause
	detail string
}

func (s skip) reason() string {
	if s.detail == "" {
		return string(s.cause)
	}
	return fmt.Sprintf("%s (%s)", s.cause, s.detail)
}

// use is a file with a folder that it governs. A file that two folders import
// has two.
type use struct {
	*file
	scope  string
	reach  reach
	status Status
}

// survey is one reading of the work tree.
type survey struct {
	root    string
	opts    Options
	journal *journal.Journal
	// files are the repository's, sorted; folded finds them in lower case.
	files     []string
	ignored   []string
	folded    map[string]string
	decisions map[string][]*decision

	// read holds the files by each name that led to them.
	read  map[string]*file
	uses  []*use
	skips []skip
	// These count towards the limits.
	size, lines, references int
}

func (d *Distiller) survey(ctx context.Context) (*survey, error) {
	listing, err := git.List(ctx, d.repo.Root())
	if err != nil {
		return nil, fmt.Errorf("look for instruction files: %w", err)
	}
	files := lists.Map(listing.Files, func(f git.File) string { return f.Path })
	s := &survey{
		root: d.repo.Root(), opts: d.opts, journal: d.ledger.Journal(), files: files, ignored: listing.Ignored,
		decisions: map[string][]*decision{}, read: map[string]*file{},
	}
	s.opts.SecretFiles = secretfile.Follow(ctx, s.root, s.opts.SecretFiles)
	decisions, err := journal.List[decision](ctx, s.journal, journal.Filter{})
	if err != nil {
		return nil, err
	}
	for _, made := range decisions {
		s.decisions[made.Path] = append(s.decisions[made.Path], made)
	}

	for _, m := range s.discover() {
		// Breadth first, so that a file is met by its shortest chain of imports.
		for queue := []mention{m}; len(queue) > 0; {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			queue = append(queue[1:], s.visit(queue[0])...)
		}
	}
	// A file that one way could not reach may have been reached by another.
	told := map[skip]bool{}
	s.skips = slices.DeleteFunc(s.skips, func(k skip) bool {
		once := skip{path: k.path, cause: k.cause}
		again := told[once]
		told[once] = true
		return again || (k.cause == orphaned || k.cause == tooDeep || k.cause == vendored) && s.read[k.path] != nil
	})
	return s, nil
}

// visit takes in the file that is mentioned, and returns its imports.
func (s *survey) visit(m mention) []mention {
	f := s.open(m)
	if f == nil {
		return nil
	}
	u := &use{file: f, scope: m.scope, reach: m.reach, status: statusOf(s.decisions[s.journal.Redact(f.path)], f.hash, m.scope)}
	if m.rules != nil {
		var invalid string
		if u.reach, invalid = m.rules.reachOf(m.path, f.lines); invalid != "" {
			s.skips = append(s.skips, skip{f.path, badPattern, text.Clip(invalid, 200)})
		}
	}
	used := false
	for _, earlier := range s.uses {
		if earlier.file == f && covers(earlier.scope, u.scope) && (earlier.reach == reach{} || earlier.reach == u.reach) {
			return nil
		}
		used = used || earlier.file == f
	}
	if original := s.original(u); original != nil && !used {
		s.read[f.path], s.read[m.path] = original, original
		s.skips = append(s.skips, skip{f.path, duplicate, original.path})
		return nil
	}
	if s.full() {
		s.skip(m, tooMany)
		return nil
	}
	s.uses, s.size, s.lines = append(s.uses, u), s.size+f.size, s.lines+len(f.lines)

	var imports []mention
	for _, word := range f.references {
		if s.references++; s.references > maxReferences {
			s.skip(mention{path: f.path}, tooManyRefs)
			break
		}
		switch next, ok := s.target(u, m.depth+1, word); {
		case !ok:
		case u.status == Rejected:
			s.skip(next, orphaned)
		case next.depth > maxDepth:
			s.skip(next, tooDeep)
		default:
			imports = append(imports, next)
		}
	}
	return imports
}

func (s *survey) full() bool {
	return s.size >= maxTotalBytes || s.lines >= maxTotalLines || len(s.uses) >= maxUses
}

// original returns the earlier file that u is a copy of. A copy that has a
// decision of its own, or whose imports lead elsewhere, stands for itself.
func (s *survey) original(u *use) *file {
	for _, earlier := range s.uses {
		if earlier.hash == u.hash && earlier.scope == u.scope && earlier.reach == u.reach && len(u.lines) > 0 &&
			(u.status == Pending || u.status == Invalidated || u.status == earlier.status) &&
			(len(u.references) == 0 || path.Dir(earlier.path) == path.Dir(u.path)) {
			return earlier.file
		}
	}
	return nil
}

func (s *survey) skip(m mention, why cause) {
	k := skip{path: text.Clip(m.path, 1024), cause: why}
	if m.from != "" {
		k.detail = "imported at " + m.from
	}
	s.skips = append(s.skips, k)
}

// find returns the uses of the file that somebody named.
func (s *survey) find(typed string) ([]*use, error) {
	name := typed
	if filepath.IsAbs(name) {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
			if rel, err := filepath.Rel(s.root, filepath.Join(dir, filepath.Base(name))); err == nil {
				name = rel
			}
		}
	}
	name, _ = s.lookup(path.Clean(filepath.ToSlash(name)))
	uses := slices.DeleteFunc(slices.Clone(s.uses), func(u *use) bool { return u.file != s.read[name] })
	if len(uses) > 0 {
		return uses, nil
	}
	for _, k := range s.skips {
		if k.path == name {
			return nil, fmt.Errorf("%s is not read: %s", name, k.reason())
		}
	}
	return nil, fmt.Errorf("%q is not one of this repository's instruction files, nor imported by one", typed)
}
