package critictest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/craik/critic/critictest"
	"github.com/craik-sdk/craik-go/evidence"
)

func TestTheRuntimeCritic(t *testing.T) { critictest.Run(t, critic.Runtime()) }

// flawed has the flaw that the check of its name has to catch.
type flawed string

func (flawed) Name() string { return "flawed" }

func (f flawed) Check(ctx context.Context, run *critic.Run) ([]evidence.Finding, error) {
	found := []evidence.Finding{{Kind: "k", Severity: evidence.Info, Message: "m", Remedy: "r", Evidence: []string{run.ID}}}
	switch {
	case f == "NoChanges":
		found[0].Remedy = ""
	case f == "Changes":
		run.Changes = nil
	case f == "CutShort" && run.Stopped != "":
		return nil, errors.New("there is no report")
	case f == "Cancelled" && ctx.Err() != nil:
		found = nil
	}
	return found, nil
}

func TestFlawed(t *testing.T) { critictest.Run(t, flawed(os.Getenv("CRITICTEST_FLAW"))) }

func TestFlawsAreCaught(t *testing.T) {
	for _, flaw := range []string{"NoChanges", "Changes", "CutShort", "Cancelled"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFlawed$")
		cmd.Env = append(os.Environ(), "CRITICTEST_FLAW="+flaw)
		out, err := cmd.CombinedOutput()
		assert.Error(t, err, flaw)
		assert.Contains(t, string(out), "--- FAIL: TestFlawed/"+flaw)
	}
}

func ExampleNewRun() {
	run := critictest.NewRun()
	run.Results[0].Passed = false
	for _, f := range critic.Examine(context.Background(), run, critic.Runtime()) {
		fmt.Println(f.Severity, f.Kind)
	}
	// Output:
	// blocking failed_validation
	// blocking unsupported_claim
}
