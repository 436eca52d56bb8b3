package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/text"
)

// Commands are the command lines that an agent's program is to start.
type Commands struct {
	// Hook calls [Answer]. It is wrapped so that any failure denies the call.
	Hook []string
	// MCP, if set, serves Craik's tools on its standard streams.
	MCP []string
}

// Setup is the settings for one program.
type Setup struct {
	Files []File `json:"files"`
	// Advice says what the person must still do before the hook takes effect.
	Advice string `json:"advice"`
}

// File is a settings file.
type File struct {
	// Path starts at the repository's root.
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Settings returns the settings that make a runner's program start the commands.
// It touches no file.
func Settings(runnerID string, c Commands) (Setup, error) {
	return plan(runnerID, c, func(string) (string, error) { return "", nil })
}

// Merge adds those settings to the files of the repository at root, and returns
// them as [Settings] does. It replaces what an earlier Merge added and keeps all
// else, comments included. If a file is malformed, none is changed.
func Merge(runnerID, root string, c Commands) (Setup, error) {
	// A repository's links must not lead a write to the user's own files.
	dir, err := os.OpenRoot(root)
	if err != nil {
		return Setup{}, err
	}
	defer dir.Close()
	merged, err := plan(runnerID, c, func(path string) (string, error) {
		data, err := dir.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			return "", nil
		}
		return text.Decode(data), err
	})
	if err != nil {
		return Setup{}, err
	}
	for _, f := range merged.Files {
		if err := replace(dir, f); err != nil {
			return Setup{}, fmt.Errorf("write %s: %w", f.Path, err)
		}
	}
	return Settings(runnerID, c)
}

var hooksOff = regexp.MustCompile(`"disableAllHooks"\s*:\s*true|"hooksConfig"\s*:\s*\{[^{}]*"enabled"\s*:\s*false|(?m:^\s*(features\.)?hooks\s*=\s*false)`)

func plan(runnerID string, c Commands, read func(path string) (string, error)) (Setup, error) {
	p, err := find(runnerID)
	if err != nil {
		return Setup{}, err
	}
	if len(c.Hook) == 0 {
		return Setup{}, errors.New("the hook's command is empty")
	}
	setup := Setup{Advice: p.advice}
	for _, path := range slices.Compact([]string{p.hookFile, p.mcpFile}) {
		if path == ".mcp.json" && len(c.MCP) == 0 {
			continue
		}
		old, err := read(path)
		if err != nil {
			return Setup{}, err
		}
		if off := hooksOff.FindString(old); off != "" {
			return Setup{}, fmt.Errorf("%s turns hooks off, so no call would be decided: remove %s", path, strings.Join(strings.Fields(off), " "))
		}
		edit := p.editJSON
		if filepath.Ext(path) == ".toml" {
			edit = editTOML
		}
		content, err := edit(path, strings.ReplaceAll(old, "\r\n", "\n"), c)
		if err != nil {
			return Setup{}, fmt.Errorf("%s: %w", path, err)
		}
		if strings.Contains(old, "\r\n") {
			content = strings.ReplaceAll(content, "\n", "\r\n")
		}
		setup.Files = append(setup.Files, File{Path: path, Content: content})
	}
	return setup, nil
}

// replace writes a file whole or not at all, and keeps its permissions.
func replace(dir *os.Root, f File) error {
	mode := fs.FileMode(0o644)
	if info, err := dir.Stat(f.Path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := dir.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	draft := f.Path + ".craik-draft"
	defer dir.Remove(draft) //nolint:errcheck // It is gone if all went well.
	if err := dir.WriteFile(draft, []byte(f.Content), mode); err != nil {
		return err
	}
	return dir.Rename(draft, f.Path)
}
