package repo

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/repo/internal/codeindex"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
)

// In each case one signal tells two files apart. A tie would go to the loser,
// whose path sorts first.
func TestRankingSignals(t *testing.T) {
	type commit struct{ message, paths string }
	far := strings.Repeat("\n", 100)
	for name, c := range map[string]struct {
		task          string
		files         testrepo.Files
		commits       []commit
		winner, loser string
		reason        string
	}{
		"split identifiers": {
			task:  "Raise the maximum number of retries",
			files: testrepo.Files{"a.py": "print(NUMBER)\n", "z.py": "print(MAXIMUM_RETRY)\n"}, reason: `mentions "maximum", "retries"`,
		},
		"declaration before use": {
			task:  "CheckQuota is slow",
			files: testrepo.Files{"a.py": "CheckQuota()\n", "z.py": "def CheckQuota():\n"}, reason: "declares CheckQuota",
		},
		"words close together": {
			task:  "stale lease",
			files: testrepo.Files{"a.py": "lease" + far + "stale\n", "z.py": "lease\nstale" + far},
		},
		"a name as it is spelt": {
			task:  "Derivative has the wrong kind\nIt is undefined.",
			files: testrepo.Files{"a.py": "def derivatives(): kind\n", "z.py": "def Derivative(): kind\n"},
		},
		"letter for letter": {
			task:  "Remove --dry-run",
			files: testrepo.Files{"a.py": "dry run\n", "z.py": "dry-run\n"},
		},
		"file name": {
			task:  "Fix the scheduler",
			files: testrepo.Files{"a.py": "scheduler\n", "scheduler.py": "scheduler\n"}, winner: "scheduler.py", reason: "its path matches",
		},
		"part of a folder's name": {
			task:  "Make the proxy retry",
			files: testrepo.Files{"a.py": "retry\n", "reverseproxy/z.py": "retry\n"}, winner: "reverseproxy/z.py",
		},
		"scope": {
			task:  "store: flush the cache when the cache is full",
			files: testrepo.Files{"cache/a.py": "flush\n", "store/z.py": "flush\n"}, winner: "store/z.py", loser: "cache/a.py",
		},
		"code before tests": {
			task:  "flush",
			files: testrepo.Files{"a_test.py": "flush\n", "z.py": "flush\n"}, loser: "a_test.py",
		},
		"a named file before better words": {
			task:  "Make the stale lease expire sooner when the holder has crashed, in the way that z.py does",
			files: testrepo.Files{"a.py": "stale lease expire\n", "z.py": "pass\n"}, reason: "the task names it",
		},
		"similar commits": {
			task:    "The stampede is back",
			commits: []commit{{"Avoid a stampede on start", "z.py"}, {"Come back later", "a.py"}, {"Go back", "b.py"}}, reason: "commits like the task",
		},
		"a common verb is no precedent": {
			task:    "Make the quota expire",
			files:   testrepo.Files{"a.py": "make\n", "b.py": "make\n", "c.py": "make\n", "d.py": "make expire\n", "z.py": "quota make\n"},
			commits: []commit{{"Make it faster", "a.py"}},
		},
		"recent change": {
			task:  "flush",
			files: testrepo.Files{"a.py": "flush\n", "z.py": "flush\n"}, commits: []commit{{"Tidy", "z.py"}},
		},
		"changed together": {
			task:    "CheckQuota should flush",
			files:   testrepo.Files{"a.py": "flush\n", "z.py": "flush\n", "m.go": quota},
			commits: []commit{{"Tidy", "m.go z.py"}, {"Tidy", "a.py"}}, reason: "changes together",
		},
		"used by a leading file": {
			task: "CheckQuota should flush",
			files: testrepo.Files{
				"a.py": "def print_report(): flush\n", "z.py": "def load_limits(): flush\n", "m.py": "def CheckQuota(): load_limits()\n",
			},
			reason: "leading files use it",
		},
		"Chinese": {
			task:  "修复支付超时的问题",
			files: testrepo.Files{"a.py": "# 登录超时\n", "模块/z.py": "# 处理支付超时\n"}, winner: "模块/z.py",
		},
		"a Chinese path": {
			task:  "请修改文档/使用 说明.md里的超时",
			files: testrepo.Files{"a.py": "# 修改超时\n", "文档/使用 说明.md": "你好\n"}, winner: "文档/使用 说明.md", reason: "the task names it",
		},
		"the history of a Chinese path": {
			task:    "缓存雪崩",
			commits: []commit{{"避免缓存雪崩", "服务.py"}, {"清理缓存", "a.py"}}, winner: "服务.py", reason: "commits like the task",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := testrepo.New(t, c.files)
			w.Git("commit", "-q", "--allow-empty", "-m", "Begin")
			for i, commit := range c.commits {
				for name := range strings.FieldsSeq(commit.paths) {
					w.Write(name, c.files[name]+strings.Repeat("\n", i+1))
				}
				w.Commit(commit.message)
			}
			s := indexed(t, w, SourceOptions{})
			winner, loser := explain(t, s, c.task, cmp.Or(c.winner, "z.py")), explain(t, s, c.task, cmp.Or(c.loser, "a.py"))
			require.Positive(t, winner.Rank)
			assert.Less(t, winner.Rank, loser.Rank)
			assert.Contains(t, winner.Reason, c.reason)
			assert.NotEmpty(t, loser.Reason)
		})
	}
}

