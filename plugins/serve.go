package plugins

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/craik-sdk/craik-go/internal/proc"
	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
	"github.com/craik-sdk/craik-go/runner"
)

// Serve is the whole of a plugin's main, and includes [runner.Helper]. It returns
// when the host closes the plugin. If the host dies, it cancels every call, ends the
// processes that the plugin has started, and exits. It also exits if no host started
// the program.
func Serve(set Set) {
	runner.Helper()
	shake := handshake()
	if os.Getenv(shake.MagicCookieKey) != shake.MagicCookieValue {
		fmt.Fprintln(os.Stderr, "This is a Craik plugin, which a host starts. Try `craik plugins check` or `craik plugins add` on it.")
		os.Exit(1)
	}
	s := &server{set: set, calls: map[chan struct{}]context.Context{}}
	// The signals stay caught after the input has closed: a host's death brings both, in either order.
	signalled, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	s.life, s.end = context.WithCancel(signalled)
	// A line of log after the host has gone must not end the plugin before its children.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go s.watchHost()
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: shake, Plugins: plugin.PluginSet{"craik": s},
		Logger: hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: os.Stderr, DisableTime: true}),
		GRPCServer: func(opts []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(opts, grpc.MaxRecvMsgSize(maxMessage))...)
		},
	})
	s.windDown()
}

// server is the plugin's side.
type server struct {
	plugin.NetRPCUnsupportedPlugin
	pb.UnimplementedPluginServiceServer
	set    Set
	broker *plugin.GRPCBroker
	// life ends when the host is gone.
	life context.Context
	end  context.CancelFunc

	mu sync.Mutex
	// calls has a channel for each call at work, which is closed when it returns.
	calls map[chan struct{}]context.Context
}

func (s *server) watchHost() {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		s.end()
	}()
	<-s.life.Done()
	s.windDown()
	// A host that was killed cannot remove the folder that it made.
	if sockets, err := os.ReadDir(os.Getenv(plugin.EnvUnixSocketDir)); err == nil {
		for _, entry := range sockets {
			if entry.Type() == os.ModeSocket {
				_ = os.Remove(os.Getenv(plugin.EnvUnixSocketDir) + "/" + entry.Name())
			}
		}
		_ = os.Remove(os.Getenv(plugin.EnvUnixSocketDir))
	}
	os.Exit(1)
}

// windDown lets the calls, which have been cancelled, clean up.
func (s *server) windDown() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = s.Settle(ctx, nil)
	proc.EndDescendants()
}

// enter counts a call as at work until leave is called.
func (s *server) enter(ctx context.Context) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	release, done := context.AfterFunc(s.life, cancel), make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[done] = ctx
	return ctx, func() {
		release()
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, done)
		close(done)
	}
}

func (s *server) Settle(ctx context.Context, _ *pb.Request) (*pb.Reply, error) {
	var cancelled []chan struct{}
	s.mu.Lock()
	for done, call := range s.calls {
		if call.Err() != nil || s.life.Err() != nil {
			cancelled = append(cancelled, done)
		}
	}
	s.mu.Unlock()
	for _, done := range cancelled {
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return &pb.Reply{}, nil
}

func (s *server) Describe(context.Context, *pb.Request) (*pb.Reply, error) {
	return manifestMessage.reply(s.set.manifest(), nil)
}

func (s Set) manifest() (m manifest) {
	if s.Store != nil {
		m.Kinds = append(m.Kinds, KindStore)
	}
	if s.Runner != nil {
		m.Kinds = append(m.Kinds, KindRunner)
	}
	if s.Source != nil {
		m.Kinds, m.Schemes = append(m.Kinds, KindSource), s.Source.Describe().Schemes
	}
	if s.Critic != nil {
		m.Kinds = append(m.Kinds, KindCritic)
	}
	return m
}

func (*server) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.ErrUnsupported
}

func (s *server) GRPCServer(broker *plugin.GRPCBroker, g *grpc.Server) error {
	s.broker = broker
	pb.RegisterPluginServiceServer(g, s)
	if s.set.Store != nil {
		pb.RegisterStoreServiceServer(g, storeServer{s: s})
	}
	if s.set.Runner != nil {
		pb.RegisterRunnerServiceServer(g, runnerServer{s: s})
	}
	if s.set.Source != nil {
		pb.RegisterSourceServiceServer(g, sourceServer{s: s})
	}
	if s.set.Critic != nil {
		pb.RegisterCriticServiceServer(g, criticServer{s: s})
	}
	return nil
}

// answer serves one call.
func answer[In, Out any](ctx context.Context, s *server, req *pb.Request, in message[In], out message[Out], do func(context.Context, In) (Out, error)) (*pb.Reply, error) {
	ctx, leave := s.enter(ctx)
	defer leave()
	value, err := in.decode(req.GetJson())
	if err != nil {
		return &pb.Reply{Error: encodeError(err)}, nil
	}
	return out.reply(do(ctx, value))
}
