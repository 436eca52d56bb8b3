package codex

import (
	"context"
	"path/filepath"
	"slices"

	"mvdan.cc/sh/v3/shell"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner/internal/live"
	"github.com/craik-sdk/craik-go/runner/internal/toolcall"
)

// LeaveSandbox is what a command also needs when the agent asks to run it
// outside Codex's sandbox.
const LeaveSandbox policy.Capability = "leave_sandbox"

// answer replies to a request of the app server. Approvals show what the hook
// is not told: a command's shell, and the files of a patch that came
// as a command.
func (c *conversation) answer(m message) {
	p := m.Params
	var actions []policy.Action
	switch m.Method {
	case "item/commandExecution/requestApproval":
		// A second question about a command asks to repeat it outside the sandbox.
		if !c.approved[p.ItemID] && p.Command != "" {
			actions = []policy.Action{{Capability: policy.ShellExecute, Target: c.script(p.Command), Dir: p.Cwd, Tool: "Bash"}}
			// The agent's reason is the only sign that it wants the sandbox lifted.
			if p.Reason != "" && !c.Options.NoSandbox {
				actions = append(actions, policy.Action{Capability: LeaveSandbox, Target: actions[0].Target, Tool: "Bash"})
			}
		}
		c.approved[p.ItemID] = true
	case "item/fileChange/requestApproval":
		actions = c.patches[p.ItemID]
	default:
		c.Note("The program's request %s was refused.", m.Method)
		c.Go(func(context.Context) {
			c.process.Send(live.Object{"id": m.ID, "error": live.Object{"code": -32601, "message": "Craik does not allow this."}})
		})
		return
	}
	c.Go(func(ctx context.Context) {
		decision := "decline"
		if len(actions) > 0 && c.Confirm(ctx, p.ItemID, actions).Allowed {
			decision = "accept"
		}
		c.process.Send(live.Object{"id": m.ID, "result": live.Object{"decision": decision}})
	})
}

// change is one file's part of a patch.
type change struct {
	// Diff is the whole text of a file that is added or deleted.
	Path, Diff string
	Kind       struct {
		Type     string
		MovePath string `json:"move_path"`
	}
}

func (ch change) actions() []policy.Action {
	switch {
	case ch.Kind.Type == "add":
		return []policy.Action{toolcall.Patch(ch.Path, ch.Diff)}
	case ch.Kind.Type == "delete":
		return []policy.Action{toolcall.Patch(ch.Path, "")}
	case ch.Kind.MovePath != "":
		return []policy.Action{toolcall.Patch(ch.Path, ""), toolcall.Patch(ch.Kind.MovePath, toolcall.Added(ch.Diff))}
	}
	return []policy.Action{toolcall.Patch(ch.Path, toolcall.Added(ch.Diff))}
}

// script returns what a command line has one of the system's shells run. The
// agent may name any program as its shell; then the whole line is the command.
func (c *conversation) script(line string) string {
	words, err := shell.Fields(line, func(string) string { return "" })
	if err != nil || len(words) != 3 || words[1] != "-c" && words[1] != "-lc" {
		return line
	}
	dir, name := filepath.Split(words[0])
	system := words[0] == c.Getenv("SHELL") || slices.Contains([]string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/"}, dir)
	if !system || !slices.Contains([]string{"sh", "bash", "zsh"}, name) {
		return line
	}
	return words[2]
}
