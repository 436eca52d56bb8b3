package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/craik-sdk/craik-go/evidence"
)

func write(t testing.TB, root, name, content string) string {
	t.Helper()
	path := filepath.Join(root, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func load(t testing.TB, content string) (Project, error) {
	t.Helper()
	return Load(filepath.Dir(write(t, t.TempDir(), FileName, content)))
}

func sample(t testing.TB, name string) string {
	t.Helper()
	content, err := readText(filepath.Join("testdata", name), maxBytes)
	require.NoError(t, err)
	return content + "\n"
}

func fullProject() Project {
	p := Project{
		Found: true, Name: "payments", Docs: []string{"README.md", "docs/**"}, Immutable: []string{"docs/adr/**"},
		Validate: []string{"go vet ./...", "go test ./..."}, Secrets: []string{"deploy/*.vault"},
		PolicyDocs: []string{"CONTRIBUTING.md"}, Traps: []string{"The café fixtures need a database."},
	}
	p.Discovery.Include, p.Discovery.Exclude = []string{"api/*.pb.go"}, []string{"site/**"}
	p.Memory.TwoPeople, p.Memory.ManyValued = true, []string{"depends_on"}
	p.Memory.ShelfLife = map[evidence.Kind]time.Duration{evidence.KindCommandOutput: 36 * time.Hour, evidence.KindWeb: 720 * time.Hour}
	p.Policy.InternalLabels, p.Policy.HighRisk = []string{"PROJ-*"}, []string{"billing/**"}
	p.Policy.Classes = map[string][]string{"scratch": {"tmp/**"}, "public_docs": {"docs/guide/**"}}
	p.Policy.Tests = []PolicyTest{
		{Name: "decision records stay as they are", AllowWrite: []string{"**"}, Write: "docs/adr/0001-queues.md", Effect: "deny"},
		{Name: "a granted test runs unattended", Profile: "automation", AllowShell: []string{"go test *"}, Shell: "go test ./...", Effect: "allow"},
	}
	return p
}

func TestLoadHoweverSaved(t *testing.T) {
	plain := sample(t, "project.toml")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"plain":            plain,
		"BOM and CRLF":     "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"no last line end": strings.TrimSpace(plain),
		"UTF-16":           wide,
		"letter case":      strings.NewReplacer("[memory", "[Memory", "web", "WEB", "scratch", "Scratch", "deny", "Deny", "traps", "TRAPS").Replace(plain),
		"folders":          strings.NewReplacer(`"docs/adr/**"`, `"docs/adr/"`, `"site/`, `"./site/`).Replace(plain),
	} {
		got, err := load(t, content)
		require.NoError(t, err, name)
		assert.Equal(t, fullProject(), got, name)
	}
}

func TestLoadAbsentOrEmpty(t *testing.T) {
	got, err := Load(t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, Project{}, got)
	got, err = load(t, "")
	require.NoError(t, err)
	assert.Equal(t, Project{Found: true}, got)
}

func TestLoadNamesLineAndCause(t *testing.T) {
	const test = "[[policy.test]]\nread = 'a'\neffect = 'allow'\n"
	for content, want := range map[string]string{
		"\nimutable = []":                     ":2: unknown key imutable; the keys at the top are name, docs, immutable,",
		"[memory]\ntwopeople = true":          ":2: unknown key memory.twopeople; the keys in [memory] are two_people,",
		"[discovery]\n\ndocs = []":            ":3: unknown key discovery.docs",
		"memory = { tow_people = true }":      ":1: unknown key memory.tow_people",
		"\n[polcy]\nx = 1":                    ":2: unknown key polcy",
		test + "allow_read = []":              ":4: unknown key policy.test.allow_read; the keys in [policy.test] are name,",
		"\ndocs = 'docs/**'":                  ":2: docs must be a list of strings",
		"docs = [\n'a',\n7]":                  ":3: docs must be a list of strings",
		"\ndocs = [['a']]":                    ":2: docs must be a list of strings",
		"docs = [\n'a',\n['b']]":              ":1: docs must be a list of strings",
		"docs = [\n'a',\ntrue,\n'b']":         ":3: docs must be a list of strings",
		"\nname = {a = 1}":                    ":2: name must be a string",
		"\nname = ['a']":                      ":2: name must be a string",
		"\nname = true":                       ":2: name must be a string",
		"\nname = 2026-01-01":                 ":2: name must be a string",
		"\n[name]":                            ":2: name must be a string",
		"\n[docs]":                            ":2: docs must be a list of strings",
		"\ndocs.a = 'b'":                      ":2: docs must be a list of strings",
		"\n[[memory]]":                        ":2: memory must be a table",
		"[memory]\ntwo_people = 'yes'":        ":2: memory.two_people must be true or false",
		"\nmemory = { two_people = 1 }":       ":2: memory.two_people must be true or false",
		"[memory.shelf_life]\nweb = 30":       ":2: memory.shelf_life.web must be a string",
		"[memory.shelf_life]\nweb = '30'":     `:2: memory.shelf_life.web: "30" is not a length of time`,
		"[memory.shelf_life]\nweb = '-1d'":    `:2: memory.shelf_life.web: "-1d" is not`,
		"[memory.shelf_life]\nweb = '1e9d'":   `:2: memory.shelf_life.web: "1e9d" is not`,
		"[memory.shelf_life]\nwbe = '1d'":     `:2: memory.shelf_life.wbe: "wbe" is not one of file,`,
		"[policy.classes]\nscrach = []":       `:2: policy.classes.scrach: "scrach" is not one of scratch,`,
		"[policy.classes]\nreview = ['[']":    ":2: policy.classes.review: the glob",
		"immutable = [\n'a',\n'b/[x',\n]":     `:3: immutable: the glob "b/[x" has an unmatched`,
		`immutable = ['docs\adr\**']`:         "write / between folders",
		`immutable = ['docs\*.md']`:           "write / between folders",
		"secrets = ['../x']":                  "must be relative to the repository's root",
		"secrets = ['/etc/x']":                "must be relative to the repository's root",
		"docs = ['!a']":                       "cannot be negated",
		"docs = ['']":                         "matches nothing",
		"validate = [' ']":                    ":1: validate: an entry is empty",
		"validate = [\n'echo \"a']":           ":2: validate: ",
		"docs = []\nDocs = ['a']":             ":2: Docs is already set on line 1",
		"\nname = payments":                   ":2: not valid TOML",
		"\nname = 'caf\xe9'":                  ":2: this is not UTF-8",
		test + test + "write = 'b'":           ":4: policy.test: a test needs exactly one of shell, write and read",
		test + "[[policy.test]]\nread = 'a'":  ":4: policy.test: a test needs an effect",
		test + test + "profile = 'lax'":       `:7: policy.test.profile: "lax" is not one of`,
		"[policy.test]\nread='a'\neffect='x'": "policy.test",
		"#" + strings.Repeat("x", maxBytes):   "over the limit of 256 KiB",

		"docs = " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000): ":1: nested more than 16 deep",
		"docs = [" + strings.Repeat("'a',", maxKeys) + "]":                ":1: over the limit of 5000 keys",
	} {
		got, err := load(t, content)
		assert.ErrorContains(t, err, FileName, "%.80q", content)
		assert.ErrorContains(t, err, want, "%.80q", content)
		assert.Zero(t, got)
	}
}

