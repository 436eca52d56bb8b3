package web_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/web"
)

func TestPackages(t *testing.T) {
	s := newSite(t)
	for path, body := range map[string]string{
		"/npm/left-pad":                         `{"name":"left-pad","dist-tags":{"latest":"1.3.0"},"versions":{"1.2.0":{"dist":{}},"1.3.0":{}}}`,
		"/npm/@acme%2fcore":                     `{"name":"@acme/core","dist-tags":{"latest":"2.0.0"}}`,
		"/npm/gone":                             `{"name":"gone","time":{"unpublished":{}}}`,
		"/pypi/my-lib/json":                     `{"info":{"version":"3.1"}}`,
		"/pypi/my-lib/3.0/json":                 `{"info":{"version":"3.0","yanked":true}}`,
		"/go/example.com/!big/m/@latest":        `{"Version":"v1.4.0"}`,
		"/go/example.com/!big/m/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/go/example.com/listed/@v/list":        "v1.10.0\nv1.11.0-rc.1\nv1.9.0\n",
		"/cargo/my/_c/my_crate":                 `{"vers":"1.0.0"}` + "\n" + `{"vers":"1.1.0","yanked":true}` + "\n" + `{"vers":"0.9.1"}` + "\n",
		"/cargo/3/a/abc":                        `{"vers":"0.1.0-beta.1"}`,
		"/cargo/1/a":                            `{"vers":"0.1.0","yanked":true}`,
	} {
		s.put(path, "application/json", body)
	}
	for locator, want := range map[string]string{
		"pkg:npm/left-pad":                    "The npm package left-pad exists, and its latest version is 1.3.0.",
		"pkg:npm/left-pad@1.2.0":              "Version 1.2.0 of the npm package left-pad exists.",
		"pkg:npm/left-pad@9.0.0":              "Version 9.0.0 of the npm package left-pad does not exist.",
		"pkg:npm/%40acme/core":                "The npm package @acme/core exists, and its latest version is 2.0.0.",
		"PKG:NPM/@acme/core":                  "The npm package @acme/core exists, and its latest version is 2.0.0.",
		"pkg:npm/gone":                        "The npm package gone exists and has no current version.",
		"pkg:npm/free":                        "The npm package free does not exist.",
		"pkg:pypi/My_.Lib":                    "The pypi package my-lib exists, and its latest version is 3.1.",
		"pkg:pypi/my-lib@3.0":                 "Version 3.0 of the pypi package my-lib exists and is yanked.",
		"pkg:pypi/free":                       "The pypi package free does not exist.",
		"pkg:golang/example.com/Big/m":        "The golang package example.com/Big/m exists, and its latest version is v1.4.0.",
		"pkg:golang/example.com/Big/m@v1.0.0": "Version v1.0.0 of the golang package example.com/Big/m exists.",
		"pkg:golang/example.com/listed":       "The golang package example.com/listed exists, and its latest version is v1.10.0.",
		"pkg:golang/example.com/free":         "The golang package example.com/free does not exist.",
		"pkg:cargo/My-Crate":                  "The cargo package my-crate exists, and its latest version is 1.0.0.",
		"pkg:cargo/my_crate@1.1.0":            "Version 1.1.0 of the cargo package my_crate exists and is yanked.",
		"pkg:cargo/abc":                       "The cargo package abc exists, and its latest version is 0.1.0-beta.1.",
		"pkg:cargo/a":                         "The cargo package a exists and has no current version.",
		"pkg:cargo/free":                      "The cargo package free does not exist.",
	} {
		ref := mustPin(t, s.source(), locator)
		assert.Equal(t, want, ref.Text)
		assert.Equal(t, evidence.KindPackage, ref.Kind)
		assert.Equal(t, evidence.Fresh, probe(t, s.source(), ref).Freshness, locator)
	}
}

func TestAFreeNameGoesStaleWhenItIsTaken(t *testing.T) {
	s := newSite(t)
	free := mustPin(t, s.source(), "pkg:npm/widget")
	s.put("/npm/widget", "application/json", `{"name":"widget","dist-tags":{"latest":"1.0.0"}}`)
	got := probe(t, s.source(), free)
	assert.Equal(t, evidence.Stale, got.Freshness)
	assert.Contains(t, got.Text, "latest version is 1.0.0")

	first := mustPin(t, s.source(), "pkg:npm/widget")
	s.put("/npm/widget", "application/json", `{"name":"widget","dist-tags":{"latest":"1.0.0","next":"2.0.0-rc.1"}}`)
	assert.Equal(t, evidence.Fresh, probe(t, s.source(), first).Freshness)
	s.put("/npm/widget", "application/json", `{"name":"widget","dist-tags":{"latest":"2.0.0"}}`)
	assert.Equal(t, evidence.Stale, probe(t, s.source(), first).Freshness)
}

func TestOnlyTheRegistryCanSayThatANameIsFree(t *testing.T) {
	s := newSite(t)
	for locator, path := range map[string]string{
		"pkg:npm/x": "/npm/x", "pkg:pypi/x": "/pypi/x/json", "pkg:cargo/x": "/cargo/1/x", "pkg:golang/example.com/x": "/go/example.com/x/@latest",
	} {
		_, err := pin(t, web.New(&web.Options{Allow: s.allow}), locator)
		assert.ErrorIs(t, err, evidence.ErrUnavailable, "no registry is configured")

		s.html(path, "<h1>Sign in</h1>")
		_, err = pin(t, s.source(), locator)
		assert.ErrorIs(t, err, evidence.ErrUnavailable, locator)

		s.answer(path, http.StatusUnauthorized, "")
		_, err = pin(t, s.source(), locator)
		assert.ErrorIs(t, err, evidence.ErrUnavailable, locator)
	}

	s.handle("/go/example.com/slow/@latest", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "not found: fetch timed out", http.StatusNotFound)
	})
	_, err := pin(t, s.source(), "pkg:golang/example.com/slow")
	assert.ErrorIs(t, err, evidence.ErrUnavailable)
}

func TestARegistrysPasswordIsSentAndNeverShown(t *testing.T) {
	s := newSite(t)
	s.handle("/x", func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		assert.Equal(t, "letmein", password)
		w.WriteHeader(http.StatusBadGateway)
	})
	source := web.New(&web.Options{
		Registries: web.Registries{NPM: strings.Replace(s.URL, "//", "//me:"+"letmein@", 1)},
		Allow: func(ctx context.Context, taskID string, u *url.URL) error {
			assert.Nil(t, u.User)
			return s.allow(ctx, taskID, u)
		},
	})
	_, err := pin(t, source, "pkg:npm/x")
	require.ErrorContains(t, err, "502")
	assert.NotContains(t, err.Error(), "letmein")
}
