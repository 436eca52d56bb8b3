package uses

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzUsed(f *testing.F) {
	for _, seed := range []string{
		"const (\n\tA = iota\n\tB\n)\nfunc (r *T[K]) f(a int) { r.g(B) }\n", "from . import (a as b)\ndef f(x):\n  r'''d'''\n  return (f\"{b}\")\n",
		"enum E { A = 1, B; }\nclass C { int f() { return E.B; } }\n", "const a = require('./a')\nconst T = {x: 1}\nT.x(`${a}`)\n", "define('A', 1); A", "func (", "enum {", "import (",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, ext := range strings.Fields("go py ts rs java kt cs cpp rb php") {
			tree := NewTree(func() []string { return []string{"a." + ext, "b." + ext} }, func(string) string { return source })
			for line := 1; line < 8; line++ {
				for _, s := range tree.Used("a."+ext, line, line, "") {
					require.Contains(t, source, s.Name)
				}
			}
			for _, symbols := range tree.file("a." + ext).symbols {
				require.Len(t, symbols[0].Hash(), 16)
			}
		}
	})
}

func TestKeywordsOpenNoOtherFile(t *testing.T) {
	for name, source := range map[string]string{
		"a.go": "const A = 1\n\nfunc f() error {\n\tif true {\n\t\treturn nil\n\t}\n}\n",
		"a.py": "def f():\n    if True:\n        return None\n",
		"a.ts": "export function f() {\n  if (true) return null\n}\n",
	} {
		tree := NewTree(func() []string { t.Errorf("%s: the other files were listed", name); return nil }, func(string) string { return source })
		require.Empty(t, tree.Used(name, 1, 7, ""))
	}
}
