package codeindex

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// signal is one thing that speaks for or against a file. Most lie between 0 and 1.
type signal int

const (
	body          signal = iota // BM25 over the content
	names                       // BM25 over declared names and headings
	declares                    // declares an identifier of the task
	rareName                    // holds an identifier of the task that few files hold
	named                       // the task has its path
	cited                       // a stack trace, an import or pasted output refers to it
	baseWords                   // its name has words of the task
	folderWords                 // its folders have words of the task
	folderScope                 // its folders have the task's scope
	similar                     // commits like the task changed it
	profile                     // its commits, taken together, have the task's words
	fileInScope                 // commits with the task's scope changed it
	folderInScope               // commits with the task's scope changed its folder
	recent                      // how lately it changed
	isTest
	isSample // an example, a benchmark, a build or a file of type declarations
	isProse
	isData

	// The rest are known only for the files that are read closely.
	window   // its best 60 lines
	literal  // has an identifier or a quotation of the task, letter for letter
	quotes   // has a string that the task repeats, as with an error's message
	member   // declares both halves of a name such as Lease.Renew
	defines  // declares a name that the task stresses, and that few others declare
	cochange // changes together with the leading files
	called   // declares what a function that the task names calls
	usedBy   // declares what the leading files use
	signals
)

// weighting turns signals into a score. The weights were fitted so that commit messages and
// reported issues find the files that were changed. Named files, tests and samples are
// weighted by judgement: the first should lead, the others follow their code.
type weighting [signals]float64

var (
	// fine orders the files that are read closely.
	fine = weighting{
		body: 2.1, names: 1.3, named: 8, cited: 2.5, baseWords: 1.4, folderWords: 1.7, folderScope: 2.7,
		similar: 1.1, profile: 0.6, fileInScope: 1.5, folderInScope: 1.1, recent: 0.5, isTest: -0.5, isSample: -0.8, isProse: -1.5, isData: -0.7,
		window: 2, literal: 2.2, quotes: 0.8, member: 1.2, defines: 1.4, cochange: 2.9, called: 1.2, usedBy: 0.7,
	}
	// rough picks them. What the index knows stands in for what only reading shows.
	rough = func() weighting {
		w := fine
		w[body], w[rareName], w[declares] = w[body]+w[window], w[literal], w[defines]
		return w
	}()
)

const (
	// closely is how many files are read closely.
	closely = 45
	// leaders is how many of the best files vouch for their neighbours.
	leaders = 10
)

// candidate is a file that can rank.
type candidate struct {
	*document
	folder *folder
	// base has the task's words that are in its name, and wholeBase is set if one is all of it.
	base      []int
	wholeBase bool
	signals   [signals]float64
	score     float64
	// line is the first line that the task names, or 0.
	line int
	// spots has every line and function of it that the task names, deeper frames first.
	spots   []spot
	reading *reading
	// changedBy has the commits that changed it, newest first.
	changedBy []*entry
	// calledBy is the function of the task that calls into it.
	calledBy string
}

// ranker holds one ranking while its signals are worked out.
type ranker struct {
	index   *index
	query   *query
	commits []*entry
	all     []candidate
	// byLink finds a file as a commit's record names it.
	byLink map[uint32]*candidate
	// inFiles and inCommits count the texts that have a hit in each slot.
	inFiles, inCommits []int
	// inPaths counts the paths that have each word.
	inPaths []int
	// stress is how much each word matters to the task, and worth is that times
	// how well it tells files apart. inWindow also favours the leading words.
	stress, worth, inWindow []float64
	lexers                  lexers
	// calls has the names that are a step from those of the task.
	calls map[term]*call
}

func newRanker(x *index, c *corpus) *ranker {
	slots := len(x.query.words) * fields
	r := &ranker{
		index: x, query: x.query, commits: c.commits,
		all: make([]candidate, 0, len(c.docs)), byLink: make(map[uint32]*candidate, len(c.docs)),
		inFiles: make([]int, slots), inCommits: make([]int, slots),
		lexers: make(lexers, maxWorkers),
	}
	for i := range c.docs {
		d := &c.docs[i]
		if d.flaw != 0 {
			continue
		}
		r.all = append(r.all, candidate{document: d})
		r.byLink[linkTo(d.Path)] = &r.all[len(r.all)-1]
		for _, h := range d.hits {
			r.inFiles[h.slot]++
		}
	}
	for _, commit := range c.commits {
		for _, h := range commit.hits {
			r.inCommits[h.slot]++
		}
	}
	r.weighWords()
	return r
}

// weighWords discounts what most commit messages say, such as "fix" and "add",
// however rare it is in the code.
func (r *ranker) weighWords() {
	const imagined = 50 // commits, so that a short history proves little
	commits := len(r.commits) + imagined
	for n, w := range r.query.words {
		stress := 2 * saturate(float64(w.count), 1) * math.Sqrt(idf(r.inCommits[n*fields], commits)/idf(0, commits))
		switch {
		case w.voice == aside:
			stress /= 10
		case w.joined:
			stress /= 2
		}
		r.stress = append(r.stress, stress)
		r.worth = append(r.worth, stress*idf(r.inFiles[n*fields], len(r.all)))
		r.inWindow = append(r.inWindow, r.worth[n]*(1+w.lead))
	}
}

