package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/craik-sdk/craik-go/craik"
)

func (a *app) statusCommand() *cobra.Command {
	return a.command("status", "Show what runs, what waits for you, the last proof and the facts to review", func(ctx context.Context, _ []string) error {
		status, err := a.rt.Overview(ctx)
		return a.printResult(status, err, func(s *screen) {
			if len(status.Running)+len(status.Waiting) == 0 {
				s.line("Nothing runs, and nothing waits for you.")
			}
			showMatters(s, "Running", status.Running)
			showMatters(s, "Waiting for you", status.Waiting)
			if p := status.LastProof; p != nil {
				s.line("Last proof (%s): %s%s. %s", when(cmp.Or(p.UpdatedAt, p.CreatedAt))+either(p.Outdated, "; the work tree has changed since", ""), p.Level, either(p.Accepted, ", and accepted", ""), p.Reason)
				s.block("    ", p.Command)
			}
			const most = 5
			showMatters(s, "Facts to review", status.Facts[:min(len(status.Facts), most)])
			if len(status.Facts) > most {
				s.item("To go through all %d: craik memory review", len(status.Facts))
			}
		})
	})
}

func showMatters(s *screen, heading string, matters []craik.Matter) {
	if len(matters) > 0 {
		s.line("%s:", heading)
	}
	for _, m := range matters {
		// A summary is not shortened, since it may be what the person approves.
		first, more, _ := strings.Cut(m.Summary, "\n")
		s.item("%s (%s): %s", strings.ReplaceAll(string(m.Kind), "_", " "), when(m.Since), first)
		if more != "" {
			s.block("  | ", more)
		}
		s.block("    ", m.Command)
		for _, other := range m.Alternatives {
			s.block("    or: ", other)
		}
	}
}

func when(t time.Time) string { return t.Local().Format("Jan 2 15:04") }

func (a *app) cancelCommand() *cobra.Command {
	var reason string
	cmd := a.command("cancel TASK", "End a run with its handoff, wherever it is running", func(ctx context.Context, args []string) error {
		out, err := a.rt.Cancel(ctx, args[0], reason)
		return a.printResult(out, err, func(s *screen) {
			end := a.ended(out.Handoff, committed{}, nil)
			showHandoff(s, out.Handoff, end)
			s.line("Handoff: %s", out.HandoffFile)
			end.show(s)
		})
	})
	cmd.Flags().StringVar(&reason, "reason", "", "why, for the handoff")
	return cmd
}

func (a *app) gcCommand() *cobra.Command {
	var opts craik.CollectOptions
	cmd := a.command("gc", "Remove finished worktrees, scratch copies and caches; never unmerged work or records", func(ctx context.Context, _ []string) error {
		c, err := a.rt.Collect(ctx, &opts)
		if c == nil {
			return err
		}
		return cmp.Or(err, a.print(c, func(s *screen) {
			heading := either(c.DryRun, "Would remove ", "Removed ") + size(c.Bytes)
			s.list(heading, each(c.Removed, func(l craik.Leftover) string {
				return fmt.Sprintf("%-12s %8s  %s: %s", l.Kind, size(l.Bytes), l.Path, l.Reason)
			}))
			if len(c.Removed) == 0 {
				s.line("There is nothing to remove.")
			}
			s.list("Kept", each(c.Kept, func(l craik.Leftover) string { return l.Path + ": " + l.Reason }))
		}))
	})
	cmd.Flags().BoolVarP(&opts.DryRun, "dry-run", "n", false, "only list what would be removed")
	return cmd
}

func size(bytes int64) string {
	n, unit := float64(bytes)/1e3, 0
	for ; n >= 1e3 && unit < 3; unit++ {
		n /= 1e3
	}
	return fmt.Sprintf("%.1f %cB", n, "kMGT"[unit])
}
