package codeindex

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/repo/internal/outline"
)

const (
	// callers is how many of the best files have their calls followed.
	callers = 5
	// mostDeclarers is the number of files beyond which a name could mean any of them.
	mostDeclarers = 3
	// For every perFetched files that are read closely, one more may be read only because of a call.
	perFetched = 12
)

// call is a step from a function that the task names to a name that it calls.
type call struct {
	from string
	// weight, from 0 to 1, is how likely the caller is meant, and less if it calls many names.
	weight    float64
	declarers []*candidate
}

// followCalls lets the functions that the task names vouch for those that they call, since
// a cause often lies a call away from its symptom. It returns the files that this makes
// worth reading, best first, which need share no word with the task.
func (r *ranker) followCalls(top []*candidate) (fetched []*candidate) {
	r.calls = map[term]*call{}
	sources := slices.DeleteFunc(slices.Clone(top), func(c *candidate) bool { return !c.isSource() })
	for _, c := range sources[:min(len(sources), callers)] {
		r.noteCalls(c, math.Exp((c.score-sources[0].score)/2))
	}
	if len(r.calls) == 0 {
		return nil
	}
	for i := range r.all {
		c := &r.all[i]
		for _, declared := range c.links {
			if to := r.calls[term(declared)]; to != nil && c.isSource() {
				to.declarers = append(to.declarers, c)
			}
		}
	}
	for t, to := range r.calls {
		if len(to.declarers) == 0 || len(to.declarers) > mostDeclarers {
			delete(r.calls, t)
			continue
		}
		to.weight /= float64(len(to.declarers))
		for _, c := range to.declarers {
			if s := &c.signals[called]; to.weight > *s || to.weight == *s && to.from < c.calledBy {
				*s, c.calledBy = to.weight, to.from
			}
			if c.reading == nil && !slices.Contains(fetched, c) {
				fetched = append(fetched, c)
			}
		}
	}
	slices.SortFunc(fetched, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(b.signals[called], a.signals[called]), cmp.Compare(b.score, a.score), strings.Compare(a.Path, b.Path))
	})
	return fetched
}

// noteCalls records what a file's functions call, if the task names them.
func (r *ranker) noteCalls(c *candidate, odds float64) {
	lex := r.lexers.get()
	defer r.lexers.put(lex)
	lines, most := c.reading.lines(), slices.Max(r.inWindow)
	for _, d := range c.reading.declared {
		if n := r.query.find(d.term); n < 0 || d.Kind != outline.Function || !r.isNamed(d) && !r.query.words[n].subject {
			continue
		}
		code := outline.Blank(c.Path, strings.Join(lines[d.Line-1:d.Last], "\n"))
		var names []term
		lex.each(code, func(tok token) {
			// Ruby needs no parentheses, and a constant is used without them.
			used := strings.HasPrefix(code[tok.offset+len(tok.text):], "(") || len(tok.terms) > 1
			if t := tok.whole(); used && t != filler && t != d.term && !slices.Contains(names, t) {
				names = append(names, t)
			}
		})
		weight := odds * r.naming(d) / most / math.Pow(float64(len(names)), 0.25)
		for _, t := range names {
			if to := r.calls[t]; to == nil || to.weight < weight {
				r.calls[t] = &call{from: d.name, weight: weight}
			}
		}
	}
}

// matchCall lets a call to a declaration speak for the piece that has it.
func (r *ranker) matchCall(p *piece, c *candidate, d declaration) {
	if to := r.calls[d.term]; to != nil && to.weight > p.signals[calledFor] && slices.Contains(to.declarers, c) {
		p.signals[calledFor], p.calledBy = to.weight, to.from
	}
}
