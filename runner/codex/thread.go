package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/internal/live"
)

// conversation is the client's side of the app server's JSON-RPC.
type conversation struct {
	*live.Session
	process       *live.Process
	thread, model string
	calls         int

	// patches holds the writes of each patch, which its approval does not name.
	patches map[string][]policy.Action
	// approved marks the commands that have been asked about.
	approved map[string]bool
	// usage is by thread: each subagent has its own.
	usage map[string]tokens

	// lastWords and ended belong to the current turn.
	lastWords string
	ended     *turnState
}

// message is a request, a response or a notification.
type message struct {
	ID     json.RawMessage
	Method string
	Params params
	Result result
	Error  *failure
}

type params struct {
	ThreadID   string
	Item       item
	Turn       turnState
	TokenUsage struct{ Total tokens }

	ItemID, Command, Cwd, Reason string
}

type result struct {
	Thread  struct{ ID string }
	Model   string
	Sandbox struct{ Type string }
	Data    []struct {
		Hooks []struct {
			Key, EventName, Command, CurrentHash string
			Enabled                              bool
		}
	}
}

type item struct {
	Type, ID, Status, Text, AggregatedOutput string
	ExitCode                                 *int
	Changes                                  []change
}

type turnState struct {
	Status string
	Error  failure
}

type failure struct {
	Message        string
	CodexErrorInfo json.RawMessage
}

type tokens struct{ InputTokens, OutputTokens int }

// call makes a request, and handles all else that arrives before its response.
func (c *conversation) call(ctx context.Context, method string, params live.Object) (result, error) {
	c.calls++
	id := c.calls
	c.Go(func(context.Context) { c.process.Send(live.Object{"id": id, "method": method, "params": params}) })
	for {
		m, err := c.next(ctx)
		switch {
		case err != nil:
			return result{}, err
		case m.Method != "" || string(m.ID) != strconv.Itoa(id):
		case m.Error != nil:
			return result{}, fmt.Errorf("%s: %s", method, m.Error.Message)
		default:
			return m.Result, nil
		}
	}
}

func (c *conversation) turn(ctx context.Context, prompt string) (string, error) {
	c.lastWords, c.ended = "", nil
	_, err := c.call(ctx, "turn/start", live.Object{"threadId": c.thread, "input": []live.Object{{"type": "text", "text": prompt}}})
	for err == nil && c.ended == nil {
		_, err = c.next(ctx)
	}
	if err != nil {
		return "", err
	}
	if c.ended.Status != "completed" {
		return "", live.ModelError(c.ended.Error.status(), fmt.Sprintf("turn %s: %s", c.ended.Status, c.ended.Error.Message))
	}
	return c.lastWords, nil
}

// next receives one message and acts on it, unless it is a response.
func (c *conversation) next(ctx context.Context) (message, error) {
	m, err := live.Receive[message](ctx, c.process)
	p := m.Params
	switch {
	case m.Method != "" && m.ID != nil:
		c.answer(m)
	case m.Method == "item/started":
		for _, change := range p.Item.Changes {
			c.patches[p.Item.ID] = append(c.patches[p.Item.ID], change.actions()...)
		}
	case m.Method == "item/completed":
		c.complete(p.ThreadID, p.Item)
	case m.Method == "thread/tokenUsage/updated":
		c.usage[p.ThreadID] = p.TokenUsage.Total
		total := runner.Usage{Model: c.model}
		for _, t := range c.usage {
			total.InputTokens += t.InputTokens
			total.OutputTokens += t.OutputTokens
		}
		c.Spend(total)
	case m.Method == "turn/completed" && p.ThreadID == c.thread:
		c.ended = &p.Turn
	}
	return m, err
}

func (c *conversation) complete(thread string, it item) {
	if it.Type == "agentMessage" {
		if c.Say(it.Text); thread == c.thread {
			c.lastWords = it.Text
		}
		return
	}
	delete(c.patches, it.ID)
	delete(c.approved, it.ID)
	outcome := receipt.Outcome{Failed: it.Status == "failed" || it.Status == "declined", ExitCode: it.ExitCode}
	if outcome.Failed {
		outcome.Detail = it.AggregatedOutput
	}
	c.Finish(it.ID, outcome)
}

// status returns the HTTP status behind a failure, or zero.
func (f failure) status() int {
	switch string(f.CodexErrorInfo) {
	case `"unauthorized"`:
		return http.StatusUnauthorized
	case `"rateLimitExceeded"`, `"usageLimitExceeded"`:
		return http.StatusTooManyRequests
	}
	var kinds map[string]struct{ HTTPStatusCode int }
	_ = json.Unmarshal(f.CodexErrorInfo, &kinds) // Other kinds are strings.
	for _, kind := range kinds {
		return kind.HTTPStatusCode
	}
	return 0
}
