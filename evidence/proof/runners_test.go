package proof_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/proof"
)

func goTests(pkg string, tests ...string) string {
	return "package " + pkg + "\n\nimport \"testing\"\n\n" + strings.Join(tests, "\n\n") + "\n"
}

func goTest(name, body string) string { return "func " + name + "(t *testing.T) {\n\t" + body + "\n}" }

func goWants(name, n string) string {
	return goTest(name, `t.Run("n", func(t *testing.T) { if N() != `+n+` { t.Error("got <\"é\">\t\\n & \x1b", N()) } })`)
}

func goProject(t *testing.T) *project {
	return newProject(t, "go test -vet=off ./...", files{
		"go.mod": "module m\n\ngo 1.24\n", "Makefile": "test:\n\tgo test -vet=off -v ./...\n",
		"a/a.go": goCode("1"), "a/z_test.go": goTests("a", goTest("TestZ", `t.Log("unseen")`)), "a/a_test.go": goTests("a", goWants("TestN", "1")),
		"b/b_test.go": goTests("b", goTest("TestB", `println("chatter")`)),
	})
}

func goCode(n string) string { return "package a\n\nfunc N() int { return " + n + " }\n" }

func TestGo(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	got := p.change(files{"a/a.go": goCode("2"), "a/a_test.go": goTests("a", goWants("TestN", "2"))}).proves("demonstrated", "behaviour_changed m/a TestN/n").Proof
	assert.Equal(t, []string{"work", "old/new", "new/old"}, p.runs)
	assert.Equal(t, 4, got.Trial(proof.New, proof.New).Passed)
	assert.Equal(t, 1, got.Trial(proof.Old, proof.New).Passed, "the other package is not selected")
	assert.Contains(t, got.Tests[0].Output, `got <"é">`)

	p.change(files{"a/a.go": goCode("1") + "func M() {}\n", "a/m_test.go": goTests("a", goTest("TestM", "M()"))})
	got = p.proves("demonstrated", "demonstrates m/a TestM (unbuilt)").Proof
	assert.Contains(t, got.Tests[0].Output, "undefined: M")

	p.change(files{"a/a.go": goCode("2"), "a/a_test.go": gone}).proves("refuted", "broken m/a TestN/n")
}

func TestGoThroughMake(t *testing.T) {
	t.Parallel()
	p := goProject(t).withRunners()
	p.Commands = []string{"make test"}
	p.change(files{"a/a.go": goCode("2"), "Makefile": "test:\n\tgo test -vet=off -v ./b\n"}).proves("refuted", "broken m/a TestN/n", "dropped m/a TestZ")
}

func TestAPanicLeavesLaterGoTestsUnknown(t *testing.T) {
	t.Parallel()
	p := newProject(t, "go test -vet=off -json", files{"go.mod": "module m\n", "a.go": goCode("0"), "a_test.go": goTests("a", goTest("TestFirst", "_ = 1 / N()"), goTest("TestLater", ""))})
	got := p.change(files{"a.go": goCode("1")}).proves("demonstrated", "demonstrates m TestFirst").Proof
	assert.NotEmpty(t, got.Tests[0].Output)
	p.change(files{"a.go": goCode("1 - 1")}).proves("refuted", "already_failing m TestFirst")
}

func TestGoPrintsWhatItWould(t *testing.T) {
	t.Parallel()
	p := goProject(t).change(files{"a/a.go": goCode("2")})
	p.Timeout = time.Minute
	times := regexp.MustCompile(`\d+\.\d+s|\(cached\)|exit status 1\n`)
	for _, command := range []string{"go test -vet=off -p=1 ./...", "go test -vet=off -v ./a", "cd a && go test -vet=off -run N", "cd b && go test -vet=off", "go test -vet=off -cover ./b"} {
		// The status is kept from Craik, which would run a failing test again.
		_, want := p.validate(command+"; echo status $?", false)
		_, got := p.validate(command+"; echo status $?", true)
		assert.Equal(t, times.ReplaceAllString(want, ""), times.ReplaceAllString(got, ""), command)
	}
	p.endsAsItWould(`go test -vet=off --json ./b | grep '"Action":"pass"'`, `GOFLAGS=-v go test -vet=off ./b | grep '^--- PASS'`,
		`PATH=$(dirname "$(command -v go)"):$PATH go version`)
}

