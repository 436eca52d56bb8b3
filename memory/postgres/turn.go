package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// turn is a transaction that holds a project's lock. It begins with its first read, in the
// same round trip, since other processes wait out each one that is made under the lock.
type turn struct {
	project string
	conn    *pgxpool.Conn
	over    bool
}

type turnKey struct{ store *Store }

// InTurn implements [journal.Sequencer]. The server takes the turn away from a worker
// that stalls in it for five seconds, whose write then goes on without one.
func (s *Store) InTurn(ctx context.Context, project string, write func(context.Context) error) error {
	t := &turn{project: project}
	defer t.end()
	return write(context.WithValue(ctx, turnKey{s}, t))
}

// turnIn returns the turn that a context carries, unless it is over.
func (s *Store) turnIn(ctx context.Context) *turn {
	if t, _ := ctx.Value(turnKey{s}).(*turn); t != nil && !t.over {
		return t
	}
	return nil
}

// readInTurn ends the turn if the read fails.
func (s *Store) readInTurn(ctx context.Context, t *turn, scan func(pgx.Rows) error, sql string, args []any) (err error) {
	batch := new(pgx.Batch)
	if t.conn == nil {
		if t.conn, err = s.pool.Acquire(ctx); err != nil {
			return err
		}
		batch = s.statements(beginWrite, beDurable, "SET LOCAL idle_in_transaction_session_timeout = '5s'")
		// Those who wait for a row's lock are all woken by each change of it, and for this one in order.
		batch.Queue("SELECT pg_advisory_xact_lock('craik_projects'::regclass::oid::integer, hashtext($1))", t.project)
	}
	batch.Queue(sql, args...).Query(scan)
	if err = t.conn.SendBatch(ctx, batch).Close(); err != nil {
		t.end()
	}
	return err
}

func (t *turn) end() {
	if t.over = true; t.conn == nil {
		return
	}
	if t.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_, _ = t.conn.Exec(ctx, "ROLLBACK") // The pool closes a connection on which this fails.
	}
	t.conn.Release()
	t.conn = nil
}
