package web_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/evidencetest"
	"github.com/craik-sdk/craik-go/evidence/web"
)

// A site serves what a test puts on it, and 404 for the rest.
type site struct {
	*httptest.Server
	mu      sync.Mutex
	routes  map[string]http.HandlerFunc
	stalled bool
	asked   []string
}

func newSite(t *testing.T) *site {
	s := &site{routes: map[string]http.HandlerFunc{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		route, stalled := s.routes[r.URL.EscapedPath()], s.stalled
		s.asked = append(s.asked, r.URL.EscapedPath())
		s.mu.Unlock()
		switch {
		case stalled:
			<-r.Context().Done()
		case route == nil:
			http.NotFound(w, r)
		default:
			route(w, r)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) handle(path string, h http.HandlerFunc) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = h
	return s.URL + path
}

func (s *site) put(path, contentType, body string) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

func (s *site) html(path, body string) string { return s.put(path, "text/html; charset=utf-8", body) }

func (s *site) answer(path string, status int, location string) string {
	return s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", location)
		w.WriteHeader(status)
	})
}

func (s *site) stall() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stalled = true
}

// requests returns the paths asked for since it was last called.
func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := s.asked
	s.asked = nil
	return asked
}

func (s *site) allow(_ context.Context, _ string, u *url.URL) error {
	if u.Host != s.Listener.Addr().String() {
		return errors.New("another host")
	}
	return nil
}

func (s *site) source() *web.Source {
	return web.New(&web.Options{Allow: s.allow, Registries: web.Registries{
		Go: s.URL + "/go", NPM: s.URL + "/npm/", PyPI: s.URL, Cargo: "sparse+" + s.URL + "/cargo/",
	}})
}

func pin(t *testing.T, source *web.Source, locator string) (evidence.Ref, error) {
	return source.Pin(t.Context(), evidence.PinRequest{Locator: locator, TaskID: "task_1"})
}

func mustPin(t *testing.T, source *web.Source, locator string) evidence.Ref {
	t.Helper()
	ref, err := pin(t, source, locator)
	require.NoError(t, err)
	return ref
}

func probe(t *testing.T, source *web.Source, ref evidence.Ref) evidence.Probe {
	t.Helper()
	probes, err := source.Probe(t.Context(), evidence.ProbeRequest{Refs: []evidence.Ref{ref}})
	require.NoError(t, err)
	return probes[0]
}

func TestConformance(t *testing.T) {
	for name, fragment := range map[string]string{"pages": "", "passages": "#:~:text=Start,end"} {
		t.Run(name, func(t *testing.T) {
			evidencetest.Run(t, func(t *testing.T) evidencetest.Harness {
				s := newSite(t)
				return evidencetest.Harness{
					Source: s.source(),
					Put: func(item int, content string) string {
						return s.html(fmt.Sprint("/", item), "<p>Start. "+content+" End.") + fragment
					},
					Missing:    s.URL + "/nowhere" + fragment,
					Remove:     func(item int) { s.answer(fmt.Sprint("/", item), http.StatusGone, "") },
					Disconnect: s.Close,
					Stall:      s.stall,
				}
			})
		})
	}
}

func TestAPageIsItsVisibleText(t *testing.T) {
	s := newSite(t)
	const page = `<title> The  guide </title><script nonce="%[1]d">id = %[1]d</script><style>p{}</style><!-- %[1]d -->
		<h1 class="c%[1]d">Limits</h1><p>Ten <b>re</b>tries &amp;
		no&nbsp;more.<p hidden>%[1]d<ul><li>a<li>b</ul>`
	ref := mustPin(t, s.source(), s.html("/", fmt.Sprintf(page, 1))+"#limits")
	assert.Equal(t, "Limits\nTen retries & no more.\na\nb", ref.Text)
	assert.Equal(t, "The guide", ref.Summary)
	assert.Equal(t, evidence.KindWeb, ref.Kind)

	s.html("/", fmt.Sprintf(page, 2))
	assert.Equal(t, evidence.Fresh, probe(t, s.source(), ref).Freshness)
}

