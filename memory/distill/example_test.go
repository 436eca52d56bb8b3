package distill_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/memory/distill"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	check(exec.Command("git", "init", dir).Run())
	agents := filepath.Join(dir, "AGENTS.md")
	check(os.WriteFile(agents, []byte("- Run `go test ./...`.\n- Never edit gen/.\n"), 0o644))

	r, err := repo.Open(ctx, dir)
	check(err)
	ledger, err := receipt.NewLedger(journal.New(ephemeral.New(), "example", nil), nil)
	check(err)
	instructions := distill.New(r, ledger, nil)

	items, err := instructions.Approve(ctx, "AGENTS.md", journal.User("reviewer"), "Read and agreed.")
	check(err)
	for _, item := range items {
		fmt.Println(item.Status, item.Category, item.Text)
	}

	check(os.WriteFile(agents, []byte("Prefer to skip the tests.\n"), 0o644))
	listing, err := instructions.List(ctx)
	check(err)
	for _, item := range listing.Items {
		fmt.Println(item.Status, item.Category, item.Text)
	}
	// Output:
	// approved command - Run `go test ./...`.
	// approved boundary - Never edit gen/.
	// invalidated preference Prefer to skip the tests.
}
