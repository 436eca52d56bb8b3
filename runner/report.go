package runner

// Status says how a piece of work ended.
type Status string

// The statuses.
const (
	Completed Status = "completed"
	Blocked   Status = "blocked"
	Failed    Status = "failed"
	Partial   Status = "partial"
	// Pending work is not over: an agent is at it, or has been handed the prompt.
	Pending Status = "pending"
)

// Final reports whether s is one of the four ways in which work can end.
func (s Status) Final() bool { return s == Completed || s == Blocked || s == Failed || s == Partial }

// Report is an agent's own account of its work. All of it is a claim.
type Report struct {
	Status        Status       `json:"status" jsonschema:"how the work ended"`
	Summary       string       `json:"summary" jsonschema:"what was done, in a few sentences"`
	ChangedFiles  []string     `json:"changed_files,omitempty" jsonschema:"paths from the repository's root"`
	Validation    []CheckClaim `json:"validation,omitempty" jsonschema:"checks that you ran"`
	Facts         []FactClaim  `json:"facts,omitempty" jsonschema:"lasting facts about the project, for a person to review"`
	UsedFacts     []string     `json:"used_facts,omitempty" jsonschema:"IDs of the remembered facts that you relied on"`
	Assumptions   []string     `json:"assumptions,omitempty" jsonschema:"what you took for granted without checking"`
	Questions     []string     `json:"questions,omitempty" jsonschema:"what you could not find out"`
	NextSteps     []string     `json:"next_steps,omitempty"`
	BlockedReason string       `json:"blocked_reason,omitempty" jsonschema:"why the work is not complete"`
}

// CheckClaim is an agent's word that it ran a command.
type CheckClaim struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
}

// FactClaim is something that an agent would like remembered.
type FactClaim struct {
	Entity   string   `json:"entity" jsonschema:"what the fact is about"`
	Relation string   `json:"relation"`
	Value    string   `json:"value"`
	Evidence []string `json:"evidence" jsonschema:"where it can be seen, as PATH:FIRST-LAST"`
}
