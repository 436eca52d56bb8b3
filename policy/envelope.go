package policy

import "github.com/craik-sdk/craik-go/evidence/journal"

// Profile says what happens to an action that nothing forbids and nothing grants.
type Profile string

// The profiles.
const (
	// Strict asks. It is the default.
	Strict Profile = "strict"
	// Automation denies, for runs with nobody to ask.
	Automation Profile = "automation"
	// TrustedLocal allows local edits and commands, and marks them fail-open.
	TrustedLocal Profile = "trusted-local"
)

// Envelope is a task's authority. It is frozen before a run; a change is a new
// version.
type Envelope struct {
	journal.Header
	Profile Profile `json:"profile"`
	Grants  []Grant `json:"grants"`
	// Immutable lists globs that no grant or profile can make writable.
	Immutable []string `json:"immutable"`
	// Secrets lists globs of files that need a grant to read, beside the
	// built-in ones.
	Secrets []string `json:"secrets,omitempty"`
}

// Label implements [journal.Entry].
func (e *Envelope) Label() journal.Label { return journal.Label{Schema: "craik.policy_envelope"} }

// Workspace is where actions take place.
type Workspace struct {
	// Root is the absolute path of the work tree.
	Root string
	// Private lists absolute paths that an agent can neither read nor write,
	// such as Craik's home.
	Private []string
}
