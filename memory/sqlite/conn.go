package sqlite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/ncruces/go-sqlite3"
)

const (
	// patience is how long a call waits for another process's lock.
	patience = time.Minute
	// maxValue keeps a value, and SQLite's copies of it, within the memory that
	// a connection may have.
	maxValue = 32 << 20
)

// conn is one connection, with what is worth keeping between calls.
type conn struct {
	file       *file
	db         *sqlite3.Conn
	statements map[string]*sqlite3.Stmt
	projects   map[string]int64
	hasFTS     bool
	// log is a stand-in that nothing writes to until the file has one.
	log *gatheredLog
}

func connect(ctx context.Context, f *file) (*conn, error) {
	if err := f.present(); err != nil {
		return nil, err
	}
	db, err := sqlite3.OpenFlags(gatheringURI(f.path), sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	c := &conn{file: f, db: db, statements: map[string]*sqlite3.Stmt{}, projects: map[string]int64{}, log: new(gatheredLog)}
	db.SetInterrupt(ctx)
	// SQLite does not wait for the lock when it switches a new file to its
	// write-ahead log, so of several first openers some must try again.
	if err := retryBusy(patience, c.setUp); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func retryBusy(wait time.Duration, try func() error) error {
	for start := time.Now(); ; time.Sleep(rand.N(5 * time.Millisecond)) {
		if err := try(); !errors.Is(err, sqlite3.BUSY) || time.Since(start) >= wait {
			return err
		}
	}
}

func (c *conn) setUp() error {
	if err := c.db.BusyTimeout(patience); err != nil {
		return err
	}
	// Without this, binding a value can make SQLite compile a statement again.
	if _, err := c.db.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true); err != nil {
		return err
	}
	const settings = `
		PRAGMA synchronous = FULL;
		PRAGMA fullfsync = ON;
		PRAGMA secure_delete = ON;
		PRAGMA journal_size_limit = 8388608`
	if err := c.db.Exec(settings); err != nil {
		return err
	}
	if err := c.upgrade(); err != nil {
		return err
	}
	if err := c.db.Exec("PRAGMA journal_mode = WAL; PRAGMA user_version"); err != nil {
		return err
	}
	opened, err := c.db.FileControl("main", sqlite3.FCNTL_JOURNAL_POINTER)
	if err != nil {
		return err
	}
	if log, ok := opened.(*gatheredLog); ok {
		c.log = log
	}
	return guardSideFiles(c.db.Filename("main").String())
}

func (c *conn) close() error {
	// What Close would report is the outcome of a statement's last run.
	for _, stmt := range c.statements {
		_ = stmt.Close()
	}
	c.db.SetInterrupt(context.Background())
	return c.db.Close()
}

// commit runs do in a write transaction.
func (c *conn) commit(do func() error) error {
	return c.transact("BEGIN IMMEDIATE", func() error {
		if err := do(); err != nil {
			return err
		}
		return c.file.present()
	})
}

func (c *conn) transact(begin string, do func() error) error {
	err := c.exec(begin)
	if err == nil {
		err = do()
	}
	// An interrupted COMMIT could report failure for what it had stored.
	defer c.db.SetInterrupt(c.db.SetInterrupt(context.Background()))
	if err == nil {
		err = c.log.gather(func() error { return c.exec("COMMIT") })
	}
	if err != nil && !c.db.GetAutocommit() {
		err = errors.Join(err, c.exec("ROLLBACK"))
	}
	return err
}

func (c *conn) exec(sql string, args ...any) error {
	return c.query(sql, args, func(*sqlite3.Stmt) bool { return true })
}

// number returns the first column of the first row, or 0 if there is none.
func (c *conn) number(sql string, args ...any) (n int64, err error) {
	err = c.query(sql, args, func(row *sqlite3.Stmt) bool {
		n = row.ColumnInt64(0)
		return false
	})
	return n, err
}

// query calls each for every row, until it returns false. The statement is kept,
// so sql must be one of a fixed few. An empty label is bound as NULL.
func (c *conn) query(sql string, args []any, each func(row *sqlite3.Stmt) bool) error {
	stmt := c.statements[sql]
	if stmt == nil {
		var err error
		if stmt, _, err = c.db.PrepareFlags(sql, sqlite3.PREPARE_PERSISTENT); err != nil {
			return err
		}
		c.statements[sql] = stmt
	}
	for i, arg := range args {
		if err := bind(stmt, i+1, arg); err != nil {
			return err
		}
	}
	for stmt.Step() {
		if !each(stmt) {
			break
		}
	}
	err := stmt.Err()
	if resetErr := stmt.Reset(); err == nil {
		err = resetErr
	}
	if len(args) > 0 && err == nil {
		err = stmt.ClearBindings()
	}
	return err
}

// label is text that is stored as NULL when empty, which keeps it out of its index.
type label string

func bind(stmt *sqlite3.Stmt, param int, arg any) error {
	switch v := arg.(type) {
	case bool:
		return stmt.BindBool(param, v)
	case int:
		return stmt.BindInt(param, v)
	case int64:
		return stmt.BindInt64(param, v)
	case label:
		if v == "" {
			return stmt.BindNull(param)
		}
		return bind(stmt, param, string(v))
	case string:
		if len(v) > maxValue {
			return tooLarge(len(v))
		}
		return stmt.BindText(param, v)
	case []byte:
		if len(v) > maxValue {
			return tooLarge(len(v))
		}
		return stmt.BindBlob(param, v)
	}
	return fmt.Errorf("parameter %d has a type that cannot be stored", param)
}

func tooLarge(size int) error {
	return fmt.Errorf("a value of %d bytes is over the limit of %d MiB", size, maxValue>>20)
}

// project returns the number that stands for a project, or 0 if nothing was
// ever stored in it.
func (c *conn) project(name string) (int64, error) {
	if number, ok := c.projects[name]; ok {
		return number, nil
	}
	number, err := c.number("SELECT number FROM projects WHERE name = ?", name)
	if number != 0 {
		c.projects[name] = number
	}
	return number, err
}

// addProject is project for a writer. It may be called once in a transaction: a
// second call would remember a number that a rollback can take back.
func (c *conn) addProject(name string) (int64, error) {
	if number, err := c.project(name); number != 0 || err != nil {
		return number, err
	}
	err := c.exec("INSERT INTO projects (name) VALUES (?)", name)
	return c.db.LastInsertRowID(), err
}

// texts returns the first column of each row.
func (c *conn) texts(sql string, args ...any) (column []string, err error) {
	err = c.query(sql, args, func(row *sqlite3.Stmt) bool {
		column = append(column, row.ColumnText(0))
		return true
	})
	return column, err
}
