package proof

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/text"
)

// complaint matches a line that says what went wrong, and not merely that something did.
var complaint = memo.Pattern(`(?i)^(E   |fatal: |panic: |\w*(Error|Exception)\b.*: )|not found|no such |cannot |could not |permission denied`)

// cause says in one line why a command failed. Runners end with a summary, so it prefers the
// output of what did not build or pass, and in that the first complaint.
func (r *commandRun) cause() string {
	if r.TimedOut {
		return "it took too long"
	}
	var outputs []string
	for _, name := range slices.Sorted(maps.Keys(r.Report.Unbuilt)) {
		outputs = append(outputs, r.Report.Unbuilt[name])
	}
	for _, name := range lists.Sorted(r.Report.Failing()) {
		outputs = append(outputs, r.Report.Tests[name].Output)
	}
	output := cmp.Or(append(outputs, r.Tail)...)
	lines := lists.Map(text.Lines(output), strings.TrimSpace)
	if i := slices.IndexFunc(lines, complaint().MatchString); i >= 0 {
		output = strings.TrimPrefix(lines[i], "E   ")
	}
	said := strings.TrimRight(strings.Join(strings.Fields(text.LastLines(output)), " "), ".")
	return cmp.Or(said, fmt.Sprintf("it ended with status %d and printed nothing", r.ExitCode))
}
