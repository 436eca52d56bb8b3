package uses

import (
	"path"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence/repo/internal/outline"
	"github.com/craik-sdk/craik-go/internal/memo"
)

// use is a name in the cited lines, with what the file says of where it comes from.
type use struct {
	*scope
	name string
	// member is set after a dot or its like, and qualifier is the name before that, if it is one.
	member    bool
	qualifier string
	// arguments is -1 unless it is called.
	arguments int
	// via is the statement that imports the qualifier, or else the name.
	via *imported
}

// scope is the declarations around a line.
type scope struct {
	file *file
	line int
	// function is the outermost one, or nil, and receiver is Go's name for this.
	function tokens
	receiver string
	// types has the types that the line is in, and bases the other names in their heads.
	types, bases []string
}

func (f *file) scopeAt(line int) *scope {
	s := &scope{file: f, line: line}
	for i, d := range f.declared {
		if line < d.First || line > d.Last {
			continue
		}
		head := f.lines(d.Line, d.Line)
		switch {
		case d.Kind == outline.Type:
			s.types = append(s.types, d.Name)
			for _, t := range head {
				s.bases = append(s.bases, t.text)
			}
		case d.Kind == outline.Function && s.function == nil:
			s.function, s.types = f.lines(d.Line, d.Last), append(s.types, f.owner(i))
			if f.language == golang && head.is(1, "(") {
				s.receiver = head.at(2)
			}
		}
	}
	return s
}

var placeholder = memo.Pattern(`\{[^{}]*\}|\$\w+`)

// usesIn returns the names in some lines, each once, without those that are plainly local.
func (f *file) usesIn(first, last int) (found []use) {
	type key struct {
		function        *token
		qualifier, name string
		member          bool
		arguments       int
	}
	seen := map[key]bool{}
	var s *scope
	note := func(ts tokens, i int) {
		u, ok := s.useAt(ts, i)
		k := key{nil, u.qualifier, u.name, u.member, u.arguments}
		if len(s.function) > 0 {
			k.function = &s.function[0]
		}
		if ok && !seen[k] {
			if seen[k] = true; u.member || !s.declares(ts.at(i)) {
				found = append(found, u)
			}
		}
	}
	for i, end := f.tokens.from(first), f.tokens.from(last+1); i < end; i++ {
		t := f.tokens[i]
		if slices.ContainsFunc(f.imports, func(m imported) bool { return m.first <= t.line && t.line <= m.last }) {
			continue
		}
		if s == nil || s.line != int(t.line) {
			s = f.scopeAt(int(t.line))
		}
		if note(f.tokens, i); t.kind == literal && f.interpolates(i) {
			for _, code := range placeholder().FindAllString(t.text, -1) {
				inner := tokenize(f.path, strings.Trim(code, "${}"))
				for n := range inner {
					note(inner, n)
				}
			}
		}
	}
	return found
}

// interpolates reports whether the string at i may hold code.
func (f *file) interpolates(i int) bool {
	switch text := f.tokens.at(i); f.language {
	case python:
		return f.tokens.is(i-1, "f", "rf", "fr", "F")
	case csharp:
		return f.tokens.is(i-1, "$")
	case script:
		return text[0] == '`'
	case ruby:
		return strings.Contains(text, "#{")
	case jvm:
		return path.Ext(f.path) != ".java" && strings.Contains(text, "$")
	}
	return f.language == rust
}

