package provenance_test

import (
	"context"
	"fmt"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/provenance"
	"github.com/craik-sdk/craik-go/evidence"
)

func ExampleCheck() {
	// In a host:
	_ = func(ctx context.Context, rt *craik.Runtime) error {
		docs, err := provenance.Check(ctx, rt.Journal(), rt.Memory().Resolver())
		for _, d := range docs {
			if d.Freshness == evidence.Stale {
				fmt.Println(d.Path, d.Problems)
			}
		}
		return err
	}
}
