package codeindex

import (
	"cmp"
	"context"
	"math"
	"path"
	"slices"
	"strings"
)

type signal int

const (
	body signal = iota
	bodyLead
	bodyCover
	bodyWhole
	bodyJoined
	names
	namesLead
	exactWhole
	exactJoined
	exactPlain
	baseName
	baseLead
	baseCover
	baseFull
	dirName
	dirLead
	dirLast
	named
	similar
	similarTop
	profile
	churn
	recent
	size
	isTest
	isProse
	isData
	testBody
	proseBody
	testSize
	proseChurn
	exampleDir
	// second
	cochange
	sibling
	testPair
	window
	windowLead
	narrow
	phrase
	line
	usedBy
	uses
	signals
)


var weights1 = [signals]float64{body: 1.53, bodyLead: 2.07, bodyCover: 0.88, bodyWhole: 1.83, bodyJoined: -0.57, names: 0.52, namesLead: 0.52, exactWhole: 0.10, exactJoined: -1.29, exactPlain: 0.55, baseName: 1.43, baseLead: 0.65, baseCover: -0.62, baseFull: 0.19, dirName: 0.56, dirLead: 2.66, dirLast: -0.29, named: 1.63, similar: 1.82, similarTop: 0.42, profile: 0.97, churn: 0.16, recent: 0.28, size: -0.26, isTest: 0.34, isProse: -0.78, isData: -0.82, testBody: 0.48, proseBody: -1.65, testSize: 0.00, proseChurn: 0.36, exampleDir: -0.72}
var weights = weights1

var closely = 60

var knob = func(name string, v float64) float64 { return v }

type candidate struct {
	*document
	signals [signals]float64
	score   float64
	line    int
	reading *reading
}

type ranker struct {
	*corpus
	index  *index
	query  *query
	all    []candidate
	byPath map[uint32]*candidate
	// worth is how much each word of the task tells files apart.
	worth, lead []float64
	order       []*candidate
}

func newRanker(x *index, c *corpus) *ranker {
	r := &ranker{corpus: c, index: x, query: x.query, all: make([]candidate, 0, len(c.docs)), byPath: make(map[uint32]*candidate, len(c.docs))}
	namedFiles := r.query.namedFiles(c.docs)
	for i := range c.docs {
		if d := &c.docs[i]; d.flaw == 0 {
			r.all = append(r.all, candidate{document: d, line: namedFiles[i].line})
			c := &r.all[len(r.all)-1]
			c.signals[named] = namedFiles[i].share
			r.byPath[uint32(hash(d.Path))] = c
		}
	}
	return r
}

func idf(holders, texts int) float64 {
	return math.Log(1 + (float64(texts-holders)+0.5)/(float64(holders)+0.5))
}

func saturate(count, k float64) float64 { return count / (count + k) }

