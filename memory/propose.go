package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Draft is a claim that somebody wants remembered.
type Draft struct {
	Claim
	// Kind is [KindFact] by default.
	Kind Kind
	// Evidence lists locators, such as "retry.go:10-24" or "fact:ID". A claim
	// with none is only observed, and cannot be approved.
	Evidence []string
	By       journal.Actor
	TaskID   string
	RunID    string
	// ManyValued says that other values do not contradict this one.
	ManyValued bool
	// Confidence is from 0 to 1; zero means that none is given.
	Confidence float64
	// Replaces names a fact that approving this one invalidates.
	Replaces string
}

const (
	longestClaim  = 64 << 10
	mostCitations = 100
)

func (p *Proposal) check() error {
	switch {
	case strings.TrimSpace(p.Entity) == "" || strings.TrimSpace(p.Relation) == "" || strings.TrimSpace(p.Value) == "":
		return errors.New("a claim needs an entity, a relation and a value")
	case len(p.String()) > longestClaim:
		return fmt.Errorf("the claim has %d bytes; the limit is %d", len(p.String()), longestClaim)
	case !slices.Contains(kinds(), p.Kind):
		return fmt.Errorf("unknown kind of proposal %q: use one of %v", p.Kind, kinds())
	case !(p.Confidence >= 0 && p.Confidence <= 1):
		return fmt.Errorf("confidence %v is not between 0 and 1", p.Confidence)
	case len(p.Proposers) == 0 || slices.Contains(p.Proposers, ""):
		return errors.New("a proposal needs a proposer")
	case p.Kind == KindCleanup && p.Replaces == "":
		return errors.New("a cleanup names the fact that it replaces")
	case p.Kind == KindPolicy && p.Relation == "immutable":
		return (&policy.Envelope{Immutable: []string{p.Value}}).Check()
	}
	return nil
}

