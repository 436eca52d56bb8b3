package memorytest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/memory"
)

// TestStore checks the contract of [memory.Store].
func TestStore(t *testing.T, open func(t *testing.T) memory.Store) {
	for _, test := range []struct {
		name string
		run  func(factSuite)
		rule string
	}{
		{"RoundTrip", factSuite.roundTrip, "a fact is found by its entity, relation or value but not by its evidence, and comes back whole, as a copy"},
		{"Versions", factSuite.versions, "only the highest version of a fact is kept, in whatever order they come, and a repeated version changes nothing"},
		{"Invalidated", factSuite.invalidated, "an invalidated fact is not found, and an earlier version does not bring it back"},
		{"Words", factSuite.words, "one shared word is a match, in any letter case; identifiers and paths match by their parts, and Chinese and Japanese inside a run"},
		{"Ranking", factSuite.ranking, "facts that share more words come first, and Limit holds"},
		{"CommonWords", factSuite.commonWords, "a text of only common words still finds its facts"},
		{"LongText", factSuite.longText, "the last word of a long text counts"},
		{"TextIsNotSyntax", factSuite.textIsNotSyntax, "the text is only words, and never query syntax"},
		{"Projects", factSuite.projects, "projects are kept apart, also when their names differ only in letter case"},
		{"Concurrent", factSuite.concurrent, "racing calls lose no fact, and the highest version wins"},
		{"Cancelled", factSuite.cancelled, "a call whose context has ended returns its error and stores nothing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := factSuite{t, open(t), newProject(), map[string]memory.Fact{}}
			defer explain(t, test.rule)
			test.run(s)
		})
	}
}

type factSuite struct {
	t       *testing.T
	store   memory.Store
	project string
	// latest holds the highest version put under each ID, for messages.
	latest map[string]memory.Fact
}

func fact(id string, version int, value string) memory.Fact {
	return memory.Fact{
		ProposalID: id, Version: version, State: belief.Accepted,
		Claim: memory.Claim{Entity: "module", Relation: "says", Value: value},
	}
}

func (s factSuite) put(facts ...memory.Fact) {
	s.t.Helper()
	for _, f := range facts {
		if f.Version > s.latest[f.ProposalID].Version {
			s.latest[f.ProposalID] = f
		}
	}
	must(s.t, s.store.Put(s.t.Context(), memory.PutRequest{Project: s.project, Facts: facts}))
}

func (s factSuite) search(text string, limit int) []memory.Fact {
	s.t.Helper()
	found, err := s.store.Search(s.t.Context(), memory.SearchRequest{Project: s.project, Text: text, Limit: limit})
	must(s.t, err)
	// A shared store may also hold other clients' statements.
	return slices.DeleteFunc(found.Facts, func(f memory.Fact) bool { return f.External != "" })
}

func ids(facts []memory.Fact) []string {
	return lists.Map(facts, func(f memory.Fact) string { return f.ProposalID })
}

// finds checks all that a text finds, in any order.
func (s factSuite) finds(text string, want ...string) {
	s.t.Helper()
	got := slices.Sorted(slices.Values(ids(s.search(text, 100))))
	s.sameIDs(fmt.Sprintf("a search for %q", text), got, want)
}

// ranks checks the best that a text finds, in order.
func (s factSuite) ranks(text string, want ...string) {
	s.t.Helper()
	s.sameIDs(fmt.Sprintf("the top of a search for %.80q", text), ids(s.search(text, len(want))), want)
}

func (s factSuite) sameIDs(what string, got, want []string) {
	s.t.Helper()
	show := func(id string) string { return fmt.Sprintf("%s:%q", id, s.latest[id].Value) }
	if !slices.Equal(got, want) {
		s.t.Errorf("%s gave %v, want %v", what, lists.Map(got, show), lists.Map(want, show))
	}
}

func (s factSuite) roundTrip() {
	s.finds("retry")
	s.put()
	build := func() memory.Fact {
		return memory.Fact{
			ProposalID: "a", Version: 3, State: belief.ReliedUpon,
			Kind: memory.KindSkill, ApprovedBy: "user:ana", Doubt: "why", ManyValued: true,
			Claim: memory.Claim{Entity: "Retry", Relation: "waits_for", Value: "<2 s> & \"jitter\"\n抖动"},
			Evidence: []evidence.Ref{{
				ID: "ev_1", Kind: evidence.KindFile, Source: "repo", Locator: "retry.go:3-4", Path: "retry.go",
				FirstLine: 3, LastLine: 4, Hash: evidence.Digest("quoted"), Text: "quoted", Anchor: []byte{0, 255},
				Metadata: evidence.Metadata{Immutable: true, IndexedAt: time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC)},
			}},
		}
	}
	stored := build()
	s.put(stored)
	for _, text := range []string{"retry", "waits", "jitter"} {
		// Neither what was passed in nor what came out is the store's own memory.
		for _, ref := range stored.Evidence {
			clear(ref.Anchor)
		}
		clear(stored.Evidence)
		got := s.search(text, 10)
		for _, f := range got {
			for i, ref := range f.Evidence {
				f.Evidence[i].Metadata.IndexedAt = ref.Metadata.IndexedAt.UTC() // The zone is the store's to choose.
			}
		}
		if same(s.t, fmt.Sprintf("a search for %q", text), got, []memory.Fact{build()}); s.t.Failed() {
			return
		}
		stored = got[0]
	}
	s.finds("quoted")
}

