package memory

import (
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

// Sharing marks a fact that is meant for the shared store, as are its later changes.
type Sharing struct {
	// GrantedBy is a person, or an agent with a memory.write grant for the entity.
	// While it is empty, nothing is sent.
	GrantedBy journal.Actor `json:"granted_by,omitempty"`
}

const owedToTeam = "owed_to_team"

// Share sends facts to the shared store that were approved before there was one,
// or by an agent that may not write, or that the store has lost. With no IDs it takes
// all facts. An agent needs a memory.write grant for each entity that is new to the store.
func (m *Memory) Share(ctx context.Context, r Review, ids ...string) error {
	if m.opts.Shared == nil {
		return errNotShared
	}
	var facts []*Proposal
	for _, id := range ids {
		p, err := m.Get(ctx, id)
		if err != nil {
			return err
		}
		if err := p.checkRemembered(); err != nil {
			return err
		}
		facts = append(facts, p)
	}
	if len(ids) == 0 {
		var err error
		if facts, err = m.List(ctx, &ListOptions{Status: Approved}); err != nil {
			return err
		}
	}
	again := PutRequest{Project: m.opts.SharedProject}
	for _, p := range facts {
		if fact, withheld := m.outgoing(p); withheld == nil {
			again.Facts = append(again.Facts, fact)
		} else if _, err := m.grant(ctx, r, p, false); err != nil {
			return err
		}
	}
	if err := m.Publish(ctx); err != nil || len(again.Facts) == 0 {
		return err
	}
	return m.opts.Shared.Put(ctx, again)
}

var errNotShared = errors.New("no shared store is connected")

// grant lets a fact leave, and returns it as it then is. With send it goes at once.
func (m *Memory) grant(ctx context.Context, r Review, p *Proposal, send bool) (*Proposal, error) {
	if !p.Remembered() || p.granted() {
		return p, nil
	}
	if err := m.entitled(ctx, r, policy.MemoryWrite, p.Entity); err != nil {
		return nil, err
	}
	id, about := p.ID, journal.Header{TaskID: p.TaskID}
	step := func() *receipt.Receipt { return receipt.Step(r.By, "memory.share", id, r.Reason).For(about) }
	err := m.apply(ctx, step, func(c *change) (err error) {
		if p, err = m.Get(ctx, id); err == nil {
			p.Sharing, c.keep = &Sharing{GrantedBy: r.By}, !send
			c.add(p)
		}
		return err
	})
	return p, err
}

func (p *Proposal) granted() bool { return p.Sharing != nil && p.Sharing.GrantedBy != "" }

// trySend is send for a caller that has other business. Failures are on record.
func (m *Memory) trySend(ctx context.Context) {
	asking, cancel := context.WithTimeout(ctx, m.opts.SharedTimeout)
	defer cancel()
	_ = m.send(ctx, asking)
}

// send tells the shared store of what it is owed, one fact at a time, so that one
// which is withheld or turned down holds up no other. The store is asked under a
// context of its own, so that its silence can still be recorded.
func (m *Memory) send(ctx, asking context.Context) error {
	due, err := journal.List[publication](ctx, m.journal, journal.Filter{State: owedToTeam})
	if err != nil || len(due) == 0 {
		return err
	}
	debts := map[string][]*publication{}
	var ids []string
	for _, d := range due {
		debts[d.ProposalID], ids = append(debts[d.ProposalID], d), append(ids, d.ProposalID)
	}
	facts, err := m.load(ctx, ids)
	if err != nil {
		return err
	}
	var down, first error
	failed := 0
	for _, p := range facts {
		failure := down
		switch fact, withheld := m.outgoing(p); {
		case !p.granted() && !p.Remembered():
			// It was retired before it ever left.
			failure = nil
		case withheld != nil:
			failure = withheld
		case down == nil:
			failure = m.ask(asking, func(ctx context.Context) error {
				return m.opts.Shared.Put(ctx, PutRequest{Project: m.opts.SharedProject, Facts: []Fact{fact}})
			})
			if errors.Is(failure, evidence.ErrUnavailable) {
				down = failure
			}
		}
		if failure != nil {
			if failed++; first == nil {
				first = failure
			}
		}
		if err := m.settleDebts(ctx, debts[p.ID], failure); err != nil {
			return err
		}
	}
	if first != nil {
		return fmt.Errorf("%d of %d facts did not reach the shared store: %w", failed, len(facts), first)
	}
	return nil
}

// outgoing returns a fact as others may see it, or the reason why they may not.
func (m *Memory) outgoing(p *Proposal) (Fact, error) {
	if !p.granted() {
		return Fact{}, fmt.Errorf("%w: an agent without a %s grant approved it; a person can send it with `craik memory publish %s`",
			policy.ErrRefused, policy.MemoryWrite, p.ID)
	}
	labels := func(texts ...string) []string { return m.opts.Classes.Place(strings.Join(texts, " | ")).Labels }
	f := Fact{ProposalID: p.ID, Version: p.Version, State: p.State}
	if step := p.Latest(); p.doubted() || p.State == belief.Invalidated {
		if f.Doubt = p.doubt(); len(labels(f.Doubt)) > 0 {
			f.Doubt = "a reviewer marked it " + string(step.To)
		}
	}
	var named []string
	if p.Remembered() {
		f.Claim, f.Kind, f.ManyValued, f.Evidence = p.Claim, p.Kind, m.manyValued(p), p.support()
		if p.Decision != nil {
			f.ApprovedBy = p.Decision.Reviewer
		}
		for i, ref := range f.Evidence {
			// The hashes are enough for a probe.
			if len(labels(ref.Text, ref.Summary)) > 0 {
				f.Evidence[i].Text, f.Evidence[i].Summary = "", ""
			}
			named = append(named, ref.Locator, ref.Path, ref.Metadata.Scope)
		}
	}
	if found := labels(append(named, f.String(), string(f.ApprovedBy))...); len(found) > 0 {
		return Fact{}, fmt.Errorf("%w: %s holds the internal label %s, so it stays local", policy.ErrRefused, p.ID, found[0])
	}
	return m.redacted(f), nil
}

// redacted applies the secrets that are known now, which may be more than were
// known to whoever wrote the fact.
func (m *Memory) redacted(f Fact) Fact {
	f.Evidence = slices.Clone(f.Evidence)
	texts := []*string{&f.Entity, &f.Relation, &f.Value, &f.Doubt, &f.External}
	for i := range f.Evidence {
		texts = append(texts, &f.Evidence[i].Text, &f.Evidence[i].Summary, &f.Evidence[i].Locator)
	}
	for _, s := range texts {
		*s = m.journal.Redact(*s)
	}
	return f
}
