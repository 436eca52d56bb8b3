package codeindex

import (
	"regexp"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/words"
)

const (
	// maxWords bounds the work that a pasted log can cause.
	maxWords = 1000
	// maxTask is how much of a task's text is searched for.
	maxTask = 256 << 10
)

// word is one of the words that a task is searched by.
type word struct {
	// token is the part of the task that first held it, as it was written.
	token string
	count int
	// at counts the tokens before it.
	at int
	// whole is set if it is all of an identifier that reads as code.
	whole bool
	// joined is set if the task wrote it as two words.
	joined bool
	// part is set if it only appears inside longer identifiers.
	part bool
}

// query is a task, ready to be matched. Each word has a slot for each field.
type query struct {
	text  string
	words []word
	index map[term]int
	// filter answers most look-ups before the map is asked.
	filter [1 << 16]bool
	// pairs holds the words that stand side by side in the task.
	pairs    map[[2]int]int
	mentions []mention
}

func newQuery(task string) *query {
	q := &query{text: task[:min(len(task), maxTask)], index: map[term]int{}, pairs: map[[2]int]int{}}
	tokens := regexp.MustCompile(`[\pL\pM\pN_]+`).FindAllStringIndex(q.text, -1)
	previous, last := -1, ""
	for at, span := range tokens {
		token := q.text[span[0]:span[1]]
		parts := words.Split(token)
		compound := len(parts) > 1 && token[0] < 0x80
		for i, part := range parts {
			if !searchable(part) || words.Common(part) && (len(parts) > 1 || part[0] < 0x80) {
				continue
			}
			whole := i == len(parts)-1
			n := q.add(part, word{token: token, at: at, count: 1, part: !whole && compound,
				whole: whole && (compound || quoted(q.text[:span[0]], q.text[span[1]:]))})
			if n < 0 || whole && compound {
				continue
			}
			if pair := [2]int{previous, n}; previous >= 0 && previous != n {
				if _, ok := q.pairs[pair]; !ok {
					q.pairs[pair] = len(q.pairs)
				}
			}
			previous = n
		}
		// People write "retry policy" for RetryPolicy.
		if at > 0 && span[0]-tokens[at-1][1] == 1 && len(q.words) < maxWords/2 {
			if both := words.Split(last + "_" + token); len(both) > 2 && last[0] < 0x80 && !slices.ContainsFunc(both, words.Common) {
				q.add(both[len(both)-1], word{token: q.text[tokens[at-1][0]:span[1]], at: at, count: 1, joined: true})
			}
		}
		last = token
	}
	q.mentions = mentionsIn(q.text)
	return q
}

// quoted reports whether what surrounds a plain word shows it to be code.
func quoted(before, after string) bool {
	member := len(before) > 1 && strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..")
	return member || strings.HasSuffix(before, "`") || strings.HasSuffix(before, "::") ||
		strings.HasPrefix(after, "`") || strings.HasPrefix(after, "()") || strings.HasPrefix(after, "::")
}

// add returns the word's index, or -1 if the query is full.
func (q *query) add(text string, w word) int {
	t := termOf(text, inBody)
	n, ok := q.index[t]
	switch {
	case ok:
		old := &q.words[n]
		if w.whole && !old.whole {
			old.token = w.token
		}
		old.count++
		old.whole, old.joined, old.part = old.whole || w.whole, old.joined && w.joined, old.part && w.part
		return n
	case len(q.words) == maxWords:
		return -1
	}
	q.index[t], q.filter[t>>16] = len(q.words), true
	q.words = append(q.words, w)
	return len(q.words) - 1
}

// slot returns where hits for a term are counted, or -1 if the task lacks it.
func (q *query) slot(t term) int {
	if !q.filter[t>>16] {
		return -1
	}
	return q.lookup(t)
}

//go:noinline
func (q *query) lookup(t term) int {
	if n, ok := q.index[t&^(fields-1)]; ok {
		return n<<fieldBit | int(t&(fields-1))
	}
	return -1
}

// each calls yield with the index of each word of text that the task holds.
func (q *query) each(text string, yield func(n int)) {
	words.Each(text, func(w []byte) {
		if slot := q.slot(termOf(w, inBody)); slot >= 0 {
			yield(slot >> fieldBit)
		}
	})
}

func (h hit) word() int    { return int(h.slot >> fieldBit) }
func (h hit) field() field { return field(h.slot & (fields - 1)) }
