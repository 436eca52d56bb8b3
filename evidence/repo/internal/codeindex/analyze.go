package codeindex

import (
	"bytes"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/repo/internal/outline"
	"github.com/craik-sdk/craik-go/internal/text"
)

// sniffSize is how much of a file is decoded to rule most of them out early.
const sniffSize = 8000

// analyze makes the record of a file. terms is scratch space.
func analyze(lex *lexer, terms bag, d *document, content []byte) record {
	head := text.Decode(content[:min(len(content), sniffSize)])
	switch {
	case strings.Contains(head, "\x00"):
		return newRecord(d.key, Binary, nil, 0, nil)
	case !d.Keep && (marked(head) || d.syntax != prose && minified(content)):
		return newRecord(d.key, Generated, nil, 0, nil)
	}
	body := text.Decode(content)
	if strings.Contains(body, "\x00") {
		return newRecord(d.key, Binary, nil, 0, nil)
	}
	clear(terms)
	length := lex.count(terms, body, inBody)
	var names []uint32
	for _, declared := range outline.Of(d.Path, body) {
		lex.count(terms, declared.Name, inName)
		if t := lex.wholeName(declared.Name); d.syntax == code && t != filler {
			terms[t|term(isName)]++
			names = append(names, uint32(t))
		}
	}
	slices.Sort(names)
	return newRecord(d.key, 0, terms, length, slices.Compact(names))
}

// marked reports whether the comments that open a file say that a program wrote
// it. The same words further down are a generator's own template.
func marked(head string) bool {
	inBlock := false
	for line := range strings.Lines(head) {
		line = strings.ToLower(strings.TrimSpace(line))
		said := strings.TrimLeft(line, "/*#<!-;%\" \t")
		if !inBlock && line != "" && said == line {
			return false
		}
		inBlock = (inBlock || strings.HasPrefix(line, "/*") || strings.HasPrefix(line, "<!--")) &&
			!strings.Contains(line, "*/") && !strings.Contains(line, "-->")
		if strings.Contains(said, "@generated") || strings.HasPrefix(said, "auto-generated>") ||
			strings.Contains(said, "generated") && (strings.Contains(said, "do not edit") || strings.Contains(said, "do not modify")) {
			return true
		}
	}
	return false
}

// minified reports whether a file's lines are far longer than anybody writes.
func minified(content []byte) bool {
	return len(content) > 1000*(1+bytes.Count(content, []byte("\n"))) && len(content) > 4000
}
