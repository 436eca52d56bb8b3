package words

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/memo"
)

var pathLike = memo.Pattern(`[\pL\pN_.@+/-]*[./][\pL\pN_.@+/-]*[\pL\pN_]`)

// Names yields whatever in a request may name a file or a folder, as a clean path. That is each
// word without its quotes, punctuation and line number, and each path inside a word, as in a
// Markdown link. One that starts with @ comes with and without it. A name may come twice.
func Names(request string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsSeq(request) {
			whole, _, _ := strings.Cut(strings.TrimLeft(word, "\"'`(["), ":")
			found := []string{strings.TrimRight(whole, "\"'`)],;!?.")}
			if strings.ContainsAny(word, "./") {
				found = append(found, pathLike().FindAllString(word, -1)...)
			}
			for _, name := range slices.Compact(found) {
				bare, marked := strings.CutPrefix(name, "@")
				if bare != "" && (marked && !yield(path.Clean(name)) || !yield(path.Clean(bare))) {
					return
				}
			}
		}
	}
}

// Paths returns the first of a request's [Names] that have a dot or a slash. Negative most means all.
func Paths(request string, most int) (paths []string) {
	for word := range strings.FieldsSeq(request) {
		if !strings.ContainsAny(strings.TrimRight(word, "."), "./") {
			continue
		}
		for name := range Names(word) {
			if len(paths) == most {
				return paths
			}
			// A folder is known by its last slash, or by the ./ before it, which cleaning takes off.
			if strings.ContainsAny(name, "./") || strings.Contains(word, name+"/") || strings.Contains(word, "./"+name) {
				paths = append(paths, name)
			}
		}
	}
	return paths
}
