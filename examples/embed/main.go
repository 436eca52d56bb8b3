// Embed is a host that runs one task through the public API, in the git repository
// around the current folder:
//
//	embed -runner claude -write 'retry/**' -test 'go test ./...' "Fix the flaky retry test"
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/claude"
	"github.com/craik-sdk/craik-go/runner/script"
)

func main() {
	runner.Helper()
	name := flag.String("runner", "", "claude, or a script's file; without one, the prompt is saved for your own agent")
	write := flag.String("write", "**", "what the agent may write")
	test := flag.String("test", "go test ./...", "what the agent may run, and what Craik runs on its work")
	flag.Parse()
	task := craik.Task{Request: flag.Arg(0), Grants: []policy.Grant{policy.Write(*write), policy.Shell(*test)}, Validate: []string{*test}}
	if err := run(task, *name); err != nil {
		log.Fatal(err)
	}
}

func run(task craik.Task, name string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var agent craik.RunnerAdapter
	if name == "claude" {
		agent = claude.New(nil)
	} else if name != "" {
		if agent, err = script.Load(name); err != nil {
			return err
		}
	}
	rt, err := craik.Open(ctx, ".", &craik.Options{Progress: func(e runner.Event) { log.Printf("%q", e.Text) }})
	if err != nil {
		return err
	}
	defer rt.Close()

	out, err := rt.Run(ctx, task, agent)
	if err == nil && out.Status == runner.Pending {
		fmt.Printf("Give %s to your agent, and press Enter when it is done.\n", out.PromptFile)
		_, _ = fmt.Scanln()
		out, err = rt.Finish(ctx, out.RunID, craik.Ending{})
	}
	if out == nil {
		return err
	}
	fmt.Print(out.Handoff.Markdown())
	if out.Status != runner.Completed {
		return errors.Join(err, fmt.Errorf("the run ended as %s", out.Status))
	}
	return err
}
