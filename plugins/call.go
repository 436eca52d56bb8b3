package plugins

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
)

// patience is how long a plugin has to leave off what was cancelled, or to exit.
const patience = 3 * time.Second

// calledOff says why no program is wanted any more, if none is.
func (p *Plugin) calledOff(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return interruption(ctx)
	case p.life.Err() != nil:
		return ErrClosed
	}
	return nil
}

// process returns the running program, and starts it if there is none.
func (p *Plugin) process(ctx context.Context) (_ *process, err error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
	}
	if err := p.calledOff(ctx); err != nil {
		return nil, err
	}
	switch {
	case p.broken != nil:
		return nil, p.broken
	case p.current != nil && p.current.running():
		return p.current, nil
	case p.current != nil:
		p.current.stop(ErrCrashed)
	}
	p.current, err = p.start(ctx)
	return p.current, err
}

// ended reports whether a context is over. The other side's timer for its deadline
// can be quicker than its own.
func ended(ctx context.Context) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

// interruption returns an error that is both a context's and its cause.
func interruption(ctx context.Context) error {
	cause := context.Cause(ctx)
	return &callError{cause.Error(), errors.Join(cause, ctx.Err())}
}

// call makes one call. It never makes it twice, since a write that got no answer
// may have happened.
func call[In, Out any](ctx context.Context, p *Plugin, method string, in message[In], value In, out message[Out]) (result Out, err error) {
	defer func() { err = p.fault(err) }()
	data, err := in.encode(value)
	if err != nil {
		return result, err
	}
	proc, err := p.process(ctx)
	if err != nil {
		return result, err
	}
	watch := time.AfterFunc(p.opts.Timeout, func() { proc.abort(hung(p.opts.Timeout)) })
	var reply pb.Reply
	err = proc.conn.Invoke(ctx, method, &pb.Request{Json: data}, &reply)
	watch.Stop()
	if err != nil {
		if ended(ctx) {
			p.doubt(proc)
			return result, interruption(ctx)
		}
		return result, proc.broken(err)
	}
	if reply.GetError() != nil {
		return result, decodeError(reply.GetError())
	}
	return out.admit(p.redactor, reply.GetJson())
}

func hung(limit time.Duration) error {
	return fmt.Errorf("%w: it was silent for %s, and was ended", ErrHung, limit)
}

// doubt holds back new calls until the program shows that it has left off one that
// was abandoned, and ends it if it does not. Callers whose deadlines are shorter
// than the timeout would otherwise meet the same stuck program for ever.
func (p *Plugin) doubt(proc *process) {
	select {
	case p.turn <- struct{}{}:
	default:
		return // It is in doubt already, or the next call to be abandoned will ask.
	}
	go func() {
		defer func() { <-p.turn }()
		limit := min(patience, p.opts.Timeout)
		ctx, cancel := context.WithTimeout(p.life, limit)
		defer cancel()
		_, err := pb.NewPluginServiceClient(proc.conn).Settle(ctx, &pb.Request{})
		if status.Code(err) == codes.DeadlineExceeded {
			proc.abort(hung(limit))
		}
	}()
}

// broken explains a failure of gRPC itself.
func (proc *process) broken(err error) error {
	switch s := status.Convert(err); s.Code() {
	case codes.ResourceExhausted:
		return fmt.Errorf("a message is over the limit of %d MB: %s", maxMessage>>20, s.Message())
	case codes.Unavailable, codes.Canceled:
		proc.stop(ErrCrashed)
		if cause := context.Cause(proc.life); !errors.Is(cause, ErrCrashed) {
			return cause
		}
		return fmt.Errorf("%w%s", ErrCrashed, proc.lastWords())
	default:
		return fmt.Errorf("%w: %s: %s", ErrProtocol, s.Code(), s.Message())
	}
}

func sizeLimits() grpc.DialOption {
	return grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage), grpc.MaxCallSendMsgSize(maxMessage))
}