func TestStackFramesLeadToTheirLines(t *testing.T) {
	w := testrepo.New(t, testrepo.Files{
		"app/net/conn.ext": numberedLines("row", 400), "app/db/conn.ext": numberedLines("row", 400), "log.ext": "panic error at File line\n",
	})
	s := indexed(t, w, SourceOptions{})
	for _, frame := range []string{
		"panic: boom\n\t/home/ci/work/app/net/conn.ext:250 +0x1d",
		`File "/srv/app/net/conn.ext", line 250, in run`,
		"at run (file:///srv/app/net/conn.ext:250:11)",
		`C:\src\app\net\conn.ext(250): error`,
		"https://example.com/o/r/blob/main/app/net/conn.ext#L250",
		"see net/conn.ext:250.",
		"崩溃发生在app/net/conn.ext:250附近",
	} {
		ref := gather(t, s, frame).Excerpts[0].Ref
		assert.Equal(t, "app/net/conn.ext", ref.Path, frame)
		assert.Contains(t, ref.Text, "row line 250\n", frame)
	}
	for _, name := range []string{"app/[id]/conn.ext", "服务/连接.ext", "my app/conn.ext"} {
		w.Write(name, numberedLines("row", 400))
		ref := gather(t, s, "panic at /srv/"+name+":250").Excerpts[0].Ref
		assert.Equal(t, name, ref.Path)
		assert.Contains(t, ref.Text, "row line 250\n", name)
	}
}

func TestExcerpts(t *testing.T) {
	filler := numberedLines("other", 200) + "\n"
	wide := strings.Repeat(strings.Repeat("word ", 100)+"\n", 40)
	function := "// Renew keeps it alive.\nfunc Renew() {\n" + numberedLines("\tstep", 10) + "\n\tstale lease\n}\n"
	for name, c := range map[string]struct{ task, path, content, starts, holds, summary string }{
		"from the function's comment": {"stale lease", "a.go", filler + function + filler, "// Renew keeps", "stale lease", "Renew"},
		"at the declaration":          {"`Renew` fails", "a.go", "Renew() fails\nRenew()\n" + filler + function + filler, "// Renew keeps", "func Renew", "Renew"},
		"at a name with a capital":    {"Say that a Lease can Renew", "lease.go", "// Say that a lease can renew.\ntype Lease struct{}\n" + filler + function + filler, "// Renew keeps", "func Renew", "Renew"},
		"at the end":                  {"stale lease", "a.go", filler + "stale lease", "other line", "stale lease", ""},
		"among long lines":            {"stale lease", "a.md", "# Title\nlease\n" + wide + "stale lease\n" + wide, "word", "stale lease", "Title"},
		"one long line":               {"stale lease", "a.md", "stale lease " + strings.Repeat("字", 5000), "stale lease", "…", ""},
		"CRLF and a BOM":              {"stale lease", "a.md", "\ufeff# Title\r\nstale lease\r\n", "# Title\n", "stale lease", "Title"},
		"UTF-16":                      {"ok", "a.cs", "\xff\xfeo\x00k\x00", "ok", "ok", ""},
		"a line past the end":         {"a.go:900", "a.go", filler, "other line 1\n", "other", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := indexed(t, testrepo.New(t, testrepo.Files{c.path: c.content}), SourceOptions{})
			got := gather(t, s, c.task).Excerpts
			require.Len(t, got, 1)
			ref := got[0].Ref
			assert.True(t, strings.HasPrefix(ref.Text, c.starts), "%.80q", ref.Text)
			assert.Contains(t, ref.Text, c.holds)
			assert.Equal(t, c.summary, ref.Summary)
			assert.Less(t, ref.LastLine-ref.FirstLine, 60)
			assert.LessOrEqual(t, len(ref.Text), codeindex.MaxExcerpt+len("…"))
			assert.Equal(t, mustPin(t, s, ref.Locator).Hash, ref.Hash)
			assertProbe(t, s, ref, evidence.Fresh, ref.Locator)
		})
	}
}

