package repo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/repo/internal/codeindex"
	"github.com/craik-sdk/craik-go/evidence/repo/internal/filestat"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/secretfile"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/internal/words"
)

// leftOut is why a file takes no part in a search.
type leftOut string

const (
	outSecret     leftOut = "secret"
	outByOptions  leftOut = "excluded by the options"
	outIgnored    leftOut = "ignored"
	outVendored   leftOut = "vendored"
	outGenerated  leftOut = "generated"
	outBinary     leftOut = "binary"
	outTooLarge   leftOut = "too large"
	outEscapes    leftOut = "link that leaves the repository"
	outLink       leftOut = "link within the repository"
	outSubmodule  leftOut = "submodule that is not checked out"
	outNested     leftOut = "another repository"
	outNotebook   leftOut = "not a valid notebook"
	outMissing    leftOut = "missing from the work tree"
	outUnreadable leftOut = "unreadable"
)

// discovery is a work tree's files, ranked for a task or left out.
type discovery struct {
	*codeindex.Ranking
	// listed are the files that were offered to the index, sorted.
	listed []codeindex.File
	// out has the files left out. A folder that is left out whole ends in a slash.
	out map[string]leftOut
}

// discover ranks the work tree for a task. The caller closes the result.
func (s *Source) discover(ctx context.Context, task string) (*discovery, error) {
	return s.search(ctx, task, git.List, codeindex.Options{Progress: s.opts.Progress})
}

// lister lists a work tree, as [git.List] does.
type lister func(ctx context.Context, root string) (git.Listing, error)

func (s *Source) search(ctx context.Context, task string, listTree lister, opts codeindex.Options) (*discovery, error) {
	for _, glob := range slices.Concat(s.opts.Include, s.opts.Exclude) {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("discovery glob %q: %w", glob, doublestar.ErrBadPattern)
		}
	}
	d := &discovery{out: map[string]leftOut{}}
	list := func() ([]codeindex.File, error) {
		err := s.sift(ctx, listTree, d)
		return d.listed, err
	}
	var err error
	opts.Root, opts.Dir = s.repo.Root(), s.opts.IndexDir
	d.Ranking, err = codeindex.Search(ctx, task, list, opts)
	if err != nil {
		return nil, fmt.Errorf("search %s: %w", s.repo.Root(), err)
	}
	for name, flaw := range d.Flaws {
		d.out[name] = s.flawReason(name, flaw)
	}
	return d, nil
}

// readable reports whether git lists a file and nothing keeps it out.
func (d *discovery) readable(name string) bool {
	_, listed := slices.BinarySearchFunc(d.listed, name, func(f codeindex.File, name string) int { return strings.Compare(f.Path, name) })
	return listed && d.out[name] == ""
}

// sift sorts the work tree's files, by their names alone, into those to rank and
// those left out.
func (s *Source) sift(ctx context.Context, list lister, d *discovery) error {
	var secrets []string
	var wg sync.WaitGroup
	wg.Go(func() { secrets = s.secretFiles(ctx) })
	defer wg.Wait()
	listing, err := list(ctx, s.repo.root)
	if err != nil {
		return err
	}
	names := s.namesIn(ctx, "", listing, list, d)
	var marks map[string]leftOut
	var marksErr error
	wg.Go(func() { marks, marksErr = s.linguistMarks(ctx, names) })
	statuses, err := filestat.Of(ctx, s.repo.root, listing.Files)
	wg.Wait()
	if err := cmp.Or(err, marksErr); err != nil {
		return err
	}
	d.listed = make([]codeindex.File, 0, len(names))
	for _, name := range names {
		mark, marked := marks[name]
		if !marked {
			mark = notOurs(name)
		}
		keep := marked && mark == "" || coveredBy(s.opts.Include, name)
		switch {
		case secretfile.Is(name, secrets):
			d.out[name] = outSecret
		case coveredBy(s.opts.Exclude, name):
			d.out[name] = outByOptions
		case mark != "" && !keep:
			d.out[name] = mark
		default:
			d.listed = append(d.listed, codeindex.File{Path: name, Keep: keep, Status: statuses[name]})
		}
	}
	return nil
}

// namesIn returns the files of a listing whose paths start with prefix, and those of its
// submodules, sorted.
func (s *Source) namesIn(ctx context.Context, prefix string, listing git.Listing, list lister, d *discovery) []string {
	for _, name := range listing.Ignored {
		d.out[prefix+name] = outIgnored
	}
	names, entered := make([]string, 0, len(listing.Files)), false
	for _, f := range listing.Files {
		switch name := prefix + f.Path; {
		case !f.Repository:
			names = append(names, name)
		case !f.Submodule:
			d.out[name] = outNested
		case coveredBy(s.opts.Exclude, name):
			d.out[name] = outByOptions
		case notOurs(name+"/") != "" && len(s.opts.Include) == 0:
			d.out[name] = notOurs(name + "/")
		case s.repo.nested(ctx, name) == nil:
			d.out[name] = outSubmodule
		default:
			inner, err := list(ctx, s.repo.onDisk(name))
			if err != nil {
				d.out[name] = outUnreadable
			}
			names, entered = append(names, s.namesIn(ctx, name+"/", inner, list, d)...), true
		}
	}
	if entered {
		slices.Sort(names)
	}
	return names
}

