package sqlite

import (
	"context"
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
	return c.exec("INSERT OR IGNORE INTO purged_facts SELECT number FROM facts WHERE project = ? AND id = ?", project, r.ID)
}

// commitAndScrub is commit for a change that may remove a secret, which do
// reports. The need to scrub is stored with the change, so a crash cannot lose it.
func (c *conn) commitAndScrub(do func() (secret bool, err error)) error {
	var secret bool
	err := c.commit(func() (err error) {
		if secret, err = do(); err != nil || !secret {
			return err
		}
		return c.exec("INSERT INTO scrubs_due DEFAULT VALUES")
	})
	if err != nil || !secret {
		return err
	}
	// The change is stored by now, so the rest is not the caller's to cancel.
	defer c.db.SetInterrupt(c.db.SetInterrupt(context.Background()))
	if err := c.scrub(patience); err != nil {
		return fmt.Errorf("the change is stored, but the old bytes may stay in the files until they are next opened: %w", err)
	}
	return nil
}

// resumeScrub finishes a scrub that was cut short. It waits for nobody, as a
// process that holds the lock may be scrubbing already. If it fails the scrub
// stays due, and the database is no less usable.
func (c *conn) resumeScrub() error {
	if due, err := c.number("SELECT max(number) FROM scrubs_due"); due == 0 {
		return err
	}
	if err := c.db.BusyTimeout(0); err != nil {
		return err
	}
	_ = c.scrub(0)
	return c.db.BusyTimeout(patience)
}

// scrub rewrites the files so that they hold nothing but current rows. Zeroing
// what is deleted does not suffice: SQLite leaves copies behind when it moves
// rows between pages, and the search index only marks its entries as deleted.
func (c *conn) scrub(wait time.Duration) error {
	due, err := c.number("SELECT max(number) FROM scrubs_due")
	if err != nil {
		return err
	}
	if err := c.loadFTS(); err != nil {
		return err
	}
	if err := c.db.Exec("INSERT INTO fact_index (fact_index) VALUES ('optimize'); VACUUM"); err != nil {
		return err
	}
	// A checkpoint waits for readers and writers, but not for another checkpoint.
	err = retryBusy(wait, func() error {
		_, _, err := c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
		return err
	})
	if err != nil {
		return err
	}
	return c.exec("DELETE FROM scrubs_due WHERE number <= ?", due)
}
