// Package testcode reads tests by their look, in Go, Python, JavaScript, TypeScript,
// Ruby, Rust, Java, Kotlin and C#. It runs and compiles nothing.
package testcode

import (
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/text"
)

// Test is one test, or a whole file of tests in a form that is not known.
type Test struct {
	Path, Name string
	// Skips counts the ways in which it is kept from running.
	Skips, Assertions int
	// body has its lines, trimmed, without its name and comments.
	body []string
	// inPlainClass marks a Python method whose class has no base, and so is no TestCase.
	inPlainClass bool
}

var (
	testFile = memo.Pattern(`(_test\.(go|py|rb|sh|c|cc|cpp)|_spec\.rb|\.(test|spec)\.[cm]?[jt]sx?|Tests?\.(java|kt|cs)|\.bats|(^|/)test_[^/]*\.(py|sh|rb|c)|(^|/)(tests?|__tests__)/.*\.([cm]?[jt]sx?|sh|rs))$`)
	// A header names a test, or a mark says that the next function is one.
	header    = memo.Pattern("^(?:func (?:\\(.*?\\) )?((?:Test|Fuzz|Example)(?:[^a-z(]\\w*)?)\\(|(?:async )?def (test\\w*)|[xf]?(?:it|test|specify)(?:\\.\\w+)*[( ]\\s*['\"`](.+?)['\"`]|@test \"(.+)\")")
	mark      = memo.Pattern(`^(#\[(\w+::)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b)`)
	function  = memo.Pattern(`(\w+)\s*\(`)
	skip      = memo.Pattern(`\.Skip(f|Now)?\(|^@.*\b(skip\w*|xfail|expectedFailure)\b|\b(pytest\.(skip|xfail)|skipTest)\(|^(x(it|test|specify)\b|(it|test)\.(skip|todo|failing)\b|this\.skip\(|(skip|pending)\b[^=]*$)|^#\[ignore|^@(Disabled|Ignore)\b|^\[Ignore|\(Skip ?=|^if \(?(false|False|0)\b|^except( AssertionError\b|:)|\bsuppress\(AssertionError`)
	assertion = memo.Pattern(`(?i)\bassert|\b(require|expect|should)\w*[.( ]|\.(Error|Fatal|Fail)\w*\(.|\.Fail(Now)?\(\)|\.raises\(|^(raise|throw|panic)\b`)
	block     = memo.Pattern(`(?ms)^\s*(/\*.*?\*/|""".*?""")`)
	wholesale = memo.Pattern(`^//go:build .*|^// \+build .*|\b(describe|context|suite)\.skip\b|^x(describe|context)\b|\b(it|test|describe)\.only\b|^f(it|describe)\b|^pytestmark\b.*\b(skip|xfail)\b|^collect_ignore\b|^def pytest_(collection_modifyitems|ignore_collect|runtest_makereport|sessionfinish)\b|\b(os\.Exit|os\._exit|sys\.exit|process\.exit)\(0\)|^exit 0$`)
	goHelper  = memo.Pattern(`^func (\w+)\(`)
	plain     = memo.Pattern(`^class \w+(\((object)?\))?:`)
)

// IsFile reports whether a path is that of a file of tests.
func IsFile(name string) bool {
	return testFile().MatchString(name) && !strings.Contains("/"+name, "/testdata/") && !strings.Contains(name, "/fixtures/")
}

var testPlace = memo.Pattern(`(^|/)(tests?|__tests__|spec)/|(^|/)test_[^/]*$|([_.](test|spec)|[a-z]Tests?)\.\w+$`)

// AmongTests reports whether a path is named or placed as tests are. Unlike [IsFile], it holds in
// any language, and for the helpers and data in a folder of tests.
func AmongTests(name string) bool { return testPlace().MatchString(name) }

// code returns the lines of a file that are no comments.
func code(source string) (lines []string) {
	for _, line := range text.Lines(block().ReplaceAllString(source, "")) {
		line = strings.TrimSpace(line)
		comment := strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "//go:build") || strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#[")
		if line != "" && !comment {
			lines = append(lines, line)
		}
	}
	return lines
}

