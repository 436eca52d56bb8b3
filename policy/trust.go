package policy

import (
	"fmt"
	"slices"
)

// Trust is how far a host trusts a runner. It caps what any grant can give.
type Trust string

// The levels of trust. Each has the powers of those before it.
const (
	// TrustNone can only read.
	TrustNone Trust = "untrusted"
	// TrustLow can also propose facts and edit files.
	TrustLow Trust = "low"
	// TrustStandard, the default, can also run commands, write facts, write to
	// GitHub and use the fail-open profile.
	TrustStandard Trust = "standard"
	// TrustFull can also approve another agent's work and resolve contradictions.
	TrustFull Trust = "full"
)

// FailOpen is the power to work under [TrustedLocal]. A runner without it is
// held to [Strict]. It cannot be granted.
const FailOpen Capability = "profile.fail_open"

// Check reports a level that does not exist. The empty one is [TrustStandard].
func (t Trust) Check() error {
	if !slices.Contains([]Trust{"", TrustNone, TrustLow, TrustStandard, TrustFull}, t) {
		return fmt.Errorf("unknown trust level %q: use untrusted, low, standard or full", t)
	}
	return nil
}

// Powers lists the capped capabilities that this level may exercise.
func (t Trust) Powers() []Capability {
	all := []Capability{
		MemoryPropose, RepoWrite,
		ShellExecute, MemoryWrite, GitHubWrite, FailOpen,
		ReviewApprove, ContradictionResolve,
	}
	switch t {
	case TrustFull:
		return all
	case TrustStandard, "":
		return all[:6]
	case TrustLow:
		return all[:2]
	}
	return []Capability{}
}

// Allows reports whether the level leaves a capability to the grants.
func (t Trust) Allows(c Capability) bool {
	switch {
	case c == RepoRead || c == MemoryRead:
		return true
	case slices.Contains(TrustFull.Powers(), c):
		return slices.Contains(t.Powers(), c)
	}
	// The network, git and tools with no capability of their own can do
	// whatever a command can.
	return slices.Contains(t.Powers(), ShellExecute)
}
