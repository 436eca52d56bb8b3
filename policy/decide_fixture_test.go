package policy

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var decideNow = time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)

// shop is a small project inside a scratch folder, with a home beside it. Its
// root lies deep, so that no run of ".." in a test can leave the scratch folder.
type shop struct {
	scratch string
	ws      Workspace
	env     Envelope
}

func newShop(tb testing.TB, grants ...Grant) *shop {
	tb.Helper()
	if runtime.GOOS == "windows" {
		tb.Skip("the project is made with symbolic links")
	}
	scratch, err := filepath.EvalSymlinks(tb.TempDir())
	require.NoError(tb, err)
	home := filepath.Join(scratch, "home")
	tb.Setenv("HOME", home)
	s := &shop{
		scratch: scratch,
		ws:      Workspace{Root: filepath.Join(scratch, "1/2/3/4/5/6/7/8/shop"), Private: []string{filepath.Join(home, "state")}},
		env:     Envelope{Grants: grants, Immutable: []string{"spec/frozen/**", "LICENSE"}},
	}
	s.fill(tb)
	return s
}

func (s *shop) fill(tb testing.TB) {
	tb.Helper()
	for _, name := range []string{
		".git/config", ".env", ".env.example", "LICENSE", "NOTES.md", "craik.toml", "package.json",
		"app/main.go", "app/cart.go", "app/sub/tax.go", "app/with space.txt", "spec/api.md", "spec/frozen/v1.md",
		"lib/util.go", "deploy/tls.key", "cmd/craik/main.go", "../neighbour/data.txt",
		filepath.Join(s.scratch, "home/state/ledger.db"), filepath.Join(s.scratch, "home/diary.txt"),
	} {
		if !filepath.IsAbs(name) {
			name = s.path(name)
		}
		require.NoError(tb, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(tb, os.WriteFile(name, []byte("one\ntwo\n"), 0o644))
	}
	for name, target := range map[string]string{
		"app/rules": "../spec/frozen", "app/shared": "../lib", "spec/away": "../../neighbour", "spec/settings": "../.env",
	} {
		require.NoError(tb, os.Symlink(target, s.path(name)))
	}
}

func (s *shop) path(name string) string { return filepath.Join(s.ws.Root, name) }

func (s *shop) decide(c Capability, target string) Decision {
	return s.env.Decide(s.ws, Action{Capability: c, Target: target}, decideNow)
}

// expect checks that each target comes to an effect, by the given rule if any.
func (s *shop) expect(t *testing.T, c Capability, effect Effect, rule Rule, targets ...string) {
	t.Helper()
	for _, target := range targets {
		d := s.decide(c, target)
		if assert.Equal(t, effect, d.Effect, "%q: %s", target, d.Reason) && rule != "" {
			assert.Equal(t, rule, d.Rule, "%q: %s", target, d.Reason)
		}
	}
}

func (s *shop) commands(t *testing.T, effect Effect, rule Rule, commands ...string) {
	t.Helper()
	s.expect(t, ShellExecute, effect, rule, commands...)
}
