package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/words"
)

const (
	// shortList is how many facts a store is asked for, for each that may be returned.
	shortList = 5
	// mostNamed bounds the paths that are taken from a request's text.
	mostNamed = 100
)

// Relevant is [Memory.Search] for briefing an agent. It returns only the facts that bear
// on a request: those that cite a file at hand, whatever their words, and those that share
// more with the request than an everyday word. At hand are the given files, best first, and
// those whose paths the request holds. Only what is returned is loaded and probed.
//
// Words are enough at 4 points, rising to 8 for a long request. An everyday word such as "return"
// gives 1, a long word or a compound identifier 4, any other 2, and each counts double in the
// entity. A fact is also chosen if it has every word of the request but the everyday ones, if those
// that it has are half of the request, or if the request has its whole entity.
func (m *Memory) Relevant(ctx context.Context, request string, atHand []string, opts *SearchOptions) ([]Recall, error) {
	s := &subject{Topic: words.NewTopic(request), paths: lists.Union(atHand, words.Paths(request, mostNamed))}
	return m.search(ctx, request, s, opts)
}

// subject is what a request is about. A nil one takes a store's ranking as it is.
type subject struct {
	words.Topic
	paths []string
}

// citedFile returns the place among some paths of the first that is cited, or -1.
func citedFile(paths []string, refs []evidence.Ref) int {
	return slices.IndexFunc(paths, func(p string) bool {
		return slices.ContainsFunc(refs, func(r evidence.Ref) bool { return r.Path == p && r.Kind.Substantiates() })
	})
}

// choose returns the best of a store's hits. Those that both cite a file at hand and match
// in words come first. The two other kinds take turns, so that neither crowds out the other.
func (s *subject) choose(hits []Fact, limit int) []Fact {
	if s == nil {
		return hits[:min(len(hits), limit)]
	}
	var both, byFile, byWords []Fact
	seen := map[string]bool{}
	for _, f := range hits {
		switch cites, matches := citedFile(s.paths, f.Evidence) >= 0, s.Concerns(f.Entity, f.String()); {
		case seen[f.ProposalID]:
		case cites && matches:
			both = append(both, f)
		case cites:
			byFile = append(byFile, f)
		case matches:
			byWords = append(byWords, f)
		}
		seen[f.ProposalID] = true
	}
	slices.SortStableFunc(byFile, func(a, b Fact) int {
		return cmp.Compare(citedFile(s.paths, a.Evidence), citedFile(s.paths, b.Evidence))
	})
	chosen := append(both, inTurns(byFile, byWords)...)
	return chosen[:min(len(chosen), limit)]
}

func inTurns(a, b []Fact) (all []Fact) {
	for i := range max(len(a), len(b)) {
		for _, list := range [][]Fact{a, b} {
			if i < len(list) {
				all = append(all, list[i])
			}
		}
	}
	return all
}

// searchOwn asks the journal's own store.
func (m *Memory) searchOwn(ctx context.Context, query string, s *subject, limit int) (SearchResult, error) {
	req := SearchRequest{Project: m.journal.Project(), Text: query, Limit: limit}
	if s != nil {
		req.Paths, req.Limit = s.paths, max(limit, shortList*limit)
	}
	found, err := m.store.Search(ctx, req)
	if err == nil && len(req.Paths) > 0 && len(found.Facts) >= req.Limit {
		// Matches in words may have filled the list.
		var citing SearchResult
		req.Text = ""
		citing, err = m.store.Search(ctx, req)
		found.Facts = slices.Concat(found.Facts, citing.Facts)
	}
	found.Facts = s.choose(found.Facts, limit)
	return found, err
}
