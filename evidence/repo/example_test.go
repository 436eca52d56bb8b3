package repo_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/repo"
)

// scratchRepo returns an empty repository and a way to write its files.
func scratchRepo() (r *repo.Repo, write func(name, content string)) {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	create := exec.Command("git", "init", dir)
	create.Env = []string{"PATH=" + os.Getenv("PATH")}
	if err := create.Run(); err != nil {
		log.Fatal(err)
	}
	if r, err = repo.Open(context.Background(), dir); err != nil {
		log.Fatal(err)
	}
	return r, func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func Example() {
	r, write := scratchRepo()
	defer os.RemoveAll(r.Root())
	write("retry.go", "package client\n\nconst maxRetries = 3\n")
	write("client.go", "package client\n\n// Get will retry after a timeout.\nfunc Get() {}\n")
	write(".env", "MAX_RETRIES=3\n")

	got, err := repo.NewSource(r, nil).Gather(context.Background(), evidence.GatherRequest{Text: "Raise maxRetries to 5"})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range got.Excerpts {
		fmt.Println(e.Ref.Locator, "-", e.Reason)
	}
	fmt.Println(got.Exclusions)
	// Output:
	// retry.go:1-3 - declares maxRetries
	// client.go:1-4 - mentions "Retries"
	// [{secret 1 [.env]}]
}

func ExampleSource_Probe() {
	ctx := context.Background()
	r, write := scratchRepo()
	defer os.RemoveAll(r.Root())
	source := repo.NewSource(r, nil)

	write("retry.go", "package retry\n\nconst limit = 3\n")
	ref, err := source.Pin(ctx, evidence.PinRequest{Locator: "retry.go:3"})
	if err != nil {
		log.Fatal(err)
	}
	for _, limit := range []string{"3", "5"} {
		write("retry.go", "// Package retry tries again.\npackage retry\n\nconst limit = "+limit+"\n")
		probes, err := source.Probe(ctx, evidence.ProbeRequest{Refs: []evidence.Ref{ref}})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %s %q\n", probes[0].Freshness, probes[0].Locator, probes[0].Text)
	}
	// Output:
	// fresh retry.go:4 ""
	// stale retry.go:4 "const limit = 5"
}

func ExampleRepo_Changes() {
	ctx := context.Background()
	r, write := scratchRepo()
	defer os.RemoveAll(r.Root())

	write("notes.txt", "the user's own draft\n")
	before, err := r.Snapshot(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	write("retry.go", "package retry\n")
	after, err := r.Snapshot(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Changes(ctx, before, after))
	// Output: [{retry.go added}] <nil>
}
