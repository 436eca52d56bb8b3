package receipt

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/turns"
)

// Options holds a [Ledger]'s key.
type Options struct {
	// Key signs checkpoints, and encrypts control data that holds a secret. The
	// default is a new one, which lasts only as long as the Ledger: with a durable
	// store, use [LoadKey].
	Key Key
	// CheckKeyLate is for a process that decides one call and exits. The private half of
	// Key is then checked only before it signs or encrypts, as that takes longer than a decision.
	CheckKeyLate bool
}

// Ledger is a project's receipts and other records as a Merkle log. Its leaves hold
// their hashes and not their text, so a secret can be purged without breaking it.
// It is safe for concurrent use, and several processes can share one journal.
type Ledger struct {
	journal *journal.Journal
	*keyPair

	// writers has one process's writers take turns, and guards what follows.
	writers *turns.Queue[*pending]
	// head is the last leaf seen. If it is out of date the store says so.
	head *leaf
	// wary counts down the commits that expect another process to have moved the head.
	wary int

	// checkpoints take turns, or runs that end together would each read the same leaves.
	checkpoints *turns.Queue[struct{}]
}

// keyPair is a [Key] that is ready for use.
type keyPair struct {
	public   string
	signer   func() (note.Signer, error)
	verifier note.Verifier
}

// NewLedger returns the ledger that is kept in a journal, and that from then on
// seals whatever is appended to it. opts may be nil.
//
// It reads nothing from the store, and fails only for want of a sound key. Open one
// ledger on a journal: a later one takes over the sealing.
func NewLedger(j *journal.Journal, opts *Options) (*Ledger, error) {
	var key Key
	var err error
	if opts != nil && opts.Key != (Key{}) {
		key = opts.Key
	} else if key, err = NewKey(); err != nil {
		return nil, err
	}
	signer := sync.OnceValues(key.signer)
	if opts == nil || !opts.CheckKeyLate {
		if _, err := signer(); err != nil {
			return nil, err
		}
	}
	verifier, err := key.verifier()
	if err != nil {
		return nil, err
	}
	l := &Ledger{journal: j, keyPair: &keyPair{key.Public, signer, verifier}, writers: new(turns.Queue[*pending]), checkpoints: new(turns.Queue[struct{}])}
	j.Attach(key.Private, l.write)
	return l, nil
}

// Journal returns the journal that holds the ledger.
func (l *Ledger) Journal() *journal.Journal { return l.journal }

// PublicKey returns the key that checks this ledger's checkpoints and exports.
func (l *Ledger) PublicKey() string { return l.public }

// leaf seals one batch: its receipt, if it has one, and its other records. All
// leaves are versions of a single record, so the journal's compare-and-swap is what
// keeps the log from forking.
type leaf struct {
	journal.Header
	Seal
	Records []recordSeal `json:"records,omitempty"`
}

// Seal is the part of a leaf that the tree covers.
type Seal struct {
	ReceiptID      string `json:"receipt_id"`
	ReceiptVersion int    `json:"receipt_version"`
	PayloadHash    string `json:"payload_hash"`
	// Previous chains the leaves, which lets a check name the one that changed.
	Previous tlog.Hash `json:"previous_hash"`
	// RecordsHash covers the other records that were stored with the receipt.
	RecordsHash string `json:"records_hash,omitempty"`
}

const (
	leafID                    = "ledger"
	leafSchema journal.Schema = "craik.ledger_leaf"
)

func (l *leaf) Label() journal.Label { return journal.Label{Schema: leafSchema} }

func (s Seal) hash() tlog.Hash {
	lines := fmt.Appendf(nil, "%s\n%d\n%s\n%s\n", s.ReceiptID, s.ReceiptVersion, s.PayloadHash, s.Previous)
	if s.RecordsHash != "" {
		lines = fmt.Appendln(lines, s.RecordsHash)
	}
	return tlog.RecordHash(lines)
}

// Append stores a receipt, its leaf and any other entries in one batch, and
// returns once they are durable. The error wraps [journal.ErrConflict] only if
// the receipt or one of those entries was out of date.
//
// A receipt without an ID is given one.
func (l *Ledger) Append(ctx context.Context, r *Receipt, with ...journal.Entry) error {
	if r.ID == "" {
		r.ID = journal.NewID("rcpt")
	}
	return l.journal.Append(ctx, append(slices.Clip(with), r)...)
}

// List returns the matching receipts, in the order of their decisions.
func (l *Ledger) List(ctx context.Context, filter journal.Filter) ([]*Receipt, error) {
	// An outcome is a later version, which the journal would list in its own
	// place. Walking every version keeps each receipt where it was decided.
	filter.FromVersion = 1
	list := []*Receipt{}
	place := map[string]int{}
	for r, err := range journal.All[Receipt](ctx, l.journal, filter) {
		if err != nil {
			return nil, err
		}
		if i, ok := place[r.ID]; ok {
			list[i] = r
			continue
		}
		place[r.ID] = len(list)
		list = append(list, r)
	}
	if filter.Newest {
		slices.Reverse(list)
	}
	if filter.Limit > 0 {
		list = list[:min(len(list), filter.Limit)]
	}
	return list, nil
}
