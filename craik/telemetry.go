package craik

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// activity is a span, and the line that is logged when it ends. All its text is redacted.
type activity struct {
	*shared
	ctx   context.Context
	name  string
	span  trace.Span
	level slog.Level
	attrs []slog.Attr
}

func (s *shared) start(ctx context.Context, name string, in journal.Header) *activity {
	provider := s.opts.TracerProvider
	if provider == nil {
		provider = trace.SpanFromContext(ctx).TracerProvider()
	}
	a := &activity{shared: s, name: name, level: slog.LevelInfo}
	a.ctx, a.span = provider.Tracer("github.com/craik-sdk/craik-go/craik").Start(ctx, name)
	a.about(in)
	return a
}

func (a *activity) about(in journal.Header) {
	a.set("craik.task.id", in.TaskID)
	a.set("craik.run.id", in.RunID)
}

func (a *activity) set(key, value string) {
	if value == "" || a.opts.Logger == nil && !a.span.IsRecording() {
		return
	}
	value = text.Clip(a.journal.Redact(value), 500)
	a.span.SetAttributes(attribute.String(key, value))
	a.attrs = append(a.attrs, slog.String(key, value))
}

func (a *activity) end(err error) {
	if err != nil {
		a.level = slog.LevelError
		a.set("error", err.Error())
		a.span.SetStatus(codes.Error, a.journal.Redact(err.Error()))
	}
	if a.opts.Logger != nil {
		a.opts.Logger.LogAttrs(a.ctx, a.level, a.name, a.attrs...)
	}
	a.span.End()
}

// step puts what the session does below a span, until end is called.
func (s *session) step(name string) (a *activity, end func(*error)) {
	outer := s.ctx
	a = s.start(outer, name, s.run.Header)
	s.ctx = a.ctx
	return a, func(err *error) {
		s.ctx = outer
		a.end(*err)
	}
}

// toolCall starts a span that is named as OpenTelemetry's conventions for agents have it.
func (s *shared) toolCall(ctx context.Context, tool string, in journal.Header) *activity {
	a := s.start(ctx, "execute_tool "+text.Clip(s.journal.Redact(tool), 100), in)
	a.level = slog.LevelDebug
	a.set("gen_ai.operation.name", "execute_tool")
	a.set("gen_ai.tool.name", tool)
	return a
}

// traced gives each of an agent's calls a span, from its decision to its outcome.
type traced struct {
	runner.Gate
	runner.Toolbox
	rt *shared
	// parent is the run's context, from which an adapter's need not descend.
	parent context.Context
	in     journal.Header

	mu   sync.Mutex
	open map[string]*activity
}

// trace wraps a request's gate and tools. end closes the spans that got no outcome.
func (s *shared) trace(ctx context.Context, req *runner.Request) (end func()) {
	t := &traced{
		Gate: req.Gate, Toolbox: req.Tools, rt: s, parent: ctx,
		in: journal.Header{TaskID: req.TaskID, RunID: req.RunID}, open: map[string]*activity{},
	}
	req.Gate, req.Tools = t, t
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, a := range t.open {
			a.set("craik.outcome", "none")
			a.end(nil)
		}
		clear(t.open)
	}
}

func (t *traced) Decide(ctx context.Context, action policy.Action) (policy.Decision, error) {
	tool := action.Tool
	if tool == "" {
		tool = string(action.Capability)
	}
	a := t.rt.toolCall(t.parent, tool, t.in)
	d, err := t.Gate.Decide(ctx, action)
	a.set("craik.capability", string(action.Capability))
	a.set("craik.target", action.Target)
	a.set("craik.effect", string(d.Effect))
	a.set("craik.rule", string(d.Rule))
	a.set("craik.receipt.id", d.ReceiptID)
	if err != nil || !d.Allowed() {
		a.level = slog.LevelWarn
		a.end(err)
		return d, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[d.ReceiptID] = a
	return d, nil
}

func (t *traced) Report(ctx context.Context, receiptID string, outcome receipt.Outcome) error {
	err := t.Gate.Report(ctx, receiptID, outcome)
	t.mu.Lock()
	a := t.open[receiptID]
	delete(t.open, receiptID)
	t.mu.Unlock()
	if a != nil {
		a.set("craik.outcome", map[bool]string{false: "done", true: "failed"}[outcome.Failed])
		a.end(err)
	}
	return err
}

func (t *traced) Call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	a := t.rt.toolCall(t.parent, name, t.in)
	answer, err := t.Toolbox.Call(ctx, name, input)
	a.end(err)
	return answer, err
}
