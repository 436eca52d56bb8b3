package sqlite

import (
	"fmt"
	"testing"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// steps returns how many instructions SQLite has run since the last call. Unlike
// a time, that is the same on every machine.
func steps(s *Store) (n int) {
	for _, c := range s.idle {
		for _, stmt := range c.statements {
			n += stmt.Status(sqlite3.STMTSTATUS_VM_STEP, true)
		}
	}
	return n
}

func TestWorkDoesNotGrowWithTheStore(t *testing.T) {
	type filter = journal.Filter
	measure := func(size int) map[string]int {
		s := open(t, newPath(t))
		// The needle is in the middle, so that no scan meets it early.
		fill(t, s, size, func(n int) journal.Batch {
			hay := journal.Record{Schema: "note", ID: fmt.Sprint(n), Version: 1, TaskID: "big", RunID: "big", Key: "big", State: "big"}
			head := hay
			head.Schema, head.ID, head.Version = "head", "head", n
			if n != size/2 {
				return batch(hay, head)
			}
			needle := journal.Record{Schema: "note", ID: "needle", Version: 1, TaskID: "t", RunID: "r", Key: "k", State: "s"}
			return batch(needle, head, journal.Record{Schema: "handoff", ID: "h", Version: 1, TaskID: "big"})
		})
		head := []string{"head"}
		middle := list(t, s, "head", filter{IDs: head, FromVersion: size / 2, Limit: 1})[0].Seq

		work := map[string]int{}
		try := func(name string, schema journal.Schema, f filter) {
			for _, schema := range []journal.Schema{schema, ""} {
				for _, f.Newest = range []bool{false, true} {
					steps(s)
					require.NotEmpty(t, list(t, s, schema, f), name)
					work[fmt.Sprint(name, " in ", schema, " newest=", f.Newest)] = steps(s)
				}
			}
		}
		for name, f := range map[string]filter{
			"id": {IDs: []string{"needle", "7"}}, "task": {TaskID: "t"}, "run": {RunID: "r"}, "key": {Key: "k"}, "state": {State: "s"},
			"run in a large task": {RunID: "r", TaskID: "t", State: "s"},
			"page":                {Limit: 5, After: middle},
			"page of a task":      {Limit: 5, After: middle, TaskID: "big"},
		} {
			try(name, "note", f)
			f.FromVersion = 1
			try("history by "+name, "note", f)
		}
		try("head", "head", filter{IDs: head})
		try("one version", "head", filter{IDs: head, FromVersion: size / 2, Limit: 1})
		try("page of versions", "head", filter{IDs: head, FromVersion: 1, After: middle, Limit: 5})
		try("latest of many versions", "head", filter{Limit: 5})
		try("rare schema in a large task", "handoff", filter{TaskID: "big", Limit: 5})

		require.NoError(t, s.Append(t.Context(), batch(journal.Record{Schema: "head", ID: "head", Version: size + 1})))
		work["append"] = steps(s)
		return work
	}
	assert.Equal(t, measure(40), measure(2000))
}
