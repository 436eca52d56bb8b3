package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// topicLock is changed by every step that depends on what else is claimed about
// an entity and relation, so that two such steps cannot miss each other.
type topicLock struct{ journal.Header }

func (t *topicLock) Label() journal.Label { return journal.Label{Schema: "craik.memory_topic"} }

// topic is all that is claimed about one entity and relation.
type topic struct {
	lock   *topicLock
	claims []*Proposal
}

func (m *Memory) readLock(ctx context.Context, p *Proposal) (*topicLock, error) {
	id := "topic_" + strings.TrimPrefix(p.topic(), "sha256:")[:32]
	lock, err := journal.Last[topicLock](ctx, m.journal, journal.Filter{IDs: []string{id}})
	return cmp.Or(lock, &topicLock{journal.Header{ID: id}}), err
}

// lock makes a change conflict with any other that read the claim's topic.
func (m *Memory) lock(ctx context.Context, c *change, p *Proposal) error {
	lock, err := m.readLock(ctx, p)
	if err == nil && !slices.ContainsFunc(c.entries, func(e journal.Entry) bool { return journal.HeaderOf(e).ID == lock.ID }) {
		c.add(lock)
	}
	return err
}

func (m *Memory) readTopic(ctx context.Context, p *Proposal) (*topic, error) {
	lock, err := m.readLock(ctx, p)
	if err != nil {
		return nil, err
	}
	claims, err := journal.List[Proposal](ctx, m.journal, journal.Filter{Key: p.Label().Key})
	claims = slices.DeleteFunc(claims, func(other *Proposal) bool { return other.ID == p.ID || other.topic() != p.topic() })
	return &topic{lock: lock, claims: claims}, err
}

// same returns an earlier proposal of the same claim that passes a test.
func (t *topic) same(p *Proposal, test func(*Proposal) bool) *Proposal {
	for _, other := range t.claims {
		if p.repeats(other) && test(other) {
			return other
		}
	}
	return nil
}

// repeats reports whether a claim on the same topic says the same. A command or a
// glob does only if it is spelled the same.
func (p *Proposal) repeats(other *Proposal) bool {
	return p.Kind == other.Kind && (other.Value == p.Value || p.Kind == KindFact && other.sameValue(p.Claim))
}
