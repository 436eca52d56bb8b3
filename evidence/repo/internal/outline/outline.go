// Package outline finds what a file declares, and the lines that each declaration covers.
//
//	for _, d := range outline.Of("retry.go", source) {
//		fmt.Println(d.Name, d.First, d.Last)
//	}
//
// It parses no language. With strings and comments blanked, a line that has the shape of
// a declaration opens one, and indentation closes it. So a file that does not compile has
// an outline too, and a misread line spoils no more than its own declaration.
//
// It is made for Go, Python, JavaScript, TypeScript, Rust, Java, Kotlin, C, C++, C#, Ruby and
// PHP, and is less sure in languages like them and in code that is not indented. A highlighting
// library such as Chroma would supply only the blanking, and every hook would carry its lexers
// for hundreds of languages.
package outline

import (
	"path"
	"strings"
)

// Kind is what sort of thing is declared.
type Kind uint8

// The kinds.
const (
	Function Kind = iota + 1
	// Type is also a module, a namespace and whatever else has members.
	Type
	// Value is a constant, a macro, or a variable outside any function and type.
	Value
	Heading
)

// Declaration is a named part of a file. Lines count from 1.
type Declaration struct {
	Name string
	Kind Kind
	// Line has the name. First is earlier if comments or annotations lead up to it.
	First, Line, Last int
	// Parent is the index of the declaration that this one is in, or -1.
	Parent int
}

// longLine is the length beyond which a line is taken to declare nothing.
const longLine = 400

// Of returns the declarations of a source file, or the sections of a document, in the
// order that they start. The name tells the language. Data files have none.
func Of(name, text string) []Declaration {
	declared, _ := WithCode(name, text)
	return declared
}

// WithCode is [Of], and also says of each line of a source file whether it has more
// than comments and strings.
func WithCode(name, text string) (declared []Declaration, isCode []bool) {
	switch FormOf(name) {
	case Prose:
		return sections(text), nil
	case Code:
		return declarations(languageOf(name), text)
	}
	return nil, nil
}

// Form is what a file holds, going by its name.
type Form string

// The forms.
const (
	Code  Form = "code"
	Prose Form = "prose"
	Data  Form = "data"
)

// FormOf takes for code whatever it does not know to be prose or data.
func FormOf(name string) Form {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc", ".txt", ".org", ".tex":
		return Prose
	case "", ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".xml", ".csv", ".tsv",
		".html", ".svg", ".log", ".snap", ".golden", ".out", ".po", ".pot", ".mod", ".patch", ".diff":
		return Data
	}
	return Code
}

// Part is a run of lines that lie directly in one declaration, or outside all of them.
type Part struct {
	First, Last int
	// In is the index of the declaration, or -1.
	In int
}

// Parts divides all of a file's lines among its declarations, in order. Imports and the
// fields of a class come out as parts of their own.
func Parts(declared []Declaration, lines int) (parts []Part) {
	next, in := 1, -1
	upTo := func(last int) {
		if last = min(last, lines); last >= next {
			parts, next = append(parts, Part{next, last, in}), last+1
		}
	}
	leaveFor := func(parent int) {
		for ; in != parent; in = declared[in].Parent {
			upTo(declared[in].Last)
		}
	}
	for i, d := range declared {
		leaveFor(d.Parent)
		upTo(d.First - 1)
		in = i
	}
	leaveFor(-1)
	upTo(lines)
	return parts
}
