// Package plain keeps text from agents and repositories from acting as anything
// but text, in a terminal, a prompt or Markdown.
package plain

import (
	"strconv"
	"strings"
	"unicode"
)

// Text writes out, as Go escapes, the characters that move a cursor, start an
// escape sequence, reverse the writing direction, break a line in an unusual way
// or spell words that only a model sees. Line feeds and tabs stay.
func Text(s string) string {
	s = strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\r\n", "\n")
	if !strings.ContainsFunc(s, active) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if active(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func active(r rune) bool {
	if r < 0x7f {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069 ||
		r >= 0xe0000 && r <= 0xe007f
}

// Line is [Text] on one line.
func Line(s string) string { return strings.ReplaceAll(Text(strings.TrimSpace(s)), "\n", `\n`) }

// Markdown returns text as inline Markdown that renders as that text, on one line.
func Markdown(s string) string {
	s = strings.Join(strings.Fields(Text(s)), " ")
	var b strings.Builder
	for i, r := range s {
		inWord := r == '_' && i > 0 && i+1 < len(s) && wordy(s[i-1]) && wordy(s[i+1])
		opensBlock := i == 0 && strings.ContainsRune("#+-=", r) || strings.ContainsRune(".)", r) && i > 0 && strings.Trim(s[:i], "0123456789") == ""
		if strings.ContainsRune("\\`*_[]<>|&~$@", r) && !inWord || opensBlock {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

func wordy(c byte) bool { return unicode.IsLetter(rune(c)) && c < 0x80 || c >= '0' && c <= '9' }

// Code returns text as a Markdown code span.
func Code(s string) string {
	s = Line(s)
	fence := longestRun(s) + "`"
	if fence != "`" || s == "" {
		s = " " + s + " "
	}
	return fence + s + fence
}

// Block returns text as a Markdown code block that it cannot close.
func Block(language, s string) string {
	fence := longestRun(s) + "```"
	return fence + language + "\n" + strings.TrimRight(Text(s), "\n") + "\n" + fence + "\n"
}

func longestRun(s string) string {
	longest := ""
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	return longest
}
