package evidencetest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/evidencetest"
)

// A wiki is the smallest source that keeps the contract, unless it has a flaw.
type wiki struct {
	pages sync.Map
	down  bool
	flaw  string
}

func (w *wiki) Describe() evidence.SourceInfo {
	return evidence.SourceInfo{Name: "wiki", Schemes: []string{"wiki"}}
}

func (w *wiki) Gather(context.Context, evidence.GatherRequest) (evidence.Gathered, error) {
	if w.flaw == "Gather" {
		return evidence.Gathered{Excerpts: make([]evidence.Excerpt, 1)}, nil
	}
	return evidence.Gathered{}, nil
}

func (w *wiki) Pin(ctx context.Context, req evidence.PinRequest) (evidence.Ref, error) {
	page, found := w.pages.Load(req.Locator)
	switch {
	case w.down && w.flaw == "Disconnected", ctx.Err() != nil && w.flaw == "Canceled":
		return evidence.Ref{}, evidence.ErrUnresolved
	case w.down, !found && w.flaw == "Unresolved":
		return evidence.Ref{}, evidence.ErrUnavailable
	case !found:
		return evidence.Ref{}, evidence.ErrUnresolved
	}
	ref := evidence.Ref{Kind: evidence.KindDoc, Locator: req.Locator, Text: page.(string), Hash: evidence.Digest(page.(string))}
	if w.flaw == "ChangeAndRevert" {
		ref.Hash = evidence.Digest(req.Locator)
	}
	return ref, nil
}

func (w *wiki) Probe(ctx context.Context, req evidence.ProbeRequest) ([]evidence.Probe, error) {
	probes := evidence.ProbeByPinning(ctx, w, req)
	if w.flaw == "ProbeOrder" {
		slices.Reverse(probes)
	}
	return probes, nil
}

func (w *wiki) harness() evidencetest.Harness {
	return evidencetest.Harness{
		Source: w,
		Put: func(item int, content string) string {
			locator := fmt.Sprint("wiki:", item)
			w.pages.Store(locator, content)
			return locator
		},
		Missing:    "wiki:nowhere",
		Remove:     func(item int) { w.pages.Delete(fmt.Sprint("wiki:", item)) },
		Disconnect: func() { w.down = true },
	}
}

const flawVariable = "EVIDENCETEST_FLAW"

func TestWiki(t *testing.T) {
	evidencetest.Run(t, func(*testing.T) evidencetest.Harness { return (&wiki{flaw: os.Getenv(flawVariable)}).harness() })
}

// Each flaw is named after the check that has to catch it. A failing suite
// fails its test, so it runs in a process of its own.
func TestFlawsAreCaught(t *testing.T) {
	for _, flaw := range strings.Fields("Unresolved ChangeAndRevert ProbeOrder Gather Disconnected Canceled") {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestWiki$")
		cmd.Env = append(os.Environ(), flawVariable+"="+flaw)
		out, err := cmd.CombinedOutput()
		assert.Error(t, err, flaw)
		assert.Contains(t, string(out), "--- FAIL: TestWiki/"+flaw)
	}
}

func ExampleRun() {
	// In a _test.go file, this is func TestConformance(t *testing.T).
	_ = func(t *testing.T) {
		evidencetest.Run(t, func(*testing.T) evidencetest.Harness { return new(wiki).harness() })
	}
}