// notOurs tells by its path that a file is a copy of another project's or a
// tool's output. It returns nothing for any other file.
func notOurs(name string) leftOut {
	dir, base := path.Split(name)
	for folder := range strings.SplitSeq(dir, "/") {
		switch folder {
		case "vendor", "_vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty",
			"node_modules", "bower_components", "site-packages", "Pods", ".yarn":
			return outVendored
		case "__generated__", "__pycache__":
			return outGenerated
		}
	}
	if lists.HasSuffix(base, ".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", ".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py") ||
		base == "go.sum" || base == "go.work.sum" || base == "npm-shrinkwrap.json" {
		return outGenerated
	}
	return ""
}

// linguistMarks returns what .gitattributes says of files by linguist-generated
// and linguist-vendored. An empty mark says that a file is the project's own.
func (s *Source) linguistMarks(ctx context.Context, names []string) (map[string]leftOut, error) {
	// Asking git about every file is slow, and few projects have anything to say.
	var hints []string
	for _, name := range names {
		hints = append(hints, s.linguistHints(name)...)
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		name = strings.ToLower(name)
		return !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(name, hint) })
	})
	if len(names) == 0 {
		return nil, nil
	}
	out, err := git.Feed(ctx, s.repo.Root(), strings.Join(names, "\x00"), "check-attr", "-z", "--stdin", "--all")
	if err != nil {
		return nil, err
	}
	marks := map[string]leftOut{}
	for answer := range slices.Chunk(git.Fields(out), 3) {
		mark, ok := strings.CutPrefix(answer[1], "linguist-")
		if !ok || leftOut(mark) != outGenerated && leftOut(mark) != outVendored || marks[answer[0]] != "" {
			continue
		}
		if answer[2] == "unset" || answer[2] == "false" {
			mark = ""
		}
		marks[answer[0]] = leftOut(mark)
	}
	return marks, nil
}

// linguistHints returns, for each line of a .gitattributes that may mark files, some text
// in lower case that all of their paths hold.
func (s *Source) linguistHints(name string) (hints []string) {
	if path.Base(name) != ".gitattributes" {
		return nil
	}
	file := s.repo.onDisk(name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(file) // what cannot be read says nothing to git either
	for line := range strings.Lines(strings.ToLower(text.Decode(content))) {
		if !strings.Contains(line, "linguist-generated") && !strings.Contains(line, "linguist-vendored") {
			continue
		}
		hint := ""
		// A macro, a class or an escape could stand for any path.
		if pattern := strings.Fields(line)[0]; !strings.ContainsAny(pattern, `["\`) {
			for part := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return r == '*' || r == '?' || r == '/' }) {
				if len(part) > len(hint) {
					hint = part
				}
			}
		}
		hints = append(hints, hint)
	}
	return hints
}

func (s *Source) flawReason(name string, flaw codeindex.Flaw) leftOut {
	switch flaw {
	case codeindex.Binary:
		return outBinary
	case codeindex.Generated:
		return outGenerated
	case codeindex.TooLarge:
		return outTooLarge
	case codeindex.Missing:
		return outMissing
	case codeindex.NoNotebook:
		return outNotebook
	case codeindex.Link:
		if _, inside := s.linkTarget(name); inside {
			return outLink
		}
		return outEscapes
	}
	return outUnreadable
}

// linkTarget returns the path that a link leads to, if that is in the work tree.
func (s *Source) linkTarget(name string) (string, bool) {
	link := s.repo.onDisk(name)
	target, err := filepath.EvalSymlinks(link)
	if err != nil { // it dangles
		if target, _ = os.Readlink(link); !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
	}
	return s.repo.relative(target)
}

// exclusions groups what was left out, in an order that never varies. A file that
// the task names has a group of its own, since the agent would look for it.
func (d *discovery) exclusions(task string) []evidence.Exclusion {
	const examples = 5
	named := map[string]bool{}
	for name := range words.Names(task) {
		if d.out[name] != "" && len(named) < examples {
			named[name] = true
		}
	}
	byReason := map[leftOut][]string{}
	for name, why := range d.out {
		if named[name] {
			why = leftOut(fmt.Sprintf("%s, which the task names, is %s", name, why))
		}
		byReason[why] = append(byReason[why], name)
	}
	var groups []evidence.Exclusion
	for why, names := range byReason {
		slices.Sort(names)
		groups = append(groups, evidence.Exclusion{Reason: string(why), Count: len(names), Examples: names[:min(len(names), examples)]})
	}
	if d.HistoryErr != nil {
		groups = append(groups, evidence.Exclusion{Reason: "commit history that git could not read", Count: 1})
	}
	slices.SortFunc(groups, func(a, b evidence.Exclusion) int { return strings.Compare(a.Reason, b.Reason) })
	return groups
}