func TestLoadCannotWidenAuthority(t *testing.T) {
	for _, content := range []string{
		"grants = ['**']", "[[plugins]]\npath = 'x'", "urls = []", "profile = 'trusted-local'", "allow_shell = ['*']",
		"[policy]\nallow_write = ['**']", "[policy]\nProfile = 'x'", "[memory]\nstigmem_url = 'x'", "[github]\nenabled = true",
	} {
		_, err := load(t, content)
		assert.ErrorContains(t, err, "a repository's file cannot do that", content)
	}
}

func TestLoadOddFiles(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, FileName)
	relink := func(target string) (Project, error) {
		_ = os.Remove(path)
		if err := os.Symlink(target, path); err != nil {
			t.Skip(err)
		}
		return Load(root)
	}
	got, err := relink(write(t, root, "etc/shared.toml", "name = 'in'"))
	require.NoError(t, err)
	assert.Equal(t, "in", got.Name)
	_, err = relink(write(t, t.TempDir(), "other.toml", "name = 'out'"))
	assert.ErrorContains(t, err, "leaves the repository")
	_, err = relink("gone")
	assert.ErrorContains(t, err, "cannot be followed")
	_, err = relink("etc")
	assert.ErrorContains(t, err, "not a regular file")

	// Where names ignore letter case the file is simply read.
	if got, err = Load(filepath.Dir(write(t, t.TempDir(), "Craik.toml", ""))); !got.Found {
		assert.ErrorContains(t, err, "rename it to craik.toml")
	}
}

