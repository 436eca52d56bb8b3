// Package words splits text into the words by which it is searched.
//
// Letter case, width and Latin accents are folded and English endings are
// trimmed. An identifier yields its parts and then the parts joined, so that
// maxRetries, MAX_RETRIES and "max retry" all meet. Scripts that do not mark
// their words with spaces yield each character and each adjacent pair.
//
// Indexes on disk hold these words, so a change to what a text yields is a
// change to their formats.
package words

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWord cuts encoded blobs short, yet holds a SHA-256 in hexadecimal.
const maxWord = 64

// Each calls yield with every word of text, in order, repeats and [Common] words
// included. A word is valid UTF-8, and its only ASCII is lower-case letters and
// digits. Its bytes are overwritten once yield returns.
func Each(text string, yield func(word []byte)) {
	s := splitters.Get().(*splitter)
	s.split(text, yield)
	splitters.Put(s)
}

// Split returns the words that [Each] yields.
func Split(text string) []string {
	var list []string
	Each(text, func(word []byte) { list = append(list, string(word)) })
	return list
}

// splitters are pooled because a buffer that is passed to yield cannot live on
// the stack.
var splitters = sync.Pool{New: func() any { return new(splitter) }}

type splitter struct {
	part, whole [maxWord + 2*utf8.UTFMax]byte
	// query leaves out the single characters that a pair says better.
	query bool
}

type class uint8

const (
	lower class = 1 << iota // also letters without case, and marks
	upper
	digit
	joiner
	wide // any byte outside ASCII
	unspaced
)

var classes = func() (table [256]class) {
	for c := range table {
		switch {
		case 'a' <= c && c <= 'z':
			table[c] = lower
		case 'A' <= c && c <= 'Z':
			table[c] = upper
		case '0' <= c && c <= '9':
			table[c] = digit
		case c == '_':
			table[c] = joiner
		case c >= utf8.RuneSelf:
			table[c] = wide
		}
	}
	return table
}()

func classify(r rune) class {
	if r < utf8.RuneSelf {
		return classes[byte(r)]
	}
	return classifyWide(r)
}

func classifyWide(r rune) class {
	switch {
	case unicode.IsUpper(r):
		return upper
	case unicode.IsDigit(r):
		return digit
	case !unicode.IsLetter(r) && !unicode.IsMark(r), unicode.Is(unicode.Variation_Selector, r):
		return 0
	case r == 'ー', unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	default:
		return lower
	}
}

func (s *splitter) split(text string, yield func([]byte)) {
	for i := 0; i < len(text); i++ {
		start, seen := i, class(0)
		for ; i < len(text) && classes[text[i]] != 0; i++ {
			seen |= classes[text[i]]
		}
		switch run := text[start:i]; {
		case seen == 0:
		case seen&wide != 0:
			s.mixed(norm.NFKC.String(run), yield)
		case seen&(upper|joiner) != 0:
			s.identifier(run, yield)
		default:
			yield(stem(s.part[:copy(s.part[:maxWord], run)]))
		}
	}
}

// mixed splits text that holds more than ASCII wherever the kind of script changes.
func (s *splitter) mixed(text string, yield func([]byte)) {
	start, kind := 0, class(0)
	flush := func(end int) {
		switch kind {
		case lower:
			s.identifier(text[start:end], yield)
		case unspaced:
			s.pairs(text[start:end], yield)
		}
	}
	for i, r := range text {
		c := classify(r)
		if c&(upper|digit|joiner) != 0 {
			c = lower
		}
		if c != kind {
			flush(i)
			start, kind = i, c
		}
	}
	flush(len(text))
}

func (s *splitter) identifier(run string, yield func([]byte)) {
	part, whole, parts := s.part[:0], s.whole[:0], 0
	var previous class
	flush := func() {
		if len(part) == 0 {
			return
		}
		whole = append(whole, part[:fitting(part, maxWord-len(whole))]...)
		yield(stem(part))
		part = part[:0]
		parts++
	}
	for i, r := range run {
		c := classify(r)
		if c == joiner || c == upper && (previous != upper || startsWord(run[i+utf8.RuneLen(r):])) {
			flush()
		}
		if c != joiner && len(part) < maxWord {
			part = appendFolded(part, r)
		}
		previous = c
	}
	flush()
	if parts > 1 {
		yield(stem(whole))
	}
}

// fitting returns the length of the longest start of word that has at most room
// bytes and ends between characters.
func fitting(word []byte, room int) int {
	if len(word) <= room {
		return len(word)
	}
	for room > 0 && !utf8.RuneStart(word[room]) {
		room--
	}
	return room
}

// startsWord reports whether the capital before rest leaves an acronym, as the
// S of HTTPServer does. The last capitals of URLs and IPv6 do not.
func startsWord(rest string) bool {
	first, size := utf8.DecodeRuneInString(rest)
	second, _ := utf8.DecodeRuneInString(rest[size:])
	if size == 0 || classify(first) != lower {
		return false
	}
	return first != 's' && first != 'v' || size < len(rest) && classify(second) == lower
}

func appendFolded(word []byte, r rune) []byte {
	if r < utf8.RuneSelf {
		if classes[r] == upper {
			r += 'a' - 'A'
		}
		return append(word, byte(r))
	}
	if unicode.In(r, unicode.Latin, unicode.Greek) {
		var encoded [utf8.UTFMax]byte
		if d := norm.NFD.Properties(utf8.AppendRune(encoded[:0], r)).Decomposition(); d != nil {
			r, _ = utf8.DecodeRune(d)
		}
	}
	// Going by the capital joins the letters that have two small forms.
	if r = unicode.ToLower(unicode.ToUpper(r)); r == 'ß' {
		return append(word, "ss"...)
	}
	return utf8.AppendRune(word, r)
}

func (s *splitter) pairs(run string, yield func([]byte)) {
	previous, afterHan := -1, false
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if previous >= 0 {
			yield(append(s.part[:0], run[previous:end]...))
		}
		single := !s.query || end-i == len(run)
		if !single {
			// In Japanese, one Han character between kana is a word.
			next, _ := utf8.DecodeRuneInString(run[end:])
			han := unicode.Is(unicode.Han, r)
			single, afterHan = han && !afterHan && !unicode.Is(unicode.Han, next), han
		}
		if single {
			yield(append(s.part[:0], run[i:end]...))
		}
		previous = i
	}
}
