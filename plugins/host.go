package plugins

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/craik-sdk/craik-go/evidence/redact"
	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

// hostServer is all that a plugin can ask of its host, during one run.
type hostServer struct {
	pb.UnimplementedHostServiceServer
	run      context.Context
	req      *runner.Request
	redactor *redact.Redactor
	silence  *silence
}

// within returns the run's context, which carries the host's trace, cut short if
// the plugin gives up its call.
func (h *hostServer) within(call context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(h.run)
	release, resume := context.AfterFunc(call, cancel), h.silence.pause()
	return ctx, func() {
		release()
		cancel()
		resume()
	}
}

func (h *hostServer) Decide(call context.Context, req *pb.Request) (*pb.Reply, error) {
	ctx, done := h.within(call)
	defer done()
	// The gate must judge the action as it will run, and redacts what it records.
	action, err := actionMessage.check(req.GetJson())
	if err != nil {
		return decisionMessage.reply(policy.Decision{}, err)
	}
	return decisionMessage.reply(h.req.Gate.Decide(ctx, action))
}

// Report records what has happened, even if the run has been cancelled meanwhile.
func (h *hostServer) Report(_ context.Context, req *pb.Request) (*pb.Reply, error) {
	defer h.silence.pause()()
	report, err := reportMessage.admit(h.redactor, req.GetJson())
	if err == nil {
		err = h.req.Gate.Report(context.WithoutCancel(h.run), report.ReceiptID, report.outcome())
	}
	return emptyMessage.reply(nothing{}, err)
}

func (h *hostServer) Spend(_ context.Context, req *pb.Request) (*pb.Reply, error) {
	defer h.silence.pause()()
	total, err := usageMessage.admit(h.redactor, req.GetJson())
	if err == nil {
		err = h.req.Gate.Spend(context.WithoutCancel(h.run), total)
	}
	return emptyMessage.reply(nothing{}, err)
}

func (h *hostServer) CallTool(call context.Context, req *pb.Request) (*pb.Reply, error) {
	ctx, done := h.within(call)
	defer done()
	tool, err := toolCallMessage.admit(h.redactor, req.GetJson())
	if err == nil && h.req.Tools == nil {
		err = errors.New("this run has no tools")
	}
	if err != nil {
		return toolAnswerMessage.reply("", err)
	}
	return toolAnswerMessage.reply(h.req.Tools.Call(ctx, tool.Name, tool.Input))
}

// silence times how long a run has shown no life. It does not count the time in
// which the plugin waits for the host, as it does while a person is asked.
type silence struct {
	limit time.Duration
	timer *time.Timer

	mu     sync.Mutex
	paused int
}

func newSilence(limit time.Duration, expire func()) *silence {
	return &silence{limit: limit, timer: time.AfterFunc(limit, expire)}
}

func (s *silence) pause() (resume func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused++
	s.timer.Stop()
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.paused--; s.paused == 0 {
			s.timer.Reset(s.limit)
		}
	}
}

func (s *silence) end() { s.pause() }