func TestReportsAreReadAsPeopleWriteThem(t *testing.T) {
	fenced := func(text string) string { return "\n```\n" + text + "\n```\n" }
	plain := func(loser string) testrepo.Files { return testrepo.Files{"a.py": loser, "z.py": "lease\n"} }
	for name, c := range map[string]struct {
		report        string
		files         testrepo.Files
		winner, loser string
	}{
		"headings":  {report: "Help\n### Steps to reproduce\n### Expected behavior\nThe lease", files: plain("steps to reproduce expected behavior\n")},
		"comments":  {report: "Help\n<!-- Thanks for\nwriting clearly -->\nThe lease", files: plain("thanks for writing clearly\n")},
		"checklist": {report: "Help\n- [x] I searched the tracker\nThe lease", files: plain("searched the tracker\n")},
		"versions":  {report: "Help\nKernel: Linux 6.1.0\nwheel 0.33.1\nThe lease", files: plain("kernel linux wheel\n")},
		"links":     {report: "See https://example.com/play/ground for the lease", files: plain("example com play ground\n")},
		"a sentence with a version": {
			report: "Help\nSince 2.3.1 stale leases linger\nIt is slow", files: testrepo.Files{"a.py": "slow\n", "z.py": "stale leases linger\n"},
		},
		"a heading with words of its own": {
			report: "Help\n## Stale lease\nIt is slow", files: testrepo.Files{"a.py": "slow\n", "z.py": "stale lease\n"},
		},
		"the reporter's own file": {
			report: "The stale lease stays\nMy index.js:" + fenced("go()"),
			files:  testrepo.Files{"index.js": "export {}\n", "z.py": "stale lease stays\n"}, loser: "index.js",
		},
		"a file that the first line asks for": {
			report: "Put the stale lease in index.js:" + fenced("go()"),
			files:  testrepo.Files{"index.js": "export {}\n", "a.py": "stale lease\n"}, winner: "index.js",
		},
		"a message with placeholders": {
			report: "It fails" + fenced("error: lease 17 is held by the node eu1 and not by us"),
			files: testrepo.Files{
				"a.py": "# lease %d is held by the node %s and not by us\n", "z.py": `"lease %d is held by the node %s and not by us"` + "\n",
			},
		},
		"a call in a snippet": {
			report: "It fails" + fenced("renew(1)"), files: testrepo.Files{"a.py": "def renew_it(): pass\n", "z.py": "def renew(): pass, on, it\n"},
		},
		"a member": {
			report: "Lease.renew fails",
			files:  testrepo.Files{"a.py": "class lease:\n  def renew(): Lease.renew\n", "z.py": "class Lease:\n  def renew(): Lease.renew\n"},
		},
		"an import": {
			report: "It fails" + fenced("import app.zone.lease"),
			files:  testrepo.Files{"zone/app/lease.py": "pass\n", "zz/app/zone/lease.py": "pass\n"}, winner: "zz/app/zone/lease.py", loser: "zone/app/lease.py",
		},
		"code before samples": {report: "lease", files: testrepo.Files{"examples/a.py": "lease\n", "z.py": "lease\n"}, loser: "examples/a.py"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := indexed(t, testrepo.New(t, c.files), SourceOptions{})
			winner, loser := explain(t, s, c.report, cmp.Or(c.winner, "z.py")), explain(t, s, c.report, cmp.Or(c.loser, "a.py"))
			require.Positive(t, winner.Rank)
			assert.Less(t, winner.Rank, loser.Rank)
		})
	}
}

