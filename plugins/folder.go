package plugins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/internal/privatefile"
	"github.com/craik-sdk/craik-go/internal/text"
)

// Folder is the path of a folder of plugins. [Folder.Add] keeps a note beside each
// program. One that was only copied there works too, with no pin and no environment.
type Folder string

// UserFolder returns the folder of plugins in the home that an environment selects.
func UserFolder(environ []string) (Folder, error) {
	dir, err := home.Locate(environ)
	return Folder(filepath.Join(dir, "plugins")), err
}

// Entry is a plugin in a [Folder].
type Entry struct {
	Name string `json:"name"`
	Path string `json:"path"`
	// SHA256 pins the program.
	SHA256 string `json:"sha256,omitempty"`
	// Env names the variables of the host's that it is given. No value is stored.
	Env []string `json:"env,omitempty"`
	// Kinds and Schemes are what it offered when it was added.
	Kinds   []Kind   `json:"kinds,omitempty"`
	Schemes []string `json:"schemes,omitempty"`
}

// Options returns what loads the plugin in a host that has some environment.
func (e Entry) Options(environ []string) *Options {
	opts := &Options{Name: e.Name, SHA256: e.SHA256}
	for _, name := range e.Env {
		if value := home.Getenv(environ, name); value != "" {
			opts.Env = append(opts.Env, name+"="+value)
		}
	}
	return opts
}

const noteSuffix = ".json"

// Add copies the program at e.Path into the folder and pins it, in place of any of
// that name. It starts the program once, to see what it offers. e.Name and e.Env
// may be set, and e.SHA256 if the program is to be compared with it before that.
func (f Folder) Add(ctx context.Context, e Entry, environ []string) (Entry, error) {
	if i := slices.IndexFunc(e.Env, func(name string) bool { return name == "" || strings.Contains(name, "=") }); i >= 0 {
		name, _, _ := strings.Cut(e.Env[i], "=")
		return Entry{}, fmt.Errorf("give only the name of the variable %q: its value is read each time that the plugin starts", name)
	}
	program, err := os.ReadFile(e.Path)
	if err != nil {
		return Entry{}, err
	}
	e.SHA256 = cmp.Or(e.SHA256, digest(program))
	p, err := Load(ctx, e.Path, e.Options(environ))
	if err != nil {
		return Entry{}, err
	}
	_ = p.Close()
	e.Name, e.Kinds, e.Schemes = p.Name(), p.manifest.Kinds, p.manifest.Schemes
	if e.Path, err = filepath.Abs(filepath.Join(string(f), e.Name+programSuffix())); err != nil {
		return Entry{}, err
	}
	// The note comes first, so that the program is never there without its pin.
	note, _ := json.MarshalIndent(e, "", "  ") // Strings always encode.
	if err := privatefile.Write(filepath.Join(string(f), e.Name+noteSuffix), append(note, '\n')); err != nil {
		return Entry{}, err
	}
	return e, cmp.Or(privatefile.Write(e.Path, program), os.Chmod(e.Path, 0o700))
}

// List returns the folder's plugins, by name, and starts none. A folder that does
// not exist has none. One whose files git tracks is refused, since anybody who can
// commit could put a program there.
func (f Folder) List(ctx context.Context) ([]Entry, error) {
	dir, err := filepath.Abs(string(f))
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if len(files) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Outside a repository git fails, and lists nothing.
	if tracked, _ := git.Run(ctx, dir, "ls-files", "-z"); len(tracked) > 0 {
		return nil, fmt.Errorf("the plugins in %s are part of a git repository, and none is loaded from one: set CRAIK_HOME to a folder outside it", dir)
	}
	var entries []Entry
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if info, err := os.Stat(path); err != nil || !isProgram(info) {
			continue
		}
		e, err := readEntry(path)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(entries, func(o Entry) bool { return o.Name == e.Name }); i >= 0 {
			return nil, fmt.Errorf("%s and %s are both the plugin %s: remove one", entries[i].Path, path, e.Name)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readEntry(path string) (e Entry, err error) {
	name := nameOf(path)
	note := filepath.Join(filepath.Dir(path), name+noteSuffix)
	data, err := text.ReadFile(note, 1)
	if err == nil {
		dec := json.NewDecoder(strings.NewReader(text.Decode(data)))
		dec.DisallowUnknownFields()
		err = dec.Decode(&e)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return e, fmt.Errorf("%s cannot be read; correct it, or add the plugin again: %w", note, err)
	}
	e.Name, e.Path = name, path
	return e, nil
}

// Remove takes a plugin out of the folder.
func (f Folder) Remove(name string) error {
	files, _ := os.ReadDir(string(f)) // A folder that is not there has no such plugin.
	files = slices.DeleteFunc(files, func(file fs.DirEntry) bool { return nameOf(file.Name()) != name })
	if len(files) == 0 {
		return fmt.Errorf("there is no plugin %q in %s", name, f)
	}
	for _, file := range files {
		if err := os.Remove(filepath.Join(string(f), file.Name())); err != nil {
			return err
		}
	}
	return nil
}

// Load returns the folder's plugins. Each that was added starts only when it is
// first called, so one that is broken fails only what needs it.
func (f Folder) Load(ctx context.Context, environ []string) (Loaded, error) {
	entries, err := f.List(ctx)
	var all Loaded
	for i := 0; err == nil && i < len(entries); i++ {
		var p *Plugin
		if e := entries[i]; len(e.Kinds) == 0 {
			p, err = Load(ctx, e.Path, e.Options(environ))
		} else if p, err = newPlugin(e.Path, e.Options(environ)); err == nil {
			err = p.offer(manifest{Kinds: e.Kinds, Schemes: e.Schemes})
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("the plugin %s cannot be used; repair or remove it: %w", entries[i].Path, err), all.Close())
		}
		all = append(all, p)
	}
	return all, err
}
