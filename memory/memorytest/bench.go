package memorytest

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
)

// fillBatch is how much a benchmark stores at a time while it sets up.
const fillBatch = 1000

// BenchmarkJournal measures, in a store of each size, what the gate asks of it
// for one decision, and the reading of a task's latest records.
func BenchmarkJournal(b *testing.B, open func(b *testing.B) journal.Store, sizes ...int) {
	receipt := func(task int) journal.Record {
		return journal.Record{
			Schema: note, ID: journal.NewID("note"), Version: 1, TaskID: fmt.Sprint("task", task), RunID: fmt.Sprint("run", task),
			Body: []byte(`"` + strings.Repeat("x", 400) + `"`),
		}
	}
	for _, size := range sizes {
		b.Run(fmt.Sprint("records=", size), func(b *testing.B) {
			store, project := open(b), newProject()
			add := func(b *testing.B, records ...journal.Record) {
				must(b, store.Append(b.Context(), journal.Batch{Project: project, Records: records}))
			}
			list := func(b *testing.B, schema journal.Schema, filter journal.Filter) []journal.Record {
				records, err := store.List(b.Context(), journal.Query{Project: project, Schema: schema, Filter: filter})
				if must(b, err); len(records) == 0 {
					b.Fatalf("found nothing for %+v", filter)
				}
				return records
			}
			add(b, record(task, "head", 1))
			for n := 0; n < size; n += fillBatch {
				records := make([]journal.Record, min(fillBatch, size-n))
				for i := range records {
					records[i] = receipt((n + i) / 100)
				}
				add(b, records...)
			}

			b.Run("recent", func(b *testing.B) {
				for b.Loop() {
					list(b, note, journal.Filter{TaskID: "task0", Newest: true, Limit: 20})
				}
			})
			b.Run("decision", func(b *testing.B) {
				for b.Loop() {
					head := list(b, task, journal.Filter{IDs: []string{"head"}})[0]
					add(b, receipt(size), record(task, "head", head.Version+1))
				}
			})
		})
	}
}

// BenchmarkStore measures searches for the ten best facts, and the storing of one
// more, in a store of each size. The facts are made of the comments in Go's own
// source, so it needs the go command.
func BenchmarkStore(b *testing.B, open func(b *testing.B) memory.Store, sizes ...int) {
	lines := goComments(b)
	var description strings.Builder
	for _, line := range lines[len(lines)/2:][:30] {
		description.WriteString(line.Value + "\n")
	}
	queries := []struct{ name, text string }{
		// The same five facts answer this one at every size.
		{"selective", "zanzibar invoicing"},
		{"rare+common", "which error does zanzibar return for an empty file"},
		{"common", "the function returns an error if the value of this type is not set"},
		{"stopwords", "to be or not to be"},
		{"description", description.String()},
	}

	for _, size := range sizes {
		b.Run(fmt.Sprint("facts=", size), func(b *testing.B) {
			store, project := open(b), newProject()
			random, made := rand.New(rand.NewPCG(1, 2)), 0
			put := func(b *testing.B, count int) {
				facts := make([]memory.Fact, count)
				for i := range facts {
					first, second := lines[random.IntN(len(lines))], lines[random.IntN(len(lines))]
					f := fact(fmt.Sprintf("fact%09d", made), 1, first.Value+" "+second.Value)
					if f.Entity = first.Entity; made%max(size/5, 1) == 0 {
						f.Entity = "zanzibar/invoicing"
					}
					f.Evidence = []evidence.Ref{{Kind: evidence.KindFile, Path: first.Entity, Hash: evidence.Digest(f.Value), Text: first.Value}}
					facts[i] = f
					made++
				}
				must(b, store.Put(b.Context(), memory.PutRequest{Project: project, Facts: facts}))
			}
			for made < size {
				put(b, min(fillBatch, size-made))
			}

			for _, query := range queries {
				b.Run(query.name, func(b *testing.B) {
					for b.Loop() {
						found, err := store.Search(b.Context(), memory.SearchRequest{Project: project, Text: query.text, Limit: 10})
						if must(b, err); len(found.Facts) == 0 {
							b.Fatal("found nothing")
						}
					}
				})
			}
			b.Run("put", func(b *testing.B) {
				for b.Loop() {
					put(b, 1)
				}
			})
		})
	}
}

// goComments returns the standard library's lines of prose, each as the value of
// a claim about its file.
func goComments(b *testing.B) (lines []memory.Claim) {
	root, err := exec.CommandContext(b.Context(), "go", "env", "GOROOT").Output()
	must(b, err)
	src := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	seen := map[string]bool{}
	must(b, fs.WalkDir(src, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == "cmd" || path == "vendor" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		content, err := fs.ReadFile(src, path)
		for line := range strings.Lines(string(content)) {
			if text, ok := strings.CutPrefix(strings.TrimSpace(line), "// "); ok && strings.Count(text, " ") >= 6 && !seen[text] {
				text = strings.Clone(text)
				seen[text] = true
				lines = append(lines, memory.Claim{Entity: path, Value: text})
			}
		}
		return err
	}))
	return lines
}
