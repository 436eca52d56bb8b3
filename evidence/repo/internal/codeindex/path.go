package codeindex

import (
	"path"
	"slices"
	"strings"
)

// folder is what the files of one folder share.
type folder struct {
	// words are the task's words that its path has, and inside those that are
	// only part of a word there, as "proxy" is of "reverseproxy".
	words, inside  []int
	tests, samples bool
	// inScope sums up the commits with the task's scope that changed it.
	inScope float64
}

func (r *ranker) matchPaths() {
	lex := r.lexers.get()
	defer r.lexers.put(lex)
	q := r.query
	folders := map[string]*folder{}
	r.inPaths = make([]int, len(q.words))
	for i := range r.all {
		c := &r.all[i]
		dir := folderOf(c.Path)
		if c.folder = folders[dir]; c.folder == nil {
			c.folder = q.newFolder(lex, dir)
			folders[dir] = c.folder
		}
		c.base = q.wordsIn(lex, stemOf(c.Path))
		for _, list := range [...][]int{c.base, c.folder.words, c.folder.inside} {
			for _, n := range list {
				r.inPaths[n]++
			}
		}
	}
	worth := make([]float64, len(q.words))
	for n := range worth {
		worth[n] = r.stress[n] * idf(r.inPaths[n], len(r.all))
	}
	joiner := strings.NewReplacer("-", "_", ".", "_", " ", "_")
	for i := range r.all {
		c := &r.all[i]
		s, stem := &c.signals, stemOf(c.Path)
		for _, n := range c.base {
			s[baseWords] += worth[n] * (0.2 + q.words[n].lead)
		}
		c.wholeBase = len(c.base) > 0 && q.find(lex.wholeName(joiner.Replace(stem))) >= 0
		for _, n := range c.folder.words {
			s[folderWords] += worth[n] * (0.5 + q.words[n].lead)
			if q.words[n].scope {
				s[folderScope] += worth[n]
			}
		}
		for _, n := range c.folder.inside {
			s[folderWords] += worth[n] * q.words[n].lead / 2
		}
		switch c.syntax {
		case code:
		case data:
			s[isData] = 1
		case prose:
			s[isProse] = 1
		}
		if c.folder.samples || strings.HasSuffix(stem, ".d") {
			s[isSample] = 1
		}
		if c.folder.tests || testName(stem) {
			s[isTest] = 1
		}
	}
}

func (q *query) newFolder(lex *lexer, dir string) *folder {
	f := &folder{words: q.wordsIn(lex, dir)}
	dir = strings.ToLower(dir)
	for n, w := range q.words[:min(len(q.words), leadingWords)] {
		root := strings.TrimSuffix(w.stem, "i") // the stem of "proxy" is "proxi"
		if len(root) > 2 && !w.joined && w.voice != aside && strings.Contains(dir, root) && !slices.Contains(f.words, n) {
			f.inside = append(f.inside, n)
		}
	}
	for part := range strings.SplitSeq(dir, "/") {
		switch part {
		case "test", "tests", "testing", "testdata", "__tests__", "spec", "fixtures", "__fixtures__", "__mocks__", "e2e":
			f.tests = true
		case "examples", "samples", "demo", "demos", "bench", "benches", "benchmark", "benchmarks", "website", "playground", "dist":
			f.samples = true
		}
	}
	return f
}

// wordsIn returns the task's words that a short text has, each once.
func (q *query) wordsIn(lex *lexer, text string) (found []int) {
	lex.each(text, func(tok token) {
		for _, t := range tok.terms {
			if n := q.find(t); n >= 0 && !slices.Contains(found, n) {
				found = append(found, n)
			}
		}
	})
	return found
}

// stemOf returns a file's name without its folder and extension.
func stemOf(name string) string {
	base := path.Base(name)
	if i := strings.LastIndexByte(base, '.'); i > 0 {
		return base[:i]
	}
	return base
}

// isSource reports whether a file is the product's own code.
func (c *candidate) isSource() bool {
	return c.syntax == code && c.signals[isTest] == 0 && c.signals[isSample] == 0
}

func testName(stem string) bool {
	for _, end := range [...]string{"_test", ".test", "_spec", ".spec", "Test", "Tests"} {
		if strings.HasSuffix(stem, end) {
			return true
		}
	}
	return strings.HasPrefix(stem, "test_")
}
