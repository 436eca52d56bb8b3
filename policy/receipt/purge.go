package receipt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/redact"
)

const (
	purgeAction = "ledger.purge"
	// shortestSecret keeps a purge from rewriting ordinary words everywhere.
	shortestSecret = 8
)

// Rewrite names a version of a receipt that a purge changed, and the hash of its
// new text. The new text is thus sealed too.
type Rewrite struct {
	ReceiptID string `json:"receipt_id"`
	Version   int    `json:"version"`
	Hash      string `json:"hash"`
}

// Purge removes a secret from every version of every record in the project, in
// one batch with its own receipt, and returns that receipt and the records as
// they now are. Only a person can purge.
func (l *Ledger) Purge(ctx context.Context, by journal.Actor, secret, reason string) (*Receipt, []journal.Record, error) {
	switch {
	case !by.IsUser():
		return nil, nil, fmt.Errorf("%w: %s cannot purge records; only a person can", ErrRefused, by)
	case len(secret) < shortestSecret:
		return nil, nil, fmt.Errorf("a secret to purge has at least %d bytes", shortestSecret)
	}
	cleaner := redact.New(secret)
	quoted, err := json.Marshal(secret)
	if err != nil {
		return nil, nil, err
	}
	encoded := quoted[1 : len(quoted)-1]

	r := Step(by, purgeAction, "", cleaner.String(reason))
	var cleaned []journal.Record
	for record, err := range l.journal.Walk(ctx, "", journal.Filter{FromVersion: 1}) {
		if err != nil {
			return nil, nil, err
		}
		if !bytes.Contains(record.Body, encoded) && !strings.Contains(record.Key, secret) {
			continue
		}
		body := cleaner.JSON(record.Body)
		if err := onlyTextChanged(record, body, encoded); err != nil {
			return nil, nil, fmt.Errorf("cannot purge %s %s: %w", record.Schema, record.ID, err)
		}
		record.Key, record.Body = cleaner.String(record.Key), body
		cleaned = append(cleaned, record)
		if record.Schema == receiptSchema {
			r.Purged = append(r.Purged, Rewrite{ReceiptID: record.ID, Version: record.Version, Hash: evidence.Digest(string(body))})
		}
	}
	if len(cleaned) == 0 {
		return nil, nil, fmt.Errorf("the text to purge was %w in any record of this project", journal.ErrNotFound)
	}
	r.Target = fmt.Sprintf("%d stored versions", len(cleaned))
	if err := l.append(ctx, r, nil, cleaned); err != nil {
		return nil, nil, err
	}
	return r, cleaned, nil
}

// onlyTextChanged refuses a "secret" that is part of the records' own structure,
// whose removal would damage them.
func onlyTextChanged(record journal.Record, body, secret []byte) error {
	var before, after journal.Header
	structural := record.Schema == new(leaf).Label().Schema || record.Schema == new(mark).Label().Schema
	if structural || bytes.Contains(body, secret) ||
		json.Unmarshal(record.Body, &before) != nil || json.Unmarshal(body, &after) != nil || before != after {
		return errors.New("the text is one of Craik's own names, IDs or hashes")
	}
	return nil
}
