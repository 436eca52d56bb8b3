package codeindex

import (
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/internal/words"
)

const (
	maxLines = 60
	// MaxExcerpt is the most bytes of an excerpt, unless it is a single line.
	MaxExcerpt = 4000
)

type reading struct {
	Excerpt
	declares, refers map[term]bool
}

type occurrence struct{ line, word int }

func (r *ranker) read(c *candidate) {
	c.reading = &reading{declares: map[term]bool{}, refers: map[term]bool{}}
	content, _ := r.index.read(c.document)
	body := text.Decode(content)
	lines := text.Lines(body)
	q := r.query
	var found []occurrence
	pairs := make([]int, len(q.pairs))
	for i, l := range lines {
		previous, gap := -1, 0
		words.Each(l, func(w []byte) {
			slot := q.slot(termOf(w, inBody))
			if slot < 0 {
				if !words.Common(string(w)) {
					gap++
				}
				return
			}
			n := slot >> fieldBit
			found = append(found, occurrence{i, n})
			if previous >= 0 && gap < 2 {
				if p, ok := q.pairs[[2]int{previous, n}]; ok {
					pairs[p]++
				}
			}
			previous, gap = n, 0
		})
	}
	sums := make([]float64, len(pairs))
	for pair, p := range q.pairs {
		sums[p] = min(r.worth[pair[0]], r.worth[pair[1]]) * saturate(float64(pairs[p]), 1)
	}
	for _, v := range sums {
		c.signals[phrase] += v
	}
	slide := func(span int, worth []float64) (best float64, first int) {
		counts := make([]float64, len(worth))
		score, start := 0.0, 0
		for _, o := range found {
			for ; found[start].line <= o.line-span; start++ {
				n := found[start].word
				score -= worth[n] * (saturate(counts[n], 1) - saturate(counts[n]-1, 1))
				counts[n]--
			}
			counts[o.word]++
			score += worth[o.word] * (saturate(counts[o.word], 1) - saturate(counts[o.word]-1, 1))
			if score > best {
				best, first = score, found[start].line
			}
		}
		return best, first
	}
	var first int
	c.signals[window], first = slide(maxLines, r.worth)
	c.signals[narrow], _ = slide(12, r.worth)
	c.signals[line], _ = slide(2, r.worth)
	lw := slices.Clone(r.worth)
	for n := range lw {
		lw[n] *= r.lead[n]
	}
	c.signals[windowLead], _ = slide(30, lw)
	last := first
	for size := 0; last < len(lines) && last < first+maxLines && (last == first || size+len(lines[last]) < MaxExcerpt); last++ {
		size += len(lines[last]) + 1
	}
	var list []string
	for _, name := range c.syntax.names(body) {
		c.reading.declares[wholeName(name)] = true
		if len(list) < 4 {
			list = append(list, name)
		}
	}
	for _, l := range lines[first:last] {
		words.Each(l, func(w []byte) {
			if len(w) > 7 {
				c.reading.refers[termOf(w, inBody)] = true
			}
		})
	}
	c.reading.Excerpt = Excerpt{Lines: lines, First: first + 1, Last: last, Summary: text.Clip(strings.Join(list, ", "), 100)}
}
