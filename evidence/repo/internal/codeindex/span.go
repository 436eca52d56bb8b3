package codeindex

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/repo/internal/outline"
	"github.com/craik-sdk/craik-go/internal/lists"
)

// spanSignal is one thing that speaks for a piece of a file. Most lie between 0 and 1.
type spanSignal int

const (
	ownWords   spanSignal = iota // BM25 over its lines, against the best piece's
	wholeWords                   // the same over all of its function, against the file's best
	nearWords                    // the same over the two pieces on either side
	nameWords                    // its name has words of the task
	nameSaid                     // the task has its name, as a name
	ownerNamed                   // the task names the type that it is in
	wording                      // has an identifier or a quotation of the task that few pieces have
	pointedAt                    // the task has one of its lines
	calledFor                    // a function that the task names calls it
	opensFile                    // comes before the first declaration, as imports do
	bulk                         // the logarithm of its lines of code
	spanSignals
)

// The weights give the log odds that a change touches a piece. They were fitted to fixes of
// reported issues and to commits. Some are by judgement: what the task names should show,
// and tests and prose help an agent more often than a fix changes them.
var spanWeights = [spanSignals]float64{
	ownWords: 1.4, wholeWords: 1.3, nearWords: 1.2, nameWords: 1.2, nameSaid: 0.8, ownerNamed: 1.8,
	wording: 2.8, pointedAt: 3, calledFor: 1.5, opensFile: 0.9, bulk: 0.8,
}

const (
	byFileScore = 0.3
	// These two are for the logarithms of a file's rank and of its lines.
	byFileRank = -0.8
	byFileSize = -0.55
	byTest     = -2.5
	byNotCode  = -2
)

// sheet is a file cut into pieces.
type sheet struct {
	*candidate
	lines  []string
	pieces []piece
	// code counts its lines that are neither blank, a comment nor part of a long string.
	code int
}

// newSheet cuts a file. Of one that does not compete it keeps only the piece that
// the task names, or that has its words most densely, and weighs nothing.
func (r *ranker) newSheet(c *candidate, competes bool) *sheet {
	if c.reading == nil {
		r.read(c)
	}
	in := c.reading
	s := &sheet{candidate: c, lines: in.lines()}
	parts := cut(s.lines, in.declared)
	if !competes {
		line := cmp.Or(r.namedLine(s), 1)
		if line == 1 && len(in.best) > 0 {
			line = 1 + int(slices.MaxFunc(in.best, r.byWorth).line)
		}
		parts = slices.DeleteFunc(parts, func(p outline.Part) bool { return line < p.First || p.Last < line })
	}
	s.pieces = lists.Map(parts, func(p outline.Part) piece { return newPiece(p, in.declared) })
	if competes {
		r.matchPieces(s)
		r.matchSurroundings(s)
	}
	return s
}

func (r *ranker) byWorth(a, b occurrence) int {
	return cmp.Compare(r.inWindow[a.word], r.inWindow[b.word])
}

// matchPieces gives each piece of a file the signals that it has by itself.
func (r *ranker) matchPieces(s *sheet) {
	c, in := s.candidate, s.reading
	lex := r.lexers.get()
	defer r.lexers.put(lex)
	counts := make([]float64, len(r.worth))
	found, offset, next, pointed := in.found, 0, 0, c.namedLines()
	for i := range s.pieces {
		p := &s.pieces[i]
		start, lines := offset, 0
		for n, line := range s.lines[p.First-1 : p.Last] {
			if !isBlank(line) && (in.isCode == nil || in.isCode[p.First-1+n]) {
				lines++
			}
			p.size += len(strings.TrimSpace(line)) + 1
			offset += len(line)
			offset += strings.IndexByte(in.text[offset:], '\n') + 1
		}
		s.code += lines
		n := 0
		for n < len(found) && int(found[n].line) < p.Last {
			n++
		}
		p.words, found = found[:n], found[n:]
		for n, literal := range r.query.literals {
			if in.literals[n] > 0 && strings.Contains(in.text[start:offset], literal) {
				p.literals = append(p.literals, n)
			}
		}
		p.signals[bulk] = math.Log(float64(lines) + 0.5)
		p.signals[ownWords] = r.match(p.words, p.size, counts)
		if at := slices.IndexFunc(pointed, func(line int) bool { return p.First <= line && line <= p.Last }); at >= 0 {
			// The deepest frame counts double.
			p.signals[pointedAt] = 1 / float64(min(at+1, 2))
		}
		if c.syntax == code && len(in.declared) > 0 && p.First < in.declared[0].First || c.syntax == prose && i == 0 {
			p.signals[opensFile] = 1
		}
		if !p.loose {
			r.matchName(lex, p, in.declared, p.In)
			r.matchCall(p, c, in.declared[p.In])
		}
		for ; next < len(in.declared) && in.declared[next].Line <= p.Last; next++ {
			r.matchName(lex, p, in.declared, next)
			r.matchCall(p, c, in.declared[next])
		}
		for at := p.In; at >= 0; at = in.declared[at].Parent {
			if at != p.In || p.loose {
				p.signals[ownerNamed] = max(p.signals[ownerNamed], r.naming(in.declared[at]))
			}
		}
	}
}

