package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/review"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
)

// obvious says what a command's TASK stands for when it is left out. For any other command
// it is [craik.OpenTask], so that nothing is added to a task that was merely the last.
var obvious = map[string]craik.Obvious{
	"run finish": craik.OpenRun, "run cancel": craik.OpenRun,
	"run resume": craik.LastRun, "run accept": craik.LastRun, "run commit": craik.LastRun, "run undo": craik.LastRun, "run show": craik.LastRun,
	"report": craik.LastWork, "review": craik.LastRun, "receipts export": craik.LastRun,
	"task show": craik.LastTask, "case build": craik.LastTask, "prompt compile": craik.LastTask,
	"policy show": craik.LastTask, "policy check": craik.LastTask, "memory diff": craik.LastTask,
}

// kindsOf returns the records that a command's argument or flag can name.
func kindsOf(command, name string) []journal.Entry {
	group, _, _ := strings.Cut(command, " ")
	items := []journal.Entry{new(belief.Unknown), new(belief.Request), new(belief.Assumption), new(belief.Note), new(belief.DeadEnd)}
	switch name {
	case "TASK", "[TASK]", "--task", "--follows":
		switch obvious[command] {
		case craik.OpenRun, craik.LastRun:
			return []journal.Entry{new(craik.Task), new(craik.Run)}
		case craik.LastWork:
			return []journal.Entry{new(craik.Task), new(craik.Run), new(craik.ProofSummary)}
		}
		return []journal.Entry{new(craik.Task)}
	case "--run":
		return []journal.Entry{new(craik.Run)}
	case "CONTRADICTION":
		return []journal.Entry{new(belief.Contradiction)}
	case "--keep":
		return []journal.Entry{new(memory.Proposal)}
	case "ID":
		return map[string][]journal.Entry{
			"delegation": {new(policy.Delegation)}, "scope": {new(policy.ScopeChange)}, "memory": {new(memory.Proposal)}, "knowledge": items,
			"debate": {new(review.Debate), new(belief.Contradiction)}, "why": {new(craik.Task), new(craik.Run), new(memory.Proposal)},
		}[group]
	}
	return nil
}

// completeIDs puts whole IDs in place of the starts of IDs in a command's arguments and flags.
// One that fits nothing stays, for the command to report.
func (a *app) completeIDs(ctx context.Context, cmd *cobra.Command, names, args []string) (err error) {
	command := pathOf(cmd)
	complete := func(name, typed string) string {
		kinds := kindsOf(command, name)
		if typed == "" || kinds == nil || err != nil {
			return typed
		}
		id, failure := a.rt.CompleteID(ctx, typed, kinds...)
		if errors.Is(failure, journal.ErrNotFound) {
			return typed
		}
		err = failure
		return id
	}
	for i, name := range names {
		args[i] = complete(name, args[i])
	}
	for _, name := range []string{"task", "follows", "run", "keep"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Value.Type() == "string" {
			_ = flag.Value.Set(complete("--"+name, flag.Value.String())) // It takes any string.
		}
	}
	if err != nil || !a.taskLeftOut {
		return err
	}
	which, known := obvious[command]
	if !known {
		which = craik.OpenTask
	}
	if args[0], err = a.rt.ObviousID(ctx, which); errors.Is(err, journal.ErrNotFound) {
		return usageError{fmt.Errorf("TASK is missing, and none is obvious: %w%s", err, either(which == craik.LastWork, "; `craik verify` or `craik run` makes one", ""))}
	}
	return err
}
