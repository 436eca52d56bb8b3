package evidencetest

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/craik-sdk/craik-go/evidence"
)

// RunReadOnly makes the checks that need no change to what a source reads. locator
// leads to something in it; if it is empty, the checks that need one are skipped.
func RunReadOnly(t *testing.T, source evidence.Source, locator string) {
	info := source.Describe()
	if info.Name == "" || len(info.Schemes) == 0 {
		t.Fatalf("Describe gave %+v, want a name and a scheme", info)
	}
	h := Harness{
		Source: source, Put: func(int, string) string { return locator },
		Missing: strings.TrimPrefix(info.Schemes[0]+":", ":") + strings.ToLower(rand.Text()),
	}
	t.Run("Unresolved", func(t *testing.T) { suite{t, h}.unresolved() })
	t.Run("Gather", func(t *testing.T) { suite{t, h}.gather() })
	t.Run("PinAndProbe", func(t *testing.T) {
		if locator == "" {
			t.Skip("no locator was given")
		}
		s := suite{t, h}
		s.describe()
		ref := s.pin(locator)
		if ref.Kind == "" || !strings.HasPrefix(ref.Hash, "sha256:") {
			t.Errorf("Pin gave %+v, want a kind and a digest", ref)
		}
		// This is how a reference to earlier content looks.
		old := ref
		old.Text, old.Hash, old.Anchor = "Other content.", evidence.Digest("Other content."), nil
		s.expect([]evidence.Ref{old, ref, ref}, evidence.Stale, evidence.Fresh, evidence.Fresh)
	})
}
