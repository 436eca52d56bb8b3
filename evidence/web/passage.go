package web

import (
	"errors"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A passage is a text fragment, as a browser's "copy link to highlight" writes
// it: text=[prefix-,]start[,end][,-suffix].
type passage struct{ prefix, start, end, suffix string }

var errPassage = errors.New("write a passage as #:~:text=[prefix-,]start[,end][,-suffix], with commas and ampersands percent-encoded")

// parsePassages reads the text directives of a URL's fragment, if it has any.
func parsePassages(fragment string) ([]passage, error) {
	_, directives, _ := strings.Cut(fragment, ":~:")
	var passages []passage
	for directive := range strings.SplitSeq(directives, "&") {
		terms, ok := strings.CutPrefix(directive, "text=")
		if !ok {
			continue
		}
		var p passage
		parts := strings.Split(terms, ",")
		if prefix, ok := strings.CutSuffix(parts[0], "-"); ok && len(parts) > 1 {
			p.prefix, parts = prefix, parts[1:]
		}
		if suffix, ok := strings.CutPrefix(parts[len(parts)-1], "-"); ok && len(parts) > 1 {
			p.suffix, parts = suffix, parts[:len(parts)-1]
		}
		if p.start = parts[0]; len(parts) == 2 {
			p.end = parts[1]
		}
		for _, term := range []*string{&p.prefix, &p.start, &p.end, &p.suffix} {
			decoded, err := url.PathUnescape(*term)
			if err != nil || !utf8.ValidString(decoded) {
				return nil, errPassage
			}
			*term = strings.ToLower(oneLine(decoded))
		}
		if p.start == "" || len(parts) > 2 {
			return nil, errPassage
		}
		passages = append(passages, p)
	}
	return passages, nil
}

// A haystack is a page's text with its spacing evened out, and the same in
// lower case. The two agree rune for rune.
type haystack struct{ text, folded string }

func newHaystack(content string) haystack {
	text := oneLine(content)
	return haystack{text: text, folded: strings.ToLower(text)}
}

// find returns the page's own words for a passage, or "" if it is not there.
func (h haystack) find(p passage) string {
	before := func(i int) bool { return strings.HasSuffix(strings.TrimRight(h.folded[:i], " "), p.prefix) }
	after := func(i int) bool { return strings.HasPrefix(strings.TrimLeft(h.folded[i:], " "), p.suffix) }

	start := h.index(p.start, 0, func(start, end int) bool { return before(start) && (p.end != "" || after(end)) })
	if start < 0 {
		return ""
	}
	end := start + len(p.start)
	if p.end != "" {
		if end = h.index(p.end, end, func(_, end int) bool { return after(end) }); end < 0 {
			return ""
		}
		end += len(p.end)
	}
	first := utf8.RuneCountInString(h.folded[:start])
	return string([]rune(h.text)[first : first+utf8.RuneCountInString(h.folded[start:end])])
}

// index finds a term as whole words, in a place that fits.
func (h haystack) index(term string, from int, fits func(start, end int) bool) int {
	for {
		n := strings.Index(h.folded[from:], term)
		if n < 0 {
			return -1
		}
		start, end := from+n, from+n+len(term)
		if h.between(start) && h.between(end) && fits(start, end) {
			return start
		}
		from = start + 1
	}
}

// between reports whether i lies between words, so that "version 1.2" is not
// found in "version 1.25" or "version 1.2.1".
func (h haystack) between(i int) bool {
	left, size := utf8.DecodeLastRuneInString(h.folded[:i])
	right, _ := utf8.DecodeRuneInString(h.folded[i:])
	inNumber := func(at int) bool {
		return at > 0 && at+1 < len(h.folded) && (h.folded[at] == '.' || h.folded[at] == ',') &&
			isDigit(h.folded[at-1]) && isDigit(h.folded[at+1])
	}
	return (!spaced(left) || !spaced(right)) && !inNumber(i) && !inNumber(i-size)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// spaced reports whether r belongs to a word in a script that puts spaces
// between words.
func spaced(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLetter(r) && r != 'ー' &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
