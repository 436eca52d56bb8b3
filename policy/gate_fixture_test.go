package policy_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

const ada journal.Actor = "user:ada"

var (
	approve = policy.Answer{By: ada, Approve: true}
	decline = policy.Answer{By: ada, Text: "Not today."}
)

// site is a task in a small project. Its clock moves only when a test says so.
type site struct {
	*testing.T
	root     string
	store    journal.Store
	elapsed  atomic.Int64
	envelope *policy.Envelope
}

func newSite(t *testing.T, profile policy.Profile, grants ...policy.Grant) *site {
	t.Helper()
	s := &site{
		T: t, root: filepath.Join(t.TempDir(), "project"), store: ephemeral.New(),
		envelope: &policy.Envelope{Header: journal.Header{ID: "env_1", TaskID: "task_1"}, Profile: profile, Grants: grants},
	}
	for _, name := range []string{".env", "README.md", "src/main.go", "src/legacy/old.go", "docs/adr/0001.md", "docs/guide.md", "../outside/a", "../outside/b"} {
		s.put(name)
	}
	return s
}

func (s *site) put(name string) {
	name = filepath.Join(s.root, name)
	require.NoError(s, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(s, os.WriteFile(name, []byte("text\n"), 0o644))
}

func (s *site) link(name, target string) {
	name = filepath.Join(s.root, name)
	require.NoError(s, os.RemoveAll(name))
	if err := os.Symlink(target, name); err != nil {
		s.Skip(err)
	}
}

func (s *site) now() time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(s.elapsed.Load()))
}

func (s *site) pass(d time.Duration) { s.elapsed.Add(int64(d)) }

// ledger shares nothing with another but the store, like a second process.
func (s *site) ledger() *receipt.Ledger {
	l, err := receipt.NewLedger(journal.New(s.store, "project", &journal.Options{Now: s.now}), nil)
	require.NoError(s, err)
	return l
}

func (s *site) gate(opts *policy.GateOptions) gate {
	g, err := policy.NewGate(s.ledger(), s.envelope, policy.Workspace{Root: s.root}, opts)
	require.NoError(s, err)
	return gate{g, s}
}

// lock stores the task, as scope changes and narrowing need.
func (s *site) lock(excluded ...string) *policy.Intent {
	intent := &policy.Intent{Header: journal.Header{ID: "intent_1", TaskID: s.envelope.TaskID}, ExcludedWork: excluded}
	require.NoError(s, s.ledger().Journal().Append(s.Context(), intent, s.envelope))
	return intent
}

// resume returns a gate for the latest version of the stored task.
func (s *site) resume() gate {
	intent, envelope, err := policy.ReadLock(s.Context(), s.ledger().Journal(), s.envelope.TaskID)
	require.NoError(s, err)
	s.envelope = envelope
	return s.gate(&policy.GateOptions{Intent: intent})
}

// receipts also checks that the ledger verifies.
func (s *site) receipts() []*receipt.Receipt {
	s.Helper()
	verdict, err := s.ledger().Verify(s.Context())
	require.NoError(s, err)
	require.True(s, verdict.OK, verdict.Problem)
	list, err := s.ledger().List(s.Context(), journal.Filter{})
	require.NoError(s, err)
	return list
}

func (s *site) lastReceipt() *receipt.Receipt {
	list := s.receipts()
	return list[len(list)-1]
}

func (s *site) open() []*policy.Delegation {
	list, err := journal.List[policy.Delegation](s.Context(), s.ledger().Journal(), journal.Filter{State: string(policy.Open)})
	require.NoError(s, err)
	return list
}

// answer resolves every open delegation, from another process.
func (s *site) answer(a policy.Answer) {
	for _, d := range s.open() {
		_, err := policy.Resolve(s.Context(), s.ledger(), d.ID, a)
		require.NoError(s, err)
	}
}

func (s *site) balance() string {
	account, err := policy.ReadAccount(s.Context(), s.ledger().Journal(), s.envelope)
	require.NoError(s, err)
	return account.Balances()[0].String()
}

type gate struct {
	*policy.Gate
	site *site
}

// expect decides each action, and returns the last decision.
func (g gate) expect(effect policy.Effect, rule policy.Rule, actions ...policy.Action) (d policy.Decision) {
	g.site.Helper()
	for _, a := range actions {
		var err error
		d, err = g.Decide(g.site.Context(), a)
		require.NoError(g.site, err)
		assert.Equal(g.site, [2]string{string(effect), string(rule)}, [2]string{string(d.Effect), string(d.Rule)}, "%v: %s", a, d.Reason)
	}
	return d
}

// atOnce runs n calls side by side, and counts those that report true.
func atOnce(n int, call func(i int) bool) int {
	var count atomic.Int64
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			if call(i) {
				count.Add(1)
			}
		})
	}
	wg.Wait()
	return int(count.Load())
}

func answering(a policy.Answer, asked *[]policy.Delegation) *policy.GateOptions {
	return &policy.GateOptions{Ask: func(_ context.Context, d policy.Delegation) (*policy.Answer, error) {
		*asked = append(*asked, d)
		return &a, nil
	}}
}

func act(c policy.Capability, target string) policy.Action {
	return policy.Action{Capability: c, Target: target}
}

func sh(command string) policy.Action { return act(policy.ShellExecute, command) }
func write(path string) policy.Action { return act(policy.RepoWrite, path) }
func read(path string) policy.Action  { return act(policy.RepoRead, path) }

func all(c policy.Capability) policy.Grant { return policy.Grant{Capability: c, Target: "*"} }
