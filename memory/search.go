package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
)

// SearchOptions configures a search.
type SearchOptions struct {
	// Limit is the most facts to return. The default is 20.
	Limit int
	// TaskID names the task whose grants cover probes that need one.
	TaskID string
}

// Search returns the facts that best match some text, each probed just now.
// Stale facts are among them, labelled as such. opts may be nil.
func (m *Memory) Search(ctx context.Context, query string, opts *SearchOptions) ([]Recall, error) {
	var o SearchOptions
	if opts != nil {
		o = *opts
	}
	if o.Limit < 0 {
		return nil, fmt.Errorf("the limit is %d; it must be positive", o.Limit)
	}
	if err := m.Publish(ctx); err != nil {
		return nil, err
	}
	found, err := m.store.Search(ctx, SearchRequest{Project: m.journal.Project(), Text: query, Limit: cmp.Or(o.Limit, 20)})
	if err != nil {
		return nil, fmt.Errorf("search memory: %w", err)
	}
	ids := make([]string, len(found.Facts))
	for i, hit := range found.Facts {
		ids[i] = hit.ProposalID
	}
	// The store only ranks. What is returned is the journal's word.
	facts, err := m.load(ctx, ids)
	if err != nil {
		return nil, err
	}
	facts = slices.DeleteFunc(facts, func(p *Proposal) bool { return !p.Remembered() })
	slices.SortFunc(facts, func(a, b *Proposal) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return m.Judge(ctx, o.TaskID, facts...)
}

// String returns the claim as an agent is told it: with its citations, and with a
// warning first unless it is fresh and undisputed.
func (r Recall) String() string {
	var b strings.Builder
	switch r.Freshness {
	case evidence.Fresh:
	case evidence.Stale:
		fmt.Fprintf(&b, "STALE, do not rely on it (%s). It used to be held that: ", r.Reason)
	default:
		fmt.Fprintf(&b, "UNCHECKED (%s): ", r.Reason)
	}
	b.WriteString(r.Claim.String())
	for _, c := range r.Citations {
		b.WriteString("\nEvidence: " + cmp.Or(c.Now.Locator, c.Ref.Locator))
	}
	if r.Contradiction != "" {
		b.WriteString("\nDISPUTED by another fact, in " + r.Contradiction)
	}
	return b.String()
}