// Propose pins a claim's evidence and files it for review. Evidence that does not
// resolve is an error that wraps [evidence.ErrUnresolved].
//
// A claim that was made before is not filed twice. If the first is still
// pending it gains the evidence. If it is a fact, or was rejected, it is returned
// as it is unless there is new evidence, which then waits for its own review.
func (m *Memory) Propose(ctx context.Context, d Draft) (*Proposal, error) {
	draft, err := m.prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	var p *Proposal
	step := func() *receipt.Receipt {
		return receipt.Step(d.By, "memory.propose", "", draft.String()).For(draft.Header)
	}
	err = m.apply(ctx, step, func(c *change) (err error) {
		p, _, err = m.file(ctx, c, *draft)
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// prepare checks a draft and pins its evidence.
func (m *Memory) prepare(ctx context.Context, d Draft) (*Proposal, error) {
	// The stored text is what later claims are compared with.
	clean := func(s string) string { return m.journal.Redact(strings.TrimSpace(s)) }
	p := &Proposal{
		Header: journal.Header{ID: journal.NewID("mem"), TaskID: d.TaskID, RunID: d.RunID},
		Kind:   cmp.Or(d.Kind, KindFact), Claim: Claim{clean(d.Entity), clean(d.Relation), clean(d.Value)},
		ManyValued: d.ManyValued, Confidence: d.Confidence, Proposers: []journal.Actor{d.By}, Replaces: d.Replaces,
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	if d.Replaces != "" {
		if _, err := m.Get(ctx, d.Replaces); err != nil {
			return nil, err
		}
	}
	var err error
	p.Evidence, err = m.pin(ctx, d.By, d.TaskID, d.Evidence)
	return p, err
}

func (m *Memory) pin(ctx context.Context, by journal.Actor, taskID string, locators []string) ([]evidence.Ref, error) {
	if len(locators) > mostCitations {
		return nil, fmt.Errorf("the claim has %d citations; the limit is %d", len(locators), mostCitations)
	}
	refs, err := m.resolver.PinAll(ctx, taskID, locators)
	for i, ref := range refs {
		switch class := m.opts.Classes.Of(ref.Path); {
		case ref.Kind == evidence.KindUserInstruction && !by.IsUser():
			refs[i].Kind = evidence.KindRunnerOutput
		case ref.Path != "" && (class == policy.ClassScratch || class == policy.ClassProposal):
			refs[i].Kind = evidence.KindScratch
		}
	}
	return unseen(refs, nil), err
}

// unseen returns the references that add something to those already known.
func unseen(refs, known []evidence.Ref) []evidence.Ref {
	added := []evidence.Ref{}
	for _, ref := range refs {
		same := func(k evidence.Ref) bool {
			return k.Kind == ref.Kind && (k.ID == ref.ID || k.Path != "" && k.Path == ref.Path && k.Hash == ref.Hash)
		}
		if !slices.ContainsFunc(known, same) && !slices.ContainsFunc(added, same) {
			added = append(added, ref)
		}
	}
	return added
}

// topicLock is changed by every step that depends on what else is claimed about
// an entity and relation, so that two such steps cannot miss each other.
type topicLock struct{ journal.Header }

func (t *topicLock) Label() journal.Label { return journal.Label{Schema: "craik.memory_topic"} }

// topic is all that is claimed about one entity and relation.
type topic struct {
	lock   *topicLock
	claims []*Proposal
}

func (m *Memory) readTopic(ctx context.Context, p *Proposal) (*topic, error) {
	id := "topic_" + strings.TrimPrefix(p.topic(), "sha256:")[:32]
	lock, err := journal.Last[topicLock](ctx, m.journal, journal.Filter{IDs: []string{id}})
	if err != nil {
		return nil, err
	}
	claims, err := journal.List[Proposal](ctx, m.journal, journal.Filter{Key: p.Label().Key})
	claims = slices.DeleteFunc(claims, func(other *Proposal) bool { return other.ID == p.ID || other.topic() != p.topic() })
	return &topic{lock: cmp.Or(lock, &topicLock{journal.Header{ID: id}}), claims: claims}, err
}

// same returns an earlier proposal of the same claim that passes a test.
func (t *topic) same(p *Proposal, test func(*Proposal) bool) *Proposal {
	for _, other := range t.claims {
		// A command or a glob is the same only if it is spelled the same.
		if (other.Value == p.Value || p.Kind == KindFact && other.sameValue(p.Claim)) && test(other) {
			return other
		}
	}
	return nil
}

// file adds a claim to a change, and returns the proposal that now stands for it.
func (m *Memory) file(ctx context.Context, c *change, draft Proposal) (*Proposal, *topic, error) {
	p := &draft
	t, err := m.readTopic(ctx, p)
	if err != nil {
		return nil, nil, err
	}
	if fact := t.same(p, (*Proposal).Remembered); fact != nil && p.Replaces == "" {
		// A recalled fact that is saved again cites itself, which adds nothing.
		if p.Evidence, err = m.independent(ctx, unseen(p.support(), fact.Evidence), fact.ID); err != nil || len(p.Evidence) == 0 {
			return fact, t, err
		}
		p.Supports = fact.ID
	}
	if turnedDown := t.same(p, func(o *Proposal) bool {
		return o.Status == Rejected && len(unseen(p.support(), o.Evidence)) == 0
	}); turnedDown != nil {
		return turnedDown, t, nil
	}
	if first := t.same(p, func(o *Proposal) bool { return o.Status == Pending && o.Replaces == p.Replaces }); first != nil {
		if len(p.support()) > 0 {
			first.Evidence = m.merged(ctx, first.Evidence, p.Evidence, p.TaskID)
		}
		if !slices.ContainsFunc(first.Proposers, p.Proposers[0].Is) {
			first.Proposers = append(first.Proposers, p.Proposers[0])
		}
		p = first
	}
	c.receipt.Target = p.ID
	c.add(t.lock, p)
	reviewable := len(p.Evidence) > 0 || p.Kind == KindCleanup
	switch {
	case reviewable && p.State != belief.Proposed:
		err = m.move(c, p, belief.Proposed)
	case p.State == "":
		err = m.move(c, p, belief.Observed)
	}
	return p, t, err
}

// merged adds new evidence to old, and drops what of the old has since changed.
func (m *Memory) merged(ctx context.Context, old, added []evidence.Ref, taskID string) []evidence.Ref {
	var kept []evidence.Ref
	for i, probe := range m.resolver.Probe(ctx, evidence.ProbeRequest{Refs: old, TaskID: taskID}) {
		if probe.Freshness != evidence.Stale {
			kept = append(kept, old[i])
		}
	}
	return append(kept, unseen(added, kept)...)
}

// Write makes a claim a fact without a review. The gate must allow memory.write
// for its entity, and the evidence is held to the same rules as in an approval.
// A refused write is not lost: it becomes a proposal, with a delegation that asks
// for its promotion, and is returned with an error that wraps [policy.ErrRefused].
func (m *Memory) Write(ctx context.Context, gate *policy.Gate, d Draft) (*Proposal, error) {
	d.By = gate.Actor()
	draft, err := m.prepare(ctx, d)
	if err != nil {
		return nil, err
	}
	decision, err := gate.Decide(ctx, policy.Action{Capability: policy.MemoryWrite, Target: draft.Entity})
	if err != nil {
		return nil, err
	}
	if !decision.Allowed() {
		return m.askPromotion(ctx, gate, draft, decision)
	}
	var p *Proposal
	step := func() *receipt.Receipt {
		return receipt.Step(d.By, "memory.accept", draft.ID, decision.Reason).For(draft.Header)
	}
	err = m.apply(ctx, step, func(c *change) (err error) {
		var t *topic
		if p, t, err = m.file(ctx, c, *draft); err != nil || p.Remembered() {
			return err
		}
		return m.accept(ctx, c, p, t, Decision{Reviewer: d.By, Reason: decision.Reason, Direct: true})
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (m *Memory) askPromotion(ctx context.Context, gate *policy.Gate, draft *Proposal, refusal policy.Decision) (*Proposal, error) {
	if _, err := gate.Require(ctx, policy.Action{Capability: policy.MemoryPropose, Target: draft.Entity}); err != nil {
		return nil, err
	}
	var p *Proposal
	step := func() *receipt.Receipt {
		return receipt.Step(gate.Actor(), "memory.propose", "", draft.String()).For(draft.Header)
	}
	err := m.apply(ctx, step, func(c *change) (err error) {
		if p, _, err = m.file(ctx, c, *draft); err != nil || p.State != belief.Proposed {
			return err
		}
		asked, err := m.waitingOn(ctx, p.ID)
		if len(asked) == 0 {
			c.add(policy.NewDelegation(policy.AskPromotion, gate.Actor(), p.Header, "Should this be remembered? "+p.String()))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, fmt.Errorf("%w: %s It stands as proposal %s, which is %s", policy.ErrRefused, refusal.Reason, p.ID, p.Status)
}

// Promote turns an assumption or a scratch note into a proposal. That takes
// evidence of its own, which the draft cites.
func (m *Memory) Promote(ctx context.Context, id string, d Draft) (*Proposal, error) {
	if _, err := m.prepare(ctx, d); err != nil {
		return nil, err
	}
	reply := belief.Reply{By: d.By, Text: d.String(), Evidence: d.Evidence, RunID: d.RunID}
	var origin journal.Header
	if strings.HasPrefix(id, "scratch_") {
		note, err := m.knowledge.Keep(ctx, id, belief.ToFact, reply)
		if err != nil {
			return nil, err
		}
		origin, d.Evidence = note.Header, append(slices.Clone(d.Evidence), "scratch:"+id)
	} else {
		assumption, err := m.knowledge.Verify(ctx, id, reply)
		if err != nil {
			return nil, err
		}
		origin = assumption.Header
	}
	d.TaskID = cmp.Or(d.TaskID, origin.TaskID)
	return m.Propose(ctx, d)
}
