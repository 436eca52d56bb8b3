package repo

import (
	"cmp"
	"slices"
)

// follow finds the cited lines in a later version of their file. If they are
// not intact, it returns what stands in their place, which may be nothing.
func (a *anchor) follow(p *linePage) (at lineSpan, intact bool) {
	copies := p.copies(a.size, a.window)
	if a.copies > 1 {
		copies = a.tellFromTwins(p, copies)
	}
	if len(copies) == 0 {
		return a.replacement(p), false
	}
	best := slices.MaxFunc(copies, func(s, t lineSpan) int { return cmp.Compare(a.fit(p, s), a.fit(p, t)) })
	if original, ok := a.editedOriginal(p, best); ok {
		return original, false
	}
	return best, true
}

// sideFit scores how well the lines from an edge outward agree with the marks.
// Near lines count for more than far ones, and landmarks for more than the rest.
func sideFit(p *linePage, marks []lineMark, from, step int) (score float64) {
	for i, m := range marks {
		if p.id(from+m.distance*step) != m.id {
			continue
		}
		weight := 1 / float64(i+1)
		if m.landmark {
			weight *= 2
		}
		score += weight
	}
	return score
}

func (a *anchor) fitAbove(p *linePage, start int) float64 { return sideFit(p, a.above, start-1, -1) }

func (a *anchor) fitBelow(p *linePage, end int) float64 { return sideFit(p, a.below, end, +1) }

func (a *anchor) fit(p *linePage, s lineSpan) float64 {
	return a.fitAbove(p, s.start) + a.fitBelow(p, s.end)
}

// remains returns the share of the remembered inner lines that a span has.
func (a *anchor) remains(p *linePage, s lineSpan) float64 {
	found := 0
	for _, m := range a.inside {
		if p.holds(s, m.id) {
			found++
		}
	}
	return float64(found) / float64(max(1, len(a.inside)))
}

func (p *linePage) holds(s lineSpan, id lineID) bool {
	lines := p.where[id]
	i, _ := slices.BinarySearch(lines, s.start)
	return i < len(lines) && lines[i] < s.end
}

// bound is the nearest landmark on one side that a file still holds just once.
type bound struct {
	lineMark
	line int
	// nearest is set if no landmark was nearer when the lines were cited.
	nearest bool
}

func findBound(p *linePage, marks []lineMark) bound {
	nearest := true
	for _, m := range marks {
		if m.landmark && p.unique(m.id) {
			return bound{m, p.where[m.id][0], nearest}
		}
		nearest = nearest && !m.landmark
	}
	return bound{}
}

// tellFromTwins picks the cited copy of lines that the file held several times.
// The text proves nothing then, so in doubt it picks none.
func (a *anchor) tellFromTwins(p *linePage, copies []lineSpan) []lineSpan {
	top, bottom := findBound(p, a.above), findBound(p, a.below)
	underTop := lineSpan{top.line + 1 + top.distance, top.line + 1 + top.distance + a.size}
	overBottom := lineSpan{bottom.line - bottom.distance - a.size, bottom.line - bottom.distance}
	tight := top.nearest && bottom.nearest

	if top.line < bottom.line {
		noneLost := len(copies) >= a.copies
		copies = between(copies, top.line, bottom.line)
		switch expected := top.twins + 1 + bottom.twins; {
		case len(copies) == expected:
			if s := copies[top.twins]; noneLost || tight || s == underTop || s == overBottom {
				return []lineSpan{s}
			}
		case len(copies) < expected && tight && underTop.start-overBottom.start >= a.size:
			return nil // One of several in a row was deleted, and any could be the one.
		}
	}
	return slices.DeleteFunc(copies, func(s lineSpan) bool {
		return (!top.nearest || s != underTop) && (!bottom.nearest || s != overBottom)
	})
}

// editedOriginal tells lines that were moved from lines that were copied and
// then edited: it looks for a place that fits the surroundings better than the
// copy does and still holds something like the lines.
func (a *anchor) editedOriginal(p *linePage, found lineSpan) (lineSpan, bool) {
	place, score := a.bestPlace(p, func(s lineSpan) float64 { return a.fit(p, s) })
	filling := p.trim(place)
	if score <= a.fit(p, found) || filling.size() == 0 || filling.overlaps(found) {
		return lineSpan{}, false
	}
	for _, m := range slices.Concat(a.above, a.below) {
		if m.landmark && p.unique(m.id) && p.holds(filling, m.id) {
			return lineSpan{}, false // Other lines of the old file have moved in.
		}
	}
	// An edit may leave nothing of a very short span, only its surroundings.
	enclosed := a.fitAbove(p, place.start) >= 1 && a.fitBelow(p, place.end) >= 1
	return filling, a.remains(p, filling) >= 0.5 || len(a.inside) <= 3 && enclosed
}

// replacement returns what seems to stand where the cited lines stood.
func (a *anchor) replacement(p *linePage) lineSpan {
	place, score := a.bestPlace(p, func(s lineSpan) float64 { return a.fit(p, s) + 4*a.remains(p, s) })
	if score < 1 {
		return lineSpan{}
	}
	return p.trim(place)
}

// bestPlace returns the best of the spans whose edges some mark points at. It
// is empty where the surroundings have closed up.
func (a *anchor) bestPlace(p *linePage, score func(lineSpan) float64) (best lineSpan, most float64) {
	const (
		tooCommon = 4 // A line that is everywhere points nowhere.
		blanks    = 2 // Lines that leave often take the blank ones beside them.
	)
	var starts, ends []int
	each := func(marks []lineMark, point func(line, distance int)) {
		for _, m := range marks {
			if lines := p.where[m.id]; len(lines) <= tooCommon {
				for _, line := range lines {
					point(line, m.distance)
				}
			}
		}
	}
	each(a.above, func(line, distance int) { starts = append(starts, line+1+distance) })
	each(a.below, func(line, distance int) { ends = append(ends, line-distance) })
	each(a.inside, func(line, distance int) {
		starts, ends = append(starts, line-distance), append(ends, line-distance+a.size)
	})
	slices.Sort(starts)
	slices.Sort(ends)
	starts, ends = slices.Compact(starts), slices.Compact(ends)

	try := func(s lineSpan) {
		if got := score(s); got > most {
			best, most = s, got
		}
	}
	for _, start := range starts {
		try(lineSpan{start, start + a.size})
		for _, end := range ends {
			if size := end - start; -blanks <= size && size <= 3*a.size+20 {
				try(lineSpan{start, end})
			}
		}
	}
	for _, end := range ends {
		try(lineSpan{end - a.size, end})
	}
	return best, most
}
