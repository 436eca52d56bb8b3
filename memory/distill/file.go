package distill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/secretfile"
	"github.com/craik-sdk/craik-go/internal/text"
)

// file is one source, read and parsed.
type file struct {
	// path has its links resolved.
	path  string
	hash  string
	size  int
	lines []string
	outline
}

func (f *file) text(first, last int) string { return strings.Join(f.lines[first-1:last], "\n") }

// open returns the file that is mentioned, or records why not.
func (s *survey) open(m mention) *file {
	name, why := s.resolve(m.path)
	var f *file
	if why == "" {
		if f = s.read[name]; f == nil {
			f, why = s.load(name, m)
		}
	}
	if why != "" {
		s.skip(m, why)
		return nil
	}
	s.read[m.path], s.read[name] = f, f
	return f
}

// resolve follows links. Both the name and where it leads must be fit to read.
func (s *survey) resolve(name string) (string, cause) {
	if strings.HasPrefix(name, "~") || !filepath.IsLocal(name) {
		return "", outside
	}
	if secretfile.Is(name, s.opts.SecretFiles) {
		return "", secret
	}
	name, _ = s.lookup(name)
	full, err := filepath.EvalSymlinks(filepath.Join(s.root, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", missing
	} else if err != nil {
		return "", unreadable
	}
	rel, err := filepath.Rel(s.root, full)
	if err != nil || !filepath.IsLocal(rel) {
		return "", outside
	}
	name, listed := s.lookup(filepath.ToSlash(rel))
	switch info, err := os.Stat(full); {
	case secretfile.Is(name, s.opts.SecretFiles):
		return "", secret
	case err != nil:
		return "", unreadable
	case !info.Mode().IsRegular():
		return "", irregular
	case !listed || filepath.Join(s.root, name) != full && !s.same(name, info):
		// This also covers whatever is under .git.
		return "", ignored
	case info.Size() > maxFileBytes:
		return "", tooLarge
	}
	return name, ""
}

// same reports whether a name in another letter case is the same file.
func (s *survey) same(name string, info fs.FileInfo) bool {
	other, err := os.Lstat(filepath.Join(s.root, name))
	return err == nil && os.SameFile(info, other)
}

func (s *survey) load(name string, m mention) (*file, cause) {
	if s.full() {
		return nil, tooMany
	}
	data, err := os.ReadFile(filepath.Join(s.root, name))
	if err != nil {
		return nil, unreadable
	}
	// In Markdown a CR alone also ends a line.
	content := strings.ReplaceAll(strings.Join(text.Lines(text.Decode(data)), "\n"), "\r", "\n")
	content = strings.TrimRight(content, "\n")
	if strings.Count(content, "\n") >= maxFileLines {
		return nil, tooLarge
	}
	if strings.ContainsRune(content, 0) {
		return nil, binary
	}
	if at := strings.IndexRune(content, utf8.RuneError); at >= 0 {
		line := 1 + strings.Count(content[:at], "\n")
		s.skips = append(s.skips, skip{name, misencoded, fmt.Sprintf("first on line %d; save the file as UTF-8", line)})
	}

	// A key that spans lines is recognised only in the whole text.
	f := &file{path: name, hash: evidence.Digest(content), size: len(content), lines: text.Lines(s.journal.Redact(content))}
	switch {
	case !isProse(name) && !isProse(m.path):
		f.outline = whole(f.lines)
	case slices.ContainsFunc(f.lines, nestedTooDeep):
		f.outline = whole(f.lines)
		s.skips = append(s.skips, skip{path: name, cause: tooIndented})
	case m.rules != nil:
		// The front matter instructs nobody.
		_, size := frontMatter(f.lines)
		f.outline = parse(append(make([]string, size), f.lines[size:]...))
	default:
		f.outline = parse(f.lines)
	}
	return f, ""
}

// isProse reports whether a file is read as Markdown. In other files, such as
// an imported Makefile, "#" starts no heading and "@" no import.
func isProse(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".markdown", ".mdc", ".mdx", ".txt", ".rst", ".adoc", ".cursorrules":
		return true
	}
	return rank([]string{"README", "CONTRIBUTING"}, path.Base(name)) >= 0
}
