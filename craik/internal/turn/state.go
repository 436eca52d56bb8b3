package turn

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik/internal/assess"
	"github.com/craik-sdk/craik-go/craik/internal/worktree"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// State is how far a conversation has come. Its ID is the run's.
type State struct {
	journal.Header
	// Requests has the start of the first prompts, and Message the agent's last words.
	Requests []string `json:"requests,omitempty"`
	Message  string   `json:"message,omitempty"`
	// Told has the keys of what the agent has been briefed with.
	Told []string `json:"told_ids,omitempty"`

	// Seen is the tree at the last event, and SeenSeq the journal's place then.
	Seen    repo.Snapshot `json:"seen"`
	SeenSeq int64         `json:"seen_seq"`
	// Start is the tree as the run found it, and Base as the last sound turn left it.
	// Both have other people's later changes, so what differs from them is the agent's.
	Start repo.Snapshot `json:"start"`
	Base  repo.Snapshot `json:"base"`
	// Neighbours has the last paths that another run in the tree changed.
	Neighbours []string `json:"neighbour_paths,omitempty"`
	// Changed says that the agent has changed the tree since a proof was last tried, or that anybody
	// has while a fault stands. Unproved says that the agent has since a proof last came to an end.
	Changed  bool `json:"changed,omitempty"`
	Unproved bool `json:"unproved,omitempty"`

	// Sound sums up the proofs of the sound turns. Faulty is the last proof if its turn was not one.
	Sound  *proof.Result `json:"sound,omitempty"`
	Faulty *proof.Result `json:"faulty,omitempty"`
	// Blocking then has its blocking findings, and Fault the first in words.
	Blocking []evidence.Finding `json:"blocking,omitempty"`
	Fault    string             `json:"fault,omitempty"`
	// Returns counts the times that this turn went back, and Returned has the faults that did once.
	Returns  int      `json:"returns,omitempty"`
	Returned []string `json:"returned_digests,omitempty"`

	// Worked says that the agent has changed the tree, in this run or an earlier one of the conversation.
	Worked bool `json:"worked,omitempty"`
	// Checked has the validation that the last [Claim] was held against, and Unfounded the claims that were false.
	Checked   []evidence.Attestation `json:"checked,omitempty"`
	Unfounded []evidence.Finding     `json:"unfounded,omitempty"`
	// Belied is set while Message is a claim that a red validation has shown to be false.
	Belied *evidence.Finding `json:"belied,omitempty"`
}

// Label implements [journal.Entry].
func (s *State) Label() journal.Label { return journal.Label{Schema: "craik.conversation_turn"} }

// Begin starts a turn with the person's prompt. Words with which Craik sent the agent back,
// which a program may hand on as a prompt, start none.
func (s *State) Begin(request string) (isNew bool) {
	if s.Returns > 0 && strings.Contains(request, returnLead) {
		return false
	}
	first, _, _ := strings.Cut(strings.TrimSpace(request), "\n")
	if s.Returns = 0; len(s.Requests) < 10 && first != "" {
		s.Requests = append(s.Requests, text.Clip(first, 200))
	}
	return true
}

// Summary is the conversation's account for its handoff.
func (s *State) Summary() string {
	if len(s.Requests) == 0 {
		return s.Message
	}
	return strings.TrimSpace(s.Message + "\n\nThe person asked: " + strings.Join(s.Requests, " | "))
}

// Actions are the receipts that were stored since the tree was last seen.
type Actions struct {
	// Own are the conversation's, and Others those of other runs in its work tree.
	Own, Others []*receipt.Receipt
	// Working says that the agent was at work all that time, so that a change is its own unless another explains it better.
	Working bool
}

// How well some receipts explain a change.
const (
	unexplained = iota
	byCommand
	byName
)

func explains(receipts []*receipt.Receipt, path string) (best int) {
	for _, r := range receipts {
		switch {
		case r.Effect != policy.Allow:
		case slices.ContainsFunc(r.Writes, func(w string) bool { return w == path || strings.HasPrefix(path, w+"/") }):
			return byName
		case r.Action == string(policy.ShellExecute) && r.Rule != string(policy.RuleDefault) && r.Actor != journal.Runtime:
			best = byCommand
		}
	}
	return best
}

// Explained reports whether an action with one of some receipts could have changed a path.
func Explained(receipts []*receipt.Receipt, path string) bool {
	return explains(receipts, path) != unexplained
}

func (a Actions) byAgent(path string) bool {
	own := explains(a.Own, path)
	return own >= explains(a.Others, path) && (a.Working || own != unexplained)
}