func pytestProject(t *testing.T, command string) *project {
	p := newProject(t, command, files{
		".gitignore": "__pycache__\n.pytest_cache\n.venv\n*.xml\n", "pytest.ini": "[pytest]\npythonpath = .\n", "Makefile": "test:\n\tpytest -q one\n\tpytest -q two\n",
		"lib.py": "def double(n): return n + 2\n", "one/test_one.py": "def test_one(): pass\n", "two/test_two.py": pyDoubles("2"),
	}).withRunners()
	p.Environ = append(p.Environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	return p
}

func pyDoubles(cases string) string {
	return "import lib, pytest\n\n@pytest.mark.parametrize('n', [" + cases + "])\ndef test_double(n): assert lib.double(n) == 2 * n\n"
}

var pyMended = files{"lib.py": "def double(n): return n * 2\n", "two/test_two.py": pyDoubles("2, 3")}

func TestPytest(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "pytest -q -x")
	got := p.change(pyMended).proves("demonstrated", "demonstrates two.test_two.test_double[3]").Proof
	assert.Equal(t, 1, got.Trial(proof.Old, proof.New).Passed, "the other file is not selected")

	p.change(files{"lib.py": "def double(n): return n + 2\ndef half(n): pass\n", "one/test_half.py": "from lib import half\n\ndef test_half(): half(1)\n"})
	got = p.proves("demonstrated", "demonstrates one.test_half.test_half (unbuilt)").Proof
	assert.NotContains(t, got.Picture(), "✗ failed", "a selection that has no tests does not fail")

	p.change(files{"lib.py": "def double(n): return 0\n", "pytest.ini": "[pytest]\npythonpath = .\naddopts = -k 'not double'\n"}).proves("refuted", "broken two.test_two.test_double[2]")
}

func TestACaseThatIsOnlyRenamedIsNotDropped(t *testing.T) {
	t.Parallel()
	p := goProject(t)
	cases := func(names string) files {
		return files{"a/cases_test.go": goTests("a", goTest("TestCases", "for _, name := range []string{"+names+"} { t.Run(name, func(*testing.T) {}) }"))}
	}
	p.change(cases(`"0-a", "1-b"`)).Commit("Add cases")
	p.change(cases(`"0-new", "1-a", "2-b"`)).proves("preserved")
	p.change(cases(`"0-a"`)).proves("preserved", "dropped m/a TestCases/1-b")
}

func TestTwoPytestsInOneCommand(t *testing.T) {
	t.Parallel()
	got := pytestProject(t, "make test").change(pyMended).proves("demonstrated", "demonstrates two.test_two.test_double[3]").Proof
	assert.Equal(t, 3, got.Trial(proof.New, proof.New).Passed)
}

func TestAFlakyTestHidesNoneThatItKeptFromRunning(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "pytest -q -x")
	p.Write("one/test_one.py", "import os\n\ndef test_one():\n    seen = os.environ['STATE'] + '/seen'\n    assert os.path.exists(seen) or os.mkdir(seen)\n")
	p.Commit("Flake")
	p.change(files{"lib.py": "def double(n): return 0\n"}).proves("refuted", "failing two.test_two.test_double[2]", "flaky one.test_one.test_one")
}

func TestAnAllowedFailureThatStopsTheRunnerProvesNothing(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "pytest -q -x")
	p.Write("one/test_one.py", "def test_one(): assert False\n")
	p.Commit("Fail")
	p.AllowFailing = true
	p.change(files{"lib.py": "def double(n): return 0\n"}).proves("unproven", "already_failing one.test_one.test_one")
}

func TestPytestKeepsItsOwnReportSettings(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, "pytest -q")
	p.endsAsItWould("pytest -q -p no:junitxml one")
	p.Write("pytest.ini", "[pytest]\npythonpath = .\naddopts = --junitxml=own.xml\n")
	p.Commit("Report")
	p.endsAsItWould("pytest -q one && rm own.xml")
	p.change(pyMended).proves("demonstrated", "demonstrates two.test_two.test_double[3]")
}

func TestAnEditableInstallLeavesTheChangeUnproven(t *testing.T) {
	t.Parallel()
	p := pytestProject(t, `python -c 'import site, pytest; site.addsitedir(".venv/lib/python3/site-packages"); pytest.console_main()' -q two`)
	p.Git("mv", "lib.py", "one/lib.py")
	p.Commit("Move")
	p.Write(".venv/lib/python3/site-packages/lib.pth", p.Path("one")+"\n")
	got := p.change(files{"one/lib.py": pyMended["lib.py"], "two/test_two.py": pyMended["two/test_two.py"]}).proves("unproven").Proof
	assert.Contains(t, got.Reason, "one/lib.py")
}

