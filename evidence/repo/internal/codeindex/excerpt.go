package codeindex

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
)

const (
	// A file of no more than smallFile lines is shown whole.
	smallFile = 40
	// SpanFiles is how many files compete with all their spans, and offer mostSpans of them.
	// Each later one offers its best.
	SpanFiles = 20
	mostSpans = 100

	maxReasons = 3
	maxSummary = 100
)

// Excerpt is the parts of a file that bear most on the task.
type Excerpt struct {
	Path string
	// Lines are all of the file's.
	Lines []string
	// Spans are in the file's order, and Best is the index of the one that stands for it.
	Spans []Span
	Best  int
	// Focus is the whole of the declaration that bears most on the task.
	Focus Span
	// Summary is a document's title, or the names that the best span declares.
	Summary string
	// Reason says what speaks for the file. It is empty if nothing does.
	Reason string
}

// Span is some lines of a file, counted from 1.
type Span struct {
	First, Last int
	// Name says where they sit, as in "Client.Retry".
	Name, Reason string
	Likelihood   float64
}

// Excerpts returns those of some files, whether they ranked or not, whose spans compete
// with each other. The best file comes first. One that is flawed, empty or was not listed
// is left out.
func (r *Ranking) Excerpts(ctx context.Context, paths []string) []Excerpt {
	sheets := make([]*sheet, len(paths))
	parallel(ctx, len(paths), func() func(int) {
		return func(i int) {
			for n := range r.all {
				if c := &r.all[n]; c.Path == paths[i] {
					sheets[i] = r.newSheet(c, i < SpanFiles)
				}
			}
		}
	})
	empty := func(s *sheet) bool { return s == nil || len(s.pieces) == 0 }
	competing := slices.DeleteFunc(slices.Clone(sheets[:min(len(sheets), SpanFiles)]), empty)
	r.weigh(competing)

	worths := []float64{0}
	for p := range piecesOf(competing) {
		worths = append(worths, p.worth())
	}
	slices.Sort(worths)
	least := worths[max(0, len(worths)-mostSpans-1)]
	return lists.Map(slices.DeleteFunc(sheets, empty), func(s *sheet) Excerpt { return r.excerpt(s, least) })
}

// worth is a piece's likelihood for each line.
func (p *piece) worth() float64 { return p.likelihood / float64(p.Last-p.First+2) }

// excerpt takes a file's best piece, and those that are worth more than least.
func (r *ranker) excerpt(s *sheet, least float64) Excerpt {
	e, best := Excerpt{Path: s.Path, Lines: s.lines, Reason: r.reason(s.candidate)}, r.best(s)
	whole := Span{First: 1, Last: len(s.lines)}
	small := len(s.lines) <= smallFile && len(s.reading.text) <= MaxExcerpt
	for i := range s.pieces {
		p := &s.pieces[i]
		whole.Likelihood += p.likelihood
		if i != best && (small || p.worth() <= least) {
			continue
		}
		if i == best {
			e.Best = len(e.Spans)
		}
		e.Spans = append(e.Spans, Span{p.First, p.Last, s.nameOf(p.In), r.spanReason(s, p), p.likelihood})
	}
	e.Focus = s.focus(&s.pieces[best], e.Spans[e.Best])
	if small {
		e.Spans[0] = whole
	}
	e.Summary = s.summary(e.Spans[e.Best])
	return e
}

// focus widens a span to its function or section, or narrows it to the constant or type
// that the task names.
func (s *sheet) focus(p *piece, span Span) Span {
	at := p.In
	if p.loose && p.named >= 0 && p.signals[pointedAt] == 0 {
		at = p.named
	} else if p.loose {
		for span.Last > span.First && isBlank(s.lines[span.Last-1]) {
			span.Last--
		}
		return span
	}
	d := s.reading.declared[at]
	span.First, span.Last, span.Name = d.First, d.Last, s.nameOf(at)
	return span
}

// nameOf returns a declaration's name after that of the one that it is in. A heading stands alone.
func (s *sheet) nameOf(at int) (name string) {
	for ; at >= 0 && len(name) < maxSummary; at = s.reading.declared[at].Parent {
		if name = strings.TrimSuffix(s.reading.declared[at].name+"."+name, "."); s.syntax == prose {
			break
		}
	}
	return text.Clip(name, maxSummary)
}

