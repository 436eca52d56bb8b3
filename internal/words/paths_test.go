package words

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPathsAreFoundAsPeopleWriteThem(t *testing.T) {
	for request, want := range map[string][]string{
		"Fix it. Then stop (soon).":     nil,
		"See `./a/b.go:12`, and c.py.":  {"a/b.go", "c.py"},
		"Tidy docs/ and ./cmd":          {"docs", "cmd"},
		"Read @src/a.ts":                {"@src/a.ts", "src/a.ts"},
		"Compare a.go,b.go":             {"a.go,b.go", "a.go", "b.go"},
		`Open "app/[id]/page.tsx" next`: {"app/[id]/page.tsx", "/page.tsx"},
	} {
		assert.Equal(t, want, slices.Compact(Paths(request, -1)), request)
	}
	assert.Contains(t, Paths("As [the guide](docs/a.md) says", -1), "docs/a.md")
	assert.Equal(t, []string{"a.go"}, Paths("a.go b.go", 1))
	assert.Equal(t, []string{"Makefile", "@style", "style"}, slices.Collect(Names("(Makefile), @style!")))
}
