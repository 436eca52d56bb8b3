package plugins_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/plugins"
)

func ExampleLoad() {
	// This very program serves as the plugin here, when PART is set.
	path, _ := os.Executable()
	ctx := context.Background()
	p, err := plugins.Load(ctx, path, &plugins.Options{Name: "notes", Env: []string{"PART=all"}})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	fact := memory.Fact{ProposalID: "a", Version: 1, Claim: memory.Claim{Entity: "retry", Relation: "attempts", Value: "3"}}
	if err := p.Store.Put(ctx, memory.PutRequest{Project: "widgets", Facts: []memory.Fact{fact}}); err != nil {
		fmt.Println(err)
	}
	found, err := p.Store.Search(ctx, memory.SearchRequest{Project: "widgets", Text: "retries", Limit: 1})
	fmt.Println(found.Facts[0].Claim, err)
	// Output: retry attempts 3 <nil>
}
