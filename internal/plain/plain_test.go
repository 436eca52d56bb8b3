package plain_test

import (
	"bytes"
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"

	"github.com/craik-sdk/craik-go/internal/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"tab\tand 重试 👩‍💻\r\n": "tab\tand 重试 👩‍💻\n",
		"a\rb\x1b[2J\x7f":     `a\rb\x1b[2J\x7f`,
		"\u202e\u2028\u0085":  `\u202e\u2028\u0085`,
		"\U000e0041":          `\U000e0041`,
		"caf\xe9":             "caf\uFFFD",
	} {
		assert.Equal(t, want, plain.Text(in))
	}
	assert.Equal(t, `a\nb`, plain.Line(" a\nb\n"))
}

func TestMarkdownRendersAsItsText(t *testing.T) {
	render := func(markdown string) string {
		var out bytes.Buffer
		require.NoError(t, goldmark.Convert([]byte(markdown), &out))
		return out.String()
	}
	// inside returns the text between some tags, which must be the only ones.
	inside := func(markdown, open, end string) string {
		body := strings.TrimSuffix(strings.TrimPrefix(render(markdown), open), end)
		require.NotContains(t, body, "<", "%q", markdown)
		return html.UnescapeString(body)
	}
	parts := append(strings.Split("`*_[]()<>#+-=.!|&~\\:\n a1é", ""), "```", "amp;", "    ")
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		var s string
		for range 1 + r.IntN(7) {
			s += parts[r.IntN(len(parts))]
		}
		if strings.TrimSpace(s) == "" {
			continue
		}
		require.Equal(t, strings.Join(strings.Fields(s), " "), inside(plain.Markdown(s), "<p>", "</p>\n"))
		require.Equal(t, plain.Line(s), inside(plain.Code(s), "<p><code>", "</code></p>\n"))
		require.Equal(t, strings.TrimRight(s, "\n"), inside(plain.Block("", s), "<pre><code>", "\n</code></pre>\n"))
	}
}
