package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/craik-sdk/craik-go/craik/graph"
	"github.com/craik-sdk/craik-go/craik/provenance"
	"github.com/craik-sdk/craik-go/craik/report"
	"github.com/craik-sdk/craik-go/evidence"
)

func (a *app) reportCommand() *cobra.Command {
	var format, file string
	cmd := a.command("report TASK", "Write a page on a run or a proof, for a reviewer; takes their IDs too", func(ctx context.Context, args []string) error {
		render, known := map[string]func(*report.Report, io.Writer) error{"html": (*report.Report).HTML, "markdown": (*report.Report).Markdown}[format]
		if !known {
			return usage("unknown format %q: use html or markdown", format)
		}
		r, err := a.host.Report(ctx, args[0])
		var page bytes.Buffer
		if err == nil {
			err = render(r, &page)
		}
		result := struct {
			Path    string `json:"path,omitempty"`
			Content string `json:"content,omitempty"`
		}{Path: file}
		switch {
		case err != nil:
			return err
		case file == "-" || file == "" && format == "markdown":
			result.Path, result.Content = "", page.String()
		case file == "":
			result.Path, err = a.host.SaveReport(r.ID(), page.Bytes())
		default:
			err = os.WriteFile(file, page.Bytes(), 0o666)
		}
		return a.printResult(result, err, func(s *screen) { s.block("", cmp.Or(result.Content, result.Path)) })
	})
	cmd.Flags().StringVar(&format, "format", "html", "html, which is saved in the home, or markdown, which is printed")
	cmd.Flags().StringVarP(&file, "output", "o", "", "the `file` to write instead; - prints it")
	return cmd
}

func (a *app) graphCommand() *cobra.Command {
	var format string
	var fold bool
	cmd := a.command("graph [TASK]", "Print the work graph of a task, or of the project", func(ctx context.Context, args []string) error {
		export, known := map[string]func(*graph.Graph) string{"json": nil, "dot": (*graph.Graph).DOT, "mermaid": (*graph.Graph).Mermaid}[format]
		if !known {
			return usage("unknown format %q: use json, dot or mermaid", format)
		}
		g, err := graph.Build(ctx, a.rt.Journal(), args[0])
		if err != nil {
			return err
		}
		if fold {
			g = g.Folded()
		}
		if export == nil {
			return a.print(g, nil)
		}
		return a.print(g, func(s *screen) { s.WriteString(export(g)) })
	})
	cmd.Flags().StringVar(&format, "format", "json", "json, dot or mermaid")
	cmd.Flags().BoolVar(&fold, "fold", false, "count receipts and evidence, instead of listing each")
	return cmd
}

func (a *app) whyCommand() *cobra.Command {
	return a.command("why ID", "Walk from a fact or another record to what it rests on, and what rests on it", func(ctx context.Context, args []string) error {
		t, err := graph.Why(ctx, a.rt.Journal(), args[0])
		return a.printResult(t, err, func(s *screen) {
			s.line("%s (%s): %s", t.ID, t.Title(), t.Label)
			for i, steps := range [][]graph.Step{t.Grounds, t.Dependents} {
				s.line("%s%s", []string{"It rests on:", "What rests on it:"}[i], either(len(steps) == 0, " nothing", ""))
				for _, step := range steps {
					s.WriteString(strings.Repeat("  ", step.Depth))
					s.line("%s  %s  (%s, %s)", strings.ReplaceAll(string(step.Relation), "_", " "), step.Label, step.Title(), step.ID)
				}
			}
		})
	})
}

func (a *app) docsCommands() *cobra.Command {
	judged := func(ctx context.Context) ([]provenance.DocStatus, error) {
		return provenance.Check(ctx, a.rt.Journal(), a.rt.Memory().Resolver())
	}
	show := func(s *screen, d provenance.DocStatus) {
		s.line("%s  %s, written by %s on %s, reviewed by %s", d.Path, d.Freshness, d.Author, d.CreatedAt.Local().Format("2006-01-02"), cmp.Or(d.Reviewer, "nobody"))
		for _, problem := range d.Problems {
			s.item("%s", problem)
		}
	}
	list := a.command("list", "List the docs that runs have written, with their sources", func(ctx context.Context, _ []string) error {
		docs, err := judged(ctx)
		return printList(a, "docs", docs, err, func(s *screen, d provenance.DocStatus) {
			show(s, d)
			s.item("from %s", joined(each(slices.Concat(d.Files, d.Facts, d.Issues), func(r evidence.Ref) string { return r.Locator })))
		})
	})
	var fail bool
	check := a.command("check", "List the docs whose sources have changed", func(ctx context.Context, _ []string) error {
		docs, err := judged(ctx)
		if err != nil {
			return err
		}
		if fail && len(docs) == 0 {
			return errors.New("no doc is on record, so this check cannot fail: give it the home or the database that the runs used")
		}
		stale := slices.DeleteFunc(append([]provenance.DocStatus{}, docs...), func(d provenance.DocStatus) bool { return d.Freshness != evidence.Stale })
		return a.judge(!fail || len(stale) == 0, struct {
			OK      bool                   `json:"ok"`
			Checked int                    `json:"checked"`
			Docs    []provenance.DocStatus `json:"docs"`
		}{len(stale) == 0, len(docs), stale}, func(s *screen) {
			for _, d := range stale {
				show(s, d)
			}
			s.line("%d of the %d docs on record are stale.", len(stale), len(docs))
		})
	})
	check.Flags().BoolVar(&fail, "fail", false, "exit with status 3 if there is one, as for CI")
	confirm := a.command("confirm DOC", "Say that a doc fits its sources as they are now", func(ctx context.Context, args []string) error {
		d, err := provenance.Confirm(ctx, a.rt.Receipts(), a.rt.Memory().Resolver(), path.Clean(a.fromRoot(args[0])), a.rt.Actor())
		return a.printResult(d, err, func(s *screen) { s.line("%s is tied to its sources as they are now.", d.Path) })
	})
	return group("docs", "Keep docs tied to their sources", list, check, confirm)
}
