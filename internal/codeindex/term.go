package codeindex

import "github.com/craik-sdk/craik-go/internal/words"

// term is the hash of a word, with the field that it was found in as its low bits.
type term uint32

type field uint8

const (
	inBody   field = iota // anywhere in a file or a commit's message
	inName                // as part of a declared name or of a heading
	isName                // as the whole of a declared name
	fieldBit = 2
	fields   = 1 << fieldBit
)

func termOf[T string | []byte](word T, f field) term {
	return term(hash(word)>>32)&^(fields-1) | term(f)
}

// hash is the same in every process, because indexes on disk hold its results.
func hash[T string | []byte](s T) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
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

// bag counts the terms of a text.
type bag map[term]int

// add counts the words of a text in a field and returns how many there are.
func (b bag) add(text string, f field) (n int) {
	words.Each(text, func(word []byte) {
		n++
		if searchable(word) {
			b[termOf(word, f)]++
		}
	})
	return n
}

// searchable leaves out long numbers and hexadecimal constants, which in tables
// of data would outnumber all other words.
func searchable[T string | []byte](word T) bool {
	return len(word) > 1 && (len(word) <= 5 || word[0] > '9')
}

// wholeName returns the one word that stands for all of an identifier.
func wholeName(identifier string) (t term) {
	words.Each(identifier, func(word []byte) { t = termOf(word, inBody) })
	return t
}
