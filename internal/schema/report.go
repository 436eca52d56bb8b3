// Package schema checks JSON that crosses a trust boundary against schemas
// that are generated from the Go types.
package schema

import (
	"bytes"
	_ "embed" // For the generated schemas.
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner"
)

//go:generate go test -run TestReportSchemaIsCurrent -update

//go:embed report.schema.json
var reportSchema []byte

// Report returns the JSON Schema of [runner.Report].
func Report() json.RawMessage { return bytes.Clone(reportSchema) }

var compiledReport = sync.OnceValue(func() *jsonschema.Schema {
	const name = "urn:craik:report"
	c := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(reportSchema))
	if err = errors.Join(err, c.AddResource(name, doc)); err != nil {
		panic(err) // The schema is embedded and tested.
	}
	return c.MustCompile(name)
})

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
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		return report, fmt.Errorf("the report is not JSON: %w", err)
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](compiledReport().Validate(doc)); ok {
		return report, fmt.Errorf("the report does not fit its schema: %s", strings.Join(faults(invalid), "; "))
	}
	return report, json.Unmarshal([]byte(source), &report)
}

func faults(err *jsonschema.ValidationError) []string {
	if len(err.Causes) == 0 {
		return []string{strings.TrimPrefix(err.Error(), "at '': ")}
	}
	var all []string
	for _, cause := range err.Causes {
		all = append(all, faults(cause)...)
	}
	slices.Sort(all)
	return all
}
