package receipt

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/turns"
)

const (
	// groupBytes bounds what one commit takes, so that a small write does not wait long.
	groupBytes = 1 << 20
	// waryCommits is how many commits take the store's turn after another process wrote.
	waryCommits = 8
)

var errAbandoned = errors.New("the write that this one had joined ended in a panic")

// pending is a batch that waits for its place in the log.
type pending struct {
	batch journal.Batch
	leaf  leaf
	err   error
}

// write stores a batch of the journal together with the leaf that seals it. Whoever has
// the turn also stores the batches that wait, each with a leaf of its own.
func (l *Ledger) write(ctx context.Context, store journal.Store, batch journal.Batch) error {
	p := &pending{batch: batch, err: errAbandoned}
	for _, record := range batch.Records {
		// What a damaged key has encrypted could not be read once the key was restored.
		if len(record.Visible()) != len(record.Body) {
			if _, err := l.signer(); err != nil {
				return err
			}
		}
		if listed(record.Schema) {
			p.leaf.Records = append(p.leaf.Records, sealOf(record))
		}
	}
	p.leaf.RecordsHash = recordsHash(p.leaf.Records)
	if last := batch.Records[len(batch.Records)-1]; last.Schema == receiptSchema {
		p.leaf.ReceiptID, p.leaf.ReceiptVersion, p.leaf.PayloadHash = last.ID, last.Version, evidence.Digest(string(last.Body))
	} else if p.leaf.Records == nil {
		return store.Append(ctx, batch)
	}
	if err := batch.Check(); err != nil {
		return err
	}
	err := l.writers.Do(ctx, p, func(take turns.Take[*pending]) {
		// The longer the wait for the store's turn, the more there is to take.
		shared, group := ctx, []*pending{p}
		err := l.inTurn(ctx, store, func(ctx context.Context) error {
			shared, group = take(ctx, fitting(store))
			return l.extend(shared, store, group)
		})
		l.settle(shared, store, group, err, nil)
	})
	if err != nil {
		return err
	}
	return p.err
}

// fitting returns the test of whether one more batch can join a commit.
func fitting(store journal.Store) func(*pending) bool {
	_, groups := store.(journal.Sequencer)
	named, size := map[recordName]bool{}, 0
	return func(p *pending) bool {
		for _, r := range p.batch.Records {
			name := recordName{r.Schema, r.ID}
			if named[name] {
				return false
			}
			named[name], size = true, size+len(r.Body)
		}
		return groups && len(p.batch.Purges) == 0 && size <= groupBytes
	}
}

// settle tells each batch of a group how it fared, after an attempt that ended in err.
// It halves a group that fails until the batch at fault is alone. doubt is an earlier
// error that was no conflict, after which the batches may be stored already.
func (l *Ledger) settle(ctx context.Context, store journal.Store, group []*pending, err, doubt error) {
	attempt := func(group []*pending) error {
		return l.inTurn(ctx, store, func(ctx context.Context) error { return l.extend(ctx, store, group) })
	}
	if errors.Is(err, journal.ErrConflict) {
		err = l.overtake(ctx, group, err, attempt)
	}
	if doubt == nil && !errors.Is(err, journal.ErrConflict) {
		doubt = err
	}
	if err != nil && len(group) > 1 {
		// If the store cannot be read either, no one batch is at fault.
		if err = l.readHead(ctx); err == nil {
			for _, half := range [][]*pending{group[:len(group)/2], group[len(group)/2:]} {
				l.settle(ctx, store, half, attempt(half), doubt)
			}
			return
		}
	}
	if doubt != nil && errors.Is(err, journal.ErrConflict) {
		err = doubt
	}
	for _, p := range group {
		p.err = err
	}
}

// overtake tries again for as long as a conflict comes from other processes' leaves.
func (l *Ledger) overtake(ctx context.Context, group []*pending, conflict error, attempt func([]*pending) error) error {
	var callers error
	lost := 0
	err := journal.Retry(ctx, func() error {
		tried := l.head.Version
		if err := l.readHead(ctx); err != nil {
			return err
		}
		// Waiting for the head to rest would hide a conflict for as long as other
		// processes keep writing.
		stale := l.head.Version == tried
		for i := 0; lost > 0 && !stale && i < len(group); i++ {
			var err error
			if stale, err = l.outOfDate(ctx, group[i].batch.Records); err != nil {
				return err
			}
		}
		if lost++; stale {
			callers = conflict
			return nil
		}
		conflict = attempt(group)
		return conflict
	})
	return errors.Join(err, callers)
}

// inTurn calls write with a head to build on. Where other processes have been writing,
// it reads the head anew, and has the store keep them waiting if it can.
func (l *Ledger) inTurn(ctx context.Context, store journal.Store, write func(context.Context) error) error {
	afresh := func(ctx context.Context) error {
		if err := l.readHead(ctx); err != nil {
			return err
		}
		return write(ctx)
	}
	switch sequencer, ok := store.(journal.Sequencer); {
	case ok && l.wary > 0:
		l.wary--
		return sequencer.InTurn(ctx, l.journal.Project(), afresh)
	case l.head == nil || l.wary > 0:
		l.wary = 0
		return afresh(ctx)
	}
	return write(ctx)
}

// outOfDate reports whether another writer has changed a caller's entries.
func (l *Ledger) outOfDate(ctx context.Context, records []journal.Record) (bool, error) {
	for _, r := range records {
		stored, err := l.journal.Records(ctx, r.Schema, journal.Filter{IDs: []string{r.ID}})
		if err != nil || len(stored) > 0 && stored[0].Version != r.Version-1 {
			return true, err
		}
	}
	return false, nil
}

func (l *Ledger) readHead(ctx context.Context) error {
	head, err := journal.Last[leaf](ctx, l.journal, journal.Filter{IDs: []string{leafID}})
	if err != nil {
		return err
	}
	if head == nil {
		head = &leaf{Header: journal.Header{ID: leafID}}
	}
	if l.head != nil && l.head.Version != head.Version {
		l.wary = waryCommits
	}
	l.head = head
	return nil
}

// extend encodes the leaves itself: they hold only IDs and hashes, which redaction
// must not touch.
func (l *Ledger) extend(ctx context.Context, store journal.Store, group []*pending) error {
	all := journal.Batch{Project: l.journal.Project(), Purges: group[0].batch.Purges, Successive: len(group) > 1}
	head, now := l.head, l.journal.Now()
	for _, p := range group {
		next := p.leaf
		next.Header = journal.Header{Schema: leafSchema, ID: leafID, Version: head.Version + 1, CreatedAt: now}
		if head.Version > 0 {
			next.Previous, next.CreatedAt, next.UpdatedAt = head.hash(), head.CreatedAt, now
		}
		body, err := json.Marshal(&next)
		if err != nil {
			return err
		}
		all.Records = append(append(all.Records, p.batch.Records...), journal.Record{Schema: leafSchema, ID: leafID, Version: next.Version, Body: body})
		head = &next
	}
	if err := store.Append(ctx, all); err != nil {
		return err
	}
	l.head = head
	return nil
}