func TestMarshalReadsBackEqual(t *testing.T) {
	odd := Project{
		Found: true, Name: `a "b" \c`, Immutable: []string{},
		Traps: []string{"one\r\ntwo\t\x00\x7f\a \ufffd 漢字", strings.Repeat("long ", 20)},
	}
	odd.Memory.ShelfLife = map[evidence.Kind]time.Duration{evidence.KindWeb: 90 * time.Minute}
	for _, p := range []Project{{Found: true}, fullProject(), odd} {
		got, err := load(t, string(p.Marshal()))
		require.NoError(t, err, "%s", p.Marshal())
		assert.Equal(t, p, got)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(sample(f, "project.toml"))
	f.Add("policy = { test = [{ read = 'a', effect = 'ask' }] }\nmemory.shelf_life.web = '1d12h'")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		write(t, root, FileName, content)
		first, err := Load(root)
		if err != nil {
			require.ErrorContains(t, err, FileName+":")
			return
		}
		write(t, root, FileName, string(first.Marshal()))
		second, err := Load(root)
		require.NoError(t, err)
		require.Equal(t, first, second)
	})
}

func TestLoadUser(t *testing.T) {
	dir := t.TempDir()
	got, err := LoadUser(filepath.Join(dir, "config.toml"))
	require.NoError(t, err)
	assert.Zero(t, got)

	want := User{
		Runners: []string{"claude", "codex"}, Trust: map[string]string{"codex": "low"},
		Prices: map[string]struct{ Input, Output float64 }{"model-1.5": {1.25, 10}},
	}
	want.Registries.NPM = "https://npm.example.com"
	want.GitHub.Enabled, want.GitHub.URL = true, "https://github.example.com"
	got, err = LoadUser(write(t, dir, "config.toml", "\ufeff"+strings.ReplaceAll(sample(t, "user.toml"), "\n", "\r\n")))
	require.NoError(t, err)
	assert.Equal(t, want, got)

	for content, want := range map[string]string{
		"runner = []":                            ":1: unknown key runner",
		"[trust]\ncodex = 'high'":                `:2: trust.codex: "high" is not one of untrusted,`,
		"\n[prices.m]\ninput = 1":                ":2: prices.m.output: needs a price",
		"[prices.m]\ninput = nan\noutput = 1":    ":2: prices.m.input: needs a price",
		"[prices.m]\ninput = '$1'":               ":2: prices.m.input must be a number",
		"[prices]\nm = { input = 1, taken = 2 }": ":2: unknown key prices.m.taken",
		"[prices.model-1.5]\ninput = 1":          "put quotes round",
		"[github]\nurl = 'github.example.com'":   ":2: github.url: not an https://",
	} {
		_, err := LoadUser(write(t, dir, "config.toml", content))
		assert.ErrorContains(t, err, want, content)
	}
}

func TestManualShowsTheSamples(t *testing.T) {
	manual, err := readText("../../docs/configuration.md", maxBytes)
	require.NoError(t, err)
	assert.Contains(t, manual, sample(t, "project.toml"))
	assert.Contains(t, manual, sample(t, "user.toml"))
}
