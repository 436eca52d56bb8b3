package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/internal/live"
)

// longestRetryMS is the longest wait for a rate limit that is not reported as one.
const longestRetryMS = 5000

type conversation struct {
	*live.Session
	process *live.Process
	tools   *toolLink
	// dirs maps an allowed call's ID to its folder, of which only the hook is told.
	dirs sync.Map

	model string
	// settled is the total at the last result, and replies has what each reply of
	// the model has added since.
	settled runner.Usage
	replies map[string]tokens
	// streaming is the ID of the reply that is arriving.
	streaming string
}

// event is a line of the program's output.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	RequestID string  `json:"request_id"`
	Request   request `json:"request"`
	Response  struct {
		Subtype string `json:"subtype"`
		Error   string `json:"error"`
	} `json:"response"`

	SessionID string `json:"session_id"`
	Model     string `json:"model"`
	Sandbox   bool   `json:"sandbox_enabled"`

	Message message `json:"message"`
	Stream  struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Usage   tokens  `json:"usage"`
	} `json:"event"`

	Error        string  `json:"error"`
	ErrorStatus  int     `json:"error_status"`
	RetryDelayMS float64 `json:"retry_delay_ms"`

	Result         string   `json:"result"`
	IsError        bool     `json:"is_error"`
	Errors         []string `json:"errors"`
	APIErrorStatus int      `json:"api_error_status"`
	Cost           *float64 `json:"total_cost_usd"`
	ModelUsage     map[string]struct {
		InputTokens, CacheReadInputTokens, CacheCreationInputTokens, OutputTokens int
	} `json:"modelUsage"`
}

type message struct {
	ID      string `json:"id"`
	Usage   tokens `json:"usage"`
	Content []struct {
		Type      string          `json:"type"`
		Text      string          `json:"text"`
		ToolUseID string          `json:"tool_use_id"`
		IsError   bool            `json:"is_error"`
		Content   json.RawMessage `json:"content"`
	} `json:"content"`
}

type tokens struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

func (c *conversation) turn(ctx context.Context, prompt string) (string, error) {
	c.replies = map[string]tokens{}
	// A composed message is text, even if it starts like one of the program's commands.
	c.Go(func(context.Context) {
		c.process.Send(live.Object{"type": "user", "client_composed": true, "message": live.Object{"role": "user", "content": prompt}})
	})
	status := 0
	for {
		e, err := live.Receive[event](ctx, c.process)
		if err != nil {
			return "", err
		}
		switch e.Type {
		case "control_request":
			c.Go(func(ctx context.Context) { c.answer(ctx, e.RequestID, e.Request) })
		case "control_response":
			if e.Response.Subtype == "error" {
				return "", fmt.Errorf("the program refused the gate's hooks: %s", e.Response.Error)
			}
		case "system":
			if err := c.system(e); err != nil {
				return "", err
			}
		case "stream_event":
			c.streaming = cmp.Or(e.Stream.Message.ID, c.streaming)
			if e.Stream.Type == "message_delta" {
				c.count(c.streaming, e.Stream.Usage)
			}
		case "assistant", "user":
			if e.Error == "authentication_failed" { // Without a login there is no HTTP status.
				status = http.StatusUnauthorized
			}
			c.follow(e)
		case "result":
			c.settle(e)
			if e.IsError { // Its subtype may still say "success".
				return "", live.ModelError(cmp.Or(e.APIErrorStatus, status), cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype))
			}
			return e.Result, nil
		}
	}
}

func (c *conversation) system(e event) error {
	switch e.Subtype {
	case "init":
		c.model = e.Model
		c.Detail("session", e.SessionID)
		c.Sandboxed(e.Sandbox)
	case "api_retry":
		if e.ErrorStatus == http.StatusTooManyRequests && e.RetryDelayMS > longestRetryMS {
			return live.ModelError(e.ErrorStatus, fmt.Sprintf("try again in %.0f s", e.RetryDelayMS/1000))
		}
	}
	return nil
}

func (c *conversation) follow(e event) {
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text" && e.Type == "assistant":
			c.Say(block.Text)
		case block.Type == "tool_result":
			// This settles a call that no hook reported on, such as one that the
			// program itself refused after the gate had allowed it.
			outcome := receipt.Outcome{Failed: block.IsError}
			if block.IsError {
				_ = json.Unmarshal(block.Content, &outcome.Detail) // It may be a list of blocks.
			}
			c.Finish(block.ToolUseID, outcome)
		}
	}
	if e.Type == "assistant" {
		c.count(e.Message.ID, e.Message.Usage)
	}
}

// count takes in a reply's usage, which comes several times and only grows.
func (c *conversation) count(id string, t tokens) {
	old := c.replies[id]
	c.replies[id] = tokens{Input: max(old.Input, t.Input+t.CacheRead+t.CacheWrite), Output: max(old.Output, t.Output)}
	total := c.settled
	total.Model = c.model
	for _, reply := range c.replies {
		total.InputTokens += reply.Input
		total.OutputTokens += reply.Output
	}
	c.Spend(total)
}

// settle takes the program's own totals, which cover all turns so far.
func (c *conversation) settle(e event) {
	if len(e.ModelUsage) == 0 {
		return
	}
	c.settled = runner.Usage{Model: c.model, CostUSD: e.Cost}
	for _, u := range e.ModelUsage {
		c.settled.InputTokens += u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens
		c.settled.OutputTokens += u.OutputTokens
	}
	c.Spend(c.settled)
}