func (s *scope) useAt(ts tokens, i int) (use, bool) {
	l := s.file.language
	isLabel := ts.is(i-1, "(", ",", "{") && (ts.is(i+1, "=") || ts.is(i+1, ":") && l != python && !ts.is(i-3, "case"))
	if !ts.isName(i) || isLabel || ts.is(i-1, "def", "func", "fn", "fun", "function") {
		return use{}, false
	}
	u := use{scope: s, name: ts.at(i), arguments: -1}
	if ts.is(i+1, "(") {
		u.arguments = len(ts.items(i+1, ","))
	}
	// A dot joins strings in PHP.
	if u.member = ts.is(i-1, "::", "->") && (ts.is(i-1, "::") || l == clang || l == php) || ts.is(i-1, ".") && l != php; !u.member {
		declaredHere := slices.ContainsFunc(s.file.symbols[u.name], func(o *Symbol) bool { return o.Line == s.line })
		u.via, u.name = s.file.binding(u.name)
		return u, !declaredHere && !l.reserves(ts.at(i))
	}
	before := i - 2
	if ts.is(before, "?", "!", "&") {
		before--
	}
	switch {
	case ts.is(before, "crate", "super", "self") && l == rust && ts.is(i-1, "::"):
		u.member, u.via = false, &imported{own: true}
	case ts.isName(before):
		u.via, u.qualifier = s.file.binding(ts.at(before))
	case ts.is(before, ")") && ts.is(before-1, "(") && ts.isName(before-2):
		u.qualifier = ts.at(before - 2) // super(), or a value that has just been made
	}
	return u, true
}

// declares reports whether the function has a parameter or a variable of some name.
func (s *scope) declares(name string) bool {
	ts, l := s.function, s.file.language
	head := ts.index("(")
	if head >= 0 && s.receiver != "" {
		head = ts.closing(head) + 2
	}
	if head >= 0 && head < len(ts) {
		head = ts.closing(head)
	}
	typeFirst := l == clang || l == csharp || path.Ext(s.file.path) == ".java"
	for i, t := range ts {
		switch {
		case t.text != name || ts.is(i-1, ".", "->", "::"):
		case ts.is(i-1, "global", "nonlocal"):
			return false
		case i < head && typeFirst:
			if ts.is(i+1, ",", ")", "=") && !ts.is(i-1, "=") {
				return true
			}
		case i < head:
			if ts.is(i-1, "(", ",") {
				return true
			}
		case ts.is(i+1, ":="), ts.is(i+1, ",") && ts.is(i+3, ":="), ts.is(i-1, "let", "var", "val", "const", "mut", "for") && !ts.is(i+1, "("),
			ts.is(i+1, "=") && (t.column > 0 && (l == python || l == ruby) || typeFirst && t.column == 0 && ts.isName(i-1)):
			// A local function or constant is a symbol, and so is followed.
			return !slices.ContainsFunc(s.file.symbols[name], func(o *Symbol) bool { return o.Line == int(t.line) })
		}
	}
	return false
}

// How well a symbol fits a use. Nearness adds less than ten.
const (
	// guess is for a method with a telling name, on a value of unknown type.
	guess = 10 * (iota + 1)
	// possible is for what may have come through other files.
	possible
	// likely is for a member of a base, or of a variable's type.
	likely
	// stated is for what an import or a qualifier names.
	stated
	// inScope is for what the lines' own file or type declares.
	inScope
	innermost
)

// fit returns how sure it is that the use means a symbol of its name, or 0.
func (u use) fit(s *Symbol) int {
	near := u.nearness(s.file.path)
	var fit int
	switch {
	case s.within != nil:
		if !u.member && s.file == u.file && s.within.First <= u.line && u.line <= s.within.Last {
			fit = innermost
		}
	case u.file.language == golang && near == 0,
		s.isFunction && s.Name == s.Owner && u.arguments < 0, // a type, and not its constructor
		u.file.language == clang && s.file != u.file && s.Owner == "" && s.body.is(0, "static") && !strings.HasPrefix(path.Ext(s.file.path), ".h"):
	case u.member:
		fit = u.fitAsMember(s, near)
	default:
		fit = u.fitAlone(s)
	}
	if fit == 0 {
		return 0
	}
	return fit + near
}

// nearness is highest for the use's own file, and 0 for one that is neither beside it nor imported.
func (u use) nearness(name string) (n int) {
	if name == u.file.path {
		return 9
	}
	for _, m := range u.file.imports {
		n = max(n, 2*min(m.names(name), 3))
	}
	if path.Dir(name) == path.Dir(u.file.path) {
		n++
	}
	return n
}

