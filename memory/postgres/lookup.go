package postgres

import (
	"cmp"
	"context"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/turns"
)

// lookup asks for the latest version of one record. A run does so around each decision,
// so those that wait at the same time share a query.
type lookup struct {
	journal.Query
	found []journal.Record
	err   error
}

func isLookup(q journal.Query) bool {
	if len(q.IDs) != 1 || q.Schema == "" || q.FromVersion > 0 || q.After > 0 || q.Before > 0 || q.TaskID+q.RunID+q.Key != "" {
		return false
	}
	// Text that the server refuses must not fail the others.
	text := strings.Join([]string{q.Project, string(q.Schema), q.IDs[0], q.State}, " ")
	return utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

func (s *Store) lookUp(ctx context.Context, q journal.Query) ([]journal.Record, error) {
	l := &lookup{Query: q}
	if s.turnIn(ctx) != nil {
		// The others may be waiting for the connection that the turn has.
		s.answer(ctx, []*lookup{l})
		return l.found, l.err
	}
	err := s.lookups.Do(ctx, l, func(take turns.Take[*lookup]) {
		// A commit wakes its runs together, and each looks something up next.
		runtime.Gosched()
		s.answer(take(ctx, func(*lookup) bool { return true }))
	})
	return l.found, cmp.Or(err, l.err)
}

func (s *Store) answer(ctx context.Context, group []*lookup) {
	var projects, schemas, ids, states []string
	for _, l := range group {
		projects, schemas, ids, states = append(projects, l.Project), append(schemas, string(l.Schema)), append(ids, l.IDs[0]), append(states, l.State)
	}
	err := s.read(ctx, func(rows pgx.Rows) error {
		for rows.Next() {
			var place int
			r, err := scanRecord(rows, &place)
			if err != nil {
				return err
			}
			group[place-1].found = []journal.Record{r}
		}
		return rows.Err()
		// The subqueries hide the arrays' lengths, for each of which the server would plan anew.
	}, `SELECT `+recordColumns+`, place FROM unnest((SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]))
			WITH ORDINALITY AS wanted (in_project, of_schema, with_id, in_state, place),
		LATERAL (SELECT * FROM craik_records WHERE project = in_project AND schema = of_schema AND id = with_id ORDER BY version DESC LIMIT 1) AS last
		WHERE in_state IN ('', state)`, projects, schemas, ids, states)
	for _, l := range group {
		l.err = err
	}
}
