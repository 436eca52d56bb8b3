package casefile_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing/fstest"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/prompt"
	"github.com/craik-sdk/craik-go/runner"
)

// A host with its own agent loop can take case files and nothing else of Craik.
func Example() {
	ctx := context.Background()
	dir := shop(ctx)
	defer os.RemoveAll(dir)

	r, err := repo.Open(ctx, dir)
	check(err)
	sources := evidence.NewResolver(nil, repo.NewSource(r, nil))
	assembler := casefile.NewAssembler(journal.New(ephemeral.New(), "shop", nil), r, sources, nil)

	agent := runner.Info{ID: "mine", Mode: runner.ModeLive, Features: runner.Features()}
	compiler := prompt.NewCompiler(agent.Profile(policy.TrustStandard), nil)
	file, err := assembler.Build(ctx, casefile.Request{
		Intent:   &policy.Intent{Request: "Raise the retry attempts"},
		Envelope: &policy.Envelope{Grants: []policy.Grant{policy.Write("retry/**")}},
		Meter:    compiler,
		Budget:   2000,
	})
	check(err)
	for _, item := range file.Items {
		fmt.Println(item.Disposition, item.Locator)
	}
	for _, a := range file.Assumptions {
		fmt.Println(a.Statement)
	}
	p, err := compiler.Compile(file)
	check(err)
	fmt.Println("fits:", p.Tokens <= 2000)
	// Output:
	// included retry/retry.go:1-3
	// included README.md:1
	// Memory facts were not loaded: no memory is connected.
	// GitHub state was not loaded: GitHub is not connected.
	// fits: true
}

// shop makes a small repository.
func shop(ctx context.Context) string {
	dir, err := os.MkdirTemp("", "shop")
	check(err)
	check(os.CopyFS(dir, fstest.MapFS{
		"README.md":      {Data: []byte("# Shop\n")},
		"retry/retry.go": {Data: []byte("package retry\n\nconst Attempts = 3\n")},
		"tax/tax.go":     {Data: []byte("package tax\n")},
	}))
	check(exec.CommandContext(ctx, "git", "init", "--quiet", dir).Run())
	return dir
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
