// Stigmem is a store plugin that keeps a team's facts on a Stigmem node.
//
//	go build -o /tmp/stigmem ./plugins/stigmem
//	craik plugins add /tmp/stigmem --env CRAIK_STIGMEM_URL --env CRAIK_STIGMEM_API_KEY
//	export CRAIK_MEMORY_BACKEND=plugin:stigmem
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/stigmem"
	"github.com/craik-sdk/craik-go/plugins"
)

func main() {
	var set plugins.Set
	var err error
	if set.Store, err = stigmem.FromEnv(os.Environ()); err != nil {
		set.Store = unconfigured{fmt.Errorf("%w: %w", evidence.ErrUnavailable, err)}
	}
	plugins.Serve(set)
}

// unconfigured lets the plugin be added before its variables are set.
type unconfigured struct{ err error }

func (u unconfigured) Put(context.Context, memory.PutRequest) error { return u.err }

func (u unconfigured) Search(context.Context, memory.SearchRequest) (memory.SearchResult, error) {
	return memory.SearchResult{}, u.err
}
