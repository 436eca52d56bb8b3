package policy

import "github.com/craik-sdk/craik-go/evidence/journal"

// Intent is what a task is for, locked before any agent starts so that drift
// can be seen.
type Intent struct {
	journal.Header
	// Request is the task in the words of whoever asked.
	Request string `json:"original_request"`
	// Interpretation is the reading of it that was accepted.
	Interpretation  string   `json:"accepted_interpretation"`
	Constraints     []string `json:"constraints,omitempty"`
	ExpectedOutputs []string `json:"expected_outputs,omitempty"`
	ExcludedWork    []string `json:"excluded_work,omitempty"`
	// Autonomy says in words what the agent may do unasked.
	Autonomy       string   `json:"allowed_autonomy"`
	StopConditions []string `json:"stop_conditions"`
	// ScopeChange says what to do about work that the lock does not cover.
	ScopeChange string `json:"scope_change_rules"`
}

// Label implements [journal.Entry].
func (i *Intent) Label() journal.Label { return journal.Label{Schema: "craik.intent_lock"} }
