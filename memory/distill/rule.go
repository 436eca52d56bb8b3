package distill

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/craik-sdk/craik-go/internal/globlist"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/words"
)

// ruleFolder is a folder in which each file says, in its front matter, where it applies.
type ruleFolder struct {
	name     string
	suffixes []string
	// always is set if a rule that does not say applies everywhere. Otherwise it must be asked for.
	always bool
}

var ruleFolders = []ruleFolder{
	{name: ".claude/rules", suffixes: []string{".md"}, always: true},
	{name: ".cursor/rules", suffixes: []string{".mdc", ".md"}},
	{name: ".github/instructions", suffixes: []string{".instructions.md"}},
}

// ruleFolderOf returns the folder of rules that a file is in, if any, and the folder that holds that.
func ruleFolderOf(name string) (_ *ruleFolder, scope string) {
	if !strings.HasPrefix(name, ".") && !strings.Contains(name, "/.") {
		return nil, ""
	}
	for i, folder := range ruleFolders {
		before, rest, in := strings.Cut("/"+name, "/"+folder.name+"/")
		if in && lists.HasSuffix(strings.ToLower(rest), folder.suffixes...) {
			return &ruleFolders[i], strings.TrimPrefix(before, "/")
		}
	}
	return nil, ""
}

// reach is where in its scope a rule applies, with whatever it imports. The zero value is everywhere.
type reach struct {
	// globs is a [globlist].
	globs string
	// name is set for a rule that applies only to a task that names it, or fits its description.
	name, description string
}

// reachOf reads a rule's front matter. invalid is a pattern that could match nothing, and
// that makes the rule apply everywhere rather than never.
func (folder *ruleFolder) reachOf(name string, lines []string) (_ reach, invalid string) {
	fields, _ := frontMatter(lines)
	var patterns []string
	for _, key := range []string{"paths", "globs", "applyto"} {
		list := strings.Join(fields[key], ",")
		if strings.HasPrefix(list, "[") && strings.HasSuffix(list, "]") {
			list = list[1 : len(list)-1]
		}
		patterns = append(patterns, globlist.Split(list)...)
	}
	patterns = slices.DeleteFunc(patterns, func(p string) bool { return p == "null" || p == "~" })
	if at := slices.IndexFunc(patterns, func(p string) bool { return !doublestar.ValidatePattern(p) }); at >= 0 {
		return reach{}, patterns[at]
	}
	says := func(key, word string) bool {
		return strings.Contains(strings.ToLower(strings.Join(fields[key], " ")), word)
	}
	switch everything := slices.ContainsFunc(patterns, func(p string) bool { return p == "*" || p == "**" || p == "**/*" }); {
	case says("excludeagent", "coding-agent"):
		return reach{name: name}, ""
	case says("alwaysapply", "true"), everything && len(patterns) == 1, len(patterns) == 0 && folder.always:
		return reach{}, ""
	case len(patterns) > 0:
		return reach{globs: strings.Join(patterns, ", ")}, ""
	}
	return reach{name: name, description: strings.Join(fields["description"], " ")}, ""
}

// wantedBy reports whether a task calls for a rule: always, unless the rule must be asked for.
// Then the task has its file's name, or @ and that name's stem, or two words of its description.
func (r reach) wantedBy(task string) bool {
	if r.name == "" {
		return true
	}
	base := strings.ToLower(path.Base(r.name))
	stem, _, _ := strings.Cut(base, ".")
	for word := range words.Names(strings.ToLower(task)) {
		if word == "@"+stem || path.Base(word) == base {
			return true
		}
	}
	asked := words.Query(task)
	shared := lists.Filter(words.Set(r.description), func(word string) bool { return !words.Common(word) && slices.Contains(asked, word) })
	return len(shared) >= 2
}
