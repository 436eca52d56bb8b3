package ephemeral_test

import (
	"context"
	"fmt"
	"log"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
)

func Example() {
	ctx, store := context.Background(), ephemeral.New()
	err := store.Put(ctx, memory.PutRequest{Project: "shop", Facts: []memory.Fact{{
		ProposalID: "prop_1", Version: 2, State: belief.Accepted,
		Claim: memory.Claim{Entity: "maxRetries", Relation: "defaults to", Value: "5"},
	}}})
	if err != nil {
		log.Fatal(err)
	}
	found, err := store.Search(ctx, memory.SearchRequest{Project: "shop", Text: "how often do we retry?", Limit: 10})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Facts[0].Claim)
	// Output: maxRetries defaults to 5
}
