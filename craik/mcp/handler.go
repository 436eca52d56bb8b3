package mcp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/craik-sdk/craik-go/internal/toolserver"
	"github.com/craik-sdk/craik-go/runner"
)

// tokenPrefix is one of the formats that package redact knows, so a token that an agent
// repeats is removed from records and logs.
const tokenPrefix = "craikrun_"

// Handler serves the tools of many runs over MCP's streamable HTTP. Mount it once, and
// have each run [Handler.Admit] its agent. The zero value is ready.
//
// It keeps no sessions: each request reaches the tools of its own bearer token, or gets
// the status 401. A body may have 4 MiB. Tokens live in this process's memory, so an agent
// must reach the process that works on its run. Beyond loopback, serve it with TLS.
type Handler struct {
	mu sync.Mutex
	// admitted is keyed by each token's hash, so that the time of a look-up tells nothing.
	admitted map[[sha256.Size]byte]*admission
}

// Admit returns a new token for some tools, which the agent sends as "Authorization: Bearer TOKEN".
// The token dies when ctx ends, and its calls under way are stopped. Give it the context of
// an adapter's Run, which ends when the agent has finished, or the run is cancelled,
// exhausts a budget or gets another owner.
//
// revoke ends the token at once, and returns when its calls have. Call it before Run
// returns, so that nothing acts while the work is checked. It may be repeated.
//
// A takeover is noticed within 8 seconds. Craik redacts a token wherever an agent repeats it.
func (h *Handler) Admit(ctx context.Context, tools runner.Toolbox) (token string, revoke func(), err error) {
	if ctx.Err() != nil {
		return "", nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	a := &admission{Toolbox: tools, life: ctx}
	server, err := toolserver.New(ctx, a)
	if err != nil {
		cancel()
		return "", nil, err
	}
	server.AddReceivingMiddleware(endWithRequest)
	a.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: 4 << 20,
		// That check would refuse a proxy on the same machine, and a web page has no token.
		DisableLocalhostProtection: true,
	})
	token = tokenPrefix + rand.Text()
	key := sha256.Sum256([]byte(token))

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.admitted == nil {
		h.admitted = map[[sha256.Size]byte]*admission{}
	}
	h.admitted[key] = a
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.admitted, key)
	})
	return token, func() {
		cancel()
		a.calls.Lock()
		defer a.calls.Unlock()
	}, nil
}

// admission is the tools of one token.
type admission struct {
	runner.Toolbox
	life    context.Context
	handler http.Handler
	// calls is held for reading by each call, so that revoking can wait for them.
	calls sync.RWMutex
}

func (a *admission) Call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	a.calls.RLock()
	defer a.calls.RUnlock()
	if a.life.Err() != nil {
		return "", fmt.Errorf("the run is over: %w", a.life.Err())
	}
	return a.Toolbox.Call(ctx, name, input)
}

// admission returns what a request's token is good for, or nil.
func (h *Handler) admission(r *http.Request) *admission {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	h.mu.Lock()
	defer h.mu.Unlock()
	if a := h.admitted[sha256.Sum256([]byte(strings.TrimSpace(token)))]; a != nil && a.life.Err() == nil && strings.EqualFold(scheme, "Bearer") {
		return a
	}
	return nil
}

// ServeHTTP implements [http.Handler].
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a := h.admission(r)
	if a == nil {
		w.Header().Set("WWW-Authenticate", `Bearer realm="craik"`)
		http.Error(w, "This needs the bearer token of a run that is under way.", http.StatusUnauthorized)
		return
	}
	// The request, which may be a lasting stream, ends with the token.
	request, end := context.WithCancel(r.Context())
	defer end()
	defer context.AfterFunc(a.life, end)()
	a.handler.ServeHTTP(w, r.WithContext(context.WithValue(request, requestKey{}, request)))
}

type requestKey struct{}

// endWithRequest stops a call that was given up. In older versions of the protocol, the
// library passes on the values of a request's context and not its end.
func endWithRequest(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(ctx.Value(requestKey{}).(context.Context), cancel)()
		return next(ctx, method, req)
	}
}
