package toolcall

import (
	"encoding/json"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/craik-sdk/craik-go/policy"
)

// Gemini is the dialect of Gemini CLI.
var Gemini = &Dialect{Before: "BeforeTool", MCPPrefix: "mcp_" + Server + "_", Answer: answerBeforeTool, tools: map[string]mapping{
	"run_shell_command":   geminiShell,
	"read_file":           uses(policy.RepoRead, "file_path"),
	"read_many_files":     geminiReadMany,
	"list_directory":      list("dir_path"),
	"glob":                list("dir_path"),
	"grep_search":         geminiGrep,
	"search_file_content": geminiGrep,
	"write_file":          writes("file_path", "content"),
	"replace":             writes("file_path", "new_string"),
	"web_fetch":           geminiFetch,
	"google_web_search":   searchWeb,

	"ask_user": inert, "complete_task": inert, "enter_plan_mode": inert, "exit_plan_mode": inert,
	"invoke_agent": inert, "list_background_processes": inert, "read_background_output": inert,
	"update_topic": inert, "write_todos": inert,
}}

func answerBeforeTool(v Verdict) json.RawMessage {
	if v.Allowed {
		return json.RawMessage("{}")
	}
	reason, _ := json.Marshal(v.Reason)
	return json.RawMessage(`{"decision":"deny","reason":` + string(reason) + `}`)
}

func geminiShell(in *input) []policy.Action {
	in.dir = Below(in.dir, in.optional("dir_path"))
	return in.action(policy.ShellExecute, in.required("command"))
}

func geminiGrep(in *input) []policy.Action {
	return search(in, in.optional("dir_path"), in.optional("include_pattern"))
}

func geminiReadMany(in *input) []policy.Action {
	var actions []policy.Action
	for _, pattern := range field[[]string](in, "include") {
		if base, glob := doublestar.SplitPattern(pattern); strings.ContainsAny(glob, "*?[{") {
			actions = append(actions, search(in, base, glob)...)
		} else {
			actions = append(actions, in.action(policy.RepoRead, pattern)...)
		}
	}
	return actions
}

// geminiFetch maps a tool that fetches every URL in a sentence.
func geminiFetch(in *input) []policy.Action {
	var actions []policy.Action
	for word := range strings.FieldsSeq(in.optional("url") + " " + in.optional("prompt")) {
		if strings.Contains(word, "://") {
			actions = append(actions, in.action(policy.NetworkAccess, word)...)
		}
	}
	if len(actions) == 0 {
		return searchWeb(in)
	}
	return actions
}
