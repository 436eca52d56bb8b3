// Tour shows Craik at work in a scratch repository, and needs no key:
//
//	go run ./examples/tour
//
// Its agents are scripts, so no model takes part. The gate, the validation, the
// checks and the memory are real. It leaves the repository, a home and a report in a
// new temporary folder.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/provenance"
	"github.com/craik-sdk/craik-go/craik/report"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/script"
)

const (
	adr    = "docs/adr/0001-bounded-retries.md"
	source = "retry/retry.go"
	test   = "go test ./..."
)

func retry(attempts int, comparison string) string {
	return fmt.Sprintf(`package retry

// Attempts is how often a call is tried.
const Attempts = %d

// Do calls f until it succeeds or the attempts are used up.
func Do(f func() error) (err error) {
	for try := 1; try %s Attempts; try++ {
		if err = f(); err == nil {
			break
		}
	}
	return err
}
`, attempts, comparison)
}

var files = map[string]string{
	"go.mod": "module example.com/widgets\n\ngo 1.22\n",
	adr:      "# Retries are bounded\n\nEvery retry loop has a limit.\n",
	source:   retry(3, "<="),
	"retry/retry_test.go": `package retry

import (
	"errors"
	"testing"
)

func TestEveryAttemptIsUsed(t *testing.T) {
	calls := 0
	_ = Do(func() error { calls++; return errors.New("down") })
	if calls != Attempts {
		t.Errorf("made %d calls, want %d", calls, Attempts)
	}
}
`,
}

func main() {
	runner.Helper()
	dir, err := os.MkdirTemp("", "craik-tour-")
	if err == nil {
		err = tour(context.Background(), os.Stdout, dir)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func makeRepository(ctx context.Context, root string) error {
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			return err
		}
	}
	for _, args := range []string{"init -q", "add -A", "-c user.name=tour -c user.email=tour@example.com -c commit.gpgsign=false commit -q --no-verify -m Start"} {
		if out, err := exec.CommandContext(ctx, "git", append([]string{"-C", root}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, out)
		}
	}
	return nil
}

func tour(ctx context.Context, w io.Writer, dir string) error {
	root := filepath.Join(dir, "widgets")
	if err := makeRepository(ctx, root); err != nil {
		return err
	}
	rt, err := craik.Open(ctx, root, &craik.Options{Home: filepath.Join(dir, "home"), Actor: "user:you", Environ: append(os.Environ(), "CRAIK_MEMORY_BACKEND=local")})
	if err != nil {
		return err
	}
	defer rt.Close()
	say := func(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }
	say("The agents in this tour are scripted: no model takes part. All else is real.")

	say("\n1. An agent is asked for five attempts. It also tries to rewrite a decision record.")
	first, err := rt.Run(ctx, craik.Task{Request: "Raise the retry attempts to five", Grants: []policy.Grant{policy.Write("**")}, Validate: []string{test}}, script.New(script.Script{
		Steps:  []script.Step{{Write: adr, Content: "# Retry for ever\n"}, {Write: source, Content: retry(5, "<")}},
		Report: runner.Report{Summary: "Raised the limit to five. All tests pass.", ChangedFiles: []string{source}, Validation: []runner.CheckClaim{{Command: test, Passed: true}}},
	}))
	if err != nil {
		return err
	}
	findings := func(kinds ...evidence.FindingKind) {
		for _, f := range first.Findings {
			if slices.Contains(kinds, f.Kind) {
				say("   %s: %s", f.Severity, f.Message)
			}
		}
	}
	findings(evidence.RefusedAction)
	say("\n2. It reports: %q Craik runs the tests itself.", first.Handoff.Summary)
	findings(evidence.FailedValidation, evidence.UnsupportedClaim)
	say("   The run has %s.", first.Status)

	say("\n3. The next run starts from that handoff, mends the loop, and proposes a fact. You approve it.")
	second, err := rt.Run(ctx, craik.Task{Header: journal.Header{ID: first.TaskID}}, script.New(script.Script{
		Steps: []script.Step{{Write: source, Content: retry(5, "<=")}},
		Report: runner.Report{Summary: "The loop stopped one short.", ChangedFiles: []string{source}, Facts: []runner.FactClaim{
			{Entity: "retry.Do", Relation: "gives up after", Value: "5 attempts", Evidence: []string{source + ":3-4"}},
		}},
	}))
	if err != nil || len(second.Proposals) == 0 {
		return cmp.Or(err, errors.New("the second run proposed nothing"))
	}
	fact, err := rt.Memory().Approve(ctx, second.Proposals[0].ID, memory.Review{By: rt.Actor(), Reason: "the cited lines say so"})
	if err != nil {
		return err
	}
	say("   The run is %s, with validation %s. %q is %s.", second.Status, second.Handoff.Validation.Verdict, fact.Claim, fact.State)

	say("\n4. Another task is briefed with the fact, and relies on it.")
	recall := func() error {
		found, err := rt.Memory().Search(ctx, "retry attempts", nil)
		for _, r := range found {
			say("   %q is %s and %s. %s", r.Claim, r.State, r.Freshness, r.Reason)
		}
		return err
	}
	_, err = rt.Run(ctx, craik.Task{Request: "Document the retry attempts", Grants: []policy.Grant{policy.Write("README.md")}}, script.New(script.Script{
		Steps:  []script.Step{{Write: "README.md", Content: "A call is tried five times.\n"}},
		Report: runner.Report{Summary: "Wrote it down.", ChangedFiles: []string{"README.md"}, UsedFacts: []string{fact.ID}},
	}))
	if err := cmp.Or(err, recall()); err != nil {
		return err
	}

	say("\n5. Somebody lowers the limit to two. Nobody tells Craik.")
	if err := cmp.Or(os.WriteFile(filepath.Join(root, source), []byte(retry(2, "<=")), 0o666), recall()); err != nil {
		return err
	}
	docs, err := provenance.Check(ctx, rt.Journal(), rt.Memory().Resolver())
	if err != nil {
		return err
	}
	for _, d := range docs {
		say("   %s, which was written from it, is %s.", d.Path, d.Freshness)
	}

	page, err := report.Build(ctx, rt, first.RunID)
	if err != nil {
		return err
	}
	f, err := os.Create(filepath.Join(dir, "report.html"))
	if err != nil {
		return err
	}
	say("\n6. The report on the first run:\n   %s", f.Name())
	return errors.Join(page.HTML(f), f.Close())
}
