package distill

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/internal/globlist"
	"github.com/craik-sdk/craik-go/internal/text"
)

func TestParseDividesIntoItems(t *testing.T) {
	for source, want := range map[string]string{
		"a\nb\n\nc":                                   "1-2 4-4",
		"- a\n  - b\n\n    c\n- d\n1. e":              "1-4 5-5 6-6",
		"Run:\n\n```\n# no\n\nx\n```\n```\ny\n```\nz": "1-10 11-11",
		"1. Run\n```\nx\n```\n2. Stop":                "1-4 5-5",
		"# A\n```\nx":                                 "A:2-3",
		"Use:\n\n|a|b|\n|-|-|\n|1|2|\n\n> q":          "1-5 7-7",
		"A\n===\nx\n\n---\n## B ##\ny\n# C\nz":        "A:3-3 A > B:7-7 C:9-9",
		"# Never push\n# B\nx\n## Nor this":           "Never push:1-1 B:3-3 B > Nor this:4-4",
		"---\nglobs: a\n---\nx":                       "1-3 4-4",
		"[a]: b\n\n<!-- c\n\nd -->":                   "1-1 3-5",
		"\tx\n\ny\n-\n":                               "1-1 y:3-4",
		"":                                            "",
	} {
		var got []string
		for _, s := range parse(text.Lines(source)).sections {
			for _, b := range s.blocks {
				got = append(got, strings.TrimPrefix(fmt.Sprintf("%s:%d-%d", s.heading, b.first, b.last), ":"))
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), "%q", source)
	}
}

// checkNothingIsCut requires each line to be in one item, or to be blank, a
// rule, or part of the headings that start a section.
func checkNothingIsCut(t *testing.T, source string) {
	lines := text.Lines(text.Decode([]byte(source)))
	next := 1
	bare := func(until int) {
		for ; next < until; next++ {
			require.Empty(t, strings.Trim(strings.Join(strings.Fields(lines[next-1]), ""), "-*_"), "line %d of %q", next, source)
		}
	}
	for _, s := range parse(lines).sections {
		require.GreaterOrEqual(t, s.first, next, "%q", source)
		bare(s.first)
		if first := s.blocks[0].first; strings.ContainsAny(strings.Join(lines[next-1:first-1], ""), "#=-") {
			next = first
		}
		for _, b := range s.blocks {
			require.True(t, next <= b.first && b.first <= b.last && b.last <= len(lines), "%q", source)
			bare(b.first)
			next = b.last + 1
		}
	}
	bare(len(lines) + 1)
}

func TestNothingIsCut(t *testing.T) {
	parts := []string{
		"", "", "text", "Run:", "# H", "### H", "#", "===", "---", "***", "- a", "-", "  - b", "\t- c", "1. d", "    code", "\tx", "\t#", " \t",
		"```", "~~~", "> q", ">", "| a |", "<!--", "-->", "<div>", "[a]: b", "key: v", "@a.md", "`",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		lines := make([]string, random.IntN(10))
		for i := range lines {
			lines[i] = parts[random.IntN(len(parts))]
		}
		checkNothingIsCut(t, strings.Join(lines, "\n"))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\na: b\n---\n# H\n\n- Run `go test` @a.md\n\t- b\n\n```sh\nx\n```\n> q\n")
	f.Fuzz(checkNothingIsCut)
}

func TestCategories(t *testing.T) {
	for source, want := range map[string]Category{
		"The parser lives in `secrets.go`.":                Instruction,
		"Keep memory use low, and count tokens.":           Instruction,
		"```go\ngo func() {}()\n```":                       Instruction,
		"Every change MUST have a test.":                   Policy,
		"Don’t run `git push --force`.":                    Policy,
		"Prefer small functions.":                          Preference,
		"# Style\n- Tabs.":                                 Preference,
		"Build with `make all`.":                           Command,
		"Always run `lintit` first.":                       Command,
		"```bash\nlintit\n```":                             Command,
		"Do **not** edit `gen/`.":                          Boundary,
		"Never:\n- modify migrations":                      Boundary,
		"Before you finish, list what is left.":            HandoffRule,
		"Save decisions to memory with their evidence.":    MemoryRule,
		"Never commit secrets.":                            SecurityRule,
		"Never log tokens.":                                SecurityRule,
		"Do not commit `.env`.":                            SecurityRule,
		"# Security\n- Always check the caller.":           SecurityRule,
		"The v1 API is deprecated; use the proxy for now.": StaleRisk,
	} {
		blocks := parse(text.Lines(source)).sections[0].blocks
		assert.Equal(t, want, blocks[len(blocks)-1].category, source)
	}
}

func TestConfidenceFollowsTheSigns(t *testing.T) {
	surer := 1.0
	for _, source := range []string{"# Security\nHide passwords.", "Hide passwords.", "Hide passwords for now.", "# Security\nHide it.", "Hide it."} {
		got := parse(text.Lines(source)).sections[0].blocks[0].confidence
		assert.Less(t, got, surer, source)
		surer = got
	}
}

func FuzzARulesFrontMatter(f *testing.F) {
	f.Add("---\nglobs: *.go, {a,b}/**\n---\n")
	f.Add("---\npaths: [\n 'a',\n]\n---")
	f.Add("\n---\nA title\n---\n")
	f.Fuzz(func(t *testing.T, head string) {
		lines := strings.Split(head+"\nThe last word", "\n")
		_, size := frontMatter(lines)
		require.Less(t, size, len(lines), "the rule's text is no front matter")
		r, _ := ruleFolders[1].reachOf("a.mdc", lines)
		globlist.Match(r.globs, "a/b.go")
		require.True(t, r.wantedBy("Follow @a"))
	})
}