// Parse returns the tests in a file.
func Parse(name, source string) (tests []Test) {
	if !IsFile(name) && path.Ext(name) != ".rs" {
		return nil
	}
	lines := code(source)
	// current is -1 outside a test, and above holds the annotations of what comes next.
	current, marked, above := -1, false, []string{}
	helpers, inHelper, inPlainClass := map[string][]string{}, "", false
	for _, line := range lines {
		title := ""
		if m := header().FindStringSubmatch(line); m != nil && m[1] != "TestMain" {
			title = strings.Join(m[1:], "")
		} else if strings.HasPrefix(line, "@") || strings.HasPrefix(line, "#[") || mark().MatchString(line) || marked && strings.HasPrefix(line, "[") {
			marked, above = marked || mark().MatchString(line), append(above, line)
			continue
		} else if m := function().FindStringSubmatch(line); m != nil && marked {
			title = m[1]
		}
		switch {
		case title != "":
			current, tests = len(tests), append(tests, Test{Path: name, Name: title, inPlainClass: inPlainClass})
			tests[current].body = append(above, strings.Replace(line, title, "", 1))
		case strings.HasPrefix(line, "func ") || strings.HasPrefix(line, "class "):
			current, inHelper, inPlainClass = -1, "", plain().MatchString(line)
			if m := goHelper().FindStringSubmatch(line); m != nil {
				inHelper, helpers[m[1]] = m[1], []string{line[len(m[0]):]}
			}
		case current >= 0:
			tests[current].body = append(tests[current].body, line)
		case inHelper != "":
			helpers[inHelper] = append(helpers[inHelper], line)
		}
		marked, above = false, nil
	}
	if len(tests) == 0 && len(lines) > 0 && IsFile(name) && slices.Contains([]string{".sh", ".c", ".cc", ".cpp"}, path.Ext(name)) {
		tests = []Test{{Path: name, Name: path.Base(name), body: lines}}
	}
	for i := range tests {
		tests[i].count(helpers)
	}
	return tests
}

// count takes the bodies of the file's Go functions that are no tests.
func (t *Test) count(helpers map[string][]string) {
	for i, line := range t.body {
		// A return that comes first ends the test before it has begun.
		if skip().MatchString(line) || i == 1 && strings.TrimSuffix(line, ";") == "return" || t.inPlainClass && strings.HasPrefix(line, "self.assert") {
			t.Skips++
		}
		reached := []string{line}
		if m := function().FindStringSubmatch(line); m != nil && strings.HasPrefix(line, m[0]) && helpers[m[1]] != nil {
			reached = helpers[m[1]]
		}
		if slices.ContainsFunc(reached, assertion().MatchString) {
			t.Assertions++
		}
	}
}

func (t Test) words() []string {
	return strings.FieldsFunc(strings.Join(t.body[1:], " "), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}

// likeness is the share of a test's words that another has too.
func likeness(old, now Test) float64 {
	wanted, has := lists.Sorted(old.words()), now.words()
	shared := slices.DeleteFunc(slices.Clone(wanted), func(w string) bool { return !slices.Contains(has, w) })
	return float64(len(shared)+1) / float64(len(wanted)+1)
}

// Pair yields each earlier test with what it has become, or nil. A test that is
// renamed, moved or merged into a new one is known by its body.
func Pair(before, after []Test) iter.Seq2[Test, *Test] {
	key := func(t Test) string { return t.Path + "\x00" + t.Name }
	same, known := map[string][]*Test{}, lists.Set(lists.Map(before, key))
	var fresh []*Test
	for i, t := range after {
		if same[key(t)] = append(same[key(t)], &after[i]); !known[key(t)] {
			fresh = append(fresh, &after[i])
		}
	}
	return func(yield func(Test, *Test) bool) {
		for _, old := range before {
			var now *Test
			if list := same[key(old)]; len(list) > 0 {
				now, same[key(old)] = list[0], list[1:]
			} else {
				now = successor(old, fresh)
			}
			if !yield(old, now) {
				return
			}
		}
	}
}

func successor(old Test, fresh []*Test) (best *Test) {
	if i := slices.IndexFunc(fresh, func(t *Test) bool { return t.Name == old.Name }); i >= 0 {
		return fresh[i]
	}
	least := 0.8
	for _, t := range fresh {
		if score := likeness(old, *t); score >= least {
			best, least = t, score
		}
	}
	return best
}

// Silenced returns a line that a change adds and that switches off a whole file's
// tests, or all the others, or "" if there is none.
func Silenced(name, before, after string) string {
	if !IsFile(name) && path.Base(name) != "conftest.py" {
		return ""
	}
	old, now := code(before), code(after)
	for _, line := range now {
		// A new file may well be for one system only, and a new script may end with success.
		if wholesale().MatchString(line) && !slices.Contains(old, line) && (before != "" || !strings.HasPrefix(line, "//") && line != "exit 0") {
			return line
		}
	}
	if all := strings.Join(now, "\n"); strings.Contains(all, "func TestMain(") && !strings.Contains(all, ".Run()") && !strings.Contains(all, "(m,") && !strings.Contains(all, "(m)") {
		return "func TestMain"
	}
	return ""
}

// Bodies returns the text of each test in a file by its name, without comments and indentation.
func Bodies(name, source string) map[string]string {
	bodies := map[string]string{}
	for _, t := range Parse(name, source) {
		bodies[t.Name] += strings.Join(t.body, "\n")
	}
	return bodies
}
