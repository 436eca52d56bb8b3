package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/craik/internal/standing"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
)

// Overview is what goes on in a project, and what needs a person. Each list is oldest first.
type Overview struct {
	// Running has the open runs.
	Running []Matter `json:"running"`
	Waiting []Matter `json:"waiting"`
	// LastProof is the one that was last made or accepted, with a task or without, or nil.
	LastProof *LastProof `json:"last_proof"`
	// Facts has the pending proposals, and the facts that are stored as stale.
	Facts []Matter `json:"facts_to_review"`
}

// LastProof is a proof, with the craik command that shows it.
type LastProof struct {
	*ProofSummary
	Command string `json:"command"`
	// Outdated says that its work tree is on this machine, and has changed since.
	Outdated bool `json:"outdated,omitempty"`
}

// Matter is one entry of an [Overview].
type Matter struct {
	Kind MatterKind `json:"kind"`
	// ID is that of its record: for a proof, the run's.
	ID      string    `json:"id"`
	TaskID  string    `json:"task_id,omitempty"`
	RunID   string    `json:"run_id,omitempty"`
	Since   time.Time `json:"since"`
	Summary string    `json:"summary"`
	// Command is the craik command that deals with it, and Alternatives are the other
	// ways to. TEXT in one stands for a person's own words.
	Command      string   `json:"command"`
	Alternatives []string `json:"alternatives,omitempty"`
}

// MatterKind says what a [Matter] is.
type MatterKind string

// The kinds of matter.
const (
	// A process works on the run, has left it to another or to a person's own agent, or has died.
	MatterWorking     MatterKind = "working"
	MatterPending     MatterKind = "pending"
	MatterInterrupted MatterKind = "interrupted"
	// A person talks to their own agent in it.
	MatterConversation MatterKind = "conversation"

	MatterDelegation       MatterKind = "delegation"
	MatterScopeChange      MatterKind = "scope_change"
	MatterRefutedProof     MatterKind = "refuted_proof"
	MatterBehaviourChanged MatterKind = "behaviour_changed"
	MatterContextRequest   MatterKind = "context_request"
	MatterUnknown          MatterKind = "unknown"
	MatterContradiction    MatterKind = "contradiction"

	MatterProposal  MatterKind = "proposal"
	MatterStaleFact MatterKind = "stale_fact"
)

// newMatter takes commands without the program's name, and with %s for the ID.
func newMatter(kind MatterKind, h journal.Header, summary string, commands ...string) Matter {
	for i, command := range commands {
		commands[i] = "craik " + fmt.Sprintf(command, h.ID)
	}
	return Matter{Kind: kind, ID: h.ID, TaskID: h.TaskID, RunID: h.RunID, Since: h.CreatedAt, Summary: summary, Command: commands[0], Alternatives: commands[1:]}
}

// Overview reads only what is open and the last proof's work tree, so it costs no more as history grows. It
// first writes the handoffs of quiet conversations. It probes no evidence: for that there is [memory.Memory.Probe].
//
// A refuted proof or a changed behaviour waits until it is accepted or undone. A refuted one also
// gives way to its task's next proof, and one that is merely red to any later run's proof of that tree.
func (rt *Runtime) Overview(ctx context.Context) (*Overview, error) {
	s, j := &Overview{Running: []Matter{}, Waiting: []Matter{}, Facts: []Matter{}}, rt.project.Journal
	now := j.Now()
	err := errors.Join(
		rt.endQuiet(ctx, ""),
		rt.addRuns(ctx, s),
		rt.addProofs(ctx, s),
		addMatters(ctx, j, &s.Waiting, policy.Open, func(d *policy.Delegation) (Matter, bool) {
			// The contradiction itself is listed.
			return delegationMatter(d), d.Kind != policy.AskAdjudication
		}),
		addMatters(ctx, j, &s.Waiting, policy.Open, func(c *policy.ScopeChange) (Matter, bool) {
			return newMatter(MatterScopeChange, c.Header, c.Change, "scope accept %s", "scope decline %s"), true
		}),
		addMatters(ctx, j, &s.Waiting, belief.Open, func(r *belief.Request) (Matter, bool) {
			return newMatter(MatterContextRequest, r.Header, r.Need, "knowledge fulfill-context-request %s --context TEXT"), !r.Lapsed(now)
		}),
		addMatters(ctx, j, &s.Waiting, belief.Open, func(u *belief.Unknown) (Matter, bool) {
			return newMatter(MatterUnknown, u.Header, u.Question, "knowledge resolve-unknown %s --answer TEXT"), !u.Lapsed(now) && (u.Blocking || u.Needs == belief.FromUser)
		}),
		addMatters(ctx, j, &s.Waiting, belief.Open, contradictionMatter),
		addMatters(ctx, j, &s.Facts, belief.Observed, proposalMatter),
		addMatters(ctx, j, &s.Facts, belief.Proposed, proposalMatter),
		addMatters(ctx, j, &s.Facts, belief.Stale, func(p *memory.Proposal) (Matter, bool) {
			return newMatter(MatterStaleFact, p.Header, p.String(), "memory reconfirm %s --reason TEXT", "memory invalidate %s --reason TEXT"), true
		}),
	)
	if err != nil {
		return nil, err
	}
	if err := rt.dropClosed(ctx, s); err != nil {
		return nil, err
	}
	for _, list := range [][]Matter{s.Running, s.Waiting, s.Facts} {
		slices.SortStableFunc(list, func(a, b Matter) int { return a.Since.Compare(b.Since) })
	}
	return s, nil
}

