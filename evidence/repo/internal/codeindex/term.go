package codeindex

import "github.com/craik-sdk/craik-go/internal/words"

// term is the hash of a word, with the field that it was found in as its low bits.
type term uint32

type field uint8

const (
	inBody   field = iota // anywhere in a file or a commit's message
	inName                // as part of a declared name or of a heading
	isName                // as the whole of a declared name, or in a commit's scope
	fieldBit       = 2
	fields         = 1 << fieldBit

	// filler stands for every word that is never searched for.
	filler term = fields - 1
)

func termOf[T string | []byte](word T) term {
	return term(hash(word)>>32) &^ (fields - 1)
}

const (
	fnvOffset = 14695981039346656037
	fnvPrime  = 1099511628211
)

// hash is the same in every process, because indexes on disk hold its results.
func hash[T string | []byte](s T) uint64 {
	h := uint64(fnvOffset)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * fnvPrime
	}
	return mix(h)
}

func mix(values ...uint64) (h uint64) {
	for _, v := range values {
		h = (h ^ v) * 0x9e3779b97f4a7c15
		h ^= h >> 29
	}
	return h
}

// searchable leaves out stop words, and the long numbers and hexadecimal
// constants which in tables of data would outnumber all other words.
func searchable(word string) bool {
	return len(word) > 1 && (len(word) <= 5 || word[0] > '9') && (word[0] >= 0x80 || !words.Common(word))
}

// token is a run of letters, digits and underscores.
type token struct {
	text string
	// line and offset, which is in bytes, count from 0.
	line, offset int
	// terms has the token's words. Those of an identifier end with all of it.
	terms []term
	// hash stands for the text.
	hash uint64
}

func (t token) whole() term { return t.terms[len(t.terms)-1] }

const memoBits = 13

// lexer turns text into terms. Code repeats its identifiers, so remembering
// their terms spares most of the splitting and stemming.
type lexer struct {
	memo [1 << memoBits]struct {
		hash  uint64
		count uint32
		terms [5]term
	}
	terms []term
	// content and found are scratch space for reading a file.
	content []byte
	found   []occurrence
}

// lexers keeps idle lexers. A sync.Pool would lose them, and all that they have
// learned, to the collections that reading files sets off.
type lexers chan *lexer

func (idle lexers) get() *lexer {
	select {
	case l := <-idle:
		return l
	default:
		return new(lexer)
	}
}

func (idle lexers) put(l *lexer) {
	select {
	case idle <- l:
	default:
	}
}

var inToken = func() (table [256]bool) {
	for c := range table {
		table[c] = 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c >= 0x80
	}
	return table
}()

// each yields the tokens that hold a word. Their terms last until yield returns.
func (l *lexer) each(text string, yield func(token)) {
	line := 0
	for i := 0; i < len(text); {
		if c := text[i]; !inToken[c] {
			if i++; c == '\n' {
				line++
			}
			continue
		}
		start, h := i, uint64(fnvOffset)
		for ; i < len(text) && inToken[text[i]]; i++ {
			h = (h ^ uint64(text[i])) * fnvPrime
		}
		m := &l.memo[h*0x9e3779b97f4a7c15>>(64-memoBits)]
		terms := m.terms[:m.count]
		if m.hash != h {
			if terms = l.split(text[start:i]); len(terms) <= len(m.terms) {
				m.hash, m.count = h, uint32(copy(m.terms[:], terms))
			}
		}
		if len(terms) > 0 {
			yield(token{text[start:i], line, start, terms, h})
		}
	}
}

func (l *lexer) split(text string) []term {
	l.terms = l.terms[:0]
	words.Each(text, func(word []byte) {
		t := filler
		if searchable(string(word)) {
			t = termOf(word)
		}
		l.terms = append(l.terms, t)
	})
	return l.terms
}

// bag counts the terms of a text.
type bag map[term]int

// count adds the words of a text to a field and returns how many there are.
func (l *lexer) count(b bag, text string, f field) (n int) {
	l.each(text, func(tok token) {
		n += len(tok.terms)
		for _, t := range tok.terms {
			if t != filler {
				b[t|term(f)]++
			}
		}
	})
	return n
}

// wholeName returns the one term that stands for all of an identifier.
func (l *lexer) wholeName(identifier string) term {
	t := filler
	l.each(identifier, func(tok token) { t = tok.whole() })
	return t
}
