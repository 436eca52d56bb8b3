package outline

import "strings"

// block is a statement that later lines may still belong to.
type block struct {
	indent int
	// in is the index of the declaration that it is, or else that it lies in, or -1.
	in       int
	declares bool
	// group is set for Go's const, var and type with parentheses.
	group Kind
	// inHead is set while a function of C or C++ may yet prove to have no body.
	inHead bool
}

// nesting follows the indentation of a file, line by line.
type nesting struct {
	language
	found []Declaration
	open  []block
	// last is the latest line of code. lead is where the comments and annotations
	// that run up to this line began, or 0.
	last, lead int
	// annotation is the indentation of an annotation that may go on, or -1.
	annotation int
	// continued is set after a backslash, and brackets counts Python's open ones.
	continued bool
	brackets  int
}

func declarations(l language, text string) (_ []Declaration, isCode []bool) {
	s := nesting{language: l, annotation: -1}
	isCode = make([]bool, strings.Count(text, "\n")+1)
	n, offset := 0, 0
	for line := range strings.Lines(l.blank(text)) {
		n, offset = n+1, offset+len(line)
		switch code := strings.TrimSpace(line); {
		case code != "":
			s.read(n, indentOf(line), code)
			s.last, isCode[n-1] = n, code[0] != quoted && code[0] != opening || strings.Trim(code, ` "'`) != ""
			s.continued = code[len(code)-1] == '\\'
		case strings.TrimSpace(text[offset-len(line):offset]) == "":
			s.lead = 0
		case s.lead == 0:
			s.lead = n
		}
	}
	s.closeTo(0)
	for i, d := range s.found {
		s.found[i].Name = strings.Clone(d.Name) // or it would keep the blanked copy alive
	}
	return s.found, isCode
}

func indentOf(line string) (width int) {
	for i := 0; line[i] == ' ' || line[i] == '\t'; i++ {
		if width++; line[i] == '\t' {
			width = (width + 7) &^ 7
		}
	}
	return width
}

// closeTo ends the blocks that are indented at least so far.
func (s *nesting) closeTo(indent int) {
	for len(s.open) > 0 && s.open[len(s.open)-1].indent >= indent {
		if b := s.open[len(s.open)-1]; b.declares {
			s.found[b.in].Last = s.last
			if s.lead <= s.last {
				s.lead = 0
			}
		}
		s.open = s.open[:len(s.open)-1]
	}
}

func (s *nesting) read(n, indent int, code string) {
	word, rest := identifier(code)
	inBrackets := s.brackets > 0 && word != "def" && word != "class"
	if s.language == python {
		if !inBrackets {
			s.brackets = 0
		}
		s.brackets += balance(code)
	}
	switch {
	case s.annotation >= 0 && (indent > s.annotation || code[0] == ')' || code[0] == quoted):
		return
	case s.continued || inBrackets || code[0] == quoted || s.standsOut(code, word, rest):
		s.lead = 0
		return
	case s.continues(code, word, rest):
		s.closeTo(indent + 1)
		s.lead, s.annotation = 0, -1
		if len(s.open) > 0 && s.open[len(s.open)-1].inHead {
			s.readHead(code)
		} else if last := code[len(code)-1]; word == "end" || code[0] == '}' && (last == '}' || last == ';') {
			s.last = n
			s.closeTo(indent)
		}
		return
	}
	s.closeTo(indent)
	outer := block{in: -1}
	if len(s.open) > 0 {
		outer = s.open[len(s.open)-1]
	}
	if outer.inHead {
		s.lead = 0
		s.readHead(code)
		return
	}
	first := n
	if s.lead > 0 {
		first = s.lead
	}
	s.lead, s.annotation = 0, -1
	b := block{indent: indent, in: outer.in}
	name, kind := word, outer.group
	if at := s.placeIn(outer); kind == 0 && len(code) <= longLine && (at != inBody || s.mayNest(word)) {
		name, kind = s.declared(code, at)
	}
	switch {
	case kind != 0 && name != "" && name != "_":
		b.in, b.declares = len(s.found), true
		b.inHead = s.language == clang && kind == Function && !strings.Contains(code, "{")
		s.found = append(s.found, Declaration{name, kind, first, n, n, outer.in})
	case code[0] == '@' || code[0] == '[' && s.language == java || strings.HasPrefix(code, "#["):
		if s.lead = first; balance(code) > 0 {
			s.annotation = indent
		}
		return
	case s.language == clang && s.placeIn(outer) != inBody && word != "" && !strings.ContainsAny(code, ";{(:"):
		s.lead = first // a template, or a result's type on a line of its own
	case s.language == golang && rest == " (" && outer.in < 0:
		b.group = groupOf(word)
	}
	s.open = append(s.open, b)
	if last := code[len(code)-1]; (last == ';' || last == '}' && s.language != ruby) && balance(code) == 0 || code[0] == '#' && last != '\\' {
		s.last = n
		s.closeTo(indent)
	}
}

// readHead takes a line that goes on with the head of a function, and forgets a mere prototype.
func (s *nesting) readHead(code string) {
	if top := len(s.open) - 1; strings.Contains(code, "{") {
		s.open[top].inHead = false
	} else if strings.HasSuffix(code, ";") {
		s.found, s.open = s.found[:len(s.found)-1], s.open[:top]
	}
}

// mayNest spares a closer look at most lines of a body, where few words can open a declaration.
func (s *nesting) mayNest(word string) bool {
	switch s.language {
	case python, ruby:
		return word == "def" || word == "class" || word == "async"
	case golang:
		return word == "type"
	case clang:
		return word == "struct" || word == "class"
	}
	return true
}

func groupOf(keyword string) Kind {
	switch keyword {
	case "const", "var":
		return Value
	case "type":
		return Type
	}
	return 0
}

// continues reports whether a line goes on with the statement above that is indented as far.
func (s *nesting) continues(code, word, rest string) bool {
	switch word {
	case "":
		return strings.Contains("{})]>", code[:1])
	case "end", "rescue", "ensure", "else":
		return s.language == ruby || s.language == other && rest == ""
	}
	return word == "where" && s.language == rust
}

// standsOut reports the lines whose indentation says nothing: labels and the preprocessor's.
func (s *nesting) standsOut(code, word, rest string) bool {
	switch s.language {
	case clang, java, golang:
		if code[0] == '#' { // a macro is a declaration, unless it is in the midst of one
			name, _ := s.declared(code, atTop)
			return name == "" || len(s.open) > 1 || len(s.open) == 1 && s.placeIn(s.open[0]) == inBody
		}
		return word != "" && rest == ":"
	case ruby:
		return rest == "" && (word == "private" || word == "protected" || word == "public")
	}
	return false
}

func (s *nesting) placeIn(b block) place {
	switch {
	case b.in < 0 && len(s.open) == 0:
		return atTop
	case b.in < 0:
		return inBlock
	case s.found[b.in].Kind == Type && b.declares:
		return inType
	case s.found[b.in].Kind == Function:
		return inBody
	}
	return inBlock
}

// balance is how many more brackets a line opens than it closes.
func balance(code string) (n int) {
	for i := range len(code) {
		n += int(bracket[code[i]])
	}
	return n
}

var bracket = [256]int8{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}
