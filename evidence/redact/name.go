package redact

import (
	"slices"
	"strings"
)

// A strength says how surely a name holds a secret.
type strength int

const (
	harmless strength = iota
	// weak names also hold other things, as "token" does in a parser. Their
	// value has to look generated.
	weak
	// strong names hold a secret, however plain it looks.
	strong
	// header names hold a scheme and then credentials.
	header
)

// secretNames lists the words that end a secret's name. A word that is also
// the end of harmless ones ("bypass", "monkey") has to stand apart.
var secretNames = []struct {
	word  string
	apart bool
	alone strength
	// qualifiers are the words before it that make it strong.
	qualifiers []string
}{
	{word: "password", alone: strong},
	{word: "passwd", alone: strong},
	{word: "passphrase", alone: strong},
	{word: "secret", alone: strong},
	{word: "authorization", alone: header},
	{word: "pwd", alone: weak, qualifiers: passwordOwners},
	{word: "pass", apart: true, alone: weak, qualifiers: passwordOwners},
	{word: "token", alone: weak, qualifiers: []string{"access", "auth", "api", "refresh", "bearer", "secret", "private", "bot"}},
	{word: "key", alone: harmless, qualifiers: []string{
		"api", "secret", "private", "access", "account", "signing", "encryption", "master", "auth", "license", "subscription",
	}},
	{word: "auth", apart: true, alone: weak},
	{word: "credential", alone: weak},
	{word: "credentials", alone: weak},
}

var passwordOwners = []string{"db", "database", "sql", "pg", "redis", "smtp", "mail", "ftp", "admin", "root", "user", "proxy", "auth"}

// nameTails may follow a secret's name without changing what it holds.
var nameTails = []string{"base", "value", "data", "hex", "prod", "production", "staging", "dev", "test"}

// cursors are the words before "token" that make it a place in a list.
var cursors = []string{"page", "next", "continuation", "pagination", "sync", "resume", "idempotency", "publickey"}

// strengthOf judges a name in any of the usual spellings.
func strengthOf(name string) strength {
	name = trimJoiners(name)
	for _, tail := range nameTails {
		if rest, ok := cutWord(name, tail); ok && apart(name, len(rest)) {
			name = trimJoiners(rest)
			break
		}
	}
	for i := range secretNames {
		n := &secretNames[i]
		rest, ok := cutWord(name, n.word)
		if !ok {
			continue
		}
		before := trimJoiners(rest)
		switch {
		case endsWithAny(before, n.qualifiers):
			return strong
		case n.apart && !apart(name, len(rest)), n.word == "token" && endsWithAny(before, cursors):
			return harmless
		}
		return n.alone
	}
	return harmless
}

func trimJoiners(name string) string {
	for name != "" && (digit | underscore | dash | dot).has(name[len(name)-1]) {
		name = name[:len(name)-1]
	}
	return name
}

// cutWord removes a lower-case word from the end of a name in any case.
func cutWord(name, word string) (rest string, ok bool) {
	n := len(name) - len(word)
	if n < 0 || name[n]|0x20 != word[0] || !strings.EqualFold(name[n:], word) {
		return name, false
	}
	return name[:n], true
}

func endsWithAny(name string, words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool {
		_, ok := cutWord(name, w)
		return ok
	})
}

// apart reports whether a new word of a name starts at i.
func apart(name string, i int) bool {
	return i == 0 || !letter.has(name[i-1]) || lower.has(name[i-1]) && upper.has(name[i])
}
