package journal_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
)

// A record type embeds Header and says how it is filed.
type Ticket struct {
	journal.Header
	Title string   `json:"title"`
	State string   `json:"state"`
	Notes []string `json:"notes,omitempty"`
}

func (t *Ticket) Label() journal.Label {
	return journal.Label{Schema: "craik.help_ticket", Key: t.Title, State: t.State}
}

func Example() {
	ctx := context.Background()
	j := journal.New(ephemeral.New(), "shop", nil)

	ticket := &Ticket{Header: journal.Header{ID: journal.NewID("ticket")}, Title: "Flaky test", State: "open"}
	if err := j.Append(ctx, ticket); err != nil {
		log.Fatal(err)
	}

	// Two writers change the same version. The second must read again.
	mine, theirs := *ticket, *ticket
	mine.State, theirs.State = "fixed", "duplicate"
	fmt.Println(j.Append(ctx, &mine))
	fmt.Println(errors.Is(j.Append(ctx, &theirs), journal.ErrConflict))

	history, err := journal.List[Ticket](ctx, j, journal.Filter{IDs: []string{ticket.ID}, FromVersion: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, version := range history {
		fmt.Println(version.Version, version.State)
	}
	// Output:
	// <nil>
	// true
	// 1 open
	// 2 fixed
}