func (s factSuite) versions() {
	s.put(fact("a", 2, "apple"))
	s.put(fact("a", 2, "pear"), fact("a", 1, "plum"))
	s.finds("apple", "a")
	s.finds("pear plum")

	s.put(fact("a", 5, "cherry"), fact("a", 4, "mango"))
	s.finds("apple mango")
	stale := fact("a", 6, "cherry")
	stale.State = belief.Stale
	s.put(stale)
	same(s.t, "facts", s.search("cherry module", 10), []memory.Fact{stale})
}

func (s factSuite) invalidated() {
	s.put(fact("a", 1, "apple"), fact("b", 1, "apple tree"))
	known, unknown := fact("a", 3, "apple"), fact("c", 3, "apple")
	known.State, unknown.State = belief.Invalidated, belief.Invalidated
	s.put(known, unknown)
	s.put(fact("a", 2, "apple"), fact("c", 2, "apple"))
	s.finds("apple", "b")
	s.ranks("apple", "b")
}

func (s factSuite) words() {
	s.put(
		fact("camel", 1, "maxRetryCount"), fact("snake", 1, "POOL_IDLE_TIMEOUT"), fact("acronym", 1, "HTTPServer"),
		fact("path", 1, "internal/billing/invoice.go"), fact("russian", 1, "Очередь задач"),
		fact("chinese", 1, "数据库连接池的上限是十"), fact("japanese", 1, "キャッシュは毎晩削除される"),
	)
	for _, c := range []struct{ text, id string }{
		{"retry", "camel"}, {"COUNT max", "camel"}, {"max_retry_count", "camel"}, {"maxretrycount", "camel"},
		{"idle", "snake"}, {"poolIdleTimeout", "snake"}, {"http", "acronym"}, {"server unheard", "acronym"},
		{"billing", "path"}, {"invoice.go", "path"}, {"ОЧЕРЕДЬ", "russian"},
		{"连接池", "chinese"}, {"池", "chinese"}, {"上限是多少？", "chinese"},
		{"キャッシュ", "japanese"}, {"削除", "japanese"},
	} {
		s.finds(c.text, c.id)
	}
	for _, text := range []string{"", " \n", "?!.", "unheard", "網絡"} {
		s.finds(text)
	}
}

func (s factSuite) ranking() {
	s.put(fact("one", 1, "gateway opens later"), fact("three", 1, "gateway token rotation"), fact("two", 1, "gateway token size"))
	for i := range 20 {
		s.put(fact(fmt.Sprint("filler", i), 1, fmt.Sprint("plain filler ", i)))
	}
	s.ranks("rotation gateway token", "three", "two", "one")
	s.ranks("token gateway rotation", "three")
	same(s.t, "facts within the limit", len(s.search("filler", 7)), 7)
}

func (s factSuite) commonWords() {
	s.put(fact("a", 1, "to be or not to be"), fact("b", 1, "apple"))
	s.finds("not to be", "a")
	s.finds("module", "a", "b")
}

func (s factSuite) longText() {
	s.put(fact("a", 1, "zebra crossing"), fact("b", 1, "apple"))
	var text strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&text, "word%d ", i)
	}
	s.ranks(text.String()+"zebra", "a")
}

func (s factSuite) textIsNotSyntax() {
	s.put(fact("a", 1, "apple"), fact("p", 1, "pear"))
	for _, text := range awkward {
		s.finds(text)
		s.finds(text+" apple "+text, "a")
	}
	for _, text := range []string{"apple AND pear", "apple NOT pear", "apple -pear", `"pear apple"`, "apple\x00pear"} {
		s.finds(text, "a", "p")
	}
}

func (s factSuite) projects() {
	other := factSuite{s.t, s.store, strings.ToLower(s.project), map[string]memory.Fact{}}
	s.put(fact("a", 2, "apple"))
	other.finds("apple")
	other.put(fact("a", 1, "pear"))
	other.finds("pear", "a")
	s.finds("pear")
	s.finds("apple", "a")
}

func (s factSuite) concurrent() {
	var wg sync.WaitGroup
	for racer := range racers {
		wg.Go(func() {
			facts := []memory.Fact{fact("shared", racer+1, fmt.Sprint("contested v", racer+1)), fact(fmt.Sprint(racer), 1, "apple")}
			if err := s.store.Put(s.t.Context(), memory.PutRequest{Project: s.project, Facts: facts}); err != nil {
				s.t.Error(err)
			}
			if _, err := s.store.Search(s.t.Context(), memory.SearchRequest{Project: s.project, Text: "apple", Limit: 1}); err != nil {
				s.t.Error(err)
			}
		})
	}
	wg.Wait()
	same(s.t, "facts", len(s.search("apple", 100)), racers)
	same(s.t, "the contested fact", s.search("contested", 10), []memory.Fact{fact("shared", racers, fmt.Sprint("contested v", racers))})
}

func (s factSuite) cancelled() {
	ctx := cancelled(s.t)
	wantError(s.t, s.store.Put(ctx, memory.PutRequest{Project: s.project, Facts: []memory.Fact{fact("a", 1, "apple")}}), context.Canceled)
	_, err := s.store.Search(ctx, memory.SearchRequest{Project: s.project, Text: "apple", Limit: 1})
	wantError(s.t, err, context.Canceled)
	s.finds("apple")
}
