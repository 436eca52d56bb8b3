package secretfile

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/fspath"
	"github.com/craik-sdk/craik-go/internal/memo"
)

// Follow returns the extra globs, and one for each file of a work tree that is
// secret only because a link gives it a secret name. It walks the tree, once for
// all callers within one [memo.Scope].
func Follow(ctx context.Context, root string, extra []string) []string {
	type question struct{ root, extra string }
	globs, _ := memo.Once(ctx, question{root, strings.Join(extra, "\x00")}, func() ([]string, error) {
		return Through(root, fspath.FindLinks(root, func(name string) bool { return Is(name, extra) }), extra), nil
	})
	return slices.Clip(globs)
}

// Through is [Follow] for links that have been found already.
func Through(root string, links []fspath.Link, extra []string) []string {
	secret := func(name string) bool { return Is(name, extra) }
	globs, walked := slices.Clip(extra), map[string]bool{}
	for _, l := range links {
		if fspath.IsAbs(l.Target) || walked[l.Target] {
			continue
		}
		walked[l.Target] = true
		// A target that is missing is visited too, with no entry.
		_ = filepath.WalkDir(filepath.Join(root, l.Target), func(file string, entry fs.DirEntry, _ error) error {
			if entry != nil && (entry.IsDir() || entry.Type()&fs.ModeSymlink != 0) {
				return nil
			}
			name, err := filepath.Rel(root, file)
			name = filepath.ToSlash(name)
			if glob := "./" + fspath.EscapeGlob(name); !secret(name) && fspath.AnyName(links, name, secret) && !slices.Contains(globs, glob) {
				globs = append(globs, glob)
			}
			return err
		})
	}
	return globs
}