func (u use) fitAlone(s *Symbol) int {
	l, free := u.file.language, s.Owner == "" || s.bare
	opened := func(m imported) bool {
		return m.all && free && m.names(s.file.path) > 0 || (m.all || l.sharesNames() && l != jvm) && !free && slices.Contains(m.words, s.Owner)
	}
	switch {
	case (l.sharesNames() && l != php || s.inModule && s.file == u.file) && !free && slices.Contains(u.types, s.Owner):
		return innermost
	case free && s.file == u.file, free && l == golang && path.Dir(s.file.path) == path.Dir(u.file.path):
		return inScope
	case u.via != nil && l != golang && (free && u.via.names(s.file.path) > 0 || !free && slices.Contains(u.via.words, s.Owner)):
		return stated
	case slices.ContainsFunc(u.file.imports, opened), l.sharesNames() && l != php && !free && slices.Contains(u.bases, s.Owner):
		return likely
	case free && l != golang && (l.sharesNames() || u.via != nil && u.via.leadsTo(s.file.path) || l == script && len(u.file.imports) == 0 && u.nearness(s.file.path) > 0):
		return possible
	}
	return 0
}

func (u use) onSelf() bool {
	return u.qualifier != "" && slices.Contains([]string{"self", "Self", "this", "$this", "cls", "class", "static", "super", "parent", "base", u.receiver}, u.qualifier)
}

func (u use) fitAsMember(s *Symbol, near int) int {
	l, module := u.file.language, moduleOf(s.file.path)
	switch {
	case s.Owner == "" && l == golang:
		isRoot := module[0] == "."
		if u.via != nil && u.via.names(s.file.path) > 0 && (path.Dir(s.file.path) != path.Dir(u.file.path) || s.file.tokens.at(1) != u.file.tokens.at(1)) && (!isRoot || slices.Contains(u.via.words, s.file.tokens.at(1))) {
			return stated
		}
	case s.Owner == "":
		// The outline does not nest what a namespace holds without indenting it.
		opens := func(d outline.Declaration) bool { return d.Kind == outline.Type && d.Name == u.qualifier }
		switch {
		case u.via != nil && u.via.names(s.file.path) > 0, l == rust && u.qualifier == module[len(module)-1], l == clang && slices.ContainsFunc(s.file.declared, opens):
			return stated
		case u.via != nil && !l.sharesNames() && u.via.leadsTo(s.file.path):
			return possible
		}
	case u.onSelf() && slices.Contains(u.types, s.Owner) && (near > 0 || l.sharesNames() || l == rust):
		return inScope
	case s.Owner == u.qualifier:
		return stated
	case u.via != nil && l == golang:
	case u.onSelf() && slices.Contains(u.bases, s.Owner), !u.onSelf() && u.hasType(s.Owner):
		return likely
	case near > 0 && u.arguments >= 0 && telling().MatchString(u.name):
		return guess
	}
	return 0
}

// telling matches a name of several words, which few types share.
var telling = memo.Pattern(`[a-z0-9](_[a-z]|[A-Z])`)

// hasType reports whether the qualifier stands next to a type's name, as where it is declared.
func (u use) hasType(name string) bool {
	ts := u.function
	if ts.index(u.qualifier) < 0 || u.file.language != golang {
		ts = u.file.tokens
	}
	for i, t := range ts {
		if t.text != u.qualifier {
			continue
		}
		if ts.is(i-1, name) || ts.is(i-1, "*", "&") && ts.is(i-2, name) {
			return true
		}
		for n := i + 1; n < min(i+6, len(ts)) && ts[n].line == t.line && !ts.is(i+1, ".", "->") && !ts.is(n, ",", ")", "("); n++ {
			if ts.is(n, name, "New"+name, "new"+name) {
				return true
			}
		}
	}
	return false
}

// mayBeFar reports whether what the use means may be in a file that is neither beside its own nor imported.
func (u use) mayBeFar() bool {
	l := u.file.language
	switch {
	case l == golang:
		return false
	case u.via != nil, u.onSelf():
		return true
	case u.member:
		return u.qualifier != strings.ToLower(u.qualifier) || l == rust || l == clang
	}
	return l.sharesNames() && (u.arguments >= 0 || u.name != strings.ToLower(u.name) || telling().MatchString(u.name))
}
