package plugins_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/evidencetest"
	"github.com/craik-sdk/craik-go/plugins/plugintest"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/runnertest"
	"github.com/craik-sdk/craik-go/runner/script"
)

func TestOneProgramOffersAllFour(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "1"), []byte("Calls are tried three times."), 0o600))
	plugintest.Run(t, self(), &plugintest.Options{Options: *options("all", dir), Locator: "wiki:1"})
}

func TestTheSourceContract(t *testing.T) {
	t.Parallel()
	evidencetest.Run(t, func(t *testing.T) evidencetest.Harness {
		dir := t.TempDir()
		write := func(name, content string) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		return evidencetest.Harness{
			Source: load(t, options("all", dir)).Source, Missing: "wiki:nowhere",
			Put: func(item int, content string) string {
				write(fmt.Sprint(item), content)
				return fmt.Sprint("wiki:", item)
			},
			Remove:     func(item int) { require.NoError(t, os.Remove(filepath.Join(dir, fmt.Sprint(item)))) },
			Disconnect: func() { write("down", "") },
			Stall:      func() { write("stall", "") },
		}
	})
}

func TestTheRunnerContract(t *testing.T) {
	t.Parallel()
	runnertest.Run(t, runnertest.Harness{Model: runnertest.NoModel, New: func(t *testing.T, s runnertest.Scenario) runner.Adapter {
		steps, err := json.Marshal(script.Script{Steps: s.Steps})
		require.NoError(t, err)
		return load(t, options("script", string(steps))).Runner
	}})
}
