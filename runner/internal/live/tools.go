package live

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/craik-sdk/craik-go/internal/toolserver"
)

// ToolServer returns an MCP server for the request's tools, or nil if it has none.
func (s *Session) ToolServer() (*mcp.Server, error) {
	if len(s.tools) == 0 {
		return nil, nil
	}
	return toolserver.New(s.work, s.Request.Tools)
}
