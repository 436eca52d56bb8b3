package plugins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"google.golang.org/grpc"

	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
)

// runnerServer is the plugin's side of a run.
type runnerServer struct {
	pb.UnimplementedRunnerServiceServer
	s *server
}

func (v runnerServer) Describe(ctx context.Context, req *pb.Request) (*pb.Reply, error) {
	if len(req.GetJson()) == 0 {
		req = &pb.Request{Json: []byte("{}")} // A host that lends no executor may send nothing.
	}
	return answer(ctx, v.s, req, queryMessage, infoMessage, func(ctx context.Context, host runnerQuery) (runnerInfo, error) {
		info, err := v.s.set.Runner.Describe(ctx)
		return runnerInfo{Version: info.Version, Model: info.Model, Mode: info.Mode, Features: info.Features, Confines: info.Confines && host.Executor}, err
	})
}

func (v runnerServer) Run(stream grpc.BidiStreamingServer[pb.RunRequest, pb.RunResponse]) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	go func() {
		_, _ = stream.Recv() // The host closes its side to cancel the run.
		cancel()
	}()
	ctx, leave := v.s.enter(ctx)
	defer leave()

	var sending sync.Mutex
	send := func(response *pb.RunResponse) error {
		sending.Lock()
		defer sending.Unlock()
		return stream.Send(response)
	}
	result, err := v.run(ctx, first, func(e runner.Event) {
		data, _ := eventMessage.encode(event{Text: e.Text}) // A string always encodes.
		_ = send(&pb.RunResponse{Content: &pb.RunResponse_Event{Event: data}})
	})
	reply := &pb.Reply{}
	if result != nil {
		report, meta := result.Outputs.HandoffInput, result.Outputs.RunnerMetadata
		report.Status = result.Status
		data, invalid := resultMessage.encode(runResult{Report: report, Usage: meta.Usage, Details: meta.Details, Diagnostics: result.Diagnostics})
		reply.Json, err = data, errors.Join(err, invalid)
	} else if err == nil {
		err = errors.New("the runner returned no result")
	}
	reply.Error = encodeError(err)
	return send(&pb.RunResponse{Content: &pb.RunResponse_Result{Result: reply}})
}

func (v runnerServer) run(ctx context.Context, first *pb.RunRequest, progress func(runner.Event)) (*runner.Result, error) {
	conn, err := v.s.broker.DialWithOptions(first.GetHostId(), sizeLimits(), grpc.WithDisableRetry())
	if err != nil {
		return nil, fmt.Errorf("reach the host's gate: %w", err)
	}
	defer conn.Close()
	wire, err := runMessage.decode(first.GetJson())
	if err != nil {
		return nil, err
	}
	if !wire.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, wire.Deadline)
		defer cancel()
	}
	host, req := hostClient{conn, wire.Offered}, &wire.Request
	req.Gate, req.Progress = host, progress
	if len(wire.Offered) > 0 {
		req.Tools = host
	}
	if wire.Lent != nil {
		req.Executor = hostExecutor{pb.NewHostServiceClient(conn), *wire.Lent}
	}
	return v.s.set.Runner.Run(ctx, req)
}

// hostClient is the host's gate and toolbox, as a plugin's runner sees them.
type hostClient struct {
	conn  *grpc.ClientConn
	tools []runner.Tool
}

func ask[In, Out any](ctx context.Context, h hostClient, method string, in message[In], value In, out message[Out]) (result Out, err error) {
	data, err := in.encode(value)
	if err != nil {
		return result, err
	}
	var reply pb.Reply
	switch err := h.conn.Invoke(ctx, method, &pb.Request{Json: data}, &reply); {
	case err != nil && ended(ctx):
		return result, interruption(ctx)
	case err != nil:
		return result, fmt.Errorf("ask the host: %w", err)
	case reply.GetError() != nil:
		return result, decodeError(reply.GetError())
	}
	return out.decode(reply.GetJson())
}

func (h hostClient) Decide(ctx context.Context, action policy.Action) (policy.Decision, error) {
	d, err := ask(ctx, h, pb.HostService_Decide_FullMethodName, actionMessage, action, decisionMessage)
	if err != nil {
		d = policy.Decision{Effect: policy.Deny, Reason: err.Error()}
	}
	return d, err
}

// Report, like Spend, tells of what has happened, so it gets through after the run is cancelled.
func (h hostClient) Report(ctx context.Context, receiptID string, o receipt.Outcome) error {
	report := actionReport{ReceiptID: receiptID, Failed: o.Failed, ExitCode: o.ExitCode, Detail: o.Detail}
	_, err := ask(context.WithoutCancel(ctx), h, pb.HostService_Report_FullMethodName, reportMessage, report, emptyMessage)
	return err
}

func (h hostClient) Spend(ctx context.Context, total runner.Usage) error {
	_, err := ask(context.WithoutCancel(ctx), h, pb.HostService_Spend_FullMethodName, usageMessage, total, emptyMessage)
	return err
}

func (h hostClient) List() []runner.Tool { return slices.Clone(h.tools) }

func (h hostClient) Call(ctx context.Context, name string, input json.RawMessage) (string, error) {
	return ask(ctx, h, pb.HostService_CallTool_FullMethodName, toolCallMessage, toolCall{name, input}, toolAnswerMessage)
}
