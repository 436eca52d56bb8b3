package codeindex

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/craik-sdk/craik-go/internal/words"
)

const (
	// maxWords bounds the work that a pasted log can cause.
	maxWords = 1000
	// maxTask is how much of a task's text is searched for.
	maxTask = 256 << 10
	// leadingWords and maxLiterals bound the searches that no index can answer.
	leadingWords = 30
	maxLiterals  = 20
)

// word is one of the words that a task is searched by.
type word struct {
	stem string
	// written is the word as the task has it.
	written string
	count   int
	// lead falls from 1 the later the word first comes, since a task usually opens
	// with its point.
	lead float64
	// whole is set if it is all of an identifier that reads as code.
	whole bool
	// joined is set if the task wrote it as two words.
	joined bool
	// scope is set if it is in the task's scope.
	scope bool
	// voice is the most telling one in which the task has it.
	voice voice
	// subject is set if a report has it in its title, or calls it.
	subject bool
}

// query is a task, ready to be matched. Each word has a slot for each field.
type query struct {
	text  string
	words []word
	index map[term]int
	// filter answers most look-ups before the map is asked.
	filter   [1 << 16]bool
	mentions []mention
	traces   [][]mention
	literals []string
	// literalWords has the words of each literal. A file that lacks one is not searched for it.
	literalWords [][]int
	// report is set if the task has a form or pasted matter, as an issue has.
	report bool
	// spokenLiterals is how many of the literals are in the reporter's own sentences. They come first.
	spokenLiterals int
	// members are names with their owners, as in Lease.Renew.
	members [][2]string
	// runs numbers the hashes of each three tokens in a row, and has a filter as index does.
	runs      map[uint64]int
	runFilter [1 << 16]bool
}

func newQuery(task string) *query {
	text := strings.TrimSpace(task[:min(len(task), maxTask)])
	q := &query{text: text, index: map[term]int{}, runs: map[uint64]int{}}
	voices := voicesOf(text)
	q.traces = tracesIn(text, voices)
	q.report = strings.Contains(text, "\n") && slices.ContainsFunc(voices, func(v voice) bool { return v != spoken })
	said := only(text, voices, spoken, pasted)
	q.addMentions(said, voices)
	q.addLiterals(only(text, voices, spoken))
	q.spokenLiterals = len(q.literals)
	q.addLiterals(only(text, voices, pasted))
	lex := new(lexer)
	q.addRuns(lex, said)
	q.addWords(said, voices)
	q.addWords(only(text, voices, aside), voices)
	for _, literal := range q.literals {
		var needed []int
		lex.each(literal, func(tok token) {
			// The whole of an identifier may be part of a longer one there.
			for _, t := range tok.terms[:max(1, len(tok.terms)-1)] {
				if n := q.find(t); n >= 0 {
					needed = append(needed, n)
				}
			}
		})
		q.literalWords = append(q.literalWords, needed)
	}
	return q
}

// addWords takes the task with some parts blanked, which then do not count as coming first.
func (q *query) addWords(text string, voices []voice) {
	tokens := tokenSpans(text)
	last, scope, title := "", len(scopeOf(q.text)), strings.IndexByte(q.text, '\n')
	for at, span := range tokens {
		token := text[span[0]:span[1]]
		place := word{count: 1, lead: 0.05, voice: voices[span[0]]}
		meant := place.voice != aside
		if meant {
			place.lead += 0.95 / (1 + float64(at)*float64(at)/100)
			place.scope, place.subject = span[0] < scope, span[0] < title
		}
		parts := words.Split(token)
		compound := len(parts) > 1 && token[0] < 0x80
		for i, part := range parts {
			if !searchable(part) || words.Common(part) && len(parts) > 1 {
				continue
			}
			w, end := place, i == len(parts)-1
			entire := compound && end
			w.stem, w.written = part, token
			if len(parts) > 1 && !entire {
				w.written = partAsWritten(token, part)
			}
			w.whole = meant && end && (compound || quoted(text[:span[0]], text[span[1]:]))
			w.subject = end && (w.subject || meant && q.report && strings.HasPrefix(text[span[1]:], "("))
			q.add(w)
		}
		// People write "retry policy" for RetryPolicy.
		if at > 0 && meant && span[0]-tokens[at-1][1] == 1 && len(q.words) < maxWords/2 && last[0] < 0x80 && token[0] < 0x80 {
			if both := words.Split(last + "_" + token); len(both) > 2 && !slices.ContainsFunc(both, words.Common) {
				place.stem, place.written, place.joined = both[len(both)-1], text[tokens[at-1][0]:span[1]], true
				q.add(place)
			}
		}
		if at > 0 && meant {
			q.addMember(last, text[tokens[at-1][1]:span[0]], token)
		}
		last = token
	}
}

