package codeindex

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
)

const maxMentions = 500

// mention is something in a task that may be a path, with a line if it is a
// stack frame or a compiler's message.
type mention struct {
	path string
	line int
}

func mentionsIn(task string) []mention {
	// The line follows as in Go, Node, Java and Rust; Python; MSVC; or a web link.
	pattern := regexp.MustCompile(`([\pL\pN_.@+/\\-]*[./\\][\pL\pN_.@+/\\-]*[\pL\pN_]|\b[A-Z][a-z]+file\b|\b[A-Z]{6,}\b)(?:(?::|", line |\(|#L)(\d+))?`)
	var found []mention
	for _, m := range pattern.FindAllStringSubmatch(task, maxMentions) {
		line, _ := strconv.Atoi(m[2]) // zero if there is none
		found = append(found, mention{path.Clean(strings.ReplaceAll(m[1], `\`, "/")), line})
	}
	return found
}

// naming is how surely a task names a file, and at which line.
type naming struct {
	share float64
	line  int
}

// namedFiles finds the files that the task names. A mention goes to those whose
// paths share the longest ending with it, so a stack frame from another machine
// finds its file, and a bare name that many files have counts little for each.
func (q *query) namedFiles(docs []document) map[int]naming {
	byBase := map[string][]int{}
	for _, m := range q.mentions {
		byBase[path.Base(m.path)] = nil
	}
	named := map[int]naming{}
	for i := range docs {
		name := docs[i].Path
		if docs[i].flaw != 0 {
			continue
		}
		if list, ok := byBase[path.Base(name)]; ok {
			byBase[path.Base(name)] = append(list, i)
		}
		// The pattern cannot tell where a name with spaces or in Chinese begins.
		if strings.ContainsFunc(name, func(r rune) bool { return r == ' ' || r > '~' }) && strings.Contains(q.text, name) {
			named[i] = naming{share: 1}
		}
	}
	for _, m := range q.mentions {
		var best []int
		longest := 0
		for _, i := range byBase[path.Base(m.path)] {
			if n := sharedEnding(m.path, docs[i].Path); n > longest {
				best, longest = []int{i}, n
			} else if n == longest && n > 0 {
				best = append(best, i)
			}
		}
		for _, i := range best {
			named[i] = naming{max(named[i].share, 1/float64(len(best))), cmp.Or(named[i].line, m.line)}
		}
	}
	return named
}

// sharedEnding scores a mention against a path, one of which must end the other.
func sharedEnding(mention, name string) int {
	switch {
	case strings.HasSuffix("/"+mention, "/"+name):
		return len(name) + 1
	case strings.HasSuffix(name, "/"+mention):
		return len(mention)
	}
	return 0
}
