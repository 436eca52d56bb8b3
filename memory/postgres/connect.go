package postgres

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Whatever the database's default is, a write must be durable and see earlier ones.
// Each transaction says so itself, since behind a pooler a session keeps nothing.
const (
	beginWrite = "BEGIN ISOLATION LEVEL READ COMMITTED"
	beDurable  = "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)

var errPooled = errors.New("the connection is a pooler's")

// connect makes the pool, and brings the database to the current format. Behind a pooler
// such as PgBouncer each transaction may be in another session, so nothing is prepared.
func (s *Store) connect(ctx context.Context, config *pgxpool.Config) error {
	direct := config.Copy()
	// A pooler makes up the process ID that it greets a client with.
	direct.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if s.opened.Load() {
			return nil
		}
		var pid uint32
		err := conn.QueryRow(ctx, "SELECT pg_backend_pid()::bigint", pgx.QueryExecModeExec).Scan(&pid)
		if err == nil && pid != conn.PgConn().PID() {
			return errPooled
		}
		return err
	}
	err := s.open(ctx, direct)
	path, hasPath := config.ConnConfig.RuntimeParams["search_path"]
	// PgBouncer refuses a search path as a violation of the protocol.
	if refused, ok := errors.AsType[*pgconn.PgError](err); !errors.Is(err, errPooled) && (!ok || !hasPath || refused.Code != "08P01") {
		return err
	}
	if hasPath {
		delete(config.ConnConfig.RuntimeParams, "search_path")
		s.setPath = "SELECT set_config('search_path', E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(path) + "', true)"
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	return s.open(ctx, config)
}

func (s *Store) open(ctx context.Context, config *pgxpool.Config) (err error) {
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	if err := s.upgrade(ctx); err != nil {
		s.pool.Close()
		return err
	}
	s.opened.Store(true)
	return nil
}

// statements starts a list of statements that go to the server in one round trip.
func (s *Store) statements(first ...string) *pgx.Batch {
	var batch pgx.Batch
	for _, sql := range append(first, s.setPath) {
		if sql != "" {
			batch.Queue(sql)
		}
	}
	return &batch
}

// read runs one query, in the turn that ctx carries if there is one.
func (s *Store) read(ctx context.Context, scan func(pgx.Rows) error, sql string, args ...any) error {
	if t := s.turnIn(ctx); t != nil {
		return s.readInTurn(ctx, t, scan, sql, args)
	}
	batch := s.statements()
	batch.Queue(sql, args...).Query(scan)
	return s.pool.SendBatch(ctx, batch).Close()
}

// write commits the statements that queue adds. That ends any turn that ctx carries.
func (s *Store) write(ctx context.Context, queue func(*pgx.Batch)) error {
	batch, send := s.statements(beginWrite, beDurable), s.pool.SendBatch
	if t := s.turnIn(ctx); t != nil {
		defer t.end()
		if t.conn != nil {
			batch, send = new(pgx.Batch), t.conn.SendBatch
		}
	}
	queue(batch)
	batch.Queue("COMMIT")
	return send(ctx, batch).Close()
}

// transact runs do in a transaction, which the statements of begin start.
func (s *Store) transact(ctx context.Context, do func(pgx.Tx) error, begin ...string) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: strings.Join(append(begin, s.setPath), ";")}, do)
}
