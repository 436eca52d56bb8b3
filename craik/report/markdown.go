package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/plain"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// The room, in bytes, for each section and for the diff. All together stay within
// the 65,536 characters that GitHub allows.
const sectionRoom, diffRoom = 5000, 18_000

// sheet is Markdown in the making.
type sheet struct{ strings.Builder }

// section writes as many parts as there is room for, and counts the rest. A folded
// section is closed until it is clicked.
func (s *sheet) section(title string, folded bool, room int, parts []string) {
	if len(parts) == 0 {
		return
	}
	if folded {
		fmt.Fprintf(s, "<details><summary>%s</summary>\n\n", title)
		defer s.WriteString("</details>\n\n")
	} else {
		fmt.Fprintf(s, "### %s\n\n", title)
	}
	left := 0
	for _, part := range parts {
		if len(part) > room {
			left++
			continue
		}
		room -= len(part)
		s.WriteString(part)
	}
	if left > 0 {
		fmt.Fprintf(s, "\n%d more are in the HTML report.\n", left)
	}
	s.WriteString("\n")
}

func (s *sheet) top(t top) {
	fmt.Fprintf(s, "## %s\n\n%s", t.Lead+t.Headline, strings.Join(bullets(t.Reasons, prose), ""))
	if p := t.Proof; p != nil && len(p.Trials) > 0 {
		s.WriteString("\n" + plain.Block("text", p.Picture()) + "\n")
	}
	for _, a := range t.Assurances {
		fmt.Fprintf(s, "- %s: **%s**. %s\n", a.Name, a.State, prose(a.Detail))
	}
}

func (s *sheet) findings(findings []evidence.Finding) {
	s.section("Findings", false, sectionRoom, bullets(findings, func(f evidence.Finding) string {
		return fmt.Sprintf("**%s**: %s %s", f.Severity, prose(f.Message), prose(f.Remedy))
	}))
}

func (s *sheet) diff(files []handoff.FileDiff) {
	var diff []string
	for _, f := range files {
		body := plain.Block("diff", text.Clip(f.Hunks, diffRoom/3))
		if f.Hunks == "" {
			body = "Not shown: " + prose(f.Omitted) + ".\n"
		}
		diff = append(diff, fmt.Sprintf("%s, %s\n\n%s\n", code(f.Path), f.Kind, body))
	}
	s.section(fmt.Sprintf("Diff (files: %d)", len(diff)), true, diffRoom, diff)
}

func bullets[T any](items []T, line func(T) string) []string {
	return lists.Map(items, func(item T) string { return "- " + line(item) + "\n" })
}

func prose(s string) string { return plain.Markdown(text.Clip(s, 500)) }
func code(s string) string  { return plain.Code(text.Clip(s, 200)) }

// Markdown writes the report for a pull request. A long list is cut, and says so.
func (r *Report) Markdown(w io.Writer) error {
	if r.verified != nil {
		return r.verifiedMarkdown(w)
	}
	var s sheet
	h := r.run.Handoff
	s.top(r.runTop())
	fmt.Fprintf(&s, "- Task: %s\n- The agent says: %s\n- Validation: **%s**\n- Runner: %s\n\n",
		prose(h.Request), prose(cmp.Or(h.Summary, "nothing")), h.Validation.Verdict, prose(h.Runner.String()))

	s.findings(h.Findings)
	var reviews, timeline []string
	s.section("Claims", false, sectionRoom, bullets(h.Claims, func(c handoff.Claim) string {
		standing := "**Not confirmed**"
		if c.Confirmed {
			standing = "Confirmed"
		} else if c.Cited {
			standing = "Cited"
		}
		return fmt.Sprintf("%s: %s (%s)", standing, prose(c.Text), prose(c.Evidence))
	}))
	for _, v := range r.reviews.Results {
		reviews = append(reviews, fmt.Sprintf("- **%s**, %s, %s: %s\n", strings.TrimSuffix(words(v.Verdict)+", as "+prose(v.Note), ", as "), v.Role, code(string(v.Reviewer)), prose(v.Summary)))
		for _, o := range v.Objections {
			at := "no evidence"
			if len(o.Evidence) > 0 {
				at = code(o.Evidence[0].Locator)
			}
			reviews = append(reviews, fmt.Sprintf("  - %s (%s)\n", prose(o.Message), at))
		}
	}
	for _, d := range r.reviews.Debates {
		state := "is open"
		if d.Decision != nil {
			state = fmt.Sprintf("was decided by %s: %s", code(string(d.Decision.By)), prose(d.Decision.Reason))
		}
		reviews = append(reviews, fmt.Sprintf("- Debate %s %s\n", code(d.ID), state))
	}
	s.section("Reviews", false, sectionRoom, reviews)
	if h.Exit != nil {
		fmt.Fprintf(&s, "**Next:** %s\n\n", prose(h.Exit.Next))
	}
	s.diff(r.diff.Files)

	// Of a long timeline, the refusals matter most.
	receipts, title := r.run.Receipts, "Timeline"
	if len(receipts) > 40 {
		receipts, title = r.refused(), "Refusals"
	}
	for _, rec := range receipts {
		timeline = append(timeline, fmt.Sprintf("- %s %s %s %s\n", rec.Effect, prose(rec.Action), code(rec.Target), prose(outcome(rec))))
	}
	s.section(fmt.Sprintf("%s (the agent's actions: %d allowed, %d refused)", title, h.Receipts.Allowed, h.Receipts.Refused), true, sectionRoom, append(timeline, "\n"))
	budgets := bullets(h.Budgets, func(b receipt.Balance) string { return prose(b.String()) })
	s.section("Budgets and gaps", true, sectionRoom, append(budgets, bullets(r.scores(), func(sc score) string {
		return strings.TrimSuffix(fmt.Sprintf("%s: %s; missing: %s", sc.Name, sc.Score, prose(strings.Join(sc.Missing, "; "))), "; missing: ")
	})...))
	shown, withheld := r.briefing()
	item := func(i casefile.Item) string { return code(i.Locator) + ", " + words(i.Disposition) }
	s.section("Shown to the agent", true, sectionRoom/2, bullets(shown, item))
	s.section("Not shown", true, sectionRoom/2, bullets(withheld, item))
	s.section("Work graph", true, sectionRoom*3/2, []string{plain.Block("mermaid", r.graph.Mermaid())})
	fmt.Fprintf(&s, "Task %s, run %s.\n", code(h.TaskID), code(h.RunID))
	_, err := io.WriteString(w, s.String())
	return err
}
