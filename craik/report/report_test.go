package report_test

import (
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/attest"
	"github.com/craik-sdk/craik-go/craik/graph"
	"github.com/craik-sdk/craik-go/craik/report"
	"github.com/craik-sdk/craik-go/craik/review"
	"github.com/craik-sdk/craik-go/craik/signing"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/executor"
	"github.com/craik-sdk/craik-go/runner/script"
)

var keep = flag.String("keep", "", "a folder in which to leave the pages, to look at them")

// hostile is markup in every language that a report is written in.
const hostile = "</pre></details></title></svg><script>alert(1)</script><img src=x onerror=alert(1)> ![i](x) [a](javascript:x) \"] --> n9[\" ``` \x1b[2J\u202e 数据"

func open(t *testing.T) *craik.Runtime {
	r := testrepo.New(t, testrepo.Files{"notes.txt": hostile + "\n"})
	rt, err := craik.Open(t.Context(), r.Dir, &craik.Options{Home: t.TempDir(), Records: ephemeral.New(), Actor: "user:ada", Counter: func(s string) int { return len(s) / 4 }})
	require.NoError(t, err)
	return rt
}

func render(t *testing.T, rt *craik.Runtime, id string) (page, markdown string) {
	r, err := report.Build(t.Context(), rt, id)
	require.NoError(t, err)
	var h, m strings.Builder
	require.NoError(t, r.HTML(&h))
	require.NoError(t, r.Markdown(&m))
	if *keep != "" {
		require.NoError(t, os.WriteFile(filepath.Join(*keep, path.Base(t.Name())+".html"), []byte(h.String()), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(*keep, path.Base(t.Name())+".md"), []byte(m.String()), 0o600))
	}
	return h.String(), m.String()
}

// inert checks that a page has no element that runs or fetches, and returns its text.
func inert(t *testing.T, page string) string {
	doc, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	var text strings.Builder
	for n := range doc.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
			continue
		}
		assert.NotContains(t, []string{"script", "img", "link", "iframe"}, n.Data)
		for _, a := range n.Attr {
			assert.False(t, strings.HasPrefix(a.Key, "on") || a.Key == "src" || a.Key == "href" && !strings.HasPrefix(a.Val, "#"), a)
		}
	}
	assert.False(t, strings.ContainsAny(page, "\x1b\u202e"))
	return text.String()
}

func TestAllTextStaysText(t *testing.T) {
	rt := open(t)
	cited := []string{"notes.txt:1"}
	out, err := rt.Run(t.Context(), craik.Task{
		Request: "Tidy the notes " + hostile, Grants: []policy.Grant{policy.Write("**")}, Validate: []string{"cat notes.txt"}, Budgets: policy.Budgets{policy.ShellCommands: 9},
	}, script.New(script.Script{
		Steps: []script.Step{{Write: "<img src=x>`\x1b.md", Content: hostile + "\n```\n" + hostile}, {Shell: "curl '" + hostile + "'"}},
		Report: runner.Report{Summary: hostile, Assumptions: []string{hostile}, Questions: []string{hostile},
			Facts: []runner.FactClaim{{Entity: hostile, Relation: "is", Value: hostile, Evidence: cited}}},
	}))
	require.NoError(t, err)
	says := func(name string, verdict runner.Verdict) runner.Adapter {
		return script.New(script.Script{Name: name, Report: runner.Report{Summary: hostile, Review: &runner.Review{
			Verdict: verdict, Evidence: cited, Objections: []runner.Objection{{Message: hostile, Evidence: cited}},
		}}})
	}
	_, err = review.Run(t.Context(), rt, out.TaskID, review.Panel{review.Verifier: says("a", runner.Approve), review.Policy: says("b", runner.RequestChanges)})
	require.NoError(t, err)

	page, markdown := render(t, rt, out.TaskID)
	var rendered strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe())).Convert([]byte(markdown), &rendered))
	for _, text := range []string{inert(t, page), inert(t, rendered.String())} {
		assert.Regexp(t, `(?s)Completed, but a reviewer objects.*The gate refused.*Claims.*Diff.*\+</pre></details>.*shell_commands: 0 of 9.*Shown.*Work graph`, text)
	}

	g, err := graph.Build(t.Context(), rt.Journal(), out.TaskID)
	require.NoError(t, err)
	for line := range strings.Lines(g.Mermaid()) {
		assert.Regexp(t, `^(flowchart RL|  n\d+\["[\pL\d ,/#;]*<br>[\pL\d ,/#;]*"\]|  n\d+ -->\|[a-z ]+\| n\d+)\n$`, line)
	}
	_, statements, _ := strings.Cut(g.DOT(), "box];\n")
	for line := range strings.Lines(strings.TrimSuffix(statements, "}\n")) {
		assert.Regexp(t, `^  n\d+( -> n\d+)? \[label="([^"\\\x00-\x1f]|\\["\\n])*"\];\n$`, line)
	}
}

