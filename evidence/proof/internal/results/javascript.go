package results

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/craik-sdk/craik-go/internal/memo"
)

// foreignFrame matches a line of a stack trace that is in the test runner or in Node itself.
var foreignFrame = memo.Pattern(`\n +at .*(?:node_modules[/\\](?:@?vitest|@?jest)|node:internal/|\(<anonymous>\)).*`)

// inFile returns the prefix of the names of a file's tests.
func inFile(root, file string) string {
	if rel, err := filepath.Rel(root, file); err == nil {
		file = rel
	}
	return filepath.ToSlash(file) + " > "
}

// readJest reads the JSON report of jest, which vitest writes too.
func (r *Report) readJest(root string, data []byte) {
	var report struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				AncestorTitles, FailureMessages []string
				Title, Status                   string
			}
		}
	}
	if json.Unmarshal(data, &report) != nil {
		return
	}
	r.Ran = true
	for _, file := range report.TestResults {
		prefix := inFile(root, file.Name)
		if file.Status == "failed" && len(file.AssertionResults) == 0 {
			r.addUnbuilt(prefix, file.Message)
		}
		for _, t := range file.AssertionResults {
			outcome := max(Skipped, map[string]Outcome{"passed": Passed, "failed": Failed}[t.Status])
			r.add(prefix+strings.Join(append(t.AncestorTitles, t.Title), " > "), Test{
				Outcome: outcome, Func: t.Title, Output: foreignFrame().ReplaceAllString(strings.Join(t.FailureMessages, "\n"), ""),
			})
		}
	}
}

// readNode reads the events of node --test, as shim/reporter.mjs writes them.
func (r *Report) readNode(root string, data []byte) {
	above, printed := map[string][]string{}, map[string]string{}
	for line := range bytes.Lines(data) {
		var e struct {
			Type, File, Name, Message string
			Nesting                   uint
			Skipped, Suite, Whole     bool
		}
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		r.Ran = true
		prefix, names := inFile(root, e.File), above[e.File]
		names = append(names[:min(e.Nesting, uint(len(names)))], e.Name)
		outcome := map[string]Outcome{"test:pass": Passed, "test:fail": Failed}[e.Type]
		switch {
		case e.Type == "test:stderr":
			printed[e.File] += e.Message
		case e.Type == "test:start":
			above[e.File] = names
		case e.Whole && outcome == Failed:
			r.addUnbuilt(prefix, printed[e.File])
		case outcome != 0 && !e.Whole && !e.Suite:
			if e.Skipped {
				outcome = Skipped
			}
			r.add(prefix+strings.Join(names, " > "), Test{Outcome: outcome, Func: e.Name, Output: e.Message})
		}
	}
}
