package memorytest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/lists"
)

// TestJournal checks the contract of [journal.Store]. That a purge leaves no
// bytes in the files is for the backend's own tests.
func TestJournal(t *testing.T, open func(t *testing.T) journal.Store) {
	for _, test := range []struct {
		name string
		run  func(recordSuite)
		rule string
	}{
		{"RoundTrip", recordSuite.roundTrip, "a record comes back whole, as a copy"},
		{"Versions", recordSuite.versions, "a version that is not the next for its schema and ID is a conflict"},
		{"AllOrNone", recordSuite.allOrNone, "a batch is stored whole or not at all"},
		{"Successive", recordSuite.successive, "a successive batch may hold several versions of a record, with no gap"},
		{"Filters", recordSuite.filters, "records come in the order of Seq, and without FromVersion only each latest version can match"},
		{"ManyIDs", recordSuite.manyIDs, "a filter may have any number of IDs"},
		{"LabelsAreText", recordSuite.labelsAreText, "IDs and labels are compared exactly, as text"},
		{"Projects", recordSuite.projects, "projects are kept apart, also when their names differ only in letter case"},
		{"Purge", recordSuite.purge, "a purge replaces a stored version's key and body, and stands or falls with its batch"},
		{"OneRacerWins", recordSuite.oneRacerWins, "of racing batches with the same version, one is stored and the others conflict"},
		{"FollowerMissesNothing", recordSuite.followerMissesNothing, "Seq grows in the order of commits"},
		{"Cancelled", recordSuite.cancelled, "a call whose context has ended returns its error and stores nothing"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := recordSuite{t, open(t), newProject()}
			defer explain(t, test.rule)
			test.run(s)
		})
	}
}

type recordSuite struct {
	t       *testing.T
	store   journal.Store
	project string
}

const (
	note journal.Schema = "test.note"
	task journal.Schema = "test.task"
)

func record(schema journal.Schema, id string, version int) journal.Record {
	return journal.Record{Schema: schema, ID: id, Version: version, Body: fmt.Appendf(nil, `{"version":%d}`, version)}
}

func (s recordSuite) append(records ...journal.Record) error {
	return s.store.Append(s.t.Context(), journal.Batch{Project: s.project, Records: records})
}

func (s recordSuite) list(schema journal.Schema, filter journal.Filter) []journal.Record {
	s.t.Helper()
	records, err := s.store.List(s.t.Context(), journal.Query{Project: s.project, Schema: schema, Filter: filter})
	must(s.t, err)
	return records
}

// want compares a list with IDs and versions that are written as "a1 b2".
func (s recordSuite) want(schema journal.Schema, filter journal.Filter, want string) {
	s.t.Helper()
	got := lists.Map(s.list(schema, filter), func(r journal.Record) string { return fmt.Sprint(r.ID, r.Version) })
	same(s.t, fmt.Sprintf("%q %+v", schema, filter), strings.Join(got, " "), want)
}

func (s recordSuite) roundTrip() {
	s.want(note, journal.Filter{}, "")
	for id, body := range map[string]string{
		"exact": "{ \"z\": 1.50,\r\n \"a\": \"\\u0000 <é> 数\", \"a\": null }",
		"large": `"` + strings.Repeat("0123456789", 500_000) + `"`,
	} {
		r := journal.Record{Schema: note, ID: id, Version: 1, TaskID: "t", RunID: "r", Key: "k", State: "s", Body: []byte(body)}
		must(s.t, s.append(r))
		// Neither what was passed in nor what came out is the store's own memory.
		clear(r.Body)
		for range 2 {
			got := s.list(note, journal.Filter{IDs: []string{id}})
			if len(got) != 1 || string(got[0].Body) != body {
				s.t.Fatalf("the %s body did not come back byte for byte", id)
			}
			clear(got[0].Body)
			r.Seq, r.Body, got[0].Body = got[0].Seq, nil, nil
			same(s.t, "record", got[0], r)
		}
	}
}

func (s recordSuite) versions() {
	for _, version := range []int{-1, 0, 2} {
		wantError(s.t, s.append(record(note, "a", version)), journal.ErrConflict)
	}
	must(s.t, s.append(record(note, "a", 1)))
	must(s.t, s.append(record(note, "a", 2)))
	for _, version := range []int{1, 2, 4} {
		wantError(s.t, s.append(record(note, "a", version)), journal.ErrConflict)
	}
	// Another schema or letter case makes another record.
	must(s.t, s.append(record(task, "a", 1), record(note, "A", 1)))
	s.want("", journal.Filter{FromVersion: 1}, "a1 a2 a1 A1")
}

func (s recordSuite) allOrNone() {
	must(s.t, s.append())
	must(s.t, s.append(record(note, "a", 1), record(note, "b", 1)))
	wantError(s.t, s.append(record(note, "c", 1), record(note, "a", 2), record(note, "b", 1)), journal.ErrConflict)
	if s.append(record(note, "c", 1), record(note, "c", 1)) == nil {
		s.t.Error("a batch stored one version twice")
	}
	s.want(note, journal.Filter{}, "a1 b1")
	s.want(note, journal.Filter{FromVersion: 1}, "a1 b1")
}

