package words

import "unicode/utf8"

// Common reports whether a word, as [Each] yields it, says little by itself: an
// English stop word, or one character of a script that is also indexed by pairs.
func Common(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	return stop(word) || size == len(word) && classify(r) == unspaced
}

func stop(word string) bool {
	switch word {
	case "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at",
		"be", "because", "been", "before", "being", "both", "but", "by", "can", "could",
		"did", "do", "does", "doesn", "don", "each", "for", "from",
		"had", "has", "have", "he", "her", "here", "his", "how", "i", "if", "in", "into", "is", "isn", "it", "its",
		"just", "may", "me", "might", "more", "most", "must", "my", "no", "nor", "not",
		"of", "on", "only", "or", "other", "our", "please", "s", "shall", "she", "should", "so", "some", "such",
		"t", "than", "that", "the", "their", "them", "then", "there", "these", "they", "this", "those", "to", "too",
		"us", "very", "was", "we", "were", "what", "when", "where", "whether", "which", "while", "who", "why",
		"will", "with", "would", "you", "your":
		return true
	}
	return false
}

// stem trims plurals, -ed, -ing, -ion and a silent e, in place. The result need
// not be a word: it is enough that the forms of one word meet.
func stem(w []byte) []byte {
	if len(w) < 3 {
		return w
	}
	switch w[len(w)-1] {
	case 's', 'd', 'g', 'n', 'e', 'y', 'l':
	default:
		return w
	}
	if stop(string(w)) {
		return w
	}

	switch n := len(w); {
	case n > 4 && (ends(w, "ies") || ends(w, "ied")):
		return w[:n-2]
	case ends(w, "s") && !ends(w, "ss") && !ends(w, "us") && !ends(w, "sis"):
		if !stop(string(w[:n-1])) {
			w = w[:n-1]
		}
	}
	w = trimTense(w)

	switch n := len(w); {
	case n > 6 && (ends(w, "tion") || ends(w, "ssion")):
		return w[:n-3]
	case n > 2 && ends(w, "y") && !vowel(w, n-2):
		w[n-1] = 'i'
	case n > 3 && ends(w, "ue"), ends(w, "e") && syllables(w[:n-1]) > 0 && !short(w[:n-1]):
		return w[:n-1]
	case ends(w, "ll") && syllables(w) > 1:
		return w[:n-1]
	}
	return w
}

func trimTense(w []byte) []byte {
	var base []byte
	switch {
	case ends(w, "ing"):
		base = w[:len(w)-3]
	case ends(w, "ed") && !ends(w, "eed"):
		base = w[:len(w)-2]
	}
	n := len(base)
	if n < 2 || syllables(base) == 0 && !vowel(base, n-1) {
		return w
	}
	switch last := base[n-1]; {
	case n > 3 && last == base[n-2] && consonant(base, n-1) && last != 'l' && last != 's' && last != 'f' && last != 'z':
		// Once more, because "embed" loses what "embedded" would keep.
		return trimTense(base[:n-1])
	case short(base):
		return append(base, 'e')
	}
	return base
}

func ends(w []byte, suffix string) bool {
	return len(w) >= len(suffix) && string(w[len(w)-len(suffix):]) == suffix
}

func vowel(w []byte, i int) bool {
	switch w[i] {
	case 'a', 'e', 'i', 'o', 'u':
		return true
	case 'y':
		return i > 0 && !vowel(w, i-1)
	}
	return false
}

func consonant(w []byte, i int) bool { return classes[w[i]] == lower && !vowel(w, i) }

// syllables counts the places where a consonant follows a vowel.
func syllables(w []byte) (n int) {
	for i := 1; i < len(w); i++ {
		if vowel(w, i-1) && !vowel(w, i) {
			n++
		}
	}
	return n
}

// short reports whether a final e would change the word: "not" is not "note".
func short(w []byte) bool {
	n := len(w)
	return n >= 2 && consonant(w, n-1) && w[n-1] != 'w' && w[n-1] != 'x' && w[n-1] != 'y' &&
		vowel(w, n-2) && (n == 2 || !vowel(w, n-3)) && syllables(w) == 1
}
