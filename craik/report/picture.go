package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/craik-sdk/craik-go/craik/graph"
)

// The picture's measures, in pixels.
const (
	boxWidth, boxHeight = 164, 42
	columnGap, rowGap   = 40, 12
	// boxLetters is how many narrow letters fit a box.
	boxLetters = 21
	// mostRows limits a column. The rest are counted below the picture.
	mostRows = 24
)

// picture is a graph, laid out in columns.
type picture struct {
	Width, Height int
	Boxes         []box
	Curves        []curve
	LeftOut       int
}

type box struct {
	graph.Node
	X, Y        int
	Head, Short string
}

type curve struct{ Path, Title string }

// columns goes from what set the work going to what it rests on.
var columns = [][]graph.Kind{
	{graph.Task}, {graph.Run},
	{graph.Handoff, graph.CaseFile, graph.Receipt, graph.Delegation, graph.Assumption, graph.Review, graph.Doc},
	{graph.Fact, graph.Debate}, {graph.Evidence, graph.Actor},
}

func draw(g *graph.Graph) (p picture) {
	placed := map[string]box{}
	// pull is the height of the nearest placed neighbour, near which a box crosses fewest lines.
	pull := func(id string) (y int) {
		x := -1
		for _, e := range g.Edges {
			for _, pair := range [][2]string{{e.From, e.To}, {e.To, e.From}} {
				if other, ok := placed[pair[1]]; ok && pair[0] == id && other.X > x {
					x, y = other.X, other.Y
				}
			}
		}
		return y
	}
	for _, kinds := range columns {
		var boxes []box
		for _, n := range g.Nodes {
			if slices.Contains(kinds, n.Kind) {
				boxes = append(boxes, box{Node: n, X: p.Width + 1, Y: pull(n.ID), Head: fit(n.Title()), Short: fit(n.Label)})
			}
		}
		if len(boxes) == 0 {
			continue
		}
		slices.SortStableFunc(boxes, func(a, b box) int {
			return cmp.Or(a.Y-b.Y, slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind))
		})
		p.LeftOut += max(0, len(boxes)-mostRows)
		next := 1
		for _, b := range boxes[:min(len(boxes), mostRows)] {
			b.Y = max(b.Y, next)
			next, placed[b.ID], p.Boxes = b.Y+boxHeight+rowGap, b, append(p.Boxes, b)
		}
		p.Width, p.Height = p.Width+boxWidth+columnGap, max(p.Height, next)
	}
	p.Width -= columnGap / 4
	for _, e := range g.Edges {
		from, hasFrom := placed[e.From]
		to, hasTo := placed[e.To]
		if hasFrom && hasTo {
			p.Curves = append(p.Curves, curve{path(from, to), fmt.Sprintf("%s %s %s", from.Title(), words(e.Relation), to.Title())})
		}
	}
	return p
}

func path(a, b box) string {
	if a.X > b.X {
		a, b = b, a
	}
	x1, y1, x2, y2 := a.X+boxWidth, a.Y+boxHeight/2, b.X, b.Y+boxHeight/2
	if a.X == b.X {
		return fmt.Sprintf("M%d %d C%d %d %d %d %d %d", x1, y1, x1+columnGap*2/3, y1, x1+columnGap*2/3, y2, x1, y2)
	}
	return fmt.Sprintf("M%d %d C%d %d %d %d %d %d", x1, y1, x1+columnGap*2/3, y1, x2-columnGap*2/3, y2, x2, y2)
}

// fit cuts a label to the width of a box.
func fit(label string) string {
	used := 0
	for i, r := range label {
		if used++; width.LookupRune(r).Kind() == width.EastAsianWide {
			used++
		}
		if used > boxLetters {
			return strings.TrimSpace(label[:i]) + "…"
		}
	}
	return label
}
