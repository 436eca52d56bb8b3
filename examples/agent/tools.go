package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// input holds the arguments of any of the agent's own tools.
type input struct {
	Path    string `json:"path"`
	Content string `json:"content"`
	Old     string `json:"old"`
	Command string `json:"command"`
}

// tool is something that the agent can do, if the gate lets it.
type tool struct {
	name, description string
	parameters        []string
	capability        policy.Capability
	// onFile is nil for the tool that runs commands.
	onFile func(path string, in input) (string, error)
}

var tools = []tool{
	{"read_file", "Reads a file, up to its first 64 KB.", []string{"path"}, policy.RepoRead, readFile},
	{"write_file", "Creates or replaces a file.", []string{"path", "content"}, policy.RepoWrite, writeFile},
	{"edit_file", "Replaces the text old, which must be in the file once, with content.", []string{"path", "old", "content"}, policy.RepoWrite, editFile},
	{"run_command", "Runs a Bash command in the repository's root.", []string{"command"}, policy.ShellExecute, nil},
}

// offered lists the agent's tools and Craik's.
func (c *conversation) offered() []toolOffer {
	var offers []toolOffer
	for _, t := range tools {
		schema := fmt.Sprintf(`{"type": "object", "properties": {"%s": {"type": "string"}}, "required": ["%s"]}`,
			strings.Join(t.parameters, `": {"type": "string"}, "`), strings.Join(t.parameters, `", "`))
		offers = append(offers, toolOffer{"function", function{t.name, t.description, json.RawMessage(schema)}})
	}
	for _, t := range c.craikTools() {
		offers = append(offers, toolOffer{"function", function{t.Name, t.Description, t.InputSchema}})
	}
	return offers
}

func (c *conversation) craikTools() []runner.Tool {
	if c.req.Tools == nil {
		return nil
	}
	return c.req.Tools.List()
}

// use answers one call. A mistake or a refusal is an answer; an error ends the run.
func (c *conversation) use(ctx context.Context, name string, arguments json.RawMessage) (string, error) {
	// Craik's tools ask the gate themselves.
	if slices.ContainsFunc(c.craikTools(), func(t runner.Tool) bool { return t.Name == name }) {
		answer, err := c.req.Tools.Call(ctx, name, arguments)
		if err != nil {
			answer = "Failed: " + err.Error()
		}
		return answer, ctx.Err()
	}
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name })
	if i < 0 {
		return fmt.Sprintf("There is no tool %q.", name), nil
	}
	var in input
	if problem := json.Unmarshal(arguments, &in); problem != nil {
		return fmt.Sprintf("The arguments are not valid: %v.", problem), nil
	}
	t, action := tools[i], policy.Action{Capability: tools[i].capability, Target: in.Path, Content: in.Content, Tool: name}
	if t.onFile == nil {
		action.Target = in.Command
	}

	decision, err := c.req.Gate.Decide(ctx, action)
	if err != nil || !decision.Allowed() {
		return "Refused: " + decision.Reason, err
	}
	answer, outcome := t.perform(ctx, c.req, action, in)
	outcome.Detail = c.secrets.String(outcome.Detail)
	// What has happened is recorded even if the run was cancelled meanwhile.
	return answer, cmp.Or(c.req.Gate.Report(context.WithoutCancel(ctx), decision.ReceiptID, outcome), ctx.Err())
}

func (t tool) perform(ctx context.Context, req *runner.Request, action policy.Action, in input) (string, receipt.Outcome) {
	if t.onFile == nil {
		output, outcome := runner.Shell(ctx, req, action)
		if outcome.ExitCode == nil {
			return "Failed: " + outcome.Detail, outcome
		}
		return fmt.Sprintf("%s\nExit status %d.", output, *outcome.ExitCode), outcome
	}
	// Joining would clean the path, and so change what ".." after a link means.
	path := in.Path
	if !filepath.IsAbs(path) {
		path = req.Dir + string(filepath.Separator) + path
	}
	answer, err := t.onFile(path, in)
	if err != nil {
		return "Failed: " + err.Error(), receipt.Outcome{Failed: true, Detail: err.Error()}
	}
	return answer, receipt.Outcome{}
}

func readFile(path string, _ input) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, 64<<10))
	return string(data), err
}

func writeFile(path string, in input) (string, error) {
	dir, _ := filepath.Split(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	return "Written.", os.WriteFile(path, []byte(in.Content), 0o666)
}

func editFile(path string, in input) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if n := strings.Count(string(data), in.Old); n != 1 {
		return "", fmt.Errorf("the old text is in the file %d times", n)
	}
	return writeFile(path, input{Content: strings.Replace(string(data), in.Old, in.Content, 1)})
}