func (s recordSuite) filters() {
	for _, r := range []journal.Record{
		{Schema: note, ID: "b", Version: 1, TaskID: "t1", RunID: "r1", Key: "k1", State: "open"},
		{Schema: note, ID: "a", Version: 1, TaskID: "t1", RunID: "r2", Key: "k2", State: "open"},
		{Schema: task, ID: "x", Version: 1, TaskID: "t1", RunID: "r1", Key: "k1", State: "open"},
		{Schema: note, ID: "b", Version: 2, TaskID: "t2", RunID: "r3", Key: "k3", State: "done"},
		{Schema: note, ID: "c", Version: 1},
		{Schema: note, ID: "b", Version: 3, TaskID: "t1", RunID: "r3", Key: "k2", State: "done"},
	} {
		r.Body = []byte("{}")
		must(s.t, s.append(r))
	}
	type filter = journal.Filter
	all := s.list("", filter{FromVersion: 1})
	if len(all) != 6 {
		s.t.Fatalf("got %d of 6 records", len(all))
	}
	b := []string{"b"}

	s.want(note, filter{}, "a1 c1 b3")
	s.want("", filter{}, "a1 x1 c1 b3")
	s.want("test.other", filter{}, "")
	s.want(note, filter{IDs: []string{}}, "a1 c1 b3")
	s.want(note, filter{IDs: []string{"b", "x", "a", "b", "missing"}}, "a1 b3")
	s.want("", filter{IDs: []string{"b", "x"}}, "x1 b3")
	s.want(note, filter{TaskID: "t1"}, "a1 b3")
	s.want(note, filter{RunID: "r3"}, "b3")
	s.want(note, filter{Key: "k2"}, "a1 b3")
	s.want(note, filter{TaskID: "t1", Key: "k2", State: "done"}, "b3")
	s.want("", filter{State: "open"}, "a1 x1")

	// An older version never stands in for the latest.
	for _, f := range []filter{{TaskID: "t2"}, {RunID: "r1"}, {Key: "k1"}, {IDs: b, State: "open"}} {
		s.want(note, f, "")
	}

	s.want(note, filter{FromVersion: 1}, "b1 a1 b2 c1 b3")
	s.want(note, filter{FromVersion: 2}, "b2 b3")
	s.want(note, filter{FromVersion: 1, State: "open"}, "b1 a1")
	s.want("", filter{FromVersion: 1, RunID: "r1"}, "b1 x1")
	s.want(note, filter{FromVersion: 2, IDs: b, Limit: 1}, "b2")
	s.want(note, filter{FromVersion: 4, IDs: b}, "")
	s.want(note, filter{FromVersion: 1, IDs: b, Newest: true, Limit: 2}, "b3 b2")
	s.want(note, filter{FromVersion: 1, IDs: b, After: all[0].Seq, Limit: 1}, "b2")
	s.want(note, filter{FromVersion: 1, IDs: []string{"a", "b"}, Limit: 3}, "b1 a1 b2")

	s.want("", filter{After: all[2].Seq}, "c1 b3")
	s.want(note, filter{After: all[5].Seq, IDs: b}, "")
	s.want("", filter{After: all[1].Seq, Newest: true}, "b3 c1 x1")
	s.want("", filter{Limit: 2}, "a1 x1")
	s.want(note, filter{Newest: true, Limit: 1, State: "open"}, "a1")
}

func (s recordSuite) manyIDs() {
	// More than SQLite or PostgreSQL takes as parameters.
	ids := make([]string, 70_000)
	for i := range ids {
		ids[i] = fmt.Sprint(i, "v")
	}
	must(s.t, s.append(record(note, "69999v", 1), record(note, "other", 1), record(note, "0v", 1)))
	got := lists.Map(s.list(note, journal.Filter{IDs: ids}), func(r journal.Record) string { return r.ID })
	same(s.t, "IDs", got, []string{"69999v", "0v"})
}

func (s recordSuite) labelsAreText() {
	texts := append([]string{"1", "01", "1.0", "k", "K", "k ", "null"}, awkward...)
	for _, text := range texts {
		must(s.t, s.append(journal.Record{
			Schema: note, ID: text, Version: 1, TaskID: text, RunID: text, Key: text, State: text, Body: []byte("{}"),
		}))
	}
	for _, text := range texts {
		for _, f := range []journal.Filter{{IDs: []string{text}}, {TaskID: text}, {RunID: text}, {Key: text}, {State: text}} {
			s.want(note, f, text+"1")
		}
	}
}

func (s recordSuite) projects() {
	other := recordSuite{s.t, s.store, strings.ToLower(s.project)}
	must(s.t, s.append(record(note, "a", 1)))
	must(s.t, s.append(record(note, "a", 2), record(note, "b", 1)))
	other.want("", journal.Filter{}, "")
	must(s.t, other.append(record(note, "a", 1)))
	other.want(note, journal.Filter{IDs: []string{"a", "b"}}, "a1")
	s.want("", journal.Filter{}, "a2 b1")
	purge := journal.Batch{Project: other.project, Purges: []journal.Record{record(note, "b", 1)}}
	wantError(s.t, s.store.Append(s.t.Context(), purge), journal.ErrNotFound)
}

