// Package schema checks JSON that crosses a trust boundary against schemas
// that are generated from the Go types.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Schema is a compiled JSON Schema.
type Schema struct{ compiled *jsonschema.Schema }

// MustCompile compiles a schema that is embedded and tested.
func MustCompile(source []byte) Schema {
	const name = "urn:craik:schema"
	c := jsonschema.NewCompiler()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err = errors.Join(err, c.AddResource(name, doc)); err != nil {
		panic(err)
	}
	return Schema{c.MustCompile(name)}
}

// Check lists every fault of a document, in words that follow the document's name.
func (s Schema) Check(data []byte) error {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("is not JSON: %w", err)
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(doc)); ok {
		return fmt.Errorf("does not fit its schema: %s", strings.Join(faults(invalid), "; "))
	}
	return nil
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
