package policy_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// A host with its own agent loop takes only the gate.
func Example() {
	ctx := context.Background()
	root, err := os.Getwd()
	if err != nil {
		log.Fatal(err)
	}
	// For durable receipts, use a SQLite store and a key from receipt.LoadKey.
	ledger, err := receipt.NewLedger(journal.New(ephemeral.New(), "shop", nil), nil)
	if err != nil {
		log.Fatal(err)
	}
	gate, err := policy.NewGate(ledger, &policy.Envelope{
		Header:    journal.Header{TaskID: journal.NewID("task")},
		Grants:    []policy.Grant{policy.Write("retry/**"), policy.Shell("go test *")},
		Immutable: []string{"docs/adr/**"},
		Budgets:   policy.Budgets{policy.ShellCommands: 2},
	}, policy.Workspace{Root: root}, &policy.GateOptions{
		Actor: journal.Agent("builder"),
		Ask: func(_ context.Context, d policy.Delegation) (*policy.Answer, error) {
			return &policy.Answer{By: journal.User("ada"), Approve: d.Action.Target == "go vet ./..."}, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	// These stand for the tool calls of a model.
	for _, call := range []policy.Action{
		{Capability: policy.RepoWrite, Target: "retry/backoff.go"},
		{Capability: policy.RepoWrite, Target: "retry/../docs/adr/0001.md"},
		{Capability: policy.ShellExecute, Target: "go test ./... && git push"},
		{Capability: policy.ShellExecute, Target: "go test ./... | tail"},
		{Capability: policy.ShellExecute, Target: "go vet ./..."},
		{Capability: policy.ShellExecute, Target: "go test -race ./..."},
	} {
		d, err := gate.Decide(ctx, call)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s (%s): %s\n", d.Effect, d.Rule, call.Target)
		if !d.Allowed() {
			continue // The model gets d.Reason as the tool's result.
		}
		// The host runs the tool here.
		if err := gate.Report(ctx, d.ReceiptID, receipt.Outcome{}); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(gate.Err())
	// Output:
	// allow (grant): retry/backoff.go
	// deny (immutable): retry/../docs/adr/0001.md
	// deny (answer): go test ./... && git push
	// allow (grant): go test ./... | tail
	// allow (answer): go vet ./...
	// deny (budget): go test -race ./...
	// budget exhausted: shell_commands: 2 of 2 used
}

func ExampleEnvelope_Decide() {
	root, err := os.Getwd()
	if err != nil {
		log.Fatal(err)
	}
	envelope := &policy.Envelope{Grants: []policy.Grant{policy.Shell("go test *")}}
	action := policy.Action{Capability: policy.ShellExecute, Target: "go test ./... > test.log && make docs"}
	d := envelope.Decide(policy.Workspace{Root: root}, action, time.Now())
	fmt.Println(d.Effect, d.Needs)
	// Output: ask [shell.execute make docs repo.write test.log]
}
