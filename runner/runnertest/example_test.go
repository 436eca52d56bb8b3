package runnertest_test

import (
	"context"
	"fmt"

	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/runnertest"
	"github.com/craik-sdk/craik-go/runner/script"
)

// An adapter's own tests can see what it asks the gate.
func ExampleGate() {
	var gate runnertest.Gate
	agent := script.New(script.Script{Steps: []script.Step{{Shell: "touch denied.txt"}}})
	if _, err := agent.Run(context.Background(), &runner.Request{Gate: &gate}); err != nil {
		fmt.Println(err)
	}
	for _, r := range gate.Records() {
		fmt.Println(r.Effect, r.Capability, r.Target)
	}
	// Output: deny shell.execute touch denied.txt
}
