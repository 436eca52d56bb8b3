// Package verification is the record of a proof that was made with no task, as by `craik verify`.
package verification

import (
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Record is one proof of a work tree.
type Record struct {
	journal.Header
	Dir    string       `json:"dir"`
	Result proof.Result `json:"result"`
	// Tree is what was proved, and Before its base.
	Tree       repo.Snapshot      `json:"snapshot"`
	Before     repo.Snapshot      `json:"base_snapshot,omitzero"`
	Checkpoint receipt.Checkpoint `json:"checkpoint"`
	Confined   bool               `json:"confined,omitempty"`
}

// Label implements [journal.Entry].
func (r *Record) Label() journal.Label { return journal.Label{Schema: "craik.verification"} }
