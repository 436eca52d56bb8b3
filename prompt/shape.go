package prompt

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/plain"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner"
)

// shape is the form in which one family of models reads a prompt best.
type shape struct {
	// tagged sections are XML elements, and the others have Markdown headings.
	tagged bool
	// tools tells the agent which of its own tools the gate judges most exactly.
	tools string
}

func shapeOf(info runner.Info) shape {
	switch info.ID {
	case "claude":
		return shape{tagged: true, tools: "Change files with Edit and Write rather than through Bash."}
	case "codex":
		return shape{tools: "Change files with apply_patch rather than through the shell, and do not ask to leave the sandbox."}
	case "gemini":
		return shape{tools: "Change files with replace and write_file rather than with run_shell_command. Work on until the task is done."}
	}
	return shape{}
}

// section returns the pieces of a section, or none if it has no body.
func (s shape) section(title, lead string, body ...string) []string {
	if len(body) == 0 {
		return nil
	}
	if lead != "" {
		lead += "\n"
	}
	open, end := "# "+title+"\n"+lead, "---\n"
	if s.tagged {
		tag := "craik_" + strings.ReplaceAll(strings.ToLower(title), " ", "_")
		open, end = "<"+tag+">\n"+lead, "</"+tag+">\n"
	}
	return append(append([]string{open}, body...), end)
}

var ownTag = regexp.MustCompile(`(?i)<(\s*/?\s*craik_)`)

// inert keeps text from spelling one of the prompt's own tags.
func inert(s string) string {
	if !strings.Contains(s, "<") {
		return s
	}
	return ownTag.ReplaceAllString(s, "&lt;$1")
}

func line(s string) string { return inert(plain.Line(s)) }

// quote starts every line with a mark, or with its number if first is positive.
func quote(s string, first int) string {
	var b strings.Builder
	for i, l := range text.Lines(inert(plain.Text(s))) {
		if first > 0 {
			b.WriteString(strconv.Itoa(first + i))
			b.WriteByte('|')
		} else {
			b.WriteString("> ")
		}
		b.WriteString(l)
		b.WriteByte('\n')
	}
	return b.String()
}

func (s shape) item(item casefile.Item) string {
	name := line(item.Locator)
	var marks []string
	if item.Metadata.Immutable {
		marks = append(marks, "immutable")
	}
	if item.Metadata.Scope != "" {
		marks = append(marks, "governs "+line(item.Metadata.Scope)+"/")
	}
	if !item.IsFile() && item.Kind != evidence.KindGuidance || item.Freshness != evidence.Fresh {
		marks = append(marks, string(item.Freshness))
	}
	if len(marks) > 0 {
		name += " [" + strings.Join(marks, ", ") + "]"
	}
	switch item.Disposition {
	case casefile.Summarized:
		return fmt.Sprintf("Not shown: %s: %s\n", name, line(text.Clip(item.Summary, 160)))
	case casefile.Included:
		return fmt.Sprintf("From %s (%s):\n%s", name, line(item.Reason), quote(item.Text, item.FirstLine))
	}
	return ""
}
