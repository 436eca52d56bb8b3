package craik_test

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyOneFileKnowsSeveralSteps(t *testing.T) {
	noSteps := []string{"observe", "conversation", "standing"}
	files, _ := filepath.Glob("*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		require.NoError(t, err)
		var steps []string
		for _, imported := range file.Imports {
			if _, step, ok := strings.Cut(strings.Trim(imported.Path.Value, `"`), "/craik/internal/"); ok && !slices.Contains(noSteps, step) {
				steps = append(steps, step)
			}
		}
		assert.Equal(t, name == "steps.go", len(steps) > 1, "%s imports %v", name, steps)
	}
}
