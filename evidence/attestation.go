package evidence

// Basis says how Craik knows a result.
type Basis string

// The bases of a result, strongest first.
const (
	// RuntimeObserved results come from a command that Craik ran itself.
	RuntimeObserved Basis = "runtime_observed"
	// RunnerReported results come from the agent's program, which ran a tool.
	RunnerReported Basis = "runner_reported"
	// Claimed results are only what the agent said.
	Claimed Basis = "claimed"
)

// Attestation is the result of a command, with how it is known.
type Attestation struct {
	Basis   Basis  `json:"basis"`
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	// ReceiptID names the decision that let the command run.
	ReceiptID string `json:"receipt_id,omitempty"`

	// The rest is set only for results that the runtime observed.

	ExitCode *int `json:"exit_code,omitempty"`
	TimedOut bool `json:"timed_out,omitempty"`
	// OutputDigest covers all of the output; OutputTail is its end.
	OutputDigest string `json:"output_digest,omitempty"`
	OutputTail   string `json:"output_tail,omitempty"`
	DurationMS   int64  `json:"duration_ms,omitempty"`
	// Tree is the hash of the work tree on which the command started.
	Tree string `json:"tree,omitempty"`
}

// Holds reports whether the result speaks for the work tree with the given
// hash. Only what the runtime observed does, and any later edit voids it.
func (a Attestation) Holds(tree string) bool {
	return a.Basis == RuntimeObserved && a.Tree == tree
}
