package craik

import (
	"context"
	"errors"
	"slices"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
)

// ProofSummary is the latest proof of one run, which may still be open. Its ID is the run's.
// One that was made with no task, as by `craik verify`, has an ID of its own and no RunID.
type ProofSummary struct {
	journal.Header
	Host string `json:"host"`
	Dir  string `json:"dir"`
	// Tree is the hash of the work tree that was proved.
	Tree   string      `json:"tree"`
	Level  proof.Level `json:"level"`
	Reason string      `json:"reason"`
	// Bent lists the checks that pass only because they were changed, and Changed
	// those whose old expectation no longer holds.
	Bent     []string `json:"bent_tests,omitempty"`
	Changed  []string `json:"changed_tests,omitempty"`
	Accepted bool     `json:"accepted,omitempty"`
	// Conversation marks the proof of a conversation, which covers no other run's changes.
	Conversation bool `json:"conversation,omitempty"`
}

// Label implements [journal.Entry].
func (p *ProofSummary) Label() journal.Label { return journal.Label{Schema: "craik.proof_summary"} }

// proofWait says whether a run's proof waits for a person, so that those which do are
// found without reading the others. Its ID is the run's.
type proofWait struct {
	journal.Header
	Waits bool `json:"waits"`
}

// Label implements [journal.Entry].
func (w *proofWait) Label() journal.Label {
	label := journal.Label{Schema: "craik.proof_wait"}
	if w.Waits {
		label.State = stillOpen
	}
	return label
}

// awaitsAcceptance reports whether a person can accept a proof, which may be nil.
func awaitsAcceptance(p *proof.Proof) bool {
	return p != nil && p.Accepted == nil && (p.Level == proof.Refuted || len(p.Named(proof.BehaviourChanged)) > 0)
}

func summarize(run *Run, p *proof.Proof) *ProofSummary {
	return &ProofSummary{
		Header: journal.Header{ID: run.ID, TaskID: run.TaskID, RunID: run.ID}, Host: run.Host, Dir: run.Dir, Tree: run.After.Tree,
		Level: p.Level, Reason: p.Reason, Bent: p.Named(proof.Bent, proof.Broken), Changed: p.Named(proof.BehaviourChanged), Accepted: p.Accepted != nil,
		Conversation: run.ConversationID != "",
	}
}

// replaces reports whether an earlier run's proof need no longer wait. A task's later proof
// covers what its refuted runs changed, and a tree that was merely red is judged by its latest.
func (p *ProofSummary) replaces(earlier *ProofSummary) bool {
	return earlier.Level == proof.Refuted && p.Host == earlier.Host && p.Dir == earlier.Dir &&
		(p.TaskID == earlier.TaskID && !p.Conversation || len(earlier.Bent) == 0 && p.Level != proof.Unproven)
}

// noteProof returns the entries that make p, which may be nil, a run's latest proof for
// [Runtime.Overview]. They go into the batch that stores the proof, within [journal.Retry].
func (rt *Runtime) noteProof(ctx context.Context, run *Run, p *proof.Proof) ([]journal.Entry, error) {
	if p == nil {
		// A conversation has none again once its agent has taken back all that it changed.
		return rt.markWaiting(ctx, run, false)
	}
	latest := summarize(run, p)
	stored, err := journal.Last[ProofSummary](ctx, rt.project.Journal, journal.Filter{IDs: []string{run.ID}})
	if err != nil {
		return nil, err
	} else if stored != nil {
		latest.Header = stored.Header
	}
	entries, err := rt.markWaiting(ctx, run, awaitsAcceptance(p))
	if err != nil || latest.Accepted {
		return append(entries, latest), err
	}
	waiting, err := rt.waitingProofs(ctx)
	for _, earlier := range waiting {
		if earlier.ID != run.ID && latest.replaces(earlier) {
			settled, readErr := rt.markWaiting(ctx, &Run{Header: earlier.Header}, false)
			entries, err = append(entries, settled...), errors.Join(err, readErr)
		}
	}
	return append(entries, latest), err
}

// markWaiting returns the entry, if one is needed, that says whether a run's proof waits.
func (rt *Runtime) markWaiting(ctx context.Context, run *Run, waits bool) ([]journal.Entry, error) {
	w, err := journal.Get[proofWait](ctx, rt.project.Journal, run.ID)
	if errors.Is(err, journal.ErrNotFound) {
		w, err = &proofWait{Header: journal.Header{ID: run.ID, TaskID: run.TaskID, RunID: run.ID}}, nil
	}
	if err != nil || w.Waits == waits {
		return nil, err
	}
	w.Waits = waits
	return []journal.Entry{w}, nil
}

// noteUndo returns the entries by which the proof of a run waits only while its changes are in place.
func (rt *Runtime) noteUndo(ctx context.Context, run *Run, u *Undo) ([]journal.Entry, error) {
	p, err := journal.Last[ProofSummary](ctx, rt.project.Journal, journal.Filter{IDs: []string{run.ID}})
	if p == nil || len(u.Conflicts) > 0 {
		return nil, err
	}
	return rt.markWaiting(ctx, run, u.Redo && !p.Accepted && (p.Level == proof.Refuted || len(p.Changed) > 0))
}

// lastVerification returns the recent proof of this work tree that was last made with no task, or nil.
func (rt *Runtime) lastVerification(ctx context.Context) (*ProofSummary, error) {
	recent, err := journal.List[ProofSummary](ctx, rt.project.Journal, journal.Filter{Newest: true, Limit: mostRecent})
	if i := slices.IndexFunc(recent, func(p *ProofSummary) bool { return p.RunID == "" && p.Host == hostname() && p.Dir == rt.repo.Root() }); i >= 0 {
		return recent[i], nil
	}
	return nil, err
}

// outdated reports whether a work tree on this machine is known to differ from what was proved in it.
func (rt *Runtime) outdated(ctx context.Context, p *ProofSummary) bool {
	if p.Host != hostname() || p.Tree == "" {
		return false
	}
	there, err := rt.at(ctx, p.Dir)
	if err != nil {
		return false
	}
	// The envelope names the secret files, of which a snapshot keeps no copy.
	var l lock
	if p.RunID == "" {
		l.envelope, err = there.Envelope(ctx)
	} else {
		l, err = rt.readLock(ctx, p.TaskID)
	}
	if err != nil {
		return false
	}
	now, err := there.treeUnder(l.envelope).Glance(ctx)
	return err == nil && now.Tree != p.Tree
}

func (rt *Runtime) waitingProofs(ctx context.Context) ([]*ProofSummary, error) {
	marks, err := rt.project.Journal.Records(ctx, new(proofWait).Label().Schema, journal.Filter{State: stillOpen})
	if len(marks) == 0 {
		return nil, err
	}
	var ids []string
	for _, m := range marks {
		ids = append(ids, m.ID)
	}
	return journal.List[ProofSummary](ctx, rt.project.Journal, journal.Filter{IDs: ids})
}
