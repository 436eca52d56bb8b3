package policy_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/memory/sqlite"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Each process is this test again. It prints the receipts that it was given,
// until the budget that they all share runs out.
func TestEightProcessesShareOneLedgerAndBudget(t *testing.T) {
	const processes, budget, variable = 8, 200, "POLICY_TEST_DATABASE"
	s := newSite(t, policy.Strict)
	s.envelope.Budgets = policy.Budgets{policy.ShellCommands: budget}
	open := func(path string) {
		store, err := sqlite.Open(t.Context(), path)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		s.store = store
	}
	if path := os.Getenv(variable); path != "" {
		open(path)
		g := s.gate(nil)
		for range budget/processes + 5 {
			d, err := g.Decide(t.Context(), sh("ls"))
			require.NoError(t, err)
			fmt.Println(d.ReceiptID)
			if d.Allowed() {
				require.NoError(t, g.Report(t.Context(), d.ReceiptID, receipt.Outcome{}))
			}
		}
		l := s.ledger()
		kept, err := l.Checkpoint(t.Context())
		require.NoError(t, err)
		verdict, err := l.Verify(t.Context(), kept)
		require.NoError(t, err)
		require.True(t, verdict.OK, verdict.Problem)
		return
	}

	path := filepath.Join(t.TempDir(), "craik.db")
	self, err := os.Executable()
	require.NoError(t, err)
	var outputs [processes][]byte
	require.Equal(t, processes, atOnce(processes, func(i int) bool {
		cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+path)
		out, err := cmd.CombinedOutput()
		outputs[i] = out
		return assert.NoError(t, err, "%s", out)
	}))

	var given, stored []string
	for word := range strings.FieldsSeq(string(bytes.Join(outputs[:], nil))) {
		if strings.HasPrefix(word, "rcpt_") {
			given = append(given, word)
		}
	}
	open(path)
	completed := 0
	for _, r := range s.receipts() {
		if stored = append(stored, r.ID); r.Outcome != nil {
			completed++
			assert.EqualValues(t, completed, *r.Budgets[0].Used)
		}
	}
	assert.Len(t, given, budget+5*processes)
	assert.ElementsMatch(t, given, stored)
	assert.Equal(t, budget, completed)
}
