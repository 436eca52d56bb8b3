package policy

// Budgets bounds a task's work.
type Budgets struct {
	ContextTokens int `json:"context_tokens,omitempty"`
}