func TestContentTypes(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct{ contentType, body, want string }{
		{"text/plain", "\ufeffcafé\r\n<b>two</b>\r\n", "café\n<b>two</b>"},
		{"text/plain; charset=iso-8859-1", "caf\xe9", "café"},
		{"text/html", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/html; charset=utf-8", "\ufeff<p>café", "café"},
		{"application/json", `{"a":"é"}`, `{"a":"é"}`},
		{"application/pdf", "%PDF-1.7\x00\x01", ""},
	} {
		assert.Equal(t, c.want, mustPin(t, s.source(), s.put("/", c.contentType, c.body)).Text, c.contentType)
	}

	long := strings.Repeat("word ", 10000)
	ref := mustPin(t, s.source(), s.put("/", "text/plain", long+"one"))
	assert.Less(t, len(ref.Text), 10000)
	s.put("/", "text/plain", long+"two")
	assert.Equal(t, evidence.Stale, probe(t, s.source(), ref).Freshness, "a change past the quoted start")
}

func TestPassages(t *testing.T) {
	s := newSite(t)
	page := s.html("/", `<p>İstanbul: Version 1.25 allows TEN
		<i>retries</i>, at most.<p>Reads: five. Writes: five tries.<p>最多重试十次。C++ works.`) + "#top:~:text="
	for fragment, want := range map[string]string{
		"ten%20retries":              "TEN retries",
		"ten retries":                "TEN retries",
		"retries%2C%20at":            "retries, at",
		"allows,most":                "allows TEN retries, at most",
		"Writes:-,five,tries":        "five tries",
		"five,-tries":                "five",
		"1.25&text=C++":              "1.25\nC++",
		"重试十次":                       "重试十次",
		"most.%20Reads":              "most. Reads",
		"version%201.2":              "",
		"version%201":                "",
		"25":                         "",
		"etries":                     "",
		"Deletes:-,five":             "",
		"most,allows":                "",
		"ten%20retries&text=missing": "",
		"":                           "",
		"a,b,c":                      "",
		"100%":                       "",
	} {
		ref, err := pin(t, s.source(), page+fragment)
		assert.Equal(t, want, ref.Text, fragment)
		if want == "" {
			assert.ErrorIs(t, err, evidence.ErrUnresolved, fragment)
		}
	}

	kept, lost := mustPin(t, s.source(), page+"ten retries"), mustPin(t, s.source(), page+"five tries")
	s.html("/", "<h1>News</h1><div>It allows TEN retries.</div>")
	s.requests()
	probes, err := s.source().Probe(t.Context(), evidence.ProbeRequest{Refs: []evidence.Ref{kept, lost}})
	require.NoError(t, err)
	assert.Equal(t, evidence.Fresh, probes[0].Freshness)
	assert.Equal(t, evidence.Stale, probes[1].Freshness)
	assert.Len(t, s.requests(), 1, "one fetch serves both passages")
}

func TestNothingIsFetchedWithoutLeave(t *testing.T) {
	s := newSite(t)
	ref := mustPin(t, s.source(), s.html("/", "text"))
	s.requests()
	refusal := errors.New("needs a grant")
	for _, source := range []*web.Source{
		web.New(nil),
		web.New(&web.Options{Registries: web.Registries{NPM: s.URL}}),
		web.New(&web.Options{Registries: web.Registries{NPM: s.URL}, Allow: func(context.Context, string, *url.URL) error { return refusal }}),
	} {
		for _, locator := range []string{ref.Locator, "pkg:npm/left-pad"} {
			_, err := pin(t, source, locator)
			assert.ErrorIs(t, err, evidence.ErrUnavailable)
		}
		assert.Equal(t, evidence.Unknown, probe(t, source, ref).Freshness)
	}
	assert.Empty(t, s.requests())
}

func TestEachRedirectIsAllowedFirst(t *testing.T) {
	s, other := newSite(t), newSite(t)
	var asked []string
	source := web.New(&web.Options{Client: s.Client(), Allow: func(ctx context.Context, taskID string, u *url.URL) error {
		asked = append(asked, taskID+" "+u.Path)
		return s.allow(ctx, taskID, u)
	}})
	s.html("/new", "moved here")
	assert.Equal(t, "moved here", mustPin(t, source, s.answer("/old", http.StatusMovedPermanently, "/new")).Text)
	assert.Equal(t, []string{"task_1 /old", "task_1 /new"}, asked)

	_, err := pin(t, source, s.answer("/away", http.StatusFound, other.html("/", "elsewhere")))
	assert.ErrorIs(t, err, evidence.ErrUnavailable)
	assert.ErrorContains(t, err, "another host")
	assert.Empty(t, other.requests())
}

func TestTroubleIsUnknown(t *testing.T) {
	s := newSite(t)
	ref := mustPin(t, s.source(), s.html("/", "text"))
	for cause, breakSite := range map[string]func(){
		"503":               func() { s.answer("/", http.StatusServiceUnavailable, "") },
		"403":               func() { s.answer("/", http.StatusForbidden, "") },
		"redirects":         func() { s.answer("/", http.StatusFound, "/") },
		"not an http":       func() { s.answer("/", http.StatusFound, "about:blank") },
		"larger than 8 MiB": func() { s.html("/", strings.Repeat("a", 8<<20+1)) },
		"shows no text":     func() { s.html("/", "<script>render()</script>") },
	} {
		breakSite()
		got := probe(t, s.source(), ref)
		assert.Equal(t, evidence.Unknown, got.Freshness, cause)
		assert.Contains(t, got.Reason, cause)
	}

	s.stall()
	got := probe(t, web.New(&web.Options{Allow: s.allow, Timeout: 20 * time.Millisecond}), ref)
	assert.Equal(t, evidence.Unknown, got.Freshness)
	assert.Contains(t, got.Reason, "no answer within 20ms")
}

func TestBadLocators(t *testing.T) {
	s := newSite(t)
	for _, locator := range []string{
		"http:", "https:///path", "http://a b/", strings.Replace(s.html("/", "text"), "//", "//me:"+"letmein@", 1),
		"pkg:", "pkg:npm", "pkg:npm/", "pkg:deb/curl", "pkg:npm/../admin", "pkg:npm/a%2F..%2Fb", "pkg:npm/a b", "pkg:npm/a@^1", "pkg:npm/a@latest",
		"pkg:npm/a?repository_url=x", "pkg:pypi/a/b", "pkg:pypi/a@..", "pkg:cargo/é", "pkg:golang/nodot", "pkg:golang/example.com/m@main",
	} {
		_, err := pin(t, s.source(), locator)
		require.ErrorIs(t, err, evidence.ErrUnresolved, locator)
		assert.NotContains(t, err.Error(), "letmein")
	}
	assert.Empty(t, s.requests())
}
