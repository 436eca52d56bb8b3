package codeindex

import (
	"slices"
	"strings"
)

// maxRuns bounds the work that a pasted log can cause.
const maxRuns = 4000

// run is the last three tokens of a line.
type run struct {
	hashes [3]uint64
	line   int
}

// then adds a token, and returns a hash of the three, or zero if the line has fewer.
func (r *run) then(tok token) uint64 {
	if tok.line != r.line {
		*r = run{line: tok.line}
	}
	r.hashes = [3]uint64{r.hashes[1], r.hashes[2], tok.hash}
	if r.hashes[0] == 0 {
		return 0
	}
	return ((r.hashes[0]*fnvPrime+r.hashes[1])*fnvPrime + r.hashes[2]) * fnvPrime
}

// addRuns leaves out those of stop words alone.
func (q *query) addRuns(lex *lexer, said string) {
	var last run
	plain := 0
	lex.each(said, func(tok token) {
		if plain++; tok.whole() != filler {
			plain = 0
		}
		h := last.then(tok)
		if _, ok := q.runs[h]; !ok && h != 0 && plain < 3 && len(q.runs) < maxRuns {
			q.runs[h], q.runFilter[h>>48] = len(q.runs), true
		}
	})
}

func (q *query) run(h uint64) (n int, ok bool) {
	if q.runFilter[h>>48] {
		n, ok = q.runs[h]
	}
	return n, ok
}

// quote is one of the task's runs, in a string of a file.
type quote struct{ run, line int }

// addQuote keeps a run that ends at a token, if an odd number of quotation marks comes before it in its line.
func (in *reading) addQuote(n int, tok token) {
	before := in.text[max(0, tok.offset-longLine):tok.offset]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	open := func(mark string) bool { return strings.Count(before, mark)%2 == 1 }
	if len(in.quotes) < maxRuns && (open(`"`) && !open(`"""`) || open("'") || open("`")) {
		in.quotes = append(in.quotes, quote{n, tok.line})
	}
}

// matchQuotes scores each file by the one string of which the task repeats the most.
// A placeholder costs only the runs that cross it, and a run that many files have counts little.
func (r *ranker) matchQuotes(top []*candidate) {
	holders := make([]float64, len(r.query.runs))
	last := make([]*candidate, len(holders))
	for _, c := range top {
		for _, q := range c.reading.quotes {
			if last[q.run] != c && c.isSource() {
				last[q.run] = c
				holders[q.run]++
			}
		}
	}
	var seen []int
	for _, c := range top {
		sum, at := 0.0, -2
		for _, q := range c.reading.quotes {
			if q.line > at+1 || len(seen) > leadingWords {
				seen, sum = seen[:0], 0
			}
			if at = q.line; !slices.Contains(seen, q.run) {
				seen, sum = append(seen, q.run), sum+1/max(1, holders[q.run])
			}
			// Three words alone may meet by chance.
			c.signals[quotes] = max(c.signals[quotes], saturate(max(0, sum-1), 2))
		}
	}
}
