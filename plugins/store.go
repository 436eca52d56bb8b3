package plugins

import (
	"context"

	"github.com/craik-sdk/craik-go/memory"
	pb "github.com/craik-sdk/craik-go/plugins/internal/pluginv1"
)

type remoteStore struct{ p *Plugin }

func (s remoteStore) Put(ctx context.Context, req memory.PutRequest) error {
	_, err := call(ctx, s.p, pb.StoreService_Put_FullMethodName, putMessage, req, emptyMessage)
	return err
}

func (s remoteStore) Search(ctx context.Context, req memory.SearchRequest) (memory.SearchResult, error) {
	return call(ctx, s.p, pb.StoreService_Search_FullMethodName, searchMessage, req, factsMessage)
}

type storeServer struct {
	pb.UnimplementedStoreServiceServer
	s *server
}

func (v storeServer) Put(ctx context.Context, req *pb.Request) (*pb.Reply, error) {
	return answer(ctx, v.s, req, putMessage, emptyMessage, func(ctx context.Context, put memory.PutRequest) (nothing, error) {
		return nothing{}, v.s.set.Store.Put(ctx, put)
	})
}

func (v storeServer) Search(ctx context.Context, req *pb.Request) (*pb.Reply, error) {
	return answer(ctx, v.s, req, searchMessage, factsMessage, v.s.set.Store.Search)
}
