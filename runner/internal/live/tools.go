package live

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/craik-sdk/craik-go/runner/internal/toolcall"
)

// ToolServer returns an MCP server for the request's tools, or nil if it has none.
func (s *Session) ToolServer() (*mcp.Server, error) {
	if len(s.tools) == 0 {
		return nil, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: toolcall.Server, Version: "1"}, nil)
	for _, tool := range s.tools {
		if len(tool.InputSchema) == 0 {
			tool.InputSchema = json.RawMessage(`{"type":"object"}`)
		}
		// AddTool panics at a schema that it does not like.
		if err := toolcall.Guard(func() error {
			server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema}, s.callTool)
			return nil
		}); err != nil {
			return nil, fmt.Errorf("offer the tool %q: %w", tool.Name, err)
		}
	}
	return server, nil
}

func (s *Session) callTool(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	// The tool sees the run's context, which also ends if the agent gives up the call.
	work, cancel := context.WithCancel(s.work)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	input := call.Params.Arguments
	if len(input) == 0 {
		input = json.RawMessage("{}")
	}
	var answer string
	err := toolcall.Guard(func() (err error) {
		answer, err = s.Request.Tools.Call(work, call.Params.Name, input)
		return err
	})
	if err != nil {
		answer = err.Error()
	}
	return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: answer}}}, nil
}
