package claude

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/craik-sdk/craik-go/runner/internal/live"
)

// toolLink carries MCP messages between the control protocol, in which each is
// a question with one answer, and the server of Craik's tools.
type toolLink struct {
	conn mcp.Connection
	// waiting maps a request's ID to the channel for its response.
	waiting sync.Map
}

// connectTools returns nil if the request has no tools.
func connectTools(ctx context.Context, s *live.Session) (*toolLink, error) {
	server, err := s.ToolServer()
	if server == nil {
		return nil, err
	}
	near, far := mcp.NewInMemoryTransports()
	conn, err := near.Connect(ctx)
	if err != nil {
		return nil, err
	}
	link := &toolLink{conn: conn}
	s.Go(func(ctx context.Context) { _ = server.Run(ctx, far) }) // It ends with ctx.
	s.Go(func(ctx context.Context) {
		defer conn.Close()
		for {
			message, err := conn.Read(ctx)
			if err != nil {
				return
			}
			if response, ok := message.(*jsonrpc.Response); ok {
				if waiter, ok := link.waiting.LoadAndDelete(response.ID); ok {
					waiter.(chan *jsonrpc.Response) <- response
				}
			}
		}
	})
	return link, nil
}

func (l *toolLink) exchange(ctx context.Context, data json.RawMessage) (live.Object, error) {
	if l == nil {
		return nil, errors.New("this run offers no tools")
	}
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		return nil, err
	}
	call, ok := message.(*jsonrpc.Request)
	if !ok || !call.IsCall() {
		// The control protocol wants an answer even to a notification.
		return live.Object{"mcp_response": live.Object{"jsonrpc": "2.0", "id": 0, "result": live.Object{}}}, l.conn.Write(ctx, message)
	}
	waiter := make(chan *jsonrpc.Response, 1)
	l.waiting.Store(call.ID, waiter)
	if err := l.conn.Write(ctx, call); err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case response := <-waiter:
		data, err := jsonrpc.EncodeMessage(response)
		return live.Object{"mcp_response": json.RawMessage(data)}, err
	}
}
