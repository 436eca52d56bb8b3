package receipt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/redact"
	"github.com/craik-sdk/craik-go/internal/lists"
)

const (
	purgeAction = "ledger.purge"
	// shortestSecret keeps a purge from rewriting ordinary words everywhere.
	shortestSecret = 8
)

// Rewrite names a version of a record that a purge changed, and the hash of its
// new text. The new text is thus sealed too.
type Rewrite struct {
	// Schema is empty for a receipt. ReceiptID is the ID of any kind of record.
	Schema    journal.Schema `json:"schema,omitempty"`
	ReceiptID string         `json:"receipt_id"`
	Version   int            `json:"version"`
	Hash      string         `json:"hash"`
}

// Purge removes a secret from every version of every record in the project, in
// one batch with its own receipt, and returns that receipt and the records as
// they now are. Control data that holds it, such as a path in a rule, keeps it
// encrypted and decides as before. Only a person can purge.
//
// The secret must have at least 8 bytes. The error wraps [ErrRefused] for an actor who
// is no person, and [journal.ErrNotFound] if no record holds the secret.
//
// It also finds the secret where a URL or JSON escaped it, and cannot change a receipt's
// actor, action, effect or rule. Its signed receipt has the new hash of each record that
// changed, so earlier checkpoints still verify. Hashes of the old text remain, and would
// confirm a correct guess of a short secret.
func (l *Ledger) Purge(ctx context.Context, by journal.Actor, secret, reason string) (*Receipt, []journal.Record, error) {
	switch {
	case !by.IsUser():
		return nil, nil, fmt.Errorf("%w: %s cannot purge records; only a person can", ErrRefused, by)
	case len(secret) < shortestSecret:
		return nil, nil, fmt.Errorf("a secret to purge has at least %d bytes", shortestSecret)
	}
	var r *Receipt
	var cleaned []journal.Record
	cleaner := redact.New(secret)
	err := journal.Retry(ctx, func() error {
		turn, err := journal.Last[purgeTurn](ctx, l.journal, journal.Filter{})
		if err != nil {
			return err
		}
		if cleaned, err = l.clean(ctx, cleaner, secret); err != nil {
			return err
		}
		r = Step(by, purgeAction, fmt.Sprintf("%d stored versions", len(cleaned)), cleaner.String(reason))
		for _, record := range cleaned {
			if record.Schema == receiptSchema {
				r.Purged = append(r.Purged, Rewrite{ReceiptID: record.ID, Version: record.Version, Hash: evidence.Digest(string(record.Body))})
			} else {
				r.Purged = append(r.Purged, sealOf(record).rewrite())
			}
		}
		signer, err := l.signer()
		if err != nil {
			return err
		}
		if r.Signature, err = signer.Sign(l.purgeStatement(r)); err != nil {
			return err
		}
		return l.journal.Purge(ctx, cleaned, cmp.Or(turn, &purgeTurn{journal.Header{ID: "purges"}}), r)
	})
	if err != nil {
		return nil, nil, err
	}
	return r, cleaned, nil
}

// purgeTurn is changed by every purge, so that of two at once neither writes
// back the secret that the other removed.
type purgeTurn struct{ journal.Header }

func (t *purgeTurn) Label() journal.Label { return journal.Label{Schema: "craik.ledger_purge"} }

// purgeStatement is what a purge signs. Unsigned, a purge that was appended to
// the log would excuse any edit. No checkpoint starts like it.
func (l *Ledger) purgeStatement(r *Receipt) []byte {
	rewrites := lists.Map(r.Purged, func(w Rewrite) string { return fmt.Sprintf("{%s %d %s}%s", w.ReceiptID, w.Version, w.Hash, w.Schema) })
	return fmt.Appendf(nil, "purge %s %s %v", l.origin(), r.ID, rewrites)
}

func (l *Ledger) signedPurge(r *Receipt) bool {
	return l.verifier.Verify(l.purgeStatement(r), r.Signature)
}

// clean returns, without the secret, each stored version that has it.
func (l *Ledger) clean(ctx context.Context, cleaner *redact.Redactor, secret string) ([]journal.Record, error) {
	quoted, err := json.Marshal(secret)
	if err != nil {
		return nil, err
	}
	encoded := quoted[1 : len(quoted)-1]
	var cleaned []journal.Record
	for record, err := range l.journal.Walk(ctx, "", journal.Filter{FromVersion: 1}) {
		if err != nil {
			return nil, err
		}
		// The cleaner also finds it as a URL or nested JSON would escape it.
		clean, err := l.journal.RedactRecord(record, cleaner)
		if err != nil {
			return nil, err
		}
		remains := bytes.Contains(clean.Visible(), encoded)
		if clean.Key == record.Key && bytes.Equal(clean.Body, record.Body) && !remains {
			continue
		}
		if remains || !onlyTextChanged(record, clean.Body) {
			return nil, fmt.Errorf("cannot purge %s %s: the text is one of Craik's own names, IDs or hashes", record.Schema, record.ID)
		}
		cleaned = append(cleaned, clean)
	}
	if len(cleaned) == 0 {
		return nil, fmt.Errorf("the text to purge was %w in any record of this project", journal.ErrNotFound)
	}
	return cleaned, nil
}

// onlyTextChanged rules out a "secret" that is part of the records' own
// structure, or of what a receipt decided.
func onlyTextChanged(record journal.Record, body []byte) bool {
	switch record.Schema {
	case leafSchema, markSchema:
		return false
	case receiptSchema:
		return sameFields[struct {
			journal.Header
			Actor, Action, Effect, Rule, Signature string
		}](record.Body, body)
	}
	return sameFields[journal.Header](record.Body, body)
}

func sameFields[T comparable](old, changed []byte) bool {
	var before, after T
	return json.Unmarshal(old, &before) == nil && json.Unmarshal(changed, &after) == nil && before == after
}
