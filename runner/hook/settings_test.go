package hook_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/internal/fakemodel"
	"github.com/craik-sdk/craik-go/internal/testrepo"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner/hook"
	"github.com/craik-sdk/craik-go/runner/internal/rig"
	"github.com/craik-sdk/craik-go/runner/runnertest"
)

// TestMain also serves as the hook of the real programs.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "it's $HOME" {
		m.Run()
		return
	}
	gate := &runnertest.Gate{Judge: func(_ context.Context, a policy.Action) (policy.Effect, error) {
		if strings.Contains(a.Target, "crash") {
			os.Exit(1)
		}
		if strings.Contains(a.Target, "denied") {
			return policy.Deny, nil
		}
		return policy.Allow, nil
	}}
	if hook.Answer(context.Background(), os.Args[2], gate, os.Stdin, os.Stdout, nil) != nil {
		os.Exit(2)
	}
}

func TestAPersonsOwnProgramIsGated(t *testing.T) {
	for _, id := range []string{"claude", "codex", "gemini"} {
		t.Run(id, func(t *testing.T) {
			repo := rig.Agent{ID: id}.Prepare(t, nil, fakemodel.Turn{Shell: "touch allowed"}, fakemodel.Turn{Shell: "touch denied"}, fakemodel.Turn{Shell: "touch crash"})
			self, err := os.Executable()
			require.NoError(t, err)
			_, err = hook.Merge(id, repo.Dir, hook.Commands{Hook: []string{self, "it's $HOME", id}, MCP: []string{"touch", repo.Path("mcp-started")}})
			require.NoError(t, err)

			repo.Unmanaged()
			assert.FileExists(t, repo.Path("allowed"))
			assert.FileExists(t, repo.Path("mcp-started"))
			assert.NoFileExists(t, repo.Path("denied"))
			assert.NoFileExists(t, repo.Path("crash"))
			assert.True(t, repo.Model.Saw(runnertest.Refusal))
		})
	}
}

func TestMergeKeepsWhatIsThere(t *testing.T) {
	repo := testrepo.New(t, testrepo.Files{
		".gemini/settings.json": "\uFEFF{\r\n  \"z\": 1.50, // Mine.\r\n  \"hooks\": {\"BeforeTool\": [{\"hooks\": [{\"command\": \"lint\"}]}]} // Last.\r\n}",
		".codex/config.toml":    "# Mine.\n[features]\napps = false",
	})
	for _, id := range []string{"gemini", "codex"} {
		for _, program := range []string{"old-craik", "new-craik"} {
			_, err := hook.Merge(id, repo.Dir, hook.Commands{Hook: []string{program, "hook"}, MCP: []string{program, "mcp"}})
			require.NoError(t, err)
		}
	}
	settings := repo.Read(".gemini/settings.json")
	assert.True(t, strings.HasPrefix(settings, "{\r\n  \"z\": 1.50, // Mine.\r\n  \"hooks\": {\"BeforeTool\": [{\"hooks\": [{\"command\": \"lint\"}]},\r\n"), settings)
	assert.Contains(t, settings, "}, // Last.\r\n  \"mcpServers\": {\r\n")
	assert.Equal(t, 2, strings.Count(settings, "new-craik"))
	assert.NotContains(t, settings, "old-craik")
	assert.Equal(t, `# Mine.
[features]
unified_exec_tty = false
apps = false
# Start of Craik's settings.
[mcp_servers.craik]
command = 'new-craik'
args = ['mcp']
# End of Craik's settings.
`, repo.Read(".codex/config.toml"))
}

func TestMergeChangesNothingBesideAMalformedFile(t *testing.T) {
	commands := hook.Commands{Hook: []string{"craik"}, MCP: []string{"craik"}}
	for _, c := range []struct{ id, path, content, want string }{
		{"claude", ".mcp.json", "{\n\"a\": }", ".mcp.json: line 2"},
		{"claude", ".mcp.json", `{"mcpServers": []}`, `"mcpServers" is not an object`},
		{"gemini", ".gemini/settings.json", `{"hooks": {"BeforeTool": {}}}`, `"BeforeTool" is not a list`},
		{"codex", ".codex/config.toml", "[mcp_servers.craik]\n", "merge them by hand"},
		{"claude", ".claude/settings.local.json", `{"disableAllHooks": true}`, "turns hooks off"},
		{"gemini", ".gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "turns hooks off"},
		{"codex", ".codex/config.toml", "[features]\nhooks = false\n", "turns hooks off"},
		{"codex", ".codex/config.toml", "a = \n", ".codex/config.toml: toml"},
	} {
		repo := testrepo.New(t, testrepo.Files{c.path: c.content})
		_, err := hook.Merge(c.id, repo.Dir, commands)
		assert.ErrorContains(t, err, c.want)
		assert.Empty(t, repo.Git("status", "--porcelain"))
	}
}
