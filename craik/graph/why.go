package graph

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// Trace is a record among all that is linked to it.
type Trace struct {
	Node
	// Grounds is what it rests on, and Dependents what rests on it.
	Grounds    []Step `json:"grounds"`
	Dependents []Step `json:"dependents"`
}

// Step is a node that a walk has reached.
type Step struct {
	// Depth counts from 1. A step hangs on the last one before it that is less deep.
	Depth    int      `json:"depth"`
	Relation Relation `json:"relation"`
	Node
}

// Why walks both ways from the record with an ID, or from a fact's evidence. From a
// fact that leads back to its evidence, approver and run, and forward to the runs, facts
// and docs that relied on it. The error wraps [journal.ErrNotFound] if there is no such node.
func Why(ctx context.Context, j *journal.Journal, id string) (*Trace, error) {
	id = strings.TrimPrefix(id, "fact:")
	records, err := j.Records(ctx, "", journal.Filter{IDs: []string{id}})
	if err != nil {
		return nil, err
	}
	b := newBuilder(j)
	b.readKnowledge(ctx, journal.Filter{})
	b.read(ctx, journal.Filter{IDs: []string{id}})
	if len(records) > 0 && records[0].TaskID != "" {
		b.read(ctx, journal.Filter{TaskID: records[0].TaskID})
	}
	// Of the project's facts, only those that the walk meets need their links followed.
	near := map[string]bool{id: true}
	for _, forward := range []bool{false, true} {
		for _, step := range b.walk(id, forward) {
			near[step.ID] = true
		}
	}
	b.edges = slices.DeleteFunc(b.edges, func(e Edge) bool { return !near[e.From] && !near[e.To] })
	for _, e := range slices.Clone(b.edges) {
		b.link("", "", e.From)
	}
	g, err := b.complete(ctx)
	if err != nil {
		return nil, err
	}
	if _, found := b.nodes[id]; !found {
		return nil, fmt.Errorf("%q: %w in this project's graph", id, journal.ErrNotFound)
	}
	b.edges = g.Edges
	return &Trace{Node: b.nodes[id], Grounds: b.walk(id, false), Dependents: b.walk(id, true)}, nil
}

// walk goes on through whatever carries a claim. Of a run it takes only the task,
// since all else in a task hangs together.
func (b *builder) walk(root string, forward bool) []Step {
	steps, seen := []Step{}, map[string]bool{root: true}
	out, in := map[string][]Edge{}, map[string][]Edge{}
	for _, e := range b.edges {
		out[e.From], in[e.To] = append(out[e.From], e), append(in[e.To], Edge{e.To, e.Relation, e.From})
	}
	var visit func(id string, depth int)
	visit = func(id string, depth int) {
		edges := out[id]
		switch kind := b.nodes[id].Kind; {
		case depth > 1 && kind == Run:
			edges = slices.DeleteFunc(slices.Clone(edges), func(e Edge) bool { return e.Relation != PartOf })
		case depth > 1 && kind != Fact && kind != Debate && kind != Review:
			return
		case forward:
			edges = in[id]
		}
		for _, e := range edges {
			if n, known := b.nodes[e.To]; known && (!seen[e.To] || n.Kind == Actor || n.Kind == Task) {
				seen[e.To], steps = true, append(steps, Step{depth, e.Relation, n})
				visit(e.To, depth+1)
			}
		}
	}
	visit(root, 1)
	return steps
}
