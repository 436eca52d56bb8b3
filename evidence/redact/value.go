package redact

import (
	"slices"
	"strings"
)

// stockWords stand where a secret could, in schemas, types and settings.
var stockWords = []string{
	"true", "false", "null", "none", "nil", "undefined", "empty", "unset", "default", "enabled", "disabled",
	"string", "bytes", "text", "number", "boolean", "object", "unknown", "required", "optional",
	"redacted", "hidden", "masked", "example", "placeholder", "todo", "inherit", "write", "read",
}

// placeholder reports whether a value stands for a secret without being one:
// a variable, a template's slot, a mask or a stock word.
func placeholder(v string) bool {
	if v == "" || strings.Trim(v, "*xX.-_#?•… ") == "" || strings.Contains(v, mark) {
		return true
	}
	for _, slot := range []string{"${", "$(", "{{", "#{", "%(", "<%", "%s", "%v", "%q"} {
		if strings.Contains(v, slot) {
			return true
		}
	}
	switch first, last := v[0], v[len(v)-1]; {
	case first == '$' && identifier.all(v[1:]) && (!lower.some(v) || !digit.some(v)),
		first == '%' && last == '%', first == '<' && last == '>', first == '[' && last == ']',
		strings.Contains(v, "{") && last == '}', first == '{' && strings.Contains(v, "}"),
		strings.HasSuffix(v, "..."), strings.HasPrefix(v, "--"):
		return true
	}
	return len(v) > 4 && strings.EqualFold(v[:4], "your") && !digit.some(v) ||
		slices.ContainsFunc(stockWords, func(w string) bool { return strings.EqualFold(v, w) })
}

// pointer reports whether a value says where something is: a path, a URL or a
// digest. A URL's own secrets have their own rules.
func pointer(v string) bool {
	if strings.HasPrefix(v, "/") {
		// One base64 secret in 64 starts with a slash too.
		return len(v) < 32 || !base64Std.all(v) || !upper.some(v) || !generated(v)
	}
	for _, start := range []string{"./", "../", "~/", "sha256:"} {
		if strings.HasPrefix(v, start) {
			return true
		}
	}
	for _, end := range []string{".pem", ".key", ".json", ".txt"} {
		if strings.HasSuffix(v, end) {
			return true
		}
	}
	return strings.Contains(v, "://") || len(v) > 2 && v[1:3] == `:\`
}

// generated reports whether a value looks made by a machine, and unlike a
// number or the words of an identifier.
func generated(v string) bool {
	if len(v) < 8 || !tokenText.all(strings.ReplaceAll(v, "~", "")) || !letter.some(v) ||
		strings.HasPrefix(v, "0x") && len(v) <= 18 {
		return false
	}
	var digits, numbers, words, letters, word, longest int
	for i := range len(v) {
		switch {
		case digit.has(v[i]):
			digits++
			if i == 0 || !digit.has(v[i-1]) {
				numbers++
			}
		case letter.has(v[i]):
			letters++
			if apart(v, i) {
				words, word = words+1, 0
			}
			word++
			longest = max(longest, word)
		}
	}
	return numbers >= 2 || digits >= 4 || longest >= 24 || len(v) >= 16 && 2*letters < 7*words && words >= 6
}

// secretText judges a value that is known to be text, and not code.
func secretText(name string, s strength, v string) bool {
	switch {
	case len(v) < 4 || placeholder(v) || pointer(v):
		return false
	case s != strong:
		return generated(v)
	case blank.some(v):
		// Beside a password, words are a passphrase, unless they read as a
		// message to the user.
		low := strings.ToLower(v)
		return strings.Contains(strings.ToLower(name), "pass") && alnum.has(v[0]) &&
			(!upper.has(v[0]) || digit.some(v) && strings.Count(v, " ") < 3) &&
			!strings.Contains(low, "password") && !strings.Contains(low, "passphrase")
	default:
		return alnum.some(v) && !label(name, v)
	}
}

// label reports whether a value is itself a name: that of a field, a header or
// a variable, as in HeaderAPIKey = "X-Api-Key".
func label(name, v string) bool {
	if digit.some(v) || !(base64URL | dot).all(v) || generated(v) {
		return false
	}
	if strings.Contains(squash(name), squash(v)) {
		return true
	}
	return strengthOf(v) != harmless && (upper.some(v) || strings.Contains(v, "."))
}

// squash reduces a name to its letters, so that spellings compare equal.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 0x80 && letter.has(byte(r)) {
			return r | 0x20
		}
		return -1
	}, name)
}

// credentials returns the secret part of an authorization header's value.
func credentials(v string) (start, end int, ok bool) {
	scheme := v[:base64URL.span(v)]
	known := slices.ContainsFunc([]string{"bearer", "basic", "token", "apikey", "bot", "negotiate", "ntlm"},
		func(s string) bool { return strings.EqualFold(s, scheme) })
	if start = len(scheme) + blank.span(v[len(scheme):]); start == len(scheme) || generated(scheme) {
		start, known = 0, false
	}
	end = start
	for end < len(v) && (tokenText.has(v[end]) || strings.IndexByte("~:|%", v[end]) >= 0) {
		end++
	}
	c := strings.TrimRight(v[start:end], ".:")
	if placeholder(c) || pointer(c) || len(c) < 6 {
		return 0, 0, false
	}
	if known {
		// A word after the scheme is prose if more words follow, and a
		// placeholder if it is in capitals.
		prose := lower.all(c[1:]) && (strings.HasPrefix(v[end:], " ") || strengthOf(c) != harmless && len(c) < 12 || c == "authentication")
		return start, start + len(c), !prose && !(upper | underscore).all(c)
	}
	return start, start + len(c), generated(c)
}
