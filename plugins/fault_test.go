package plugins_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/plugins"
	"github.com/craik-sdk/craik-go/runner"
)

func say(ctx context.Context, p *plugins.Plugin, id, summary string) (string, error) {
	found, err := p.Critic.Check(ctx, &critic.Run{ID: id, Report: runner.Report{Summary: summary}})
	if err != nil {
		return "", err
	}
	return found[0].Message, nil
}

func TestAProgramThatCannotServe(t *testing.T) {
	t.Parallel()
	for part, want := range map[string]struct {
		err  error
		text string
	}{
		"future": {plugins.ErrVersion, "it has version 7 and the host has 1"},
		"chatty": {plugins.ErrNotPlugin, "it printed Hello, world"},
		"mute":   {plugins.ErrNotPlugin, "it ended before the handshake"},
		"silent": {plugins.ErrNotPlugin, "it was silent for"},
		"bare":   {plugins.ErrNotPlugin, "PluginService"},
	} {
		opts := options(part, "")
		if part == "silent" {
			opts.Timeout = 300 * time.Millisecond
		}
		_, err := plugins.Load(t.Context(), self(), opts)
		assert.ErrorIs(t, err, want.err, part)
		assert.ErrorContains(t, err, want.text, part)
	}
	_, err := plugins.Load(t.Context(), "sh", nil)
	assert.ErrorIs(t, err, os.ErrNotExist, "a program is not looked for on PATH")
	pinned := options("moody", "")
	pinned.SHA256 = strings.Repeat("0", 64)
	_, err = plugins.Load(t.Context(), self(), pinned)
	assert.ErrorIs(t, err, plugins.ErrChecksum)
}

func TestTheNextCallRestartsAPluginAndNoCallIsRepeated(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "calls")
	opts := options("moody", log)
	opts.Timeout = 4 * time.Second
	p := load(t, opts)
	works := func() {
		t.Helper()
		said, err := say(t.Context(), p, "echo", "here")
		require.NoError(t, err)
		assert.Equal(t, "here", said)
	}
	_, err := say(t.Context(), p, "crash", "")
	assert.ErrorIs(t, err, plugins.ErrCrashed)
	assert.ErrorContains(t, err, "panic: out of cheese")
	works()
	_, err = say(t.Context(), p, "hang", "")
	assert.ErrorIs(t, err, plugins.ErrHung)
	works()

	calls, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Equal(t, "crash\necho\nhang\necho\n", string(calls))
	require.NoError(t, p.Close())
	_, err = say(t.Context(), p, "echo", "")
	assert.ErrorIs(t, err, plugins.ErrClosed)
}

func TestDeadlinesAndCancellationCross(t *testing.T) {
	t.Parallel()
	p := load(t, options("moody", ""))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	said, err := say(ctx, p, "deadline", "")
	require.NoError(t, err)
	assert.Equal(t, "true", said)

	time.AfterFunc(50*time.Millisecond, cancel)
	_, err = say(ctx, p, "wait", "")
	assert.ErrorIs(t, err, context.Canceled)
	ctx, cancel = context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = say(ctx, p, "hang", "")
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	_, err = say(t.Context(), p, "echo", "")
	assert.NoError(t, err)
}

func TestSixteenMegabytesPassBothWays(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector")
	}
	t.Parallel()
	text := strings.Repeat("sixteen \"bytes\"\n", 1<<20)
	said, err := say(t.Context(), load(t, options("moody", "")), "echo", text)
	require.NoError(t, err)
	assert.True(t, said == text)
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "calls")
	host := exec.CommandContext(t.Context(), self())
	host.Env = options("host", log).Env
	require.NoError(t, host.Start())
	var plugin, child int
	require.Eventually(t, func() bool {
		calls, _ := os.ReadFile(log)
		_, err := fmt.Sscanf(string(calls), "spawn\n%d %d started", &plugin, &child)
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	alive := func(pid int) bool {
		state, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err == nil && !strings.Contains(string(state), ") Z ")
	}
	if !alive(plugin) || !alive(child) {
		t.Skip("this system has no /proc")
	}
	require.NoError(t, host.Process.Kill())
	_ = host.Wait()
	assert.Eventually(t, func() bool { return !alive(plugin) && !alive(child) }, time.Minute, 10*time.Millisecond)
}
