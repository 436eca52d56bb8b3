// Package home lays out the folder in which Craik keeps a user's state.
package home

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Dir is the absolute path of a home, with links resolved.
type Dir string

// Getenv returns the value of a variable in an environment.
func Getenv(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Backend returns the backend that an environment selects.
func Backend(environ []string) string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(Getenv(environ, "CRAIK_MEMORY_BACKEND"))), "local")
}

// Locate returns the path of the home that an environment selects.
func Locate(environ []string) (string, error) {
	get := func(name string) string { return Getenv(environ, name) }
	switch state := cmp.Or(get("XDG_STATE_HOME"), get("LOCALAPPDATA")); {
	case get("CRAIK_HOME") != "":
		return get("CRAIK_HOME"), nil
	case filepath.IsAbs(state):
		return filepath.Join(state, "craik"), nil
	case get("HOME") != "":
		return filepath.Join(get("HOME"), ".local", "state", "craik"), nil
	}
	return "", errors.New("there is nowhere to keep Craik's state: set CRAIK_HOME or HOME")
}

// Make returns the home at path, or else where the environment says, and creates
// it, private to the user, if it is missing. root is the work tree in use.
func Make(path string, environ []string, root string) (_ Dir, err error) {
	if path == "" {
		if path, err = Locate(environ); err != nil {
			return "", err
		}
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", unwritable(path, err)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return "", err
	}
	switch rel, _ := filepath.Rel(root, path); {
	case !filepath.IsLocal(rel):
	case rel == ".":
		return "", fmt.Errorf("the home %s is the repository itself: set CRAIK_HOME to a folder of its own", path)
	default:
		// Craik's own files are no part of anybody's work.
		if err := create(filepath.Join(path, ".gitignore"), []byte("*\n")); err != nil {
			return "", unwritable(path, err)
		}
	}
	return Dir(path), nil
}

func unwritable(path string, err error) error {
	return fmt.Errorf("cannot write to Craik's home %s (set CRAIK_HOME to a writable folder): %w", path, err)
}

func (d Dir) join(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// Database returns the path of the SQLite file.
func (d Dir) Database() string { return d.join("craik.db") }

// Settings returns the path of the user's settings.
func (d Dir) Settings() string { return d.join("config.toml") }

// Cache returns the folder of all that can be built or fetched again.
func (d Dir) Cache() string { return d.join("cache") }

// Index returns the folder of one work tree's search index.
func (d Dir) Index(root string) string {
	return d.join("cache", "index", strings.TrimPrefix(evidence.Digest(root), "sha256:")[:16])
}

// Worktree returns where a task's own work tree goes.
func (d Dir) Worktree(taskID string) string { return d.join("worktrees", taskID) }

// ReportFile is the name of a run's page.
const ReportFile = "report.html"

// RunFile returns the path of a run's prompt, handoff or report.
func (d Dir) RunFile(runID, name string) string { return d.join("runs", runID, name) }

// KeyFile returns the path of the ledger's key.
func (d Dir) KeyFile() string { return d.join("ledger.key") }

// Key returns the key that signs checkpoints, and makes it if there is none.
func (d Dir) Key() (key receipt.Key, err error) {
	path := d.KeyFile()
	// The key is made first, so a database that is seen before it has had one.
	_, noDatabase := os.Lstat(d.Database())
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && noDatabase == nil:
		return key, fmt.Errorf("the ledger's key %s is missing: restore it, or create that file empty to get a new key, under which earlier checkpoints do not verify", path)
	case err == nil && len(data) == 0:
		err = cmp.Or(os.Remove(path), fs.ErrNotExist)
	}
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = receipt.NewKey(); err != nil {
			return key, err
		}
		data, _ = json.Marshal(key) // Two strings always encode.
		if err := create(path, data); err != nil {
			return key, unwritable(string(d), err)
		}
		// Another process may have been first.
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return key, fmt.Errorf("read the ledger's key: %w", err)
	}
	if err := json.Unmarshal(data, &key); err != nil || key.Private == "" {
		return key, fmt.Errorf("the ledger's key %s is damaged: restore it from a backup", path)
	}
	return key, nil
}

// Mark returns the variables that make every Craik below a run, on this home,
// act as the run's agent, and that blank out the way to the shared stores.
func (d Dir) Mark(agent journal.Actor) []string {
	return []string{
		"CRAIK_RUN_AGENT=" + string(agent), "CRAIK_RUN_HOME=" + string(d),
		"CRAIK_MEMORY_BACKEND=", "CRAIK_STIGMEM_API_KEY=", "CRAIK_POSTGRES_URL=",
	}
}

// Agent returns the agent that [Dir.Mark] has put in an environment, if any.
func (d Dir) Agent(environ []string) journal.Actor {
	if Getenv(environ, "CRAIK_RUN_HOME") != string(d) {
		return ""
	}
	return journal.Actor(Getenv(environ, "CRAIK_RUN_AGENT"))
}

// Write replaces a file, private to the user, so that it is never seen in part.
func Write(path string, data []byte) error { return place(path, data, os.Rename) }

// create is Write for a file that stays as it is once it exists.
func create(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	if err := place(path, data, os.Link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func place(path string, data []byte, put func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return put(f.Name(), path)
}
