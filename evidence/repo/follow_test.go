package repo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence"
)

func judgeEdit(before []string, cited lineSpan, after []string) evidence.Probe {
	ref := new(Source).cite("f", before, cited.start+1, cited.end, "")
	return citation{ref: &ref, anchor: decodeAnchor(ref.Anchor)}.judge("f", newLinePage(after))
}

// sketch reads a file in which each word is a line, "_" is a blank one, and
// brackets mark a span.
func sketch(file string) (lines []string, marked lineSpan) {
	for i, word := range strings.Fields(file) {
		if strings.HasPrefix(word, "[") {
			marked.start = i
		}
		if strings.HasSuffix(word, "]") {
			marked.end = i + 1
		}
		lines = append(lines, strings.Trim(word, "[]_"))
	}
	return lines, marked
}

func TestFollow(t *testing.T) {
	const fresh, stale = evidence.Fresh, evidence.Stale
	for _, c := range []struct {
		name, before, after string
		want                evidence.Freshness
	}{
		{"lines added on both sides", "a b [x y z] c d", "a b n n [x y z] m c d", fresh},
		{"everything around rewritten", "a b [x y z] c d", "e [x y z] f g h", fresh},
		{"moved down", "a _ [x y z] _ b c d e", "a _ b c d e _ [x y z]", fresh},
		{"moved up", "a b c d _ [x y z] _ e", "[x y z] _ a b c d _ e", fresh},
		{"swapped with a neighbour", "p _ [f 1 }] _ g 2 } _ q", "p _ g 2 } _ [f 1 }] _ q", fresh},
		{"swapped across another", "p _ [f 1 }] _ g 2 } _ h 3 }", "p _ h 3 } _ g 2 } _ [f 1 }]", fresh},
		{"extracted", "f a [w x y z] b }", "f a call b } g [w x y z] }", fresh},
		{"a like block added right below", "f [if x }] y g if 1 }", "f [if x }] if n } y g if 1 }", fresh},
		{"copied above", "f [x y z] } g", "e x y z } f [x y z] } g", fresh},

		{"edited", "a b [x y z] c d", "n a b [x Y z] c d", stale},
		{"split", "a [x y z] c", "a [x n n y z] c", stale},
		{"replaced", "a b [x y z] c d", "a b [n m] c d", stale},
		{"deleted", "a b [x y z] c d", "a b c d", stale},
		{"file emptied", "a [x y] b", "", stale},
		{"edited and moved", "a [w x y z] b c d e", "a b c d e [w x Y z]", stale},
		{"edited, and copied below", "f [x y z] }", "f [x Y z] } g x y z }", stale},
		{"edited, and copied above", "p f [x y z] }", "p g x y z } f [x Y z] }", stale},
		{"edited, and copied with its neighbours", "f a [x y z] b }", "f a [x Y z] b } g a x y z b }", stale},
		{"one line edited, and written elsewhere", "f [x] } g 1 }", "f [X] } g x }", stale},

		{"first twin edited", "f [x y] } g x y }", "f [x Y] } g x y }", stale},
		{"second twin edited", "f x y } g [x y] }", "f x y } g [x Y] }", stale},
		{"the other twin edited", "f [x y] } g x y }", "n f [x y] } g x Y }", fresh},
		{"twin deleted with its function", "p f [x y] } g x y }", "p g x y }", stale},
		{"the other twin deleted with its function", "p f x y } g [x y] }", "p g [x y] }", fresh},
		{"the later twin deleted with its function", "p f [x y] } g x y }", "p f [x y] }", fresh},
		{"twins swapped with their functions", "p f [x y] } g x y }", "p g x y } f [x y] }", fresh},
		{"twin with new lines on both sides", "f [x y] } g x y }", "f n [x y] m } g x y }", fresh},
		{"twin edited, and a third added", "f [x y] } g x y }", "f [x Y] } g x y } h x y }", stale},
		{"twin edited, and a third put in between", "f [x y] } g x y }", "f [x Y] } h x y } g x y }", stale},
		{"twin in a row edited", "a x y [x y] x y b", "a x y [x Y] x y b", stale},
		{"its neighbour in a row edited", "a [x y] x y b", "a [x y] x Y b", fresh},
		{"one twin of a row deleted", "a [x y] _ x y b", "a x y b", stale},
		{"nothing unique", "x [x] x", "x [x] x", fresh},
		{"a blank line", "a _ b [_] c", "n a _ b [_] c", fresh},
	} {
		t.Run(c.name, func(t *testing.T) {
			before, cited := sketch(c.before)
			after, now := sketch(c.after)
			got := judgeEdit(before, cited, after)
			assert.Equal(t, c.want, got.Freshness)
			if now.size() == 0 {
				assert.Empty(t, got.Locator)
			} else {
				assert.Equal(t, lineLocator("f", now.start+1, now.end), got.Locator)
			}
		})
	}
}

func TestIndentationIsAChange(t *testing.T) {
	got := judgeEdit([]string{"if a:", "  b()", "  c()", "d()"}, lineSpan{1, 3}, []string{"if a:", "  b()", "c()", "d()"})
	assert.Equal(t, evidence.Stale, got.Freshness)
	assert.Equal(t, "  b()\nc()", got.Text)
}

// Files made of a few repeated blocks are the hard case for telling copies apart.
func TestRepetitiveFiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var file []string
		for i := range 1 + random.IntN(12) {
			if random.IntN(3) > 0 {
				file = append(file, fmt.Sprint("name ", i))
			}
			block := random.IntN(3)
			for line := range 2 + block {
				file = append(file, fmt.Sprint("block ", block, line))
			}
			file = append(file, "}", "")
		}
		start := random.IntN(len(file) - 1)
		cited := lineSpan{start, min(start+1+random.IntN(6), len(file))}
		about := []any{"%q, cited %v", file, cited}

		require.Equal(t, evidence.Probe{Freshness: evidence.Fresh, Locator: lineLocator("f", cited.start+1, cited.end)}, judgeEdit(file, cited, file), about...)
		shifted := judgeEdit(file, cited, slices.Concat([]string{"new", "lines"}, file, []string{"more"}))
		require.Equal(t, evidence.Fresh, shifted.Freshness, about...)
		require.Equal(t, lineLocator("f", cited.start+3, cited.end+2), shifted.Locator, about...)

		edited := slices.Clone(file)
		edited[cited.start+random.IntN(cited.size())] = "edited"
		require.Equal(t, evidence.Stale, judgeEdit(file, cited, edited).Freshness, "%q, cited %v", edited, cited)
	}
}

// Stored anchors must be understood by every later version.
func TestAnchorFormatIsStable(t *testing.T) {
	lines, cited := sketch("a b [x y] c")
	const stored = "0114d2860202010505a6c92ff0c54fdefa0ef2f34e91fe6e0391fe6e0001f2f34e010101020102defa0e000102010102a6c92f0001f0c54f0101"
	assert.Equal(t, stored, fmt.Sprintf("%x", newAnchor(newLinePage(lines), cited).encode()))
}

func FuzzAnchor(f *testing.F) {
	lines, cited := sketch("f x y } g [x y] } h")
	f.Add(newAnchor(newLinePage(lines), cited).encode(), strings.Join(lines, "\n"))
	f.Fuzz(func(t *testing.T, data []byte, file string) {
		a := decodeAnchor(data)
		if a == nil {
			return
		}
		p := newLinePage(strings.Split(file, "\n"))
		at, _ := a.follow(p)
		require.True(t, 0 <= at.start && at.start <= at.end && at.end <= len(p.lines), "%v", at)
	})
}