func (s *sheet) summary(span Span) string {
	declared := s.reading.declared
	if s.syntax == prose && len(declared) > 0 {
		return text.Clip(declared[0].name, maxSummary)
	}
	var list []string
	for _, d := range declared {
		if d.First <= span.Last && d.Last >= span.First && len(list) < 4 && !slices.Contains(list, d.name) {
			list = append(list, d.name)
		}
	}
	return text.Clip(strings.Join(list, ", "), maxSummary)
}

// spanReason puts into words the signal that says most plainly why a piece is shown.
func (r *ranker) spanReason(s *sheet, p *piece) string {
	switch {
	case p.signals[pointedAt] > 0:
		return "the task points here"
	case p.named >= 0 && r.isNamed(s.reading.declared[p.named]):
		if p.named != p.In {
			return "declares " + s.reading.declared[p.named].name
		}
		return "the task names it"
	case p.signals[wording] > 0.2:
		longest := slices.MaxFunc(p.literals, func(a, b int) int { return len(r.query.literals[a]) - len(r.query.literals[b]) })
		return "has " + strconv.Quote(text.Clip(r.query.literals[longest], 40))
	case p.calledBy != "":
		return p.calledBy + " uses it"
	case p.signals[opensFile] > 0 && p.signals[ownWords] < 0.3:
		return "opens the file"
	case len(p.words) > 0:
		best := slices.MaxFunc(p.words, r.byWorth)
		return "mentions " + strconv.Quote(text.Clip(r.query.words[best.word].written, 40))
	case p.signals[ownerNamed] > 0:
		return "in a type that the task names"
	case p.signals[nearWords] > 0:
		return "next to a match"
	}
	return "its file ranks"
}

// isNamed reports whether the task has a declaration's name as a name, and not as a plain word.
func (r *ranker) isNamed(d declaration) bool {
	n := r.query.find(d.term)
	if n < 0 {
		return false
	}
	// A capital that opens no task marks a name too.
	w := r.query.words[n]
	return w.whole || w.written == d.name && w.lead != 1 && strings.ToLower(d.name) != d.name
}

// declaration returns the most telling identifier of the task that a file declares.
func (r *ranker) declaration(c *candidate) (best declaration, ok bool) {
	most := 0.0
	for _, d := range c.reading.declared {
		if c.syntax != code || !r.isNamed(d) {
			continue
		}
		// A name that the file has too says which file is meant, and another says where in it.
		weight := r.inWindow[r.query.find(d.term)]
		if base := path.Base(c.Path); strings.EqualFold(d.name, strings.TrimSuffix(base, path.Ext(base))) {
			weight /= 4
		}
		if weight > most {
			best, most = d, weight
		}
	}
	return best, most > 0
}

// reason puts into words the signals that gave a file the most.
func (r *ranker) reason(c *candidate) string {
	type clause struct {
		text   string
		weight float64
	}
	var clauses []clause
	add := func(text string, from ...signal) {
		weight := 0.0
		for _, s := range from {
			weight += fine[s] * c.signals[s]
		}
		if weight > 0 {
			clauses = append(clauses, clause{text, weight})
		}
	}
	add("the task names it", named)
	add("a trace or code in the task refers to it", cited)
	add("has a message that the task quotes", quotes)
	if d, ok := r.declaration(c); ok {
		add("declares "+d.name, defines, member, names, literal, body)
	} else {
		add("mentions "+r.mentioned(c), body, names, literal)
	}
	if c.signals[named] == 0 {
		add("its path matches the task", baseWords, folderWords, folderScope)
	}
	add("commits like the task changed it", similar, fileInScope)
	add("changes together with other leading files", cochange)
	add(c.calledBy+" uses what it declares", called)
	add("other leading files use it", usedBy)

	slices.SortStableFunc(clauses, func(a, b clause) int { return cmp.Compare(b.weight, a.weight) })
	var said []string
	for i, clause := range clauses {
		if i < maxReasons && clause.weight > clauses[0].weight/10 {
			said = append(said, clause.text)
		}
	}
	return strings.Join(said, "; ")
}

// mentioned quotes the most telling words that a file shares with the task.
func (r *ranker) mentioned(c *candidate) string {
	hits := slices.Clone(c.hits)
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(r.inWindow[b.word()], r.inWindow[a.word()]) })
	var list []string
	for _, h := range hits {
		if quoted := strconv.Quote(text.Clip(r.query.words[h.word()].written, 40)); len(list) < 3 && !slices.Contains(list, quoted) {
			list = append(list, quoted)
		}
	}
	return strings.Join(list, ", ")
}
