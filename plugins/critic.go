package plugins

import (
	"context"
	"slices"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence"
	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
)

// witnessed are the kinds of finding that tell of what only the runtime can know.
var witnessed = []evidence.FindingKind{
	evidence.MissingValidation, evidence.FailedValidation, evidence.RefusedAction, evidence.UngatedRun, evidence.SharedTree, evidence.CriticFailure,
}

type remoteCritic struct{ p *Plugin }

func (c remoteCritic) Name() string { return "plugin:" + c.p.Name() }

func (c remoteCritic) Check(ctx context.Context, run *critic.Run) ([]evidence.Finding, error) {
	findings, err := call(ctx, c.p, pb.CriticService_Check_FullMethodName, criticRunMessage, *run, findingsMessage)
	for i, f := range findings {
		if slices.Contains(witnessed, f.Kind) {
			findings[i].Kind = evidence.FindingKind(c.p.Name()) + "." + f.Kind
		}
	}
	return findings, err
}

type criticServer struct {
	pb.UnimplementedCriticServiceServer
	s *server
}

func (v criticServer) Check(ctx context.Context, req *pb.Request) (*pb.Reply, error) {
	return answer(ctx, v.s, req, criticRunMessage, findingsMessage, func(ctx context.Context, run critic.Run) ([]evidence.Finding, error) {
		return v.s.set.Critic.Check(ctx, &run)
	})
}
