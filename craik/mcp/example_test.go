package mcp_test

import (
	"context"
	"log"
	"os"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/mcp"
	"github.com/craik-sdk/craik-go/evidence/journal"
)

func ExampleServe() {
	ctx := context.Background()
	rt, err := craik.Open(ctx, ".", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()
	tools, err := rt.Tools(ctx, os.Getenv("CRAIK_TASK"), journal.Agent("claude"))
	if err == nil {
		err = mcp.Serve(ctx, tools, os.Stdin, os.Stdout)
	}
	if err != nil {
		log.Print(err)
	}
}
