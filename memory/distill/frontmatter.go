package distill

import (
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/memo"
)

// frontMatter returns the values in a file's front matter by lower-case key, and its number of
// lines. A YAML parser would refuse the usual "globs: *.go", which the agents accept.
func frontMatter(lines []string) (fields map[string][]string, size int) {
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || !isFence(lines[start]) {
		return nil, 0
	}
	fields, key := map[string][]string{}, ""
	for i, line := range lines[start+1:] {
		value, _, _ := strings.Cut(" "+line, " #")
		switch {
		case isFence(line):
			return fields, start + i + 2
		case frontMatterKey().MatchString(line):
			key, value, _ = strings.Cut(value, ":")
			key = strings.ToLower(strings.TrimSpace(key))
		case key == "" && strings.TrimSpace(value) != "":
			return nil, 0 // text between two horizontal rules
		}
		if value = strings.TrimPrefix(strings.TrimSpace(value), "- "); strings.Trim(value, ">|+-") != "" {
			fields[key] = append(fields[key], value)
		}
	}
	return nil, 0
}

var frontMatterKey = memo.Pattern(`^[\w-]+:`)

var firstKey = memo.Pattern(`^---[ \t]*\n[\w-]+:(\s|$)`)

// opensWithKey reports whether a file that need not have front matter starts as if it had.
// Otherwise a horizontal rule and a heading would pass for a fence and a comment.
func opensWithKey(lines []string) bool {
	return len(lines) > 1 && firstKey().MatchString(lines[0]+"\n"+lines[1])
}
