package receipt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
)

// Options configures a [Ledger].
type Options struct {
	// Key signs checkpoints. The default is a new one, which lasts only as long
	// as the Ledger: with a durable store, use [LoadKey].
	Key Key
}

// Ledger is a project's receipts as a Merkle log. Its leaves hold the receipts'
// hashes and not their text, so a secret can be purged without breaking it. It
// is safe for concurrent use, and several processes can share one journal.
type Ledger struct {
	journal  *journal.Journal
	public   string
	signer   note.Signer
	verifier note.Verifier

	// mu spares one process's writers from conflicting with each other.
	mu sync.Mutex
	// head is the last leaf seen. If it is out of date the store says so.
	head *leaf
}

// NewLedger returns the ledger that is kept in a journal. opts may be nil.
func NewLedger(j *journal.Journal, opts *Options) (*Ledger, error) {
	var key Key
	var err error
	if opts != nil && opts.Key != (Key{}) {
		key = opts.Key
	} else if key, err = NewKey(); err != nil {
		return nil, err
	}
	signer, err := note.NewSigner(key.Private)
	if err != nil {
		return nil, fmt.Errorf("the ledger's private key: %w", err)
	}
	verifier, err := note.NewVerifier(key.Public)
	if err != nil {
		return nil, fmt.Errorf("the ledger's public key: %w", err)
	}
	if verifier.KeyHash() != signer.KeyHash() {
		return nil, errors.New("the ledger's public key does not belong to its private key")
	}
	return &Ledger{journal: j, public: key.Public, signer: signer, verifier: verifier}, nil
}

// Journal returns the journal that holds the ledger.
func (l *Ledger) Journal() *journal.Journal { return l.journal }

// PublicKey returns the key that checks this ledger's checkpoints and exports.
func (l *Ledger) PublicKey() string { return l.public }

// leaf seals one version of one receipt. All leaves are versions of a single
// record, so the journal's compare-and-swap is what keeps the log from forking.
type leaf struct {
	journal.Header
	Seal
}

// Seal is the part of a leaf that the tree covers.
type Seal struct {
	ReceiptID      string `json:"receipt_id"`
	ReceiptVersion int    `json:"receipt_version"`
	PayloadHash    string `json:"payload_hash"`
	// Previous chains the leaves, which lets a check name the one that changed.
	Previous tlog.Hash `json:"previous_hash"`
}

const leafID = "ledger"

func (l *leaf) Label() journal.Label { return journal.Label{Schema: "craik.ledger_leaf"} }

func (s Seal) hash() tlog.Hash {
	return tlog.RecordHash(fmt.Appendf(nil, "%s\n%d\n%s\n%s\n", s.ReceiptID, s.ReceiptVersion, s.PayloadHash, s.Previous))
}

// Append stores a receipt, its leaf and any other entries in one batch, and
// returns once they are durable. The error wraps [journal.ErrConflict] only if
// the receipt or one of those entries was out of date.
func (l *Ledger) Append(ctx context.Context, r *Receipt, with ...journal.Entry) error {
	return l.append(ctx, r, with, nil)
}

func (l *Ledger) append(ctx context.Context, r *Receipt, with []journal.Entry, purges []journal.Record) error {
	if r.ID == "" {
		r.ID = journal.NewID("rcpt")
	}
	l.mu.Lock()
	defer l.mu.Unlock()

	var callersConflict error
	err := journal.Retry(ctx, func() error {
		if l.head == nil {
			if err := l.readHead(ctx); err != nil {
				return err
			}
		}
		tried := l.head.Version
		conflict := l.extend(ctx, r, with, purges)
		if !errors.Is(conflict, journal.ErrConflict) {
			return conflict
		}
		// Waiting for the head to rest would hide a conflict for as long as other
		// processes keep writing.
		stale, err := l.outOfDate(ctx, r, with)
		if err != nil {
			return err
		}
		if err := l.readHead(ctx); err != nil {
			return err
		}
		if stale || l.head.Version == tried {
			callersConflict = conflict
			return nil
		}
		// Try again at once: after a pause the head would have moved once more.
		return l.extend(ctx, r, with, purges)
	})
	return errors.Join(err, callersConflict)
}

// outOfDate reports whether another writer has changed a caller's entries.
func (l *Ledger) outOfDate(ctx context.Context, r *Receipt, with []journal.Entry) (bool, error) {
	if r.Version > 0 {
		with = append(slices.Clip(with), r)
	}
	for _, e := range with {
		header := journal.HeaderOf(e)
		stored, err := l.journal.Records(ctx, e.Label().Schema, journal.Filter{IDs: []string{header.ID}})
		if err != nil || len(stored) > 0 && stored[0].Version != header.Version {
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
	l.head = head
	return nil
}

func (l *Ledger) extend(ctx context.Context, r *Receipt, with []journal.Entry, purges []journal.Record) error {
	draft, err := l.journal.Draft(with...)
	if err != nil {
		return err
	}
	payload, err := draft.Add(r)
	if err != nil {
		return err
	}
	next := &leaf{Header: l.head.Header, Seal: Seal{
		ReceiptID: r.ID, ReceiptVersion: payload.Version, PayloadHash: evidence.Digest(string(payload.Body)),
	}}
	if l.head.Version > 0 {
		next.Previous = l.head.hash()
	}
	if _, err := draft.Add(next); err != nil {
		return err
	}
	for _, replacement := range purges {
		draft.Purge(replacement)
	}
	if err := draft.Commit(ctx); err != nil {
		return err
	}
	l.head = next
	return nil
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
