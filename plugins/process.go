package plugins

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	pluginrunner "github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
)

// protocolVersion is the 1 of craik.plugin.v1.
const protocolVersion = 1

func handshake() plugin.HandshakeConfig {
	return plugin.HandshakeConfig{ProtocolVersion: protocolVersion, MagicCookieKey: "CRAIK_PLUGIN", MagicCookieValue: "craik.plugin"}
}

// process is one life of a plugin's program.
type process struct {
	*child
	client   *plugin.Client
	conn     *grpc.ClientConn
	broker   *plugin.GRPCBroker
	tls      *tls.Config
	manifest manifest

	// life ends, with the first reason that was given, when the host gives it up.
	life     context.Context
	end      context.CancelCauseFunc
	stopping sync.Once
}

// hostSide receives go-plugin's connection.
type hostSide struct {
	plugin.NetRPCUnsupportedPlugin
	proc *process
}

func (hostSide) GRPCServer(*plugin.GRPCBroker, *grpc.Server) error { return errors.ErrUnsupported }

func (h hostSide) GRPCClient(_ context.Context, broker *plugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	h.proc.broker, h.proc.conn = broker, conn
	return nil, nil
}

func (p *Plugin) start(ctx context.Context) (*process, error) {
	if err := verify(p.path, p.opts.SHA256); err != nil {
		return nil, err
	}
	proc := &process{child: &child{}}
	proc.life, proc.end = context.WithCancelCause(context.Background())
	starting, cancel := context.WithTimeoutCause(ctx, p.opts.Timeout, fmt.Errorf("%w: it was silent for %s", ErrNotPlugin, p.opts.Timeout))
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	spare := func() bool { return true }

	config := &plugin.ClientConfig{
		HandshakeConfig: handshake(), Plugins: plugin.PluginSet{"craik": hostSide{proc: proc}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC}, AutoMTLS: true, SkipHostEnv: true,
		StartTimeout: p.opts.Timeout + patience, Logger: hclog.NewNullLogger(), SyncStderr: &proc.stderr,
		GRPCDialOptions: []grpc.DialOption{sizeLimits(), grpc.WithDisableRetry()},
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, sockets string) (pluginrunner.Runner, error) {
			// It starts in its own folder, so that it picks up no repository's settings.
			cmd := &exec.Cmd{Path: p.path, Args: []string{p.path}, Dir: filepath.Dir(p.path), Env: slices.Concat(p.opts.Env, spec.Env)}
			if err := proc.launch(cmd); err != nil {
				return nil, errors.Join(err, os.Remove(sockets))
			}
			spare = context.AfterFunc(starting, proc.kill)
			return proc.child, nil
		},
	}
	proc.client = plugin.NewClient(config)
	err := proc.connect(starting)
	proc.tls = config.TLSConfig
	if spare() && err == nil {
		return proc, nil
	}
	if proc.group == nil {
		return nil, fmt.Errorf("%w: %w", ErrNotPlugin, err)
	}
	late := starting.Err() != nil
	proc.abort(ErrNotPlugin)
	if err := p.calledOff(ctx); err != nil {
		return nil, err
	}
	switch {
	case late:
		return nil, context.Cause(starting)
	case errors.Is(err, ErrProtocol):
		return nil, err
	}
	return nil, proc.diagnose(err)
}

func (proc *process) connect(ctx context.Context) error {
	rpc, err := proc.client.Client()
	if err != nil {
		return err
	}
	if _, err := rpc.Dispense("craik"); err != nil {
		return err
	}
	reply, err := pb.NewPluginServiceClient(proc.conn).Describe(ctx, &pb.Request{})
	if err = errors.Join(err, decodeError(reply.GetError())); err != nil {
		return err
	}
	proc.manifest, err = manifestMessage.check(reply.GetJson())
	return err
}

// diagnose puts a failed handshake, for which go-plugin has only text, in the host's terms.
func (proc *process) diagnose(err error) error {
	line, _, _ := strings.Cut(err.Error(), "\n")
	if _, theirs, ok := strings.Cut(line, "Plugin version: "); ok {
		theirs, _, _ = strings.Cut(theirs, ",")
		return fmt.Errorf("%w: it has version %s and the host has %d; use a build for this host", ErrVersion, theirs, protocolVersion)
	}
	if printed, ok := strings.CutPrefix(line, "Unrecognized remote plugin message: "); ok && printed != "" {
		line = "it printed " + printed
	} else if ok || strings.Contains(line, "exited before") {
		line = "it ended before the handshake"
	}
	return fmt.Errorf("%w: %s%s", ErrNotPlugin, line, proc.lastWords())
}

func (proc *process) running() bool {
	select {
	case <-proc.group.Done():
		return false
	default:
		return proc.life.Err() == nil
	}
}

// stop asks the program to exit, and then ends all that is left of it.
func (proc *process) stop(why error) {
	proc.end(why)
	proc.stopping.Do(func() {
		// go-plugin would wait for ever for a frozen program to answer.
		defer time.AfterFunc(patience, proc.kill).Stop()
		proc.client.Kill()
		proc.kill()
	})
}

// abort is stop for a program that is not worth asking.
func (proc *process) abort(why error) {
	proc.end(why)
	proc.kill()
	proc.stop(why)
}
