package policy

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestProfilesAnswerWhatIsUngranted(t *testing.T) {
	s := newShop(t)
	for profile, want := range map[Profile][2]Effect{
		"": {Ask, Ask}, Strict: {Ask, Ask}, Automation: {Deny, Deny}, TrustedLocal: {Allow, Ask}, "misspelt": {Deny, Deny},
	} {
		s.env.Profile = profile
		for c, target := range map[Capability]string{RepoWrite: "NOTES.md", ShellExecute: "make", GitMutate: "commit"} {
			d := s.decide(c, target)
			assert.Equal(t, want[0], d.Effect, "%s %s", profile, c)
			assert.Equal(t, profile == TrustedLocal, d.FailOpen)
			assert.Equal(t, []Grant{{Capability: c, Target: target}}, d.Needs)
		}
		for _, c := range []Capability{NetworkAccess, GitHubWrite, ReviewApprove, ContradictionResolve, "mcp__db__query"} {
			s.expect(t, c, want[1], RuleUngranted, "example.com")
		}
		for _, c := range []Capability{RepoRead, MemoryRead, MemoryPropose} {
			s.expect(t, c, Allow, RuleDefault, "NOTES.md")
		}
		s.expect(t, MemoryWrite, Deny, RuleUngranted, "cart")
		assert.Contains(t, s.decide(MemoryWrite, "cart").Reason, "Propose")
		s.expect(t, "", Deny, "", "x")
	}
}

func TestAGrantHoldsForItsTaskUntilItExpires(t *testing.T) {
	s := newShop(t)
	s.env.TaskID = "mine"
	for c, target := range map[Capability]string{
		RepoWrite: "NOTES.md", RepoRead: ".env", ShellExecute: "make", NetworkAccess: "example.com", MemoryWrite: "cart", "tool": "x",
	} {
		for g, holds := range map[Grant]bool{
			{}: true, {TaskID: "mine", ExpiresAt: decideNow.Add(time.Second)}: true, {TaskID: "other"}: false, {ExpiresAt: decideNow}: false,
		} {
			g.Capability, g.Target = c, target
			s.env.Grants = []Grant{g}
			assert.Equal(t, holds, s.decide(c, target).Allowed(), "%+v", g)
		}
	}
}

func TestNetworkGrantsMatchTheHost(t *testing.T) {
	s := newShop(t, Network("*.Example.com"), Network("localhost:8080"))
	s.expect(t, NetworkAccess, Allow, RuleGrant, "https://API.example.com./a?b", "a.b.example.com", "a.example.com:444/x", "http://localhost:8080")
	s.expect(t, NetworkAccess, Ask, RuleUngranted,
		"example.com", "https://a.example.com@other.test", "https://other.test/a.example.com", "a.example.com.other.test", "localhost:9", "",
		"other.test/?next=https://a.example.com")
	s.expect(t, NetworkAccess, Deny, RuleUnknowable, `https://other.test\@a.example.com`, "file://a.example.com/etc", "https://")
}

func TestWritesAreJudgedWhereTheyLand(t *testing.T) {
	s := newShop(t, Write("./app/"), Write("spec/**"), Write("*.md"))
	require.NoError(t, os.Link(s.path("LICENSE"), s.path("app/hard")))
	require.NoError(t, os.Link(s.path("app/cart.go"), s.path("app/twin")))
	require.NoError(t, os.Symlink("../spec/frozen/unborn.md", s.path("app/dangling")))
	require.NoError(t, os.Symlink("../../app/main.go", s.path("spec/frozen/pointer")))
	require.NoError(t, os.Symlink("loop", s.path("app/loop")))
	s.env.Immutable = append(s.env.Immutable, "app/caf\u00e9", "app/shared/**")

	s.expect(t, RepoWrite, Allow, RuleGrant, "app/a/b/新.go", "lib/../app//x", s.path("NOTES.md"), "app/twin", "spec/frozen.md", "app/.gitignore")
	s.expect(t, RepoWrite, Ask, RuleUngranted, "deploy/x.md", "APP/x", "apple/x", "spec/away/x", "../x.md", "~/x.md", "spec/away/../x")
	s.expect(t, RepoWrite, Ask, RuleUnknowable, "app/loop")
	s.expect(t, RepoWrite, Deny, RuleImmutable,
		"license", "SPEC/Frozen/v1.md", "app/rules/v2.md", "app/hard", "app/dangling", "spec/frozen/pointer", "app/cafe\u0301/menu",
		"lib/util.go", "spec", "missing/../LICENSE", "spec/away/../frozen/v1.md")
	s.expect(t, RepoWrite, Deny, RuleProtected, ".GIT/config", "app/.git", "Craik.toml", ".claude/settings.local.json", "app/.gemini/settings.json", ".mcp.json")
	s.expect(t, RepoWrite, Deny, RulePrivate, "~/state/ledger.db")
	s.expect(t, RepoWrite, Deny, RuleUnknowable, "", "app/a\x00b")
}