func (s recordSuite) purge() {
	leak := journal.Record{Schema: note, ID: "a", Version: 1, TaskID: "t", Key: "leak", State: "open", Body: []byte(`"leak"`)}
	must(s.t, s.append(leak))
	leak.Version = 2
	must(s.t, s.append(leak))
	history := journal.Filter{FromVersion: 1}
	want := s.list(note, history)

	clean := journal.Record{Schema: note, ID: "a", Version: 1, Key: "clean", Body: []byte(`"clean"`)}
	purge := func(with journal.Record, purges ...journal.Record) error {
		return s.store.Append(s.t.Context(), journal.Batch{Project: s.project, Records: []journal.Record{with}, Purges: purges})
	}
	wantError(s.t, purge(record(task, "receipt", 1), clean, record(note, "a", 3)), journal.ErrNotFound)
	wantError(s.t, purge(record(task, "receipt", 2), clean), journal.ErrConflict)
	same(s.t, "records after failed purges", s.list("", history), want)

	must(s.t, purge(record(task, "receipt", 1), clean))
	want[0].Key, want[0].Body = clean.Key, clean.Body
	same(s.t, "records after a purge", s.list(note, history), want)
	s.want(task, journal.Filter{}, "receipt1")

	clean.Version = 2
	must(s.t, s.store.Append(s.t.Context(), journal.Batch{Project: s.project, Purges: []journal.Record{clean}}))
	s.want(note, journal.Filter{Key: "leak", FromVersion: 1}, "")
	s.want(note, journal.Filter{Key: "clean"}, "a2")
}

func (s recordSuite) oneRacerWins() {
	for version := 1; version <= 5; version++ {
		var wins atomic.Int32
		var wg sync.WaitGroup
		for racer := range racers {
			wg.Go(func() {
				err := s.append(record(task, fmt.Sprint(version, "by", racer), 1), record(note, "head", version))
				if err == nil {
					wins.Add(1)
				} else if !errors.Is(err, journal.ErrConflict) {
					s.t.Error(err)
				}
			})
		}
		wg.Wait()
		same(s.t, "winners", wins.Load(), 1)
		same(s.t, "records beside the contested one", len(s.list(task, journal.Filter{})), version)
	}
}

// followerMissesNothing fails if Seq is not in the order of commits.
func (s recordSuite) followerMissesNothing() {
	const each = 15
	var wg sync.WaitGroup
	defer wg.Wait()
	var finished atomic.Int32
	for racer := range racers {
		wg.Go(func() {
			defer finished.Add(1)
			for i := range each {
				if err := s.append(record(note, fmt.Sprint(racer, "-", i), 1)); err != nil {
					s.t.Error(err)
				}
			}
		})
	}
	seen, after := 0, int64(0)
	for last := false; !last; {
		last = finished.Load() == racers
		for _, r := range s.list(note, journal.Filter{After: after}) {
			if r.Seq <= after {
				s.t.Fatalf("Seq %d came after %d", r.Seq, after)
			}
			seen, after = seen+1, r.Seq
		}
	}
	same(s.t, "records seen", seen, racers*each)
}

func (s recordSuite) cancelled() {
	ctx := cancelled(s.t)
	wantError(s.t, s.store.Append(ctx, journal.Batch{Project: s.project, Records: []journal.Record{record(note, "a", 1)}}), context.Canceled)
	_, err := s.store.List(ctx, journal.Query{Project: s.project})
	wantError(s.t, err, context.Canceled)
	s.want("", journal.Filter{}, "")
}

func (s recordSuite) successive() {
	sequencer, ok := s.store.(journal.Sequencer)
	if !ok {
		s.t.Skip("the store is no journal.Sequencer")
	}
	inTurn := func(records ...journal.Record) error {
		return sequencer.InTurn(s.t.Context(), s.project, func(ctx context.Context) error {
			if _, err := s.store.List(ctx, journal.Query{Project: s.project, Schema: note, Filter: journal.Filter{IDs: []string{"a"}}}); err != nil {
				return err
			}
			return s.store.Append(ctx, journal.Batch{Project: s.project, Records: records, Successive: true})
		})
	}
	must(s.t, s.append(record(note, "a", 1)))
	must(s.t, inTurn(record(note, "a", 2), record(note, "b", 1), record(note, "a", 3), record(note, "b", 2)))
	wantError(s.t, inTurn(record(note, "c", 1), record(note, "a", 3), record(note, "a", 4)), journal.ErrConflict)
	if inTurn(record(note, "a", 4), record(note, "a", 6)) == nil {
		s.t.Error("a batch that skips a version was stored")
	}
	must(s.t, s.append(record(note, "c", 1)))
	s.want(note, journal.Filter{}, "a3 b2 c1")
	s.want(note, journal.Filter{FromVersion: 1}, "a1 a2 b1 a3 b2 c1")
}