// matchSurroundings lets the rest of a function, and the pieces on either side, speak for a piece.
func (r *ranker) matchSurroundings(s *sheet) {
	counts := make([]float64, len(r.worth))
	var words []occurrence
	// A function that is nested in another parts its pieces, and each stretch stands alone.
	for rest := s.pieces; len(rest) > 0; {
		n, size := 0, 0
		for words = words[:0]; n == 0 || n < len(rest) && !rest[0].loose && rest[n].In == rest[0].In; n++ {
			words, size = append(words, rest[n].words...), size+rest[n].size
		}
		whole := r.match(words, size, counts)
		for i := range n {
			rest[i].signals[wholeWords] = whole
		}
		rest = rest[n:]
	}
	for i := range s.pieces {
		for j := max(0, i-2); j < min(len(s.pieces), i+3); j++ {
			if j != i {
				s.pieces[i].signals[nearWords] = max(s.pieces[i].signals[nearWords], s.pieces[j].signals[wholeWords])
			}
		}
	}
	scalePieces([]*sheet{s}, 0, wholeWords)
}

// match is BM25 for the task's words in so many bytes. counts is scratch space, all zero.
func (r *ranker) match(words []occurrence, size int, counts []float64) (score float64) {
	const usualSize = 600
	for _, o := range words {
		counts[o.word]++
	}
	for _, o := range words {
		score += r.inWindow[o.word] * saturate(counts[o.word], 0.5+0.7*float64(size)/usualSize)
		counts[o.word] = 0
	}
	return score
}

// matchName lets a declaration's name speak for a piece, unless another says more.
func (r *ranker) matchName(lex *lexer, p *piece, declared []declaration, at int) {
	if r.isNamed(declared[at]) {
		p.signals[nameSaid] = max(p.signals[nameSaid], r.naming(declared[at]))
	}
	worth, terms := 0.0, 0.0
	lex.each(declared[at].name, func(tok token) {
		for _, t := range tok.terms {
			if n := r.query.find(t); n >= 0 {
				worth += r.inWindow[n]
			}
			if t != filler {
				terms++
			}
		}
	})
	if worth /= math.Sqrt(max(1, terms)); worth > p.signals[nameWords] {
		p.signals[nameWords], p.named = worth, at
	}
}

// naming returns the worth of the task's word that is all of a declaration's name, if
// there is one. It is half as much if the two are spelt differently.
func (r *ranker) naming(d declaration) float64 {
	switch n := r.query.find(d.term); {
	case n < 0:
		return 0
	case r.query.words[n].written == d.name:
		return r.inWindow[n]
	default:
		return r.inWindow[n] / 2
	}
}

// weigh shares a likelihood of 1 among the pieces of some files, which come best first.
func (r *ranker) weigh(sheets []*sheet) {
	scalePieces(sheets, 0, ownWords, nearWords, nameSaid)
	scalePieces(sheets, 3, nameWords, ownerNamed)
	holders := make([]float64, len(r.query.literals))
	for p := range piecesOf(sheets) {
		for _, n := range p.literals {
			holders[n]++
		}
	}
	total := tiny * tiny
	for rank, s := range sheets {
		file := byFileScore*min(0, s.score-sheets[0].score) + byFileRank*math.Log(float64(rank+1)) + byFileSize*math.Log(float64(s.code+20))
		switch {
		case s.signals[named] == 1:
		case s.signals[isTest] > 0:
			file += byTest
		case s.syntax != code:
			file += byNotCode
		}
		for i := range s.pieces {
			p, odds := &s.pieces[i], file
			for _, n := range p.literals {
				p.signals[wording] += 1 / holders[n]
			}
			p.signals[wording] = saturate(p.signals[wording], 1)
			for signal, v := range p.signals {
				odds += spanWeights[signal] * v
			}
			p.likelihood = math.Exp(odds)
			total += p.likelihood
		}
	}
	for p := range piecesOf(sheets) {
		p.likelihood /= total
	}
}

func piecesOf(sheets []*sheet) iter.Seq[*piece] {
	return func(yield func(*piece) bool) {
		for _, s := range sheets {
			for i := range s.pieces {
				if !yield(&s.pieces[i]) {
					return
				}
			}
		}
	}
}

// scalePieces is [scale] for pieces.
func scalePieces(sheets []*sheet, floor float64, which ...spanSignal) {
	for _, signal := range which {
		best := tiny
		for p := range piecesOf(sheets) {
			best = max(best, p.signals[signal])
		}
		for p := range piecesOf(sheets) {
			p.signals[signal] /= best + floor
		}
	}
}

// namedLine returns the line, or that of the function or constant, that the task names, or 0.
func (r *ranker) namedLine(s *sheet) int {
	if line := cmp.Or(s.namedLines()...); 0 < line && line <= len(s.lines) {
		return line
	}
	if d, ok := r.declaration(s.candidate); ok && d.Kind != outline.Type {
		return d.Line
	}
	return 0
}

// best returns the index of the piece that stands for a file: the one that the task
// names, or else the likeliest, or the first if none has its words.
func (r *ranker) best(s *sheet) (best int) {
	line, most := r.namedLine(s), 0.0
	for i, p := range s.pieces {
		if p.First <= line && line <= p.Last {
			return i
		}
		// Imports and long pieces often change, but that says nothing of this task.
		anyway := spanWeights[opensFile]*p.signals[opensFile] + spanWeights[bulk]*p.signals[bulk]/2
		if odds := p.likelihood / math.Exp(anyway); (len(p.words) > 0 || p.calledBy != "") && odds > most {
			best, most = i, odds
		}
	}
	return best
}
