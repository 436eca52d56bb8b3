package curate_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/craik/curate"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

func ExampleCurator_Hygiene() {
	ctx := context.Background()
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	store := ephemeral.New()
	j := journal.New(store, "example", &journal.Options{Now: func() time.Time { return now }})
	receipts, err := receipt.NewLedger(j, nil)
	if err != nil {
		log.Fatal(err)
	}
	m := memory.New(store, receipts, evidence.NewResolver(nil), nil)
	guess := belief.Assumption{Item: belief.Item{Owner: journal.Agent("claude")}, Statement: "Staging has the new schema"}
	if _, err := m.Knowledge().Assume(ctx, guess); err != nil {
		log.Fatal(err)
	}
	now = now.AddDate(0, 1, 0)

	curator := curate.New(j, m)
	report, err := curator.Hygiene(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for _, find := range report.Finds {
		p, err := curator.Propose(ctx, journal.Agent("curator"), find)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(find.Message)
		fmt.Println("The", p.Kind, "is", p.Status)
	}
	// Output:
	// "Staging has the new schema" expired unverified on 2030-01-15.
	// The cleanup is pending
}
