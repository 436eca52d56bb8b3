package repo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/craik-sdk/craik-go/internal/git"
)

// Files returns the tracked and the untracked files that are on disk, sorted,
// slash-separated and relative to the root. It leaves out ignored files and
// what is inside submodules.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	listed, err := r.listWorkTree(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", r.root, err)
	}
	var names []string
	for _, file := range listed {
		if info, err := os.Lstat(r.onDisk(file.path)); err == nil && !info.IsDir() {
			names = append(names, file.path)
		}
	}
	return names, nil
}

// listedFile is a path that git knows of, whether or not it is on disk.
type listedFile struct {
	path string
	// repository marks a submodule, or an untracked repository inside this one.
	repository bool
	// sparse marks a file that git does not expect on disk.
	sparse bool
}

func (r *Repo) listWorkTree(ctx context.Context) ([]listedFile, error) {
	return r.listFiles(ctx, "--cached", "--others", "--exclude-standard")
}

// maxPathspecs is how many bytes of paths may go on git's command line.
const maxPathspecs = 4000

// listWithIgnored is listWorkTree and also what git ignores, where a folder that
// is ignored whole ends in a slash. Git has no one command for both, and each
// would walk the tree. So one walk finds what is not tracked, and the two look
// only there.
func (r *Repo) listWithIgnored(ctx context.Context) (files []listedFile, ignored []string, err error) {
	var g errgroup.Group
	g.Go(func() (err error) {
		files, err = r.listFiles(ctx, "--cached")
		return err
	})
	// Only --killed shows a folder that stands where a tracked file was.
	strays, err := git.Run(ctx, r.root, "ls-files", "-z", "--others", "--killed", "--directory")
	if err := cmp.Or(err, g.Wait()); err != nil || len(strays) == 0 {
		return files, nil, err
	}
	where := []string{"--others", "--exclude-standard", "--"}
	if len(strays) <= maxPathspecs {
		where = append(where, git.Fields(strays)...)
	}
	g.Go(func() error {
		out, err := git.Run(ctx, r.root, append([]string{"ls-files", "-z", "--ignored", "--directory"}, where...)...)
		ignored = git.Fields(out)
		return err
	})
	untracked, err := r.listFiles(ctx, where...)
	return sortFiles(append(files, untracked...)), ignored, cmp.Or(err, g.Wait())
}

// listFiles returns each path once, sorted.
func (r *Repo) listFiles(ctx context.Context, which ...string) ([]listedFile, error) {
	out, err := git.Run(ctx, r.root, append([]string{"ls-files", "-z", "-t", "--stage"}, which...)...)
	if err != nil {
		return nil, err
	}
	var files []listedFile
	for _, record := range git.Fields(out) {
		var file listedFile
		if tag, rest, _ := strings.Cut(record, " "); tag == "?" {
			file.path, file.repository = strings.CutSuffix(rest, "/")
		} else {
			_, file.path, _ = strings.Cut(rest, "\t")
			file.repository, file.sparse = strings.HasPrefix(rest, "160000"), tag == "S"
		}
		files = append(files, file)
	}
	return sortFiles(files), nil
}

func sortFiles(files []listedFile) []listedFile {
	slices.SortFunc(files, func(a, b listedFile) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(files, func(a, b listedFile) bool { return a.path == b.path })
}

// listCommit returns the files of a commit, in git's order, without submodules.
// The empty commit has none.
func listCommit(ctx context.Context, dir, commit string) ([]fileVersion, error) {
	if commit == "" {
		return nil, nil
	}
	out, err := git.Run(ctx, dir, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	if err != nil {
		return nil, err
	}
	var files []fileVersion
	for _, record := range git.Fields(out) {
		about, name, _ := strings.Cut(record, "\t")
		if mode, blob, ok := strings.Cut(about, " blob "); ok {
			files = append(files, fileVersion{Path: name, Blob: blob, Executable: mode == "100755", Link: mode == "120000"})
		}
	}
	return files, nil
}

// nested returns the repository whose root is the folder dir, or nil.
func (r *Repo) nested(ctx context.Context, dir string) *Repo {
	if _, err := os.Lstat(r.onDisk(dir + "/.git")); err != nil {
		return nil
	}
	if sub, err := Open(ctx, r.onDisk(dir)); err == nil && sub.root == r.onDisk(dir) {
		return sub
	}
	return nil
}

// atOrBelow reports whether a path, or a folder above it, passes the test.
func atOrBelow(name string, test func(string) bool) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if test(name) {
			return true
		}
	}
	return false
}