func TestLinksInTheRootAndInGrantsAreResolved(t *testing.T) {
	s := newShop(t, Write("app/shared/**"), Write("spec/away/**"))
	s.expect(t, RepoWrite, Allow, RuleGrant, "app/shared/x", "lib/x")
	s.expect(t, RepoWrite, Ask, RuleUngranted, "spec/away/x")

	direct := s.ws.Root
	s.ws.Root = filepath.Join(s.scratch, "link")
	require.NoError(t, os.Symlink(direct, s.ws.Root))
	s.expect(t, RepoWrite, Allow, RuleGrant, "lib/x", direct+"/lib/x", s.path("lib/x"))
	s.expect(t, RepoWrite, Deny, RuleImmutable, direct+"/LICENSE", s.path("LICENSE"))

	s.ws.Root = "shop"
	s.expect(t, RepoRead, Deny, RuleGateFailure, "NOTES.md")
}

func TestReads(t *testing.T) {
	s := newShop(t)
	s.env.SecretFiles = []string{"*.vault"}
	require.NoError(t, os.MkdirAll(s.path("app/.env"), 0o755))
	s.expect(t, RepoRead, Allow, RuleDefault, "", ".", "LICENSE", ".env.example", "deploy", "app/.env", "app/shared/util.go")
	s.expect(t, RepoRead, Ask, RuleSecretFile, ".env", "spec/settings", "deploy/tls.key", "app/a.vault")
	s.expect(t, RepoRead, Ask, RuleUngranted, "..", "spec/away/data.txt", "~/diary.txt")
	s.expect(t, RepoRead, Deny, RulePrivate, "~/state", "~/STATE/ledger.db", "~")

	for glob, want := range map[string]Effect{
		"*.go": Allow, "**/*.{md,go}": Allow, "!*.key": Allow,
		"*.key": Ask, ".e*": Ask, "*.{go,key}": Ask, "deploy/*": Ask, "*.pem": Ask, "../neighbour/*": Ask, s.scratch + "/home/*/*": Deny,
	} {
		assert.Equal(t, want, s.env.Decide(s.ws, Action{Capability: RepoRead, Glob: glob}, decideNow).Effect, glob)
	}

	s.ws.Private = []string{s.scratch}
	s.expect(t, RepoRead, Allow, RuleDefault, "NOTES.md")
	s.expect(t, RepoRead, Deny, RulePrivate, "../neighbour/data.txt")
}

func TestDecideChange(t *testing.T) {
	e := Envelope{Grants: []Grant{Write("app/**"), Write("spec/**")}, Immutable: []string{"spec/frozen"}}
	for name, want := range map[string]Rule{
		"app/a.go": RuleGrant, "spec/Frozen/a": RuleImmutable, "craik.toml": RuleProtected, "app/craik.toml": RuleGrant,
		".git/hooks/x": RuleProtected, "go.sum": RuleUngranted, "app/../../x": RuleUngranted,
	} {
		assert.Equal(t, want, e.DecideChange(name, decideNow).Rule, name)
		assert.Equal(t, want == RuleImmutable, e.IsImmutable(name), name)
	}
	assert.Equal(t, Ask, e.DecideChange("go.sum", decideNow).Effect)
	e.Profile = TrustedLocal
	assert.True(t, e.DecideChange("go.sum", decideNow).FailOpen)
	assert.Equal(t, Deny, e.DecideChange("spec/frozen/a", decideNow).Effect)
	assert.Subset(t, e.Guarded(), []string{"spec/frozen/**", "craik.toml", ".git/hooks/**", ".claude/**"})
}

func TestCheckNamesEachFault(t *testing.T) {
	require.NoError(t, (&Envelope{Grants: []Grant{Write("**"), Shell(`git commit -m "a; b" *`), Network("*"), Tool("x")}}).Check())
	for want, e := range map[string]Envelope{
		`unknown profile "lax"`:  {Profile: "lax"},
		`"app/[a": the glob is`:  {Grants: []Grant{Write("app/[a")}},
		"leaves the repository":  {Grants: []Grant{Read("../x")}},
		"its own pattern":        {Grants: []Grant{Shell("make && ls")}},
		"' is not closed":        {Grants: []Grant{Shell("echo 'a")}},
		"nothing is expanded":    {Grants: []Grant{Shell("make $X")}},
		"no target":              {Grants: []Grant{Shell("")}},
		"not a host":             {Grants: []Grant{Network("https://example.com")}},
		`immutable path "/spec"`: {Immutable: []string{"/spec"}},
		`secret file "{a"`:       {SecretFiles: []string{"{a"}},
	} {
		assert.ErrorContains(t, e.Check(), want)
	}
	assert.True(t, (&Envelope{Immutable: []string{"spec/[a"}}).IsImmutable("spec/a"), "a broken glob fails closed")
}

func TestDecideIsSafeForConcurrentUse(t *testing.T) {
	s := newShop(t, Write("app/**"))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { s.commands(t, Allow, RuleGrant, "for f in lib/*.go; do cat $f > app/{out,}.txt; done") })
	}
	wg.Wait()
}
