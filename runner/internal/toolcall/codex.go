package toolcall

import (
	"errors"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/policy"
)

// Codex is the dialect of Codex.
var Codex = &Dialect{Before: "PreToolUse", MCPPrefix: "mcp__" + Server + "__", Answer: answerPreToolUse, tools: map[string]mapping{
	"Bash":        uses(policy.ShellExecute, "command"),
	"apply_patch": codexPatch,
	"view_image":  uses(policy.RepoRead, "path"),

	"update_plan": inert, "request_user_input": inert, "tool_search": inert,
	"spawn_agent": inert, "send_input": inert, "wait_agent": inert, "close_agent": inert, "resume_agent": inert,
}}

// codexPatch maps a patch to a write for each file that it names, both ends of
// a move included.
func codexPatch(in *input) []policy.Action {
	var paths []string
	for line := range strings.Lines(in.required("command")) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				paths = append(paths, Below(in.dir, strings.TrimPrefix(path, " ")))
			}
		}
	}
	if len(paths) == 0 && in.err == nil {
		in.err = errors.New("the patch names no file")
	}
	return Patch(paths)
}

// Patch returns the actions of a Codex patch that changes the given files.
func Patch(paths []string) []policy.Action {
	var actions []policy.Action
	for _, path := range paths {
		if a := (policy.Action{Capability: policy.RepoWrite, Target: path, Tool: "apply_patch"}); !slices.Contains(actions, a) {
			actions = append(actions, a)
		}
	}
	return actions
}
