// Package codeindex ranks the files of a git work tree for a task.
//
// The index holds one record for each file's content and each recent commit: the
// hashes of its words, with counts. A search streams through the records, which
// costs less than asking the file system what changed, and then reads the best
// files closely.
//
// # Signals
//
// Identifiers are split and English endings trimmed. Chinese, Japanese and Korean are matched by
// pairs of characters. A task's first words count most, and words that fill the project's commit
// messages least. In a pasted issue the template, links and lists of versions count little, and
// so does a name that any project might have, such as index.js, unless the first line has it.
// Stack traces are read in the formats of Python, Go, JavaScript, Java, Kotlin, Rust, C, C++, C#,
// Ruby and PHP.
//
// A file's score is a weighted sum of the signals that rank.go lists, and a span's likelihood
// comes from those in span.go. The best 45 files are read and ordered again, and the spans of the
// best 20 compete. History is the last 3,000 commits, without merges and those that changed over
// 40 files.
//
// The files' weights were fitted on the commit messages of public projects in Go, Python,
// TypeScript, Rust, C, Java and Ruby, and on issues of pytest, SymPy and Pylint. The spans' weights
// were fitted to fixes of reported issues in those three, and to commits in Go, TypeScript, Java
// and Rust.
package codeindex

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/craik-sdk/craik-go/evidence/repo/internal/filestat"
)

// File is a file to rank.
type File struct {
	// Path is slash-separated and relative to the root.
	Path string
	// Keep ranks the file even if its content shows that it was generated.
	Keep bool
	// Status spares asking the file system, if it is set.
	Status filestat.Status
}

// Flaw is why a file could not be ranked.
type Flaw uint8

// The flaws. Records hold their numbers.
const (
	Binary Flaw = iota + 1
	Generated
	TooLarge
	Link
	Missing
	Unreadable
	NoNotebook
)

// ErrUnfinished reports that [Options.Until] came before the last file was indexed.
var ErrUnfinished = errors.New("the index is still being built")

// Options says what to search.
type Options struct {
	// Root is the work tree.
	Root string
	// Dir keeps the index between searches, if it is set.
	Dir string
	// Progress, if set, hears how a long indexing goes, one call at a time.
	Progress func(done, total int)

	// Until, if set, is when indexing stops. What it has done by then is kept. A search
	// that lacks files then fails with [ErrUnfinished], and one that lacks commits does without.
	Until time.Time
	// Closely is how many of the best files are read and ordered again. The default is 45.
	Closely int

	// settled trusts every status, so that tests need not wait for files to settle.
	settled bool
}

// Ranking is the result of a search. It holds the work tree open until Close.
type Ranking struct {
	// Paths are the files that bear on the task, best first.
	Paths []string
	// Flaws has the files that could not be ranked.
	Flaws map[string]Flaw
	// Head is the commit that is checked out, if there is one.
	Head string
	// HistoryErr says why commits played no part, if they could not be read.
	HistoryErr error

	*ranker
	order []*candidate
}

// Search ranks files for a task. It calls list once, while it loads the index.
// The result depends on the task, the files and the commits, and never on what
// the index held before.
func Search(ctx context.Context, task string, list func() ([]File, error), opts Options) (*Ranking, error) {
	root, err := os.OpenRoot(opts.Root)
	if err != nil {
		return nil, err
	}
	x := &index{opts: opts, root: root, query: newQuery(task), store: store{dir: opts.Dir}, entries: map[key]*entry{}}
	c, err := x.refresh(ctx, list)
	if err != nil {
		root.Close()
		return nil, err
	}
	r := &Ranking{Flaws: map[string]Flaw{}, Head: c.head, HistoryErr: c.historyErr, ranker: newRanker(x, c)}
	for _, d := range c.docs {
		if d.flaw != 0 {
			r.Flaws[d.Path] = d.flaw
		}
	}
	r.order = r.rank(ctx)
	for _, c := range r.order {
		r.Paths = append(r.Paths, c.Path)
	}
	if err := ctx.Err(); err != nil {
		root.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the work tree.
func (r *Ranking) Close() error { return r.index.root.Close() }
