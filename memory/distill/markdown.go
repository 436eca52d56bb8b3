package distill

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/text"
)

// outline is how a file divides. Its sections hold every line that is not blank
// or a horizontal rule.
type outline struct {
	sections   []section
	references []reference
}

// section is a run of blocks under one heading.
type section struct {
	// first is the line of the heading, or of the first of several in a row.
	first   int
	heading string
	blocks  []block
}

// block is the lines of one item.
type block struct {
	first, last int
	category    Category
	confidence  float64
}

// reference is an @word, which may be an import.
type reference struct {
	path string
	line int
}

// maxHeading bounds what each item repeats of a heading. A longer one is an
// item as well.
const maxHeading = 200

// whole is the outline of a file that is not divided.
func whole(lines []string) outline {
	if len(lines) == 0 {
		return outline{}
	}
	only := block{first: 1, last: len(lines), category: Instruction, confidence: unmarked}
	return outline{sections: []section{{first: 1, blocks: []block{only}}}}
}

// nestedTooDeep finds a line on which the parser would spend quadratic time.
func nestedTooDeep(line string) bool {
	margin := line[:len(line)-len(strings.TrimLeft(line, " \t>*+-.)0123456789"))]
	return len(margin) > 100 && strings.Count(margin, ">")+len(strings.Fields(margin)) > 100
}

// piece is a top-level block or list entry. It runs until the next one starts,
// so no line can fall between two.
type piece struct {
	// node is nil for front matter.
	node        ast.Node
	first, last int
}

func (p piece) is(kinds ...ast.NodeKind) bool {
	return p.node != nil && slices.Contains(kinds, p.node.Kind())
}

func parse(lines []string) outline {
	// Markdown would take front matter for a rule and a heading.
	front := 0
	if opensWithKey(lines) {
		_, front = frontMatter(lines)
	}
	source := []byte(strings.Repeat("\n", front) + strings.Join(lines[front:], "\n") + "\n")
	starts := []int{0}
	for i, c := range source {
		if c == '\n' {
			starts = append(starts, i+1)
		}
	}
	lineAt := func(offset int) int {
		line, _ := slices.BinarySearch(starts, offset+1)
		return min(line, len(lines))
	}

	// Of inline syntax, only what can hide an @ matters.
	words := &referenceParser{lineAt: lineAt}
	root := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewRawHTMLParser(), 2),
			util.Prioritized(words, 3),
		),
	).Parse(mdtext.NewReader(source))

	var pieces []piece
	if front > 0 {
		pieces = append(pieces, piece{first: 1})
	}
	add := func(node ast.Node) {
		if first := lineAt(node.Pos()); len(pieces) == 0 || first > pieces[len(pieces)-1].first {
			pieces = append(pieces, piece{node: node, first: first})
		}
	}
	for node := root.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() != ast.KindList {
			add(node)
			continue
		}
		for entry := node.FirstChild(); entry != nil; entry = entry.NextSibling() {
			add(entry)
		}
	}
	last := len(lines)
	for i, p := range slices.Backward(pieces) {
		for last > p.first && strings.TrimSpace(lines[last-1]) == "" {
			last--
		}
		pieces[i].last, last = last, p.first-1
	}
	return outline{sections: divide(join(pieces, lines), lines, source), references: words.found}
}

// join keeps a code block with the text before it, and a table or quotation
// with a sentence that ends in a colon.
func join(pieces []piece, lines []string) []piece {
	var joined []piece
	for _, p := range pieces {
		if n := len(joined) - 1; n >= 0 && joined[n].is(ast.KindParagraph, ast.KindListItem, ast.KindBlockquote) {
			shown := p.is(ast.KindBlockquote) || strings.HasPrefix(strings.TrimSpace(lines[p.first-1]), "|")
			if p.is(ast.KindFencedCodeBlock, ast.KindCodeBlock) || shown && introduces(lines[joined[n].last-1]) {
				joined[n].last = p.last
				continue
			}
		}
		joined = append(joined, p)
	}
	return joined
}

func introduces(line string) bool {
	line = strings.TrimRight(line, " \t*_")
	return strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")
}

// divide groups pieces under their headings and gives each its category.
func divide(pieces []piece, lines []string, source []byte) []section {
	pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.is(ast.KindThematicBreak) })
	var (
		sections []section
		current  section
		titles   [6]string
		// under is what the headings suggest, and leadIn the sentence before a list.
		under, leadIn signs
	)
	for i, p := range pieces {
		written := strings.Join(lines[p.first-1:p.last], "\n")
		if heading, ok := p.node.(*ast.Heading); ok {
			if len(current.blocks) > 0 {
				sections, current = append(sections, current), section{}
			}
			title := strings.Join(strings.Fields(string(heading.Lines().Value(source))), " ")
			clear(titles[heading.Level-1:])
			titles[heading.Level-1] = text.Clip(title, maxHeading)
			current.heading = strings.Join(slices.DeleteFunc(slices.Clone(titles[:]), func(t string) bool { return t == "" }), " > ")
			current.first = cmp.Or(current.first, p.first)
			under, leadIn = headingSigns(titles[:]), 0
			// A heading over nothing, such as "# Never force-push", is itself the instruction.
			if hasBody(heading, pieces[i+1:]) && len(title) <= maxHeading {
				continue
			}
		}
		current.first = cmp.Or(current.first, p.first)
		if !p.is(ast.KindListItem) {
			leadIn = 0
		}
		own := textSigns(written)
		b := block{first: p.first, last: p.last}
		b.category, b.confidence = categorise(own, under|leadIn)
		current.blocks = append(current.blocks, b)
		if p.is(ast.KindParagraph) && introduces(written) {
			leadIn = own
		}
	}
	if len(current.blocks) > 0 {
		sections = append(sections, current)
	}
	return sections
}

func hasBody(heading *ast.Heading, rest []piece) bool {
	if len(rest) == 0 {
		return false
	}
	next, ok := rest[0].node.(*ast.Heading)
	return !ok || next.Level > heading.Level
}

// referenceParser collects the @words that stand in running text. The Markdown
// parser does not offer it those in code or comments, or an escaped one.
type referenceParser struct {
	lineAt func(offset int) int
	found  []reference
}

func (*referenceParser) Trigger() []byte { return []byte{'@'} }

// referenceWord ends at a space, unless a backslash escapes it.
var referenceWord = memo.Pattern("^@((?:\\\\ |[^\\s\\pZ`<>|#\\]，。、；）])+)")

func (r *referenceParser) Parse(_ ast.Node, reader mdtext.Reader, _ parser.Context) ast.Node {
	line, at := reader.PeekLine()
	if before := reader.PrecendingCharacter(); !unicode.IsSpace(before) && !strings.ContainsRune(`(["'*|>：（`, before) {
		return nil
	}
	match := referenceWord().FindSubmatch(line)
	if match == nil {
		return nil
	}
	word := strings.NewReplacer(`\ `, " ", `\_`, "_", `\`, "/").Replace(strings.TrimRight(string(match[1]), `.,;:!?)"'*\`))
	if word != "" {
		r.found = append(r.found, reference{path: word, line: r.lineAt(at.Start)})
	}
	reader.Advance(len(match[0]))
	return ast.NewTextSegment(at.WithStop(at.Start + len(match[0])))
}
