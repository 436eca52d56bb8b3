package stigmem

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
)

// Search implements [memory.Store]. The node's own search reads five words at most
// and knows nothing of a fact's state, so this lists and ranks for itself. Other
// clients' statements fill what room the project's facts leave.
func (s *Store) Search(ctx context.Context, req memory.SearchRequest) (memory.SearchResult, error) {
	r := &reading{Store: s}
	search := r.byText
	if len(req.IDs) > 0 {
		search = r.byName
	}
	found, err := search(ctx, req)
	if err != nil {
		return memory.SearchResult{}, err
	}
	return memory.SearchResult{Facts: found, Incomplete: strings.Join(slices.Compact(r.gaps), "; ")}, nil
}

// reading is one search, with the reasons why it may have missed something.
type reading struct {
	*Store
	gaps []string
}

func (r *reading) byText(ctx context.Context, req memory.SearchRequest) ([]memory.Fact, error) {
	p := placeOf(req.Project)
	events, whole, err := r.list(ctx, url.Values{"source": {p.events()}, "include_expired": {"true"}})
	if err == nil && !whole {
		events, err = r.shelved(ctx, p, []byte(shelves))
	}
	if err != nil {
		return nil, err
	}
	found, err := rank(ctx, r.latest(events), req.Text, req.Limit)
	if err != nil || len(found) == req.Limit {
		return found, err
	}
	others, err := r.external(ctx, req.Text, req.Limit-len(found))
	return append(found, others...), err
}

func (r *reading) byName(ctx context.Context, req memory.SearchRequest) (found []memory.Fact, err error) {
	var digits []byte
	for _, id := range req.IDs {
		if !strings.HasPrefix(id, externalPrefix) {
			digits = append(digits, hashed(id)[0])
		} else if f, err := r.externalNamed(ctx, id); err != nil {
			return nil, err
		} else if f != nil {
			found = append(found, *f)
		}
	}
	slices.Sort(digits)
	events, err := r.shelved(ctx, placeOf(req.Project), slices.Compact(digits))
	return append(found, slices.DeleteFunc(r.latest(events), func(f memory.Fact) bool { return !slices.Contains(req.IDs, f.ProposalID) })...), err
}

// shelved returns the events on some shelves. All of a fact's are on one, so a shelf
// that is cut short loses old facts, and never shows an old state.
func (r *reading) shelved(ctx context.Context, p place, digits []byte) ([]statement, error) {
	events, whole := make([][]statement, len(digits)), make([]bool, len(digits))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, digit := range digits {
		group.Go(func() (err error) {
			events[i], whole[i], err = r.list(ctx, url.Values{"entity": {p.shelf(digit)}, "source": {p.events()}, "include_expired": {"true"}})
			return err
		})
	}
	err := group.Wait()
	if slices.Contains(whole, false) {
		r.gaps = append(r.gaps, "the project has more events than the node can list, so its oldest facts are missing")
	}
	return slices.Concat(events...), err
}

// latest returns each fact in its highest version. Of two at one version, the first counts.
func (r *reading) latest(events []statement) (facts []memory.Fact) {
	at := map[string]int{}
	// lost has the last relation, and so version, of each fact's unreadable events.
	lost := map[string]string{}
	for _, e := range events {
		var f memory.Fact
		if err := json.Unmarshal([]byte(e.Value.text()), &f); err != nil || f.ProposalID == "" || f.External != "" {
			name := e.Relation[:max(0, strings.LastIndexByte(e.Relation, ':'))]
			lost[name] = max(lost[name], e.Relation)
		} else if i, known := at[f.ProposalID]; !known {
			at[f.ProposalID], facts = len(facts), append(facts, f)
		} else if f.Version > facts[i].Version {
			facts[i] = f
		}
	}
	// What cannot be read may have been a retraction.
	facts = slices.DeleteFunc(facts, func(f memory.Fact) bool {
		name := stateRelation(f.ProposalID)
		if lost[name] > versioned(name, f.Version) {
			return true
		}
		delete(lost, name)
		return false
	})
	if len(lost) > 0 {
		r.gaps = append(r.gaps, fmt.Sprintf("the node has withheld or garbled the state of %d facts", len(lost)))
	}
	return facts
}

func rank(ctx context.Context, facts []memory.Fact, text string, limit int) ([]memory.Fact, error) {
	index := ephemeral.New()
	if err := index.Put(ctx, memory.PutRequest{Facts: facts}); err != nil {
		return nil, err
	}
	found, err := index.Search(ctx, memory.SearchRequest{Text: text, Limit: limit})
	return found.Facts, err
}
