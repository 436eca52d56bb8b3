package sqlite_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory/sqlite"
)

type Note struct {
	journal.Header
	Text string `json:"text"`
}

func (*Note) Label() journal.Label { return journal.Label{Schema: "example.note"} }

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "state")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// The second store finds what the first one wrote.
	for _, text := range []string{"first", "second"} {
		store, err := sqlite.Open(ctx, filepath.Join(dir, "craik.db"))
		if err != nil {
			log.Fatal(err)
		}
		j := journal.New(store, "shop", nil)
		if err := j.Append(ctx, &Note{Header: journal.Header{ID: journal.NewID("note")}, Text: text}); err != nil {
			log.Fatal(err)
		}
		notes, err := journal.List[Note](ctx, j, journal.Filter{})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(len(notes), notes[0].Text)
		if err := store.Close(); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// 1 first
	// 2 first
}
