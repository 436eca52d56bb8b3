package casefile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/globlist"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/words"
	"github.com/craik-sdk/craik-go/policy"
)

// hidesInstructions reports whether an exclusion is of instruction files that must not be shown.
// Their source names every one.
func hidesInstructions(e evidence.Exclusion) bool {
	cause, ok := strings.CutPrefix(e.Reason, "instruction file: ")
	return ok && slices.ContainsFunc([]string{"rejected", "a copy", "a rule"}, func(start string) bool { return strings.HasPrefix(cause, start) })
}

// isInstructionFile returns a test for instruction files, which speak through their own
// section or, if they are rejected, mere copies or not asked for, not at all.
func (c *CaseFile) isInstructionFile() func(Item) bool {
	paths := lists.Set(lists.Map(c.Instructions, func(i Item) string { return i.Path }))
	for _, e := range lists.Filter(c.Exclusions, hidesInstructions) {
		maps.Copy(paths, lists.Set(e.Examples))
	}
	return func(file Item) bool { return paths[file.Path] }
}

// scopeInstructions leaves on demand the instructions for folders and patterns that the task
// is unlikely to touch: those that it does not name, and that have neither a write
// grant nor a file that leads the ranking or is called for.
func (c *CaseFile) scopeInstructions() {
	var touched []string
	for i, item := range c.Items {
		if item.IsFile() && (i < leadingFiles || item.wantedBeyondRank()) {
			touched = append(touched, item.Path)
		}
	}
	touched = append(touched, words.Paths(searchText(c.Intent), -1)...)
	for _, g := range c.Envelope.Grants {
		if g.Capability == policy.RepoWrite {
			touched = append(touched, g.Target)
		}
	}
	for i, item := range c.Instructions {
		where := cmp.Or(item.Metadata.AppliesTo, item.Metadata.Scope)
		if where != "" && !slices.ContainsFunc(touched, item.governs) {
			c.Instructions[i].Shortfall = "it governs " + where + ", which the task does not seem to touch"
		}
	}
}

// governs reports whether an instruction applies to a file or folder. In a nested folder
// of rules, people write patterns from that folder and from the root alike.
func (i Item) governs(name string) bool {
	scope, globs := i.Metadata.Scope, i.Metadata.AppliesTo
	return (scope == "" || strings.HasPrefix(name+"/", scope+"/")) &&
		(globs == "" || globlist.Match(globs, name) || globlist.Match(globs, strings.TrimPrefix(name, scope+"/")))
}
