package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
)

func (s *site) scopeChanges() []*policy.ScopeChange {
	list, err := journal.List[policy.ScopeChange](s.Context(), s.ledger().Journal(), journal.Filter{})
	require.NoError(s, err)
	return list
}

func TestExcludedWorkBecomesAProposalAndThenANewLock(t *testing.T) {
	s := newSite(t, policy.Strict, policy.Write("src/**"))
	s.lock("Anything about billing", "src/legacy/**")
	g := s.resume()
	g.expect(policy.Allow, policy.RuleGrant, write("src/main.go"))
	atOnce(8, func(int) bool { return g.expect(policy.Deny, policy.RuleScope, write("src/legacy/old.go")).Allowed() })
	require.Len(t, s.scopeChanges(), 1)
	change := s.scopeChanges()[0]

	_, err := policy.DecideScope(t.Context(), s.ledger(), change.ID, policy.Answer{By: g.Actor(), Approve: true})
	assert.ErrorIs(t, err, policy.ErrRefused)
	_, err = policy.DecideScope(t.Context(), s.ledger(), change.ID, approve)
	require.NoError(t, err)
	assert.Equal(t, "scope.accept", s.lastReceipt().Action)
	_, err = policy.DecideScope(t.Context(), s.ledger(), change.ID, decline)
	assert.ErrorContains(t, err, "already approved")

	locks, err := journal.List[policy.Intent](t.Context(), s.ledger().Journal(), journal.Filter{IDs: []string{"intent_1"}, FromVersion: 1})
	require.NoError(t, err)
	require.Len(t, locks, 2)
	assert.Empty(t, locks[0].Amendments)
	assert.Len(t, locks[1].Amendments, 1)
	g = s.resume()
	g.expect(policy.Allow, policy.RuleGrant, write("src/legacy/old.go"))
	g.expect(policy.Deny, policy.RuleScope, write("src/legacy/other.go"), write("src/Legacy/other.go"))
}

func TestRemovingAParentFolderIsExcludedWorkToo(t *testing.T) {
	s := newSite(t, policy.TrustedLocal)
	s.lock("src/legacy")
	s.resume().expect(policy.Deny, policy.RuleScope, sh("rm -rf src"))
	change := s.scopeChanges()[0]
	assert.Equal(t, []string{"src/legacy"}, change.Paths)
	_, err := policy.DecideScope(t.Context(), s.ledger(), change.ID, decline)
	require.NoError(t, err)
	assert.Contains(t, s.resume().expect(policy.Deny, policy.RuleScope, sh("mv src lib")).Reason, change.ID+" is denied")
}

func TestAnAcceptedChangeGrantsItsPathsAndNoMore(t *testing.T) {
	s := newSite(t, policy.Strict)
	s.envelope.Immutable = []string{"docs/adr"}
	s.lock()
	propose := func(paths ...string) (*policy.ScopeChange, error) {
		return policy.ProposeScope(t.Context(), s.ledger(), policy.ScopeChange{
			Header: s.envelope.Header, Proposer: "agent:a", Change: "Update the pages too", Paths: paths,
		})
	}
	for _, bad := range []string{"../outside", ".", "/etc", ""} {
		_, err := propose(bad)
		assert.ErrorContains(t, err, "not a path below")
	}
	change, err := propose("docs/", "pages/[id].ts")
	require.NoError(t, err)
	_, err = policy.DecideScope(t.Context(), s.ledger(), change.ID, approve)
	require.NoError(t, err)
	g := s.resume()
	g.expect(policy.Allow, policy.RuleGrant, write("docs/guide.md"), write("pages/[id].ts"))
	g.expect(policy.Ask, policy.RuleUngranted, write("pages/i.ts"))
	g.expect(policy.Deny, policy.RuleImmutable, write("docs/adr/0001.md"))
}