// Each trace fails in z, which a has called. A tie would go to a.
func TestTheDeepestFrameLeads(t *testing.T) {
	for name, c := range map[string]struct{ ext, trace string }{
		"Python":     {"py", "Traceback (most recent call last):\n  File \"/env/pkg/a.py\", line 9, in run\n  File \"/env/pkg/z.py\", line 250, in renew\n  File \"/usr/lib/re.py\", line 1, in sub"},
		"pytest":     {"py", "/env/pkg/a.py:9: in run\n    renew()\n/env/pkg/z.py:250: KeyError"},
		"Go":         {"go", "goroutine 1 [running]:\nx/pkg.(*T).renew(0x1)\n\t/go/pkg/z.go:250 +0x1d\nx/pkg.run.func1()\n\t/go/pkg/a.go:9 +0x2"},
		"JavaScript": {"js", "    at T.renew (file:///n/pkg/z.js:250:3)\n    at /n/pkg/a.js:9:1"},
		"Firefox":    {"js", "renew@http://localhost:3000/pkg/z.js:250:3\nrun@http://localhost:3000/pkg/a.js:9:1"},
		"Java":       {"java", "\tat org.pkg.z$1.renew(z.java:250)\n\tat org.pkg.a.run(a.java:9)"},
		"Kotlin":     {"kt", "\tat org.pkg.zKt.renew(z.kt:250)\n\tat org.pkg.aKt.run(a.kt:9)"},
		"Rust":       {"rs", "   0: pkg::z::renew\n        at /cargo/pkg/z.rs:250:5\n   1: pkg::a::run\n        at /cargo/pkg/a.rs:9:5"},
		"gdb":        {"c", "#0  renew (n=1) at pkg/z.c:250\n#1  0x0040 in run () at pkg/a.c:9"},
		"sanitizer":  {"cc", "    #0 0x4f in T::renew(int) /b/pkg/z.cc:250:3\n    #1 0x5f in run /b/pkg/a.cc:9:1"},
		"Valgrind":   {"c", "==1==    at 0x4F: renew (z.c:250)\n==1==    by 0x5F: run (a.c:9)"},
		"C#":         {"cs", "   at Pkg.Z.Renew(Int32 n) in C:\\b\\pkg\\z.cs:line 250\n   at Pkg.A.Run() in C:\\b\\pkg\\a.cs:line 9"},
		"Ruby":       {"rb", "/gems/pkg/z.rb:250:in `block in renew'\n\tfrom /gems/pkg/a.rb:9:in 'A#run'"},
		"PHP":        {"php", "#0 /vendor/pkg/z.php(250): T->fail()\n#1 /vendor/pkg/a.php(9): T->renew()"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rows := numberedLines("row", 400)
			s := indexed(t, testrepo.New(t, testrepo.Files{"src/pkg/a." + c.ext: rows, "src/pkg/z." + c.ext: rows}), SourceOptions{})
			for _, newline := range []string{"\n", "\r\n"} {
				got := gather(t, s, strings.ReplaceAll("It crashes\n```\n"+c.trace+"\n```\n", "\n", newline)).Excerpts
				require.NotEmpty(t, got)
				assert.Equal(t, "src/pkg/z."+c.ext, got[0].Ref.Path)
				assert.Contains(t, got[0].Ref.Text, "row line 250")
				assert.Contains(t, got[0].Reason, "refers to it")
			}
		})
	}
}

func TestAFrameFromAnotherVersionFindsItsFunction(t *testing.T) {
	function := func(name string) string {
		return "def " + name + "():\n" + numberedLines("    "+name[:1]+"x", 30) + "\n"
	}
	w := testrepo.New(t, testrepo.Files{"pkg/z.py": function("alpha") + function("beta") + function("gamma") + function("renew")})
	got := gather(t, indexed(t, w, SourceOptions{}), "It crashes\n  File \"/env/pkg/z.py\", line 40, in renew\n").Excerpts
	require.NotEmpty(t, got)
	assert.Contains(t, got[0].Ref.Text, "def renew")
	assert.NotContains(t, got[0].Ref.Text, "def beta")
}
