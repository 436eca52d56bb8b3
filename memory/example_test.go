package memory_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/memory/sqlite"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// openMemory returns a memory over a new repository, and that repository's folder.
func openMemory(ctx context.Context) (*memory.Memory, string) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	create := exec.Command("git", "init", dir)
	create.Env = []string{"PATH=" + os.Getenv("PATH")}
	if err := create.Run(); err != nil {
		log.Fatal(err)
	}
	tree, err := repo.Open(ctx, dir)
	if err != nil {
		log.Fatal(err)
	}
	store := ephemeral.New() // or sqlite.Open
	receipts, err := receipt.NewLedger(journal.New(store, "example", nil), nil)
	if err != nil {
		log.Fatal(err)
	}
	resolver := evidence.NewResolver(nil, repo.NewSource(tree, nil))
	return memory.New(store, receipts, resolver, &memory.Options{OnDefaultBranch: tree.OnDefaultBranch}), dir
}

// A host with its own agent loop takes the gate and memory, in one durable store.
func Example_withAGate() {
	ctx := context.Background()
	_, dir := openMemory(ctx)
	defer os.RemoveAll(dir)
	state, secretFiles := filepath.Join(dir, ".git", "craik"), []string{"*.vault"}

	store := must(sqlite.Open(ctx, filepath.Join(state, "craik.db")))
	defer store.Close()
	key := must(receipt.LoadKey(filepath.Join(state, "ledger.key")))
	ledger := must(receipt.NewLedger(journal.New(store, "shop", nil), &receipt.Options{Key: key}))
	files := repo.NewSource(must(repo.Open(ctx, dir)), &repo.SourceOptions{SecretFiles: secretFiles})
	m := memory.New(store, ledger, evidence.NewResolver(nil, files), nil)
	gate := must(policy.NewGate(ledger, &policy.Envelope{Header: journal.Header{TaskID: journal.NewID("task")}, SecretFiles: secretFiles},
		policy.Workspace{Root: dir, Private: []string{state}}, &policy.GateOptions{Actor: journal.Agent("builder")}))

	// Nothing grants this write, so it waits for a person.
	write := policy.Action{Capability: policy.RepoWrite, Target: "limit.txt"}
	asked := must(gate.Decide(ctx, write))
	must(policy.Resolve(ctx, ledger, asked.DelegationID, policy.Answer{By: journal.User("ada"), Approve: true}))
	allowed := must(gate.Require(ctx, write))
	failure := os.WriteFile(filepath.Join(dir, write.Target), []byte("3\n"), 0o644)
	if err := gate.Report(ctx, allowed.ReceiptID, receipt.Outcome{Failed: failure != nil}); err != nil {
		log.Fatal(err)
	}

	must(gate.Require(ctx, policy.Action{Capability: policy.MemoryPropose, Target: "retry"}))
	p := must(m.Propose(ctx, memory.Draft{Claim: memory.Claim{Entity: "retry", Relation: "limit", Value: "3"}, Evidence: []string{"limit.txt:1"}, By: gate.Actor()}))
	must(m.Approve(ctx, p.ID, memory.Review{By: journal.User("ada"), Reason: "seen"}))
	fmt.Println(asked.Effect, allowed.Effect, must(m.Search(ctx, "retry", nil))[0].Freshness)
	// Output: ask allow fresh
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx := context.Background()
	m, dir := openMemory(ctx)
	defer os.RemoveAll(dir)
	write := func(content string) {
		if err := os.WriteFile(filepath.Join(dir, "retry.go"), []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}

	write("package retry\n\nconst limit = 3\n")
	p, err := m.Propose(ctx, memory.Draft{
		Claim:    memory.Claim{Entity: "retry", Relation: "gives up after", Value: "3 attempts"},
		Evidence: []string{"retry.go:3"},
		By:       journal.Agent("claude"),
	})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := m.Approve(ctx, p.ID, memory.Review{By: journal.User("maintainer"), Reason: "matches the code"}); err != nil {
		log.Fatal(err)
	}

	for _, limit := range []string{"3", "5"} {
		write("// Package retry tries again.\npackage retry\n\nconst limit = " + limit + "\n")
		facts, err := m.Search(ctx, "how many attempts", nil)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(facts[0])
	}
	// Output:
	// retry gives up after 3 attempts
	// Evidence: retry.go:4
	// STALE, do not rely on it (retry.go:3: the cited lines have changed). It used to be held that: retry gives up after 3 attempts
	// Evidence: retry.go:4
}
