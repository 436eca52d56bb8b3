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
