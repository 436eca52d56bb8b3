package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner/hook"
)

var history = flag.Int("receipts", 100_000, "how long BenchmarkProcess makes a history")

// BenchmarkProcess takes turns between a Go program that does nothing and the lines that set-up
// writes for a tool call, each with its durable receipt. It reports ratios of medians.
func BenchmarkProcess(b *testing.B) {
	built := b.TempDir()
	empty := filepath.Join(built, "empty.go")
	require.NoError(b, os.WriteFile(empty, []byte("package main\n\nfunc main() {}\n"), 0o600))
	for _, source := range []string{empty, "./testdata/floor", ".", "../craik"} {
		out, err := exec.Command("go", "build", "-o", built, source).CombinedOutput()
		require.NoError(b, err, string(out))
	}
	// What the linker has just written is mapped in another way than a copy, so all are copies.
	install := func(names ...string) string {
		dir := b.TempDir()
		for _, name := range names {
			program, err := os.ReadFile(filepath.Join(built, name))
			require.NoError(b, err)
			require.NoError(b, os.WriteFile(filepath.Join(dir, name), program, 0o700))
		}
		return filepath.Join(dir, names[0])
	}
	nothing, alone, both := &process{line: []string{install("empty")}}, install("craik"), install("craik", "craik-hook")

	measure := func(b *testing.B, sides map[string]*process) {
		nothing.wall, nothing.cpu = nil, nil
		for b.Loop() {
			nothing.run(b)
			for _, side := range sides {
				side.run(b)
			}
		}
		b.ReportMetric(median(nothing.wall)*1000, "empty-ms")
		for name, side := range sides {
			b.ReportMetric(median(side.wall)/median(nothing.wall), name+"/empty")
			b.ReportMetric(median(side.cpu)/median(nothing.cpu), name+"-cpu/empty")
		}
	}
	b.Run("sqlite", func(b *testing.B) {
		floor := &process{line: []string{install("floor"), filepath.Join(b.TempDir(), "floor.db")}}
		// This one is refused as soon as the CLI has started, before an event is read or the store opened.
		start := setUp(b, alone, 0)
		start.line[slices.Index(start.line, "--runner")+1], start.refusal = "nobody", "nobody"
		measure(b, map[string]*process{"floor": floor, "cli-start": start, "hook": setUp(b, both, 0), "cli": setUp(b, alone, 0)})
	})
	b.Run("postgres", func(b *testing.B) {
		backend := []string{"CRAIK_MEMORY_BACKEND=postgres", "CRAIK_POSTGRES_URL=" + testserver.StartPostgres(b).URL}
		measure(b, map[string]*process{"hook": setUp(b, both, 0, backend...), "cli": setUp(b, alone, 0, backend...)})
	})
	b.Run("history", func(b *testing.B) {
		measure(b, map[string]*process{"new": setUp(b, both, 0), "long": setUp(b, both, *history)})
	})
}

type process struct {
	line, environ []string
	dir, refusal  string
	wall, cpu     []time.Duration
}

// setUp returns the hook of a conversation that has begun, in a home that has some receipts.
func setUp(b *testing.B, program string, receipts int, environ ...string) *process {
	home, dir := b.TempDir(), testrepo.New(b, testrepo.Files{"README.md": "# Widgets\n"}).Dir
	if receipts > 0 {
		rt, err := craik.Open(b.Context(), dir, &craik.Options{Home: home})
		require.NoError(b, err)
		for range receipts {
			require.NoError(b, rt.Receipts().Append(b.Context(), receipt.Step(rt.Actor(), "shell.execute", "go test ./...", "granted")))
		}
		require.NoError(b, rt.Close())
	}
	p := &process{line: []string{program, "setup", "claude", "--merge", "--allow-shell", "go test *"}, environ: append(environ, "CRAIK_HOME="+home), dir: dir}
	p.run(b)
	installed, err := hook.Installed("claude", dir)
	require.NoError(b, err)
	p.line = installed.Hook
	require.JSONEq(b, "{}", p.run(b))
	p.wall, p.cpu = nil, nil
	return p
}

func (p *process) run(b *testing.B) string {
	cmd := exec.Command(p.line[0], p.line[1:]...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.environ...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": %q, "tool_use_id": "call%d",
		"tool_name": "Bash", "tool_input": {"command": "go test ./... | tail -5"}}`, p.dir, len(p.wall)))
	start := time.Now()
	out, err := cmd.CombinedOutput()
	p.wall = append(p.wall, time.Since(start))
	require.Equal(b, p.refusal != "", err != nil, "%v: %s", err, out)
	require.Contains(b, string(out), p.refusal)
	require.NotContains(b, string(out), "permissionDecision")
	p.cpu = append(p.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return string(out)
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}
