// Package receipt records decisions. A [Receipt] is durable before the action
// that it allows begins, and gains an [Outcome] afterwards. A [Ledger] keeps a
// project's receipts in one order.
package receipt

import (
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
)

// Effect is what a decision comes to.
type Effect string

// The effects. Only an allowed action may run.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Receipt is the record of one decision.
type Receipt struct {
	journal.Header
	Actor journal.Actor `json:"actor"`
	// Action is a capability, such as "repo.write", or a step that somebody
	// took, such as "memory.approve".
	Action string `json:"action"`
	Target string `json:"target"`
	// Tool is the runner's own name for what the agent called.
	Tool   string `json:"tool,omitempty"`
	Effect Effect `json:"effect"`
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// FailOpen marks an action that no grant covered and the profile let through.
	FailOpen bool     `json:"fail_open,omitempty"`
	Outcome  *Outcome `json:"outcome,omitempty"`
}

// Label implements [journal.Entry].
func (r *Receipt) Label() journal.Label {
	return journal.Label{Schema: "craik.capability_receipt"}
}

// Outcome is how an allowed action went.
type Outcome struct {
	// Basis is set by the gate, whatever a runner says.
	Basis  evidence.Basis `json:"basis"`
	Failed bool           `json:"failed,omitempty"`
	// ExitCode is nil unless the action was a command whose status is known.
	ExitCode *int `json:"exit_code,omitempty"`
	// Detail is a short account, such as the end of an error's output.
	Detail string `json:"detail,omitempty"`
}
