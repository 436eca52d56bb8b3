//go:build unix

package proc

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func command(t *testing.T, script string) Command {
	return Command{Script: script, Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH"), "GIVEN=yes"}}
}

// pidIn waits for a process to write its ID to a file.
func pidIn(t *testing.T, path string) (pid int) {
	t.Helper()
	require.Eventually(t, func() bool {
		data, _ := os.ReadFile(path)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid != 0
	}, time.Minute, 5*time.Millisecond)
	return pid
}

func alive(pid int) bool {
	return slices.ContainsFunc(processes(), func(p process) bool { return p.pid == pid })
}

func TestShell(t *testing.T) {
	t.Setenv("HOSTS_OWN", "leaked")
	for _, c := range []struct {
		script, tail string
		code         int
	}{
		{"echo a; echo b >&2; sh -c 'echo c >&2; echo d'", "a\nb\nc\nd\n", 0},
		{"false | tail", "", 1},
		{"sh -c 'exit 3'", "", 3},
		{"sh -c 'kill -9 $$'", "", 137},
		{"cat", "", 0},
		{`A=1 sh -c 'echo $A$GIVEN$HOSTS_OWN'; unset GIVEN; sh -c 'echo $GIVEN'`, "1yes\n\n", 0},
		{"echo 'echo bare $1' >s; chmod +x s; ./s word", "bare word\n", 0},
		{"no-such-program 2>/dev/null", "", 127},
		{"sleep 100 & kill $!; echo $(echo in | cat)", "in\n", 0},
	} {
		res, err := Shell(t.Context(), command(t, c.script))
		require.NoError(t, err, c.script)
		assert.Equal(t, c.code, res.ExitCode, c.script)
		assert.Equal(t, c.tail, res.Tail, c.script)
		assert.Equal(t, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(c.tail))), res.Digest, c.script)
	}
}

func TestShellRefusesWhatCannotStart(t *testing.T) {
	require.ErrorContains(t, CheckScript("echo 'open"), "does not parse")
	require.NoError(t, CheckScript("go test ./... | tail"))
	_, err := Shell(t.Context(), command(t, "if"))
	require.ErrorContains(t, err, "does not parse")
	_, err = Shell(t.Context(), Command{Script: "true", Dir: filepath.Join(t.TempDir(), "gone")})
	require.ErrorContains(t, err, "gone")
}

func TestLongOutputIsDigestedWholeAndKeptInPart(t *testing.T) {
	res, err := Shell(t.Context(), command(t, "yes 123456789 | head -n 100000"))
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Repeat("123456789\n", 100000)))), res.Digest)
	assert.Equal(t, strings.Repeat("123456789\n", 819), res.Tail)
}

func TestTailOfOneLongLineStartsAtAWord(t *testing.T) {
	var tail Tail
	fmt.Fprintln(&tail, strings.Repeat("x", 9000), "the end")
	assert.Equal(t, "the end\n", tail.String())
}

func TestNoChildOutlivesTheScript(t *testing.T) {
	for name, script := range map[string]string{
		"background job":  `sh -c 'echo $$ >pid; exec sleep 100' & until test -s pid; do sleep 0.01; done`,
		"orphan":          `sh -c 'sleep 100 & echo $! >pid'; sh -c 'kill -0 $(cat pid)'`,
		"deaf to signals": `sh -c 'trap "" TERM; sleep 100 & echo $! >pid'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := command(t, script)
			res, err := Shell(t.Context(), c)
			require.NoError(t, err)
			assert.Zero(t, res.ExitCode, res.Tail)
			assert.False(t, alive(pidIn(t, filepath.Join(c.Dir, "pid"))))
		})
	}
}

func TestTimeout(t *testing.T) {
	for _, script := range []string{"sleep 100 || true", "while true; do :; done"} {
		c := command(t, script)
		c.Timeout = 50 * time.Millisecond
		res, err := Shell(t.Context(), c)
		require.NoError(t, err)
		assert.True(t, res.TimedOut)
		assert.Equal(t, 124, res.ExitCode)
	}
}

func TestCancellingEndsADescendantInAnotherGroup(t *testing.T) {
	c := command(t, `bash -c 'set -m; sleep 100 & echo $! >pid; wait'`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := Shell(ctx, c)
		ended <- err
	}()
	pid := pidIn(t, filepath.Join(c.Dir, "pid"))
	require.True(t, alive(pid))
	cancel()
	require.ErrorIs(t, <-ended, context.Canceled)
	assert.False(t, alive(pid))
}
