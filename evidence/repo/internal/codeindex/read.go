package codeindex

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/craik-sdk/craik-go/evidence/repo/internal/outline"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
)

// reading is what a close look at a file showed.
type reading struct {
	text string
	// lines is the text split, once an excerpt has needed that.
	lines func() []string
	// best holds the task's words in the lines that have the most of them.
	best []occurrence
	// found holds them all.
	found    []occurrence
	declared []declaration
	// isCode is nil unless the file is source code.
	isCode []bool
	// literals counts the task's, by their numbers.
	literals []int
	quotes   []quote
}

// occurrence is a word of the task in a file. Lines count from 0.
type occurrence struct{ word, line, offset int32 }

// maxLines is the size of a window on a file.
const maxLines = 60

type declaration struct {
	outline.Declaration
	name string
	term term
}

func (r *ranker) read(c *candidate) {
	lex := r.lexers.get()
	defer r.lexers.put(lex)
	q := r.query
	content, _ := r.index.read(lex, c.document) // a file that has just gone reads as empty
	in := &reading{text: text.Decode(content)}
	c.reading, in.lines = in, sync.OnceValue(func() []string { return text.Lines(in.text) })

	found := lex.found[:0]
	var last run
	lex.each(in.text, func(tok token) {
		if n, ok := q.run(last.then(tok)); ok {
			in.addQuote(n, tok)
		}
		for _, t := range tok.terms {
			if n := q.find(t); n >= 0 {
				found = append(found, occurrence{int32(n), int32(tok.line), int32(tok.offset)})
			}
		}
	})
	lex.found, in.found = found, slices.Clone(found)
	c.signals[window], in.best = r.densest(found)
	in.literals = make([]int, len(q.literals))
	lacks := func(n int) bool { return !slices.ContainsFunc(c.hits, func(h hit) bool { return h.word() == n }) }
	for i, literal := range q.literals {
		if !slices.ContainsFunc(q.literalWords[i], lacks) {
			in.literals[i] = strings.Count(in.text, literal)
		}
	}
	declared, isCode := outline.WithCode(c.Path, in.text)
	in.isCode, in.declared = isCode, make([]declaration, 0, len(declared))
	for _, d := range declared {
		in.declared = append(in.declared, declaration{d, d.Name, lex.wholeName(d.Name)})
	}
}

// densest finds the lines, at most maxLines and small enough for an excerpt, where
// the task's words are worth the most. Each repeat of a word adds less.
func (r *ranker) densest(found []occurrence) (best float64, where []occurrence) {
	counts := make([]float64, len(r.worth))
	gain := func(n int32) float64 { return r.inWindow[n] / (counts[n] * (counts[n] + 1)) }
	score, start := 0.0, 0
	for i, o := range found {
		for ; o.line-found[start].line >= maxLines || o.offset-found[start].offset > MaxExcerpt*3/4; start++ {
			score -= gain(found[start].word)
			counts[found[start].word]--
		}
		counts[o.word]++
		if score += gain(o.word); score > best+tiny {
			best, where = score, found[start:i+1]
		}
	}
	return best, slices.Clone(where)
}

// matchLiterals scores the task's literals by how few files have them.
func (r *ranker) matchLiterals(top []*candidate) {
	for i := range r.query.literals {
		weight, holders := 1.0, 1
		if i >= r.query.spokenLiterals {
			weight = 0.3
		}
		for _, c := range top {
			holders += min(1, c.reading.literals[i])
		}
		for _, c := range top {
			c.signals[literal] += weight * saturate(float64(c.reading.literals[i]), 1) / math.Sqrt(float64(holders))
		}
	}
	for _, c := range top {
		c.signals[literal] = math.Log1p(c.signals[literal])
	}
}

// matchDeclarations follows the task's names to their definitions. It goes by spelling,
// since a stem would take derive for Derivative.
func (r *ranker) matchDeclarations(top []*candidate) {
	declarers := map[int][]*candidate{}
	for _, c := range top {
		if c.syntax != code {
			continue
		}
		for _, d := range c.reading.declared {
			n := r.query.find(d.term)
			if n < 0 || !c.isSource() {
				continue
			}
			if w := r.query.words[n]; (w.whole || w.subject) && strings.EqualFold(w.written, d.name) {
				declarers[n] = lists.AddOnce(declarers[n], c)
			}
		}
		has := func(name string) bool {
			return slices.ContainsFunc(c.reading.declared, func(d declaration) bool { return d.name == name })
		}
		if slices.ContainsFunc(r.query.members, func(m [2]string) bool { return has(m[0]) && has(m[1]) }) {
			c.signals[member] = 1
		}
	}
	for n, files := range declarers {
		for _, c := range files {
			c.signals[defines] = max(c.signals[defines], r.inWindow[n]/slices.Max(r.inWindow)/float64(len(files)))
		}
	}
}

// identifiersNear returns the longer identifiers around a file's best lines, each once.
// Short ones, such as Get and Name, could be anybody's.
func (r *ranker) identifiersNear(c *candidate) (found []term) {
	lex := r.lexers.get()
	defer r.lexers.put(lex)
	lines, at := c.reading.lines(), 0
	if d, ok := r.declaration(c); c.line > 0 {
		at = c.line
	} else if ok {
		at = d.Line
	} else if len(c.reading.best) > 0 {
		at = int(c.reading.best[0].line)
	}
	at = max(0, min(at-maxLines/6, len(lines)-maxLines))
	for _, line := range lines[at:min(len(lines), at+maxLines)] {
		lex.each(line, func(tok token) {
			if len(tok.text) > 7 {
				found = append(found, tok.whole())
			}
		})
	}
	slices.Sort(found)
	return slices.Compact(found)
}
