package codeindex

import "slices"

// farBehind is the lead in score beyond which a file is a poor bet beside the best.
const farBehind = 4.5

// Likely returns those of the best few files that the task points at, and that are not
// far behind the very best. Some file ranks first for any words at all.
func (r *Ranking) Likely(few int) (paths []string) {
	for i, c := range r.order[:max(0, min(len(r.order), few))] {
		// If it points at none of the first three, a later one is chance.
		near := c.score > r.order[0].score-farBehind && (i < 3 || len(paths) > 0)
		if c.reading != nil && (c.signals[named] > 0 || c.signals[cited] > faint || near && r.pointsAt(c)) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}

// pointsAt reports whether a task is about a file, and does not merely share plain speech
// with its comments. It goes by the words that meet in the file's path and best lines.
func (r *ranker) pointsAt(c *candidate) bool {
	few := func(holders int) bool { return holders <= max(3, len(r.all)/8) }
	met, names, rare := map[int]bool{}, map[int]bool{}, c.signals[literal] > 0
	for _, n := range slices.Concat(c.base, c.folder.words) {
		if met[n], names[n] = true, true; few(r.inPaths[n]) {
			if rare = true; c.wholeBase && slices.Contains(c.base, n) {
				return true
			}
		}
	}
	for _, o := range c.reading.best {
		if !r.query.words[o.word].joined {
			met[int(o.word)] = true
		}
	}
	for _, h := range c.hits {
		if n := h.word(); h.field() != inBody && met[n] {
			names[n], rare = true, rare || few(r.inFiles[n*fields])
		}
	}
	// So many words do not meet by chance. Fewer must be most of what the task says, and
	// one of them a name that few files have.
	return c.signals[declares] > 0 || len(met) >= 3 && len(names) >= 2 || rare && r.share(met) >= 0.6
}

// share returns the worth of some words, against that of the task's three most telling ones.
func (r *ranker) share(words map[int]bool) float64 {
	has, telling := 0.0, []float64{}
	for n, w := range r.query.words {
		if words[n] {
			has += r.worth[n]
		}
		if !w.joined && r.inFiles[n*fields]+r.inPaths[n] > 0 {
			telling = append(telling, r.worth[n])
		}
	}
	slices.Sort(telling)
	whole := tiny
	for _, worth := range telling[max(0, len(telling)-3):] {
		whole += worth
	}
	return has / whole
}