func TestJavaScript(t *testing.T) {
	t.Parallel()
	modules := installed(t, "CRAIK_TEST_NODE_MODULES", "jest and vitest")
	for _, c := range []struct{ name, script, direct, imports string }{
		{"node", "node --test", "node --test --test-reporter=spec", "import { describe, it } from 'node:test';"},
		{"jest", "NODE_OPTIONS=--experimental-vm-modules jest -i", "node --experimental-vm-modules node_modules/jest/bin/jest.js -i", ""},
		{"vitest", "vitest run --passWithNoTests", "node_modules/.bin/vitest run", "import { describe, it } from 'vitest';"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			wants := func(name, n string) string {
				return c.imports + "\nimport { " + name + " } from './lib.js';\ndescribe('lib', () => {\n  it('has " + name + "', () => { if (" + name + " !== " + n + ") throw new Error('wrong'); });\n});\n"
			}
			p := newProject(t, "npm test", files{
				".gitignore": "node_modules\n", "package.json": `{"type": "module", "jest": {"transform": {}}, "scripts": {"test": "` + c.script + `"}}`,
				"lib.js": "export const a = 1;\n", "a.test.js": wants("a", "1"),
			})
			p.Environ = append(p.Environ, "npm_config_update_notifier=false", "npm_config_cache="+t.TempDir(), "TMPDIR="+t.TempDir())
			if c.name != "node" {
				require.NoError(t, os.CopyFS(p.Path("node_modules"), os.DirFS(modules)))
			}
			// Vitest makes a missing export undefined, and the others refuse to load the file.
			unbuilt := map[bool]string{true: " (unbuilt)"}[c.name != "vitest"]
			got := p.change(files{"lib.js": "export const a = 1, b = 2;\n", "b.test.js": wants("b", "2")}).proves("demonstrated", "demonstrates b.test.js > lib > has b"+unbuilt).Proof
			assert.Equal(t, 2, got.Trial(proof.New, proof.New).Passed)
			assert.NotEmpty(t, got.Tests[0].Output)
			assert.NotContains(t, got.Tests[0].Output, "@vitest", "the runner's own frames are left out")

			p.Commands = []string{c.direct}
			p.change(files{"lib.js": "export const a = 3;\n", "a.test.js": strings.Replace(wants("a", "1"), "it(", "it.skip(", 1)}).proves("refuted", "broken a.test.js > lib > has a")

			p.change(nil).endsAsItWould(map[string]string{
				"node":   "NODE_OPTIONS=--test-reporter=spec node --test",
				"jest":   "node_modules/.bin/jest --listTests | grep 'a.test.js$'",
				"vitest": "node_modules/.bin/vitest list | grep '^a.test.js > lib'",
			}[c.name])
		})
	}
}

func TestARunnerThatAScriptStartsByNodesOwnNameIsRead(t *testing.T) {
	t.Parallel()
	installed(t, "CRAIK_TEST_NODE_MODULES", "node")
	wants := func(n string) string {
		return "require('node:test').it('has a', () => require('node:assert').equal(require('./lib.js'), " + n + "));\n"
	}
	p := newProject(t, "node start.js", files{
		"start.js": "process.exit(require('node:child_process').spawnSync(process.argv0, ['--test'], {stdio: 'inherit'}).status);\n",
		"lib.js":   "module.exports = 1;\n", "a.test.js": wants("2"),
	})
	p.change(files{"a.test.js": wants("1")}).proves("refuted", "bent a.test.js > has a")
}

func rustLib(doc, n, test string) string {
	return doc + "pub fn n() -> u8 { " + n + " }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn inline() { assert!(super::n() " + test + ", \"}}\"); }\n}\n"
}

func cargoProject(t *testing.T, command string) *project {
	return newProject(t, command, files{
		".gitignore": "target\nCargo.lock\n", "Cargo.toml": "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[profile.dev]\ndebug = false\nincremental = false\n",
		"Makefile": "test:\n\tcargo test -q --lib\n", "src/lib.rs": rustLib("", "1", "== 1"),
	}).withRunners()
}

func TestCargo(t *testing.T) {
	t.Parallel()
	p := cargoProject(t, "make test")
	p.change(files{"src/lib.rs": rustLib("", "2", "> 0")}).proves("refuted", "broken m src/lib.rs tests::inline")

	p.Commands = []string{"cargo test"}
	p.change(files{
		"src/lib.rs": "/// ```\n/// m::more();\n/// ```\npub fn more() {}\n" + rustLib("", "1", "== 1"), "tests/more.rs": "#[test]\nfn more() { m::more() }\n",
	})
	got := p.proves("demonstrated", "demonstrates more tests/more.rs more (unbuilt)").Proof
	assert.Equal(t, 3, got.Trial(proof.New, proof.New).Passed, "with the doc test")
	p.endsAsItWould("! cargo test --no-run --message-format=json 2>/dev/null | grep -v '^{'")
}

func TestCargoWithItsBuildsOutsideTheTree(t *testing.T) {
	t.Parallel()
	p := cargoProject(t, "cargo test --test n")
	p.Environ = append(p.Environ, "CARGO_TARGET_DIR="+filepath.Join(t.TempDir(), "target"))
	wants := func(n string) string { return "#[test]\nfn n() { assert_eq!(m::n(), " + n + ") }\n" }
	p.Write("tests/n.rs", wants("1"))
	p.Commit("Test")
	p.change(files{"src/lib.rs": rustLib("", "2", "== 1"), "tests/n.rs": wants("2")}).proves("demonstrated", "behaviour_changed n tests/n.rs n")
}
