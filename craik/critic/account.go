package critic

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// names reports whether a name in an agent's report stands for a changed path. An
// agent may give the path from the root, a folder above it, or the absolute path.
func names(reported, changed string) bool {
	reported = path.Clean(filepath.ToSlash(strings.TrimSpace(reported)))
	return covers(reported, changed) || filepath.IsAbs(reported) && strings.HasSuffix(reported, "/"+changed)
}

// Changed reports whether a file that the agent names did change.
func (r *Run) Changed(reported string) bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return names(reported, c.Path) })
}

// Unreported returns the changed paths that the agent's report leaves out, apart
// from those that validation changed.
func (r *Run) Unreported() []string {
	var paths []string
	for _, c := range r.Changes {
		if !c.ByValidation && !slices.ContainsFunc(r.Report.ChangedFiles, func(reported string) bool { return names(reported, c.Path) }) {
			paths = append(paths, c.Path)
		}
	}
	return paths
}
