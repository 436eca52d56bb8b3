package policy

// Rule names the part of the policy that made a decision.
type Rule string

// The rules.
const (
	// RuleGrant allows what a grant covers.
	RuleGrant Rule = "grant"
	// RuleValidation lets the runtime run a task's validation commands.
	RuleValidation Rule = "validation"
	// RuleGateFailure denies whatever could not be decided and recorded.
	RuleGateFailure Rule = "gate_failure"
)