func TestTheProofLeadsAndThenWhatItRestsOn(t *testing.T) {
	for name, c := range map[string]struct {
		task        craik.Task
		confinement string
	}{
		"free":       {craik.Task{}, "not confined"},
		"validation": {craik.Task{ConfineValidation: true}, "validation only"},
		"confined":   {craik.Task{Profile: policy.Confined}, "confined"},
	} {
		t.Run(name, func(t *testing.T) {
			r := testrepo.New(t, testrepo.Files{"src/limit": "3\n"})
			opts := &craik.Options{Home: t.TempDir(), Actor: "user:ada"}
			if name != "free" {
				opts.Executor = executor.Bubblewrap(testserver.Bubblewrap(t))
			}
			rt, err := craik.Open(t.Context(), r.Dir, opts)
			require.NoError(t, err)
			defer rt.Close()
			c.task.Request, c.task.Grants, c.task.Validate = "Raise the limit", []policy.Grant{policy.Write("src/**")}, []string{"grep -q 5 src/limit"}
			out, err := rt.Run(t.Context(), c.task, script.New(script.Script{Steps: []script.Step{{Write: "src/limit", Content: "5\n"}}}))
			require.NoError(t, err)
			expect := func(attestation string) {
				page, markdown := render(t, rt, out.RunID)
				assert.Regexp(t, `(?s)<h1><b>Proof: demonstrated\. </b>Completed.*old checks.*</header>.*>`+c.confinement+`</dd>.*>`+attestation+`</dd>`, page)
				assert.Regexp(t, `(?s)^## Proof: demonstrated\. .*old checks.*Confinement: \*\*`+c.confinement+`\*\*.*Attestation: \*\*`+attestation+`\*\*`, markdown)
			}
			expect("not signed")

			r.Commit("Raise the limit")
			signer, err := signing.LoadSigner(filepath.Join(t.TempDir(), "key"), "")
			require.NoError(t, err)
			_, err = attest.Sign(t.Context(), rt, "HEAD", signer)
			require.NoError(t, err)
			expect("not checked")
			page, _ := render(t, rt, out.RunID)
			assert.Contains(t, inert(t, page), signer.Identity().Fingerprint)
		})
	}
}

func TestThePageSaysWhyACountIsSmaller(t *testing.T) {
	test := func(pkg, name, body string) string {
		return "package " + pkg + "\n\nimport \"testing\"\n\nfunc Test" + name + "(t *testing.T) { " + body + " }\n"
	}
	r := testrepo.New(t, testrepo.Files{"go.mod": "module m\n", "a/a.go": "package a\n\nvar N = 1\n", "a/a_test.go": test("a", "Old", ""), "b/b_test.go": test("b", "Far", "")})
	r.Write("a/a.go", "package a\n\nvar N = 2\n")
	r.Write("a/a_test.go", test("a", "Old", "if N != 2 { t.Fail() }"))
	rt, err := craik.Open(t.Context(), r.Dir, &craik.Options{Home: t.TempDir(), Actor: "user:ada"})
	require.NoError(t, err)
	defer rt.Close()
	_, err = attest.Prove(t.Context(), rt, "main", &proof.Options{Commands: []string{"go test -vet=off ./..."}, ScratchDir: t.TempDir()})
	require.NoError(t, err)
	id, err := rt.ObviousID(t.Context(), craik.LastWork)
	require.NoError(t, err)
	page, _ := render(t, rt, id)
	assert.Regexp(t, `✓ 1 passed<br><small>near the change</small></td><td class="good">✓ 2 passed</td>`, page)
}

func TestTheAttestationIsWhatTheNoteSays(t *testing.T) {
	r, ctx := testrepo.New(t, testrepo.Files{"limit": "3\n"}), t.Context()
	rt, err := craik.Open(ctx, r.Dir, &craik.Options{Home: t.TempDir(), Actor: "user:ada"})
	require.NoError(t, err)
	defer rt.Close()
	signer, err := signing.LoadSigner(filepath.Join(t.TempDir(), "key"), "")
	require.NoError(t, err)
	signed := func(value string) (runID string) {
		task := craik.Task{Request: "Raise the limit", Grants: []policy.Grant{policy.Write("limit")}, Validate: []string{"grep -q 5 limit"}}
		out, err := rt.Run(ctx, task, script.New(script.Script{Steps: []script.Step{{Write: "limit", Content: value}}}))
		require.NoError(t, err)
		r.Commit("Raise the limit")
		_, err = attest.Sign(ctx, rt, "HEAD", signer)
		require.NoError(t, err)
		return out.RunID
	}
	says := func(runID, want string) {
		t.Helper()
		page, err := report.BuildTrusting(ctx, rt, runID, signing.Trust{}.With(signer))
		require.NoError(t, err)
		var markdown strings.Builder
		require.NoError(t, page.Markdown(&markdown))
		assert.Regexp(t, `Attestation: \*\*`+want, markdown.String())
	}
	red := signed("4\n")
	says(red, `signed as failed, not sent\*`)
	green := signed("5\n")
	says(green, `signed, not sent\*.*this tree passed`)
	says(red, `signed as failed.*HEAD does not have`)

	r.Git("notes", "--ref", "craik", "copy", "--force", "HEAD~^{tree}", "HEAD^{tree}")
	says(green, `not valid\*.*of another tree`)
	r.Git("update-ref", "-d", "refs/notes/craik")
	says(green, `not signed\*.*was signed, but`)
}

func TestFiveThousandReceipts(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector")
	}
	rt := open(t)
	steps := make([]script.Step, 5000)
	for i := range steps {
		if steps[i].Read = "notes.txt"; i%50 == 0 {
			steps[i] = script.Step{Write: fmt.Sprintf(".git/hooks/%d", i)}
		}
	}
	out, err := rt.Run(t.Context(), craik.Task{Request: "Read the notes"}, script.New(script.Script{Steps: steps, Report: runner.Report{Summary: "Read them."}}))
	require.NoError(t, err)
	page, markdown := render(t, rt, out.TaskID)
	assert.Equal(t, 4900, strings.Count(page, "<span>repo.read <code>"))
	assert.Contains(t, page, "<dd>100 of 5000</dd>")
	assert.Less(t, strings.Count(page, "<rect"), 20)
	assert.Less(t, len(markdown), 65_536)
	assert.Contains(t, markdown, "more are in the HTML report")
}
