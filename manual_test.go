package craikgo_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "copy the examples into the manual's Go blocks")

var (
	goBlock    = regexp.MustCompile("(?ms)^(?:<!-- from (\\S+) -->\n)?```go\n(.*?)^```$")
	regionMark = regexp.MustCompile(`(?m)^\t*// \[(?:START|END) \w+\]\n`)
	fenced     = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan   = regexp.MustCompile("`[^`\n]*`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"`)
	linkedText = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	heading    = regexp.MustCompile(`(?m)^#+ +(.+)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
	linkedTest = regexp.MustCompile("\\[`(Test\\w+)`\\]\\(([^)]+\\.go)\\)")
	// A page is mentioned in prose, where a space comes before it. A path in quotes is some other project's.
	mention = regexp.MustCompile(`[ (](docs/[\w/-]+\.md(?:#[\w-]+)?)`)
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// filesBelow returns the files with one of the extensions, apart from tests' data.
func filesBelow(t *testing.T, dir string, extensions ...string) (paths []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && (d.Name() == "testdata" || d.Name() == ".git") {
			return fs.SkipDir
		}
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return err
	}))
	require.NotEmpty(t, paths)
	return paths
}

func pages(t *testing.T) []string {
	return append(filesBelow(t, "docs", ".md"), "README.md", "CONTRIBUTING.md")
}

// Each Go block has a line above it that names its source, from the repository's root:
//
//	<!-- from examples/agent/main.go -->                the file, from its package clause
//	<!-- from craik/example_test.go#ExampleOpen -->     an example's body, or any other function whole
//	<!-- from examples/embed/main.go#open -->           the lines between "// [START open]" and "// [END open]"
//
// A region with no end mark goes on to the end of its function, and so can show an example's output.
func TestTheManualsGoComesFromTestedExamples(t *testing.T) {
	for _, page := range pages(t) {
		text := read(t, page)
		current := goBlock.ReplaceAllStringFunc(text, func(block string) string {
			source := goBlock.FindStringSubmatch(block)[1]
			if source == "" {
				t.Errorf("%s: put <!-- from FILE#NAME --> on the line above this block, where NAME is a function, "+
					"or a region between // [START NAME] and // [END NAME]:\n%s", page, block)
				return block
			}
			code, err := excerpt(t, source)
			if !assert.NoError(t, err, page) {
				return block
			}
			return "<!-- from " + source + " -->\n```go\n" + code + "\n```"
		})
		if !*update {
			assert.Equal(t, current, text, "%s differs from its examples: run go test . -update", page)
		} else if current != text {
			require.NoError(t, os.WriteFile(page, []byte(current), 0o644))
		}
	}
}

// excerpt returns the code that FILE or FILE#NAME names, if a test runs it.
func excerpt(t *testing.T, source string) (string, error) {
	path, name, _ := strings.Cut(source, "#")
	if tests, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*_test.go")); len(tests) == 0 {
		return "", fmt.Errorf("%s is in a folder that has no tests", path)
	}
	text := read(t, path)
	file, err := parser.ParseFile(token.NewFileSet(), path, text, 0)
	if err != nil {
		return "", err
	}
	offset := func(p token.Pos) int { return int(p - file.FileStart) }
	if name == "" {
		return tidy(text[offset(file.Package):]), nil
	}
	_, rest, _ := strings.Cut(text, "// [START "+name+"]\n")
	region, _, ended := strings.Cut(rest, "// [END "+name+"]\n")
	marked := rest != ""
	start := len(text) - len(rest)
	for _, decl := range file.Decls {
		f, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		from, to := offset(f.Pos()), offset(f.End())
		if named, around := !marked && f.Name.Name == name, marked && from < start && start < to; !named && !around {
			continue
		}
		example := strings.HasPrefix(f.Name.Name, "Example")
		switch {
		case example && !strings.Contains(text[from:to], "// Output:"):
			return "", fmt.Errorf("%s has no output, so no test runs it", source)
		case example && !marked:
			return tidy(text[offset(f.Body.Lbrace)+1 : to-1]), nil
		case !marked:
			return tidy(text[from:to]), nil
		case !ended:
			return tidy(text[start : to-1]), nil
		}
	}
	if !marked {
		return "", fmt.Errorf("%s has no function or region %s", path, name)
	}
	return tidy(region), nil
}

// tidy removes the marks of regions, and the first line's indentation from every line.
func tidy(code string) string {
	code = strings.TrimLeft(regionMark.ReplaceAllString(code, ""), "\n")
	indent := code[:len(code)-len(strings.TrimLeft(code, "\t"))]
	return strings.TrimSpace(strings.ReplaceAll(code, "\n"+indent, "\n"))
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		prose := fenced.ReplaceAllString(read(t, page), "")
		for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose, ""), -1) {
			target, err := url.Parse(m[1] + m[2])
			if !assert.NoError(t, err, page) || target.IsAbs() {
				continue
			}
			path := page
			if target.Path != "" {
				path = filepath.Join(filepath.Dir(page), target.Path)
			}
			if err := follow(t, path, target.Fragment); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			}
		}
		for _, m := range linkedTest.FindAllStringSubmatch(prose, -1) {
			if code, _ := os.ReadFile(filepath.Join(filepath.Dir(page), m[2])); !strings.Contains(string(code), "func "+m[1]+"(") {
				t.Errorf("%s: %s is not in %s", page, m[1], m[2])
			}
		}
	}
}

var (
	shellBlock   = regexp.MustCompile("(?ms)^```(?:sh|console)\n.*?^```$")
	shellComment = regexp.MustCompile(`(?m)(^|\s)#.*`)
)

// An interactive zsh takes a # for an argument.
func TestTheManualsCommandsHaveNoComments(t *testing.T) {
	for _, page := range pages(t) {
		for _, block := range shellBlock.FindAllString(read(t, page), -1) {
			assert.Empty(t, shellComment.FindString(block), page)
		}
	}
}

func TestTheCodeMentionsOnlyPagesThatExist(t *testing.T) {
	for _, path := range filesBelow(t, ".", ".go", ".proto") {
		for line := range strings.Lines(read(t, path)) {
			// The strings of tests are about made-up repositories.
			if strings.HasSuffix(path, "_test.go") && !strings.HasPrefix(line, "//") {
				continue
			}
			for _, m := range mention.FindAllStringSubmatch(line, -1) {
				page, anchor, _ := strings.Cut(m[1], "#")
				if err := follow(t, page, anchor); err != nil {
					t.Errorf("%s mentions %s: %v", path, m[1], err)
				}
			}
		}
	}
}

// follow says why a link leads nowhere. A page's anchors are those that GitHub makes of its headings.
func follow(t *testing.T, path, anchor string) error {
	if _, err := os.Stat(path); err != nil || anchor == "" || filepath.Ext(path) != ".md" {
		return err
	}
	seen := map[string]int{}
	for _, m := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, path), ""), -1) {
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(linkedText.ReplaceAllString(m[1], "$1")), ""), " ", "-")
		if anchor == slug || anchor == fmt.Sprintf("%s-%d", slug, seen[slug]) && seen[slug] > 0 {
			return nil
		}
		seen[slug]++
	}
	return fmt.Errorf("%s has no such heading", path)
}
