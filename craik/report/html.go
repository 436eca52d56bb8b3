package report

import (
	_ "embed" // For the page.
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/review"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/plain"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// rowsAtOnce is how many receipts one part of the timeline has. A browser lays out
// only the parts that are opened.
const rowsAtOnce = 200

func words[S ~string](s S) string { return strings.ReplaceAll(string(s), "_", " ") }

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"words": func(v any) string { return words(fmt.Sprint(v)) }, "tone": func(v any) tone { return toneOf(fmt.Sprint(v)) },
		"clip": text.Clip, "join": strings.Join, "lines": diffLines, "outcome": outcome, "describe": handoff.Describe,
		"style": func() template.CSS { return template.CSS(pageStyle) },
	}).Parse(pageSource))
})

type page struct {
	*craik.Replay
	Top             top
	Actions         int
	Scores          []score
	Diff            []handoff.FileDiff
	Reviews         *review.Outcome
	Refused         []*receipt.Receipt
	Timeline        [][]*receipt.Receipt
	Shown, Withheld []casefile.Item
	Open            []string
	Others          []*craik.Run
	Picture         picture
}

// HTML writes the report as one self-contained page, in a single write.
func (r *Report) HTML(w io.Writer) error {
	if r.verified != nil {
		return r.verifiedHTML(w)
	}
	p := page{
		Replay: r.run, Top: r.runTop(), Scores: r.scores(), Diff: r.diff.Files, Reviews: r.reviews, Others: r.others,
		Timeline: slices.Collect(slices.Chunk(r.run.Receipts, rowsAtOnce)), Open: handoff.OpenItems(r.run.Handoff.Standing, false), Picture: draw(r.graph),
	}
	p.Actions = p.Handoff.Receipts.Allowed + p.Handoff.Receipts.Refused
	p.Shown, p.Withheld = r.briefing()
	if refused := r.refused(); len(p.Timeline) > 1 {
		p.Refused = refused[:min(len(refused), 20)]
	}
	return writePage(w, "page", p)
}

func writePage(w io.Writer, name string, content any) error {
	var out strings.Builder
	if err := pageTemplate().ExecuteTemplate(&out, name, content); err != nil {
		return err
	}
	// The template escapes markup. This spells out the characters that would reorder
	// the page, or drive a terminal to which it is written.
	_, err := io.WriteString(w, plain.Text(out.String()))
	return err
}

type diffLine struct{ Class, Text string }

func diffLines(hunks string) []diffLine {
	classes := map[byte]string{'+': "add", '-': "del", '@': "at"}
	return lists.Map(text.Lines(hunks), func(line string) diffLine { return diffLine{classes[(line + " ")[0]], line} })
}