func (r *ranker) rank(ctx context.Context) []*candidate {
	q := r.query
	nw := len(q.words)
	df := make([]int, nw*fields)
	var total float64
	for i := range r.all {
		total += float64(r.all[i].length)
		for _, h := range r.all[i].hits {
			df[h.slot]++
		}
	}
	avg := total/float64(len(r.all)+1) + 1
	cdf := make([]int, nw)
	ctotal := 0.0
	for _, c := range r.commits {
		ctotal += float64(c.length)
		for _, h := range c.hits {
			cdf[h.word()]++
		}
	}
	cavg := ctotal/float64(len(r.commits)+1) + 1
	qw := make([]float64, nw)
	r.worth, r.lead = make([]float64, nw), make([]float64, nw)
	kq, kc, kj, kl, kp, ki := knob("kq", 1), knob("kc", 0.5), knob("kj", 0.5), knob("kl", 10), knob("kp", 1), knob("ki", 1)
	for n, w := range q.words {
		qw[n] = saturate(float64(w.count), kq) * (1 + kq)
		qw[n] *= math.Pow(idf(cdf[n], len(r.commits)+50)/idf(0, len(r.commits)+50), kc)
		if w.joined {
			qw[n] *= kj
		}
		if w.part {
			qw[n] *= kp
		}
		r.lead[n] = 1 / (1 + math.Pow(float64(w.at)/kl, 2))
		r.worth[n] = qw[n] * math.Pow(idf(df[n*fields], len(r.all)), ki)
	}
	// paths
	type pathHits struct {
		words []int
		last  []int
		cover float64
		full  int
	}
	pdf := make([]int, nw)
	split := func(s string) (p pathHits) {
		q.each(s, func(n int) {
			if !slices.Contains(p.words, n) {
				p.words = append(p.words, n)
			}
		})
		p.full = -1
		if len(p.words) > 0 {
			b := bag{}
			p.cover = float64(len(p.words)) / float64(b.add(s, inBody))
			if slot := q.slot(wholeName(strings.NewReplacer("-", "_", ".", "_").Replace(s))); slot >= 0 {
				p.full = slot >> fieldBit
			}
		}
		return p
	}
	dirs := map[string]pathHits{}
	bases := make([]pathHits, len(r.all))
	for i := range r.all {
		dir, base := path.Split(r.all[i].Path)
		d, ok := dirs[dir]
		if !ok {
			d = split(dir)
			d.last = split(path.Base(dir)).words
			dirs[dir] = d
		}
		bases[i] = split(strings.TrimSuffix(base, path.Ext(base)))
		for _, n := range bases[i].words {
			pdf[n]++
		}
		for _, n := range d.words {
			pdf[n]++
		}
	}
	k1, b, kn := knob("k1", 1.5), knob("b", 0.6), knob("kn", 1)
	for i := range r.all {
		c := &r.all[i]
		s := &c.signals
		norm := 1 - b + b*float64(c.length)/avg
		for _, h := range c.hits {
			n := h.word()
			w := q.words[n]
			switch h.field() {
			case inBody:
				v := r.worth[n] * saturate(float64(h.count), k1*norm)
				s[body] += v
				s[bodyLead] += v * r.lead[n]
				s[bodyCover] += r.worth[n]
				if w.whole {
					s[bodyWhole] += saturate(float64(h.count), 1) / math.Sqrt(float64(df[h.slot]))
				}
				if w.joined {
					s[bodyJoined] += saturate(float64(h.count), 1) / math.Sqrt(float64(df[h.slot]))
				}
			case inName:
				v := qw[n] * idf(df[h.slot], len(r.all)) * saturate(float64(h.count), kn*norm)
				s[names] += v
				s[namesLead] += v * r.lead[n]
			case isName:
				v := 1 / math.Sqrt(float64(df[h.slot]))
				switch {
				case w.whole:
					s[exactWhole] += v
				case w.joined:
					s[exactJoined] += v
				case !w.part:
					s[exactPlain] += v * r.worth[n] / 5
				}
			}
		}
		dir, _ := path.Split(c.Path)
		for _, n := range bases[i].words {
			v := qw[n] * idf(pdf[n], len(r.all))
			s[baseName] += v
			s[baseLead] += v * r.lead[n]
			s[baseCover] += v * bases[i].cover
		}
		if n := bases[i].full; n >= 0 {
			s[baseFull] = qw[n] * idf(pdf[n], len(r.all)) / 5
		}
		for _, n := range dirs[dir].words {
			v := qw[n] * idf(pdf[n], len(r.all))
			s[dirName] += v
			s[dirLead] += v * r.lead[n]
		}
		for _, n := range dirs[dir].last {
			s[dirLast] += qw[n] * idf(pdf[n], len(r.all)) * r.lead[n]
		}
		s[size] = math.Log(float64(c.length) + 20)
	}
	// history
	sims := make([]float64, len(r.commits))
	best := 1e-9
	cb := knob("cb", .6)
	for i, c := range r.commits {
		for _, h := range c.hits {
			n := h.word()
			sims[i] += (0.5 + r.lead[n]) * saturate(float64(q.words[n].count), kq) * idf(cdf[n], len(r.commits)) * saturate(float64(h.count), 1.2*(1-cb+cb*float64(c.length)/cavg))
		}
		best = max(best, sims[i])
	}
	prof := map[*candidate][]float64{}
	sp, sh, ch, rh := knob("sp", 4), knob("sh", 1000), knob("ch", 1000), knob("rh", 100)
	for i, c := range r.commits {
		share := 1 / math.Sqrt(float64(len(c.links)))
		v := math.Pow(sims[i]/best, sp) * share / (1 + float64(i)/sh)
		for _, link := range c.links {
			if f := r.byPath[link]; f != nil {
				f.signals[similar] += v
				f.signals[similarTop] = max(f.signals[similarTop], sims[i]/best*math.Sqrt(share))
				f.signals[churn] += share * math.Exp2(-float64(i)/ch)
				f.signals[recent] += share * math.Exp2(-float64(i)/rh)
				if prof[f] == nil {
					prof[f] = make([]float64, nw+1)
				}
				p := prof[f]
				p[nw] += share
				for _, h := range c.hits {
					p[h.word()] += share
				}
			}
		}
	}
	for f, p := range prof {
		for n := range nw {
			if p[n] > 0 {
				f.signals[profile] += (0.5 + r.lead[n]) * idf(cdf[n], len(r.commits)) * saturate(p[n], 0.5+p[nw]/20)
			}
		}
	}
	var order []*candidate
	for i := range r.all {
		c := &r.all[i]
		if s := &c.signals; s[body]+s[baseName]+s[dirName]+s[named]+s[similar] > 0 {
			order = append(order, c)
		}
	}
	scale := func(list []*candidate, floor float64, which ...signal) {
		for _, k := range which {
			top := 1e-9
			for _, c := range list {
				top = max(top, c.signals[k])
			}
			for _, c := range list {
				c.signals[k] /= top + floor
			}
		}
	}
	scale(order, 0, body, bodyLead, bodyCover, similar, profile)
	scale(order, knob("fl", 3), names, namesLead, baseName, baseLead, baseCover, dirName, dirLead, dirLast)
	for _, c := range order {
		s := &c.signals
		s[similar] = math.Sqrt(s[similar])
		s[churn], s[recent] = math.Log(s[churn]+.2), math.Log(s[recent]+.2)
		for _, k := range []signal{bodyWhole, bodyJoined, exactWhole, exactJoined, exactPlain} {
			s[k] = math.Log1p(s[k])
		}
		switch {
		case testPath(c.Path):
			s[isTest], s[testBody], s[testSize] = 1, s[body], s[size]
		case c.syntax == prose:
			s[isProse], s[proseBody], s[proseChurn] = 1, s[body], s[churn]
		}
		if c.syntax == data {
			s[isData] = 1
		}
		if p := "/" + c.Path; strings.Contains(p, "/example") || strings.Contains(p, "/testdata/") || strings.Contains(p, "/fixtures/") {
			s[exampleDir] = 1
		}
	}
	sortBy := func(list []*candidate, w *[signals]float64) {
		for _, c := range list {
			c.score = 0
			for k, v := range c.signals {
				c.score += w[k] * v
			}
		}
		slices.SortFunc(list, func(a, b *candidate) int {
			if a.score != b.score {
				return cmp.Compare(b.score, a.score)
			}
			return cmp.Compare(a.Path, b.Path)
		})
	}
	sortBy(order, &weights1)
	r.order = order
	if len(order) == 0 {
		return nil
	}
	top := order[:min(len(order), closely)]
	parallel(ctx, len(top), func() func(int) { return func(i int) { r.read(top[i]) } })
	if ctx.Err() != nil {
		return nil
	}
	scale(top, 0, window, windowLead, narrow, line)
	scale(top, knob("pf", 5), phrase)
	// neighbours
	p := map[*candidate]float64{}
	sum := 0.0
	for _, c := range top[:min(len(top), 10)] {
		p[c] = math.Exp(c.score - top[0].score)
		sum += p[c]
	}
	for _, seed := range top[:min(len(top), 10)] {
		w := p[seed] / sum
		h := uint32(hash(seed.Path))
		n := 2.0
		co := map[*candidate]float64{}
		for _, c := range r.commits {
			if slices.Contains(c.links, h) {
				share := 1 / math.Sqrt(float64(len(c.links)))
				n += share
				for _, l := range c.links {
					co[r.byPath[l]] += share
				}
			}
		}
		for _, c := range top {
			if c == seed {
				c.signals[cochange] += w * .5
				continue
			}
			c.signals[cochange] += w * co[c] / n
			if path.Dir(c.Path) == path.Dir(seed.Path) {
				c.signals[sibling] += w
			}
			if subject(c.Path) == subject(seed.Path) {
				c.signals[testPair] += w
			}
		}
	}
	holders := map[term]int{}
	for _, c := range top {
		for t := range c.reading.declares {
			holders[t]++
		}
	}
	for _, seed := range top[:min(len(top), 10)] {
		for _, c := range top {
			if c == seed {
				continue
			}
			var a, b float64
			for t := range seed.reading.refers {
				if c.reading.declares[t] {
					a += 1 / float64(holders[t]*holders[t])
				}
			}
			for t := range c.reading.refers {
				if seed.reading.declares[t] {
					b += 1 / float64(holders[t]*holders[t])
				}
			}
			c.signals[usedBy] += p[seed] / sum * saturate(a, 1)
			c.signals[uses] += p[seed] / sum * saturate(b, 1)
		}
	}
	sortBy(top, &weights)
	return order
}

func subject(name string) string {
	base, _, _ := strings.Cut(strings.ToLower(path.Base(name)), ".")
	for _, s := range []string{"_test", "_spec", "tests", "test"} {
		base = strings.TrimSuffix(base, s)
	}
	return strings.TrimLeft(strings.TrimPrefix(base, "test"), "_-")
}

func testPath(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case "test", "tests", "testing", "testdata", "__tests__", "spec", "fixtures", "e2e":
			return true
		}
	}
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	for _, end := range []string{"_test", ".test", "_spec", ".spec", "Test", "Tests"} {
		if strings.HasSuffix(stem, end) {
			return true
		}
	}
	return strings.HasPrefix(base, "test_")
}

func (r *ranker) reason(c *candidate) string {
	switch {
	case c.signals[named] > 0:
		return "the task names it"
	case c.signals[body] > 0:
		return "uses the task's words"
	case c.signals[similar] > 0:
		return "changed by commits like the task"
	}
	return "its path has the task's words"
}
