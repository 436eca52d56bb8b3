package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

func (c *conn) purge(project int64, r journal.Record) error {
	err := c.exec("UPDATE records SET key = ?, body = ? WHERE project = ? AND schema = ? AND id = ? AND version = ?",
		label(r.Key), r.Body, project, string(r.Schema), r.ID, r.Version)
	if err != nil {
		return err
	}
	if c.db.Changes() == 0 {
		return fmt.Errorf("purge version %d of %s %s: %w", r.Version, r.Schema, r.ID, journal.ErrNotFound)
	}
	// A fact made from this record holds the same text, until Put replaces it.
	return c.exec("INSERT OR IGNORE INTO purged SELECT project, id FROM facts WHERE project = ? AND id = ?", project, r.ID)
}

// scrub rewrites the files so that they hold nothing but current rows. Zeroing
// what is deleted does not suffice: SQLite leaves copies behind when it moves
// rows between pages, and the search index only marks its entries as deleted.
func (c *conn) scrub() error {
	// The change is stored by now, so the rest is not the caller's to cancel.
	defer c.db.SetInterrupt(c.db.SetInterrupt(context.Background()))
	err := c.loadFTS()
	if err == nil {
		err = c.db.Exec("INSERT INTO fact_index (fact_index) VALUES ('optimize'); VACUUM")
	}
	if err == nil {
		err = c.emptyLog()
	}
	if err != nil {
		return fmt.Errorf("the change is stored, but its old bytes may remain in the files; purge again: %w", err)
	}
	return nil
}

// emptyLog moves the write-ahead log into the database and cuts it to nothing.
func (c *conn) emptyLog() error {
	// SQLite waits here for readers and writers, but not for another checkpoint.
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		_, _, err := c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
		if !errors.Is(err, sqlite3.BUSY) || time.Since(start) > patience {
			return err
		}
	}
}
