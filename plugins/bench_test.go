package plugins_test

import (
	"context"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

// bare is a go-plugin plugin with nothing but the library's own ping.
type bare struct{ plugin.NetRPCUnsupportedPlugin }

func (bare) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return nil }

func (bare) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, nil
}

// asker asks the gate as often as its prompt says, and reports how long that took.
type asker struct{}

func (asker) Describe(context.Context) (runner.Info, error) {
	return runner.Info{Mode: runner.ModeScripted}, nil
}

func (asker) Run(ctx context.Context, req *runner.Request) (*runner.Result, error) {
	count, _ := strconv.Atoi(req.Prompt)
	var start time.Time
	for i := range count + 1 {
		if _, err := req.Gate.Decide(ctx, policy.Action{Capability: policy.ShellExecute, Target: "go test ./retry -run Limit", Tool: "shell"}); err != nil {
			return nil, err
		} else if i == 0 {
			start = time.Now() // The first call also connects.
		}
	}
	return runner.NewResult(req, runner.Info{}, runner.Report{Status: runner.Completed, Summary: time.Since(start).String()}), nil
}

// deciding is a gate that makes the real decision and stores no receipt, whose
// time on the disk would drown what is measured.
type deciding struct {
	runner.Gate
	envelope policy.Envelope
	root     string
}

func (g deciding) Decide(_ context.Context, a policy.Action) (policy.Decision, error) {
	d := g.envelope.Decide(policy.Workspace{Root: g.root}, a, time.Now())
	d.ReceiptID = "rcpt_0123456789abcdefghjk"
	return d, nil
}

// BenchmarkDecision gives what the boundary adds to a decision, in bare round trips.
// Both use mutual TLS.
func BenchmarkDecision(b *testing.B) {
	const calls = 500
	cmd := exec.Command(self())
	cmd.Env = options("bare", "").Env
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: shake(1), Plugins: plugin.PluginSet{"craik": bare{}}, Cmd: cmd,
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, AutoMTLS: true, Logger: hclog.NewNullLogger(),
	})
	defer client.Kill()
	rpc, err := client.Client()
	require.NoError(b, err)
	require.NoError(b, rpc.Ping())

	req := &runner.Request{Prompt: strconv.Itoa(calls), Gate: deciding{
		envelope: policy.Envelope{Profile: policy.Strict, Grants: []policy.Grant{policy.Shell("go test *")}}, root: b.TempDir(),
	}}
	timed := func(a runner.Adapter) time.Duration {
		res, err := a.Run(b.Context(), req)
		require.NoError(b, err)
		took, err := time.ParseDuration(res.Outputs.HandoffInput.Summary)
		require.NoError(b, err)
		return took
	}
	remote := load(b, options("asker", "")).Runner
	var trip, inside, through time.Duration
	for b.Loop() {
		start := time.Now()
		for range calls {
			require.NoError(b, rpc.Ping())
		}
		trip, inside, through = trip+time.Since(start), inside+timed(asker{}), through+timed(remote)
	}
	b.ReportMetric(0, "ns/op")
	for unit, total := range map[string]time.Duration{"bare-µs": trip, "in-process-µs": inside, "plugin-µs": through} {
		b.ReportMetric(float64(total.Microseconds())/float64(calls*b.N), unit)
	}
	b.ReportMetric(float64(through-inside)/float64(trip), "round-trips-added")
}