// tokenSpans returns where each run of letters, marks, numbers and underscores starts and ends.
func tokenSpans(text string) (spans [][2]int) {
	inside := false
	for i, r := range text {
		was := inside
		switch inside = r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N); {
		case inside && !was:
			spans = append(spans, [2]int{i, len(text)})
		case was && !inside:
			spans[len(spans)-1][1] = i
		}
	}
	return spans
}

// partAsWritten returns the part of an identifier that gave a stem, or the stem.
func partAsWritten(identifier, stem string) string {
	for start := 0; start < len(identifier) && len(identifier) < longLine; {
		end := start + 1
		for end < len(identifier) && identifier[end] >= 'a' {
			end++
		}
		if part := strings.Trim(identifier[start:end], "_"); slices.Equal(words.Split(part), []string{stem}) {
			return part
		}
		start = end
	}
	return stem
}

// scopeOf returns the area that a message opens with, as in "cache: drop old
// entries", "fix(cache): ..." and "[cache] ...".
func scopeOf(message string) string {
	end := strings.IndexAny(message[:min(len(message), 60)], ":]\n")
	if end < 0 || message[end] == '\n' || strings.Count(message[:end], " ") > 2 {
		return ""
	}
	return message[:end]
}

var literalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`[^`\n]{4,80}`" + `|"[^"\n]{4,80}"|\w+(?:(?:[-./]|::)\w+)+|\w*(?:[a-z][A-Z]|_)\w+|\b[A-Z]\w*[A-Z]\w*`)
})

// addLiterals adds what a text quotes, and its identifiers, flags and dotted names.
func (q *query) addLiterals(text string) {
	for _, literal := range literalPattern().FindAllString(strings.TrimSpace(text), 10*maxLiterals) {
		// A version would find the changelog and the manifest.
		if literal = strings.Trim(literal, "`\""); strings.Trim(literal, "v.0123456789") != "" && len(q.literals) < maxLiterals && !slices.Contains(q.literals, literal) {
			q.literals = append(q.literals, literal)
		}
	}
}

func (q *query) addMember(owner, between, name string) {
	switch m := [2]string{owner, name}; between {
	case ".", "::", "#":
		if owner != name && len(q.members) < maxLiterals && !slices.Contains(q.members, m) {
			q.members = append(q.members, m)
		}
	}
}

// quoted reports whether what surrounds a plain word shows it to be code.
func quoted(before, after string) bool {
	member := len(before) > 1 && strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..")
	return member || strings.HasSuffix(before, "`") || strings.HasSuffix(before, "::") ||
		strings.HasPrefix(after, "`") || strings.HasPrefix(after, "()") || strings.HasPrefix(after, "::")
}

// add leaves a new word out if the query is full.
func (q *query) add(w word) {
	t := termOf(w.stem)
	n, ok := q.index[t]
	switch {
	case ok && w.voice != aside:
		old := &q.words[n]
		if w.whole && !old.whole {
			old.written = w.written
		}
		old.count++
		old.voice, old.subject = min(old.voice, w.voice), old.subject || w.subject
		old.whole, old.joined = old.whole || w.whole, old.joined && w.joined
	case !ok && len(q.words) < maxWords:
		q.index[t], q.filter[t>>16] = len(q.words), true
		q.words = append(q.words, w)
	}
}

// find returns the index of a term's word, or -1 if the task lacks it.
func (q *query) find(t term) int {
	if !q.filter[t>>16] {
		return -1
	}
	return q.lookup(t)
}

// lookup is apart so that find is small enough to be inlined.
//
//go:noinline
func (q *query) lookup(t term) int {
	if n, ok := q.index[t&^(fields-1)]; ok && t != filler {
		return n
	}
	return -1
}

func (h hit) word() int    { return int(h.slot >> fieldBit) }
func (h hit) field() field { return field(h.slot & (fields - 1)) }