// See brings the state up to the tree as it is now. Where both the agent and somebody else
// have changed the same lines since Start, or since Base, the file stays the agent's there.
func (s *State) See(ctx context.Context, tree worktree.Tree, now repo.Snapshot, since Actions) error {
	if bytes.Equal(now.Manifest, s.Seen.Manifest) {
		return nil
	}
	changes, err := tree.Repo.Changes(ctx, s.Seen, now)
	if len(changes) == 0 || err != nil {
		return err
	}
	foreign := slices.DeleteFunc(lists.Map(changes, func(c repo.Change) string { return c.Path }), since.byAgent)
	own := len(foreign) < len(changes)
	s.Neighbours = lists.Union(s.Neighbours, slices.DeleteFunc(slices.Clone(foreign), func(path string) bool { return !Explained(since.Others, path) }))
	s.Neighbours = s.Neighbours[max(0, len(s.Neighbours)-100):]
	now = tree.Keep(ctx, now)
	for _, from := range []*repo.Snapshot{&s.Start, &s.Base} {
		if !own && bytes.Equal(from.Manifest, s.Seen.Manifest) {
			*from = now
			continue
		}
		alone, err := worktree.Untouched(ctx, tree.Repo, *from, s.Seen, foreign)
		if err == nil && len(alone) > 0 {
			*from, err = tree.Repo.Take(ctx, *from, now, alone)
		}
		if err == nil {
			shared := slices.DeleteFunc(slices.Clone(foreign), func(path string) bool { return slices.Contains(alone, path) })
			*from, err = tree.Repo.Carry(ctx, *from, s.Seen, now, shared)
		}
		if err != nil {
			return err
		}
	}
	s.Worked = s.Worked || own
	s.Seen, s.Changed, s.Unproved = now, s.Changed || own || s.Fault != "", s.Unproved || own
	return nil
}

// Earlier returns the paths that the sound turns changed. What is uncommitted there is the agent's own.
func (s *State) Earlier(ctx context.Context, r *repo.Repo) ([]string, error) {
	changes, err := r.Changes(ctx, s.Start, s.Base)
	return lists.Map(changes, func(c repo.Change) string { return c.Path }), err
}

// Conclude records what the changes from Base to Seen came to. If they are sound, the next proof starts after them.
func (s *State) Conclude(r *proof.Result, found *assess.Assessment) {
	s.Changed, s.Unproved, s.Faulty, s.Fault = false, false, nil, ""
	if s.Blocking = faults(found); len(s.Blocking) > 0 {
		s.Faulty, s.Fault = r, s.Blocking[0].Message+" "+s.Blocking[0].Remedy
		return
	}
	if s.Base = s.Seen; len(found.Changes) > 0 {
		s.Sound = combine(s.Sound, r)
	}
}

// Refuted reports whether the last proof waits to be accepted.
func (s *State) Refuted() bool { return s.Faulty != nil && s.Faulty.Proof.Level == proof.Refuted }

// Accept lets [State.Result] through. proved is the tree of the last proof.
func (s *State) Accept(by *proof.Acceptance, proved repo.Snapshot) {
	if s.Result().Proof.Accepted = by; !s.Refuted() {
		return
	}
	if s.Sound, s.Faulty, s.Fault, s.Base = combine(s.Sound, s.Faulty), nil, "", s.Seen; s.Unproved {
		s.Base = proved
	}
}

// Result returns the conversation's proof so far, or nil.
func (s *State) Result() *proof.Result { return cmp.Or(s.Faulty, s.Sound) }

// combine returns one proof for two changes in a row. It is demonstrated if either is and the
// other broke nothing. Otherwise it is the weaker.
func combine(first, second *proof.Result) *proof.Result {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	lead, other := second, first
	a, b := first.Proof.Level, second.Proof.Level
	if both := a.Meets(proof.Preserved) && b.Meets(proof.Preserved); a != b && a.Meets(b) == both {
		lead, other = first, second
	}
	p := *lead.Proof
	p.Tests, p.CheckFiles, p.RedAllowed = lists.AddOnce(slices.Clone(p.Tests), other.Proof.Tests...), lists.Union(p.CheckFiles, other.Proof.CheckFiles), second.Proof.RedAllowed
	// An acceptance is of what came before it.
	if p.Accepted = second.Proof.Accepted; p.Level == proof.Refuted || len(second.Proof.Named(proof.BehaviourChanged)) == 0 {
		p.Accepted = cmp.Or(p.Accepted, first.Proof.Accepted)
	}
	findings := slices.Clone(lead.Findings)
	for _, f := range other.Findings {
		if !slices.ContainsFunc(findings, func(g evidence.Finding) bool { return g.Message == f.Message }) {
			findings = append(findings, f)
		}
	}
	return &proof.Result{Proof: &p, Findings: findings}
}
