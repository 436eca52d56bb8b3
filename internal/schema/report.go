package schema

import (
	"bytes"
	_ "embed" // For the generated schemas.
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner"
)

//go:generate go test -run TestReportSchemaIsCurrent -update

//go:embed report.schema.json
var reportSchema []byte

// Report returns the JSON Schema of [runner.Report].
func Report() json.RawMessage { return bytes.Clone(reportSchema) }

var compiledReport = sync.OnceValue(func() Schema { return MustCompile(reportSchema) })

// FindReport returns the last JSON object that starts a line, since models like to
// put a sentence or a code fence round their answer. Without one it returns all.
func FindReport(words string) []byte {
	found := []byte(words)
	for rest := strings.TrimSpace(words); rest != ""; rest = strings.TrimSpace(rest) {
		var object json.RawMessage
		if rest[0] == '{' && json.NewDecoder(strings.NewReader(rest)).Decode(&object) == nil {
			found, rest = object, rest[len(object):]
		} else {
			_, rest, _ = strings.Cut(rest, "\n")
		}
	}
	return found
}

// ParseReport reads an agent's report. Its error lists every fault, in words
// that the agent can act on.
func ParseReport(data []byte) (runner.Report, error) {
	var report runner.Report
	source := text.Decode(data)
	if strings.TrimSpace(source) == "" {
		return report, errors.New("the report is empty")
	}
	if err := compiledReport().Check([]byte(source)); err != nil {
		return report, fmt.Errorf("the report %w", err)
	}
	if err := json.Unmarshal([]byte(source), &report); err != nil {
		return report, err
	}
	return report, report.Check()
}