// rank returns the files that bear on the task, best first.
func (r *ranker) rank(ctx context.Context) []*candidate {
	r.matchContent()
	r.matchPaths()
	r.matchMentions()
	belief := r.matchHistory()
	var order []*candidate
	for i := range r.all {
		c := &r.all[i]
		if s := &c.signals; s[body]+s[baseWords]+s[folderWords]+s[named]+s[cited]+s[similar] > 0 {
			order = append(order, c)
		}
	}
	scale(order, 0, body, profile)
	scale(order, 3, names, baseWords, folderWords, folderScope)
	for _, c := range order {
		c.signals[similar] *= belief
		c.signals[profile] *= belief
	}
	rough.sort(order)

	most := cmp.Or(r.index.opts.Closely, closely)
	top := order[:min(len(order), most)]
	parallel(ctx, len(top), func() func(int) { return func(i int) { r.read(top[i]) } })
	if len(top) == 0 || ctx.Err() != nil {
		return nil
	}
	fetched := r.followCalls(top)
	fetched = fetched[:min(len(fetched), 1+most/perFetched)]
	for _, c := range fetched {
		r.read(c)
	}
	rest := slices.DeleteFunc(slices.Clone(order[len(top):]), func(c *candidate) bool { return c.reading != nil })
	order = slices.Concat(top, fetched, rest)
	top = order[:len(top)+len(fetched)]
	r.matchLiterals(top)
	r.matchDeclarations(top)
	r.matchQuotes(top)
	r.matchNeighbours(top)
	scale(top, 0, window)
	fine.sort(top)
	return order
}

func (r *ranker) matchContent() {
	total := 0
	for i := range r.all {
		total += r.all[i].length
	}
	average := 1 + float64(total)/float64(len(r.all)+1)
	inBodies, inNames := make([]float64, len(r.worth)), make([]float64, len(r.worth))
	for n, w := range r.query.words {
		inBodies[n] = r.worth[n] * math.Sqrt(w.lead)
		inNames[n] = r.stress[n] * w.lead * idf(r.inFiles[n*fields+int(inName)], len(r.all))
	}
	for i := range r.all {
		c := &r.all[i]
		s, size := &c.signals, float64(c.length)/average
		for _, h := range c.hits {
			n, count := h.word(), float64(h.count)
			rarity := 0.0
			if r.query.words[n].whole {
				rarity = 1 / math.Sqrt(float64(r.inFiles[h.slot]))
			}
			switch h.field() {
			case inBody:
				s[body] += inBodies[n] * saturate(count, 0.8+3.2*size)
				s[rareName] += rarity * saturate(count, 1)
			case inName:
				s[names] += inNames[n] * saturate(count, 0.4+0.6*size)
			case isName:
				s[declares] += rarity
			}
		}
		s[declares], s[rareName] = math.Log1p(s[declares]), math.Log1p(s[rareName])
	}
}

// matchNeighbours lets the leading files vouch for those that they use and
// those that change with them, each as far as it is likely to be right itself.
func (r *ranker) matchNeighbours(top []*candidate) {
	declarers := map[term][]*candidate{}
	for _, c := range top {
		for _, d := range c.reading.declared {
			if list := declarers[d.term]; d.term != filler && (len(list) == 0 || list[len(list)-1] != c) {
				declarers[d.term] = append(list, c)
			}
		}
	}
	leading := top[:min(len(top), leaders)]
	odds := func(c *candidate) float64 { return math.Exp(c.score - top[0].score) }
	total := 0.0
	for _, leader := range leading {
		total += odds(leader)
	}
	for _, leader := range leading {
		used := map[*candidate]float64{}
		for _, t := range r.identifiersNear(leader) {
			for _, c := range declarers[t] {
				used[c] += 1 / math.Pow(float64(len(declarers[t])), 2)
			}
		}
		together := r.changedWith(leader)
		for _, c := range top {
			if c != leader {
				c.signals[usedBy] += odds(leader) / total * saturate(used[c], 1)
				c.signals[cochange] += odds(leader) / total * math.Sqrt(together[c])
			}
		}
	}
}

func (w *weighting) sort(list []*candidate) {
	for _, c := range list {
		c.score = 0
		for s, v := range &c.signals {
			c.score += w[s] * v
		}
	}
	slices.SortFunc(list, func(a, b *candidate) int {
		if order := cmp.Compare(b.score, a.score); order != 0 {
			return order
		}
		return strings.Compare(a.Path, b.Path)
	})
}

// scale measures signals against the best file's. floor keeps a weak match weak
// when nothing better is found.
func scale(list []*candidate, floor float64, which ...signal) {
	for _, s := range which {
		best := tiny
		for _, c := range list {
			best = max(best, c.signals[s])
		}
		for _, c := range list {
			c.signals[s] /= best + floor
		}
	}
}

// tiny keeps a divisor above zero.
const tiny = 1e-9

func idf(holders, texts int) float64 {
	return math.Log(1 + (float64(max(texts-holders, 0))+0.5)/(float64(holders)+0.5))
}

// saturate rises from 0 towards 1, and is halfway there at k.
func saturate(count, k float64) float64 { return count / (count + k) }
