package toolbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/craik-sdk/craik-go/internal/fspath"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
)

// mostMebibytes is the size of the largest file that a tool reads or writes.
const mostMebibytes = 8

var errMoved = errors.New("the path has changed since it was judged: call again")

// place is a path that had no link in it when it was looked up. Both parts are absolute, with slashes.
type place struct{ root, abs string }

// name spells the place for the gate and the model.
func (p place) name() string { return spell(p.root, p.abs) }

func spell(root, abs string) string {
	name, inside := fspath.Below(root, abs)
	if !inside {
		return abs
	} else if strings.HasPrefix(name, "~") {
		return "./" + name // The gate would take it for the home folder.
	}
	return name
}

// at has the gate decide an action on the place that its target leads to, and then acts there.
// A way through links is judged too, since a link can give a file a secret or guarded name.
func (c *call) at(ctx context.Context, a policy.Action, act func(context.Context, place) error) error {
	if a.Target == "" || a.Target == "~" || strings.HasPrefix(a.Target, "~/") {
		return errors.New("give a path from the repository's root, or an absolute one")
	}
	dir, err := filepath.Abs(c.req.Dir)
	if err != nil {
		return err
	}
	var disk fspath.Disk
	var linked bool
	root, rootFound := disk.Resolve(filepath.ToSlash(dir), nil)
	abs, found := disk.Resolve(fspath.Join(root, filepath.ToSlash(a.Target)), func(_, _ string, link bool) { linked = linked || link })
	if !rootFound || !found {
		return fmt.Errorf("cannot tell where %.200q leads", a.Target)
	}
	p, direct := place{root, abs}, a
	direct.Target = p.name()
	there := func(context.Context) error {
		return c.do(ctx, direct, func(ctx context.Context) error { return act(ctx, p) })
	}
	if linked {
		return c.do(ctx, a, there)
	}
	return there(ctx)
}

// folder opens the place as a folder, one name at a time, and fails at a link.
func (p place) folder(create bool) (*os.Root, error) {
	start := p.root
	rest, inside := fspath.Below(start, p.abs)
	if !inside {
		start = filepath.VolumeName(p.abs) + "/"
		rest = strings.TrimPrefix(p.abs, start)
	}
	dir, err := os.OpenRoot(start)
	for name := range strings.SplitSeq(rest, "/") {
		if err != nil || name == "" {
			break
		}
		above := dir
		dir, err = enter(above, name, create)
		above.Close()
	}
	return dir, err
}

func enter(above *os.Root, name string, create bool) (*os.Root, error) {
	seen, err := lookAt(above, name)
	if create && errors.Is(err, fs.ErrNotExist) {
		if err = above.Mkdir(name, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
			seen, err = lookAt(above, name)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case !seen.IsDir():
		return nil, fmt.Errorf("%s is not a folder", name)
	}
	dir, err := above.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(seen, opened) {
		dir.Close()
		return nil, errMoved
	}
	return dir, nil
}

// lookAt refuses a link, which the place did not have when it was decided.
func lookAt(dir *os.Root, name string) (fs.FileInfo, error) {
	seen, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, missing(name, err)
	case seen.Mode()&fs.ModeSymlink != 0:
		return nil, errMoved
	}
	return seen, nil
}

// missing words the commonest failure for a model.
func missing(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return err
}

// parent opens the folder that holds the place, and returns its name there.
func (p place) parent(create bool) (*os.Root, string, error) {
	if p.abs == p.root {
		return nil, "", errors.New("the repository's root is a folder")
	}
	dir, err := place{p.root, path.Dir(p.abs)}.folder(create)
	return dir, path.Base(p.abs), err
}

func regularFile(dir *os.Root, name string) (fs.FileInfo, error) {
	seen, err := lookAt(dir, name)
	switch {
	case err != nil:
		return nil, err
	case seen.IsDir():
		return nil, fmt.Errorf("%s is a folder", name)
	case !seen.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return seen, nil
}

func (p place) read() ([]byte, error) {
	dir, name, err := p.parent(false)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	seen, err := regularFile(dir, name)
	if err != nil {
		return nil, err
	}
	if seen.Size() > mostMebibytes<<20 {
		return nil, fmt.Errorf("%s is over the limit of %d MiB: use a command", name, mostMebibytes)
	}
	// If a pipe has taken the file's place, opening it must not wait.
	f, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if opened, err := f.Stat(); err != nil || !os.SameFile(seen, opened) {
		return nil, errMoved
	}
	return text.ReadAll(f, mostMebibytes)
}

// write puts a new file in the place, with the old one's permissions. So a failure leaves
// the old file whole, and nothing is written through a hard link.
func (p place) write(data []byte) error {
	if len(data) > mostMebibytes<<20 {
		return fmt.Errorf("the text is over the limit of %d MiB", mostMebibytes)
	}
	dir, name, err := p.parent(true)
	if err != nil {
		return err
	}
	defer dir.Close()
	old, err := regularFile(dir, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if old != nil && old.Mode()&0o222 == 0 {
		return fmt.Errorf("%s is read-only", name)
	}
	draft := ".craik-" + rand.Text()
	f, err := dir.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = f.Write(data)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = dir.Rename(draft, name)
	}
	if err != nil {
		return errors.Join(err, dir.Remove(draft))
	}
	return nil
}
