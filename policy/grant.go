package policy

import (
	"time"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// Grant gives one task one capability over the targets that match a pattern.
type Grant struct {
	Capability Capability `json:"capability"`
	Target     string     `json:"target"`
	// TaskID, if set, must be the envelope's.
	TaskID string `json:"task_id,omitempty"`
	// ExpiresAt, if set, ends the grant.
	ExpiresAt time.Time     `json:"expires_at,omitzero"`
	Approver  journal.Actor `json:"approver,omitempty"`
}

// Write grants creating, changing and removing the paths that match a glob.
// Globs are anchored at the repository's root, and ** crosses folders.
func Write(glob string) Grant { return Grant{Capability: RepoWrite, Target: glob} }

// Read grants reading secret files, or, with an absolute glob, files outside
// the repository.
func Read(glob string) Grant { return Grant{Capability: RepoRead, Target: glob} }

// Shell grants the commands that match a pattern. The pattern's words are
// compared with the command's arguments; a last * stands for any more, or none.
func Shell(pattern string) Grant { return Grant{Capability: ShellExecute, Target: pattern} }

// Network grants reaching the hosts that match a glob, such as "*.example.com".
func Network(host string) Grant { return Grant{Capability: NetworkAccess, Target: host} }

// Tool grants every call of a tool that has no built-in capability.
func Tool(name string) Grant { return Grant{Capability: Capability(name), Target: "*"} }

// String returns the grant as "capability target".
func (g Grant) String() string { return string(g.Capability) + " " + g.Target }