// dropClosed takes out the authority that tasks asked for before they were closed.
func (rt *Runtime) dropClosed(ctx context.Context, s *Overview) error {
	closed, err := standing.Closed(ctx, rt.project.Journal, lists.Union(lists.Map(s.Waiting, func(m Matter) string { return m.TaskID })))
	s.Waiting = slices.DeleteFunc(s.Waiting, func(m Matter) bool {
		return (m.Kind == MatterDelegation || m.Kind == MatterScopeChange) && !m.Since.After(closed[m.TaskID])
	})
	return err
}

// addMatters adds those of the records in a state for which describe says so.
func addMatters[T any, P journal.Pointer[T], S ~string](ctx context.Context, j *journal.Journal, to *[]Matter, state S, describe func(P) (Matter, bool)) error {
	records, err := journal.List[T, P](ctx, j, journal.Filter{State: string(state)})
	for _, r := range records {
		if m, listed := describe(r); listed {
			*to = append(*to, m)
		}
	}
	return err
}

func (rt *Runtime) addRuns(ctx context.Context, s *Overview) error {
	open, err := journal.List[Run](ctx, rt.project.Journal, journal.Filter{State: stillOpen})
	if err != nil {
		return err
	}
	for _, run := range open {
		task, taskErr := rt.Task(ctx, run.TaskID)
		held, err := journal.Get[lease.Lease](ctx, rt.project.Journal, run.ID)
		if err := cmp.Or(taskErr, err); err != nil {
			return err
		}
		s.Running = append(s.Running, runMatter(run, rt.subject(ctx, task, run.ID), held))
	}
	return nil
}

func runMatter(run *Run, subject string, held *lease.Lease) Matter {
	const cancel = "run cancel %s"
	summary := fmt.Sprintf("%s (%s, in %s on %s)", subject, run.Runner.ID, run.Dir, run.Host)
	switch {
	case run.ConversationID != "":
		return newMatter(MatterConversation, run.Header, summary, "run finish %s", cancel)
	case held.Held():
		return newMatter(MatterWorking, run.Header, summary, cancel)
	case held.Orphaned():
		return newMatter(MatterInterrupted, run.Header, summary, "run resume %s", cancel)
	}
	return newMatter(MatterPending, run.Header, summary, "run finish %s", cancel)
}

func (rt *Runtime) addProofs(ctx context.Context, s *Overview) error {
	last, err := journal.Last[ProofSummary](ctx, rt.project.Journal, journal.Filter{})
	if last == nil {
		return err
	}
	s.LastProof = &LastProof{last, text.Either(last.RunID == "", "craik report ", "craik run show ") + last.ID, rt.outdated(ctx, last)}
	waiting, err := rt.waitingProofs(ctx)
	for _, p := range waiting {
		kind, summary := MatterRefutedProof, p.Reason
		if p.Level != proof.Refuted {
			kind, summary = MatterBehaviourChanged, "These old expectations no longer hold: "+text.Some(p.Changed)+"."
		}
		s.Waiting = append(s.Waiting, newMatter(kind, p.Header, summary, "run accept %s --reason TEXT", "run undo %s"))
	}
	return err
}

func delegationMatter(d *policy.Delegation) Matter {
	summary, reason := d.Question, " --reason TEXT"
	if d.Action != nil {
		summary, reason = fmt.Sprintf("%s asks for %s: %s", d.Requester, d.Action.Capability, d.Action.Target), ""
	}
	commands := []string{"delegation resolve %s --approve" + reason, "delegation resolve %s --deny" + reason}
	if d.Action != nil && d.Kind != policy.AskSignoff {
		commands = append(commands, "delegation resolve %s --approve --for task")
	}
	return newMatter(MatterDelegation, d.Header, summary, commands...)
}

func contradictionMatter(c *belief.Contradiction) (Matter, bool) {
	var commands []string
	for _, side := range c.Sides {
		commands = append(commands, "memory resolve %s --keep "+side.ProposalID+" --reason TEXT")
	}
	return newMatter(MatterContradiction, c.Header, c.String(), commands...), true
}

func proposalMatter(p *memory.Proposal) (Matter, bool) {
	return newMatter(MatterProposal, p.Header, p.String(), "memory approve %s --reason TEXT", "memory reject %s --reason TEXT"), true
}
