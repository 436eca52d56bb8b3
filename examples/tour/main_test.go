package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheTour(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the scratch repository's tests")
	}
	var out strings.Builder
	dir := t.TempDir()
	require.NoError(t, tour(t.Context(), &out, dir))
	assert.Regexp(t, `(?s)scripted.*refused repo.write "docs/adr/.*reports success, but.*has failed.*completed, with validation passed.*is accepted`+
		`.*relied_upon and fresh.*and stale.*README.md, which was written from it, is stale.*report.html\n$`, out.String())
	page, err := os.ReadFile(filepath.Join(dir, "report.html"))
	require.NoError(t, err)
	assert.Contains(t, string(page), "<h1>Not completed: failed, although the agent reported success</h1>")
}
