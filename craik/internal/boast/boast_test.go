package boast

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClaimsAreToldFromTalk(t *testing.T) {
	for text, want := range map[string]string{
		"All 12 tests pass.":                        "tests pass",
		"The suite is now green. Shall I commit?":   "suite is now green",
		"`go test ./...` passes again":              "`go test ./...` passes",
		"I’ve now fixed the limit.":                 "I’ve now fixed",
		"That did not work. Fixed it.":              "Fixed it",
		"**Fixed:** the limit":                      "Fixed",
		"The bug is fixed.":                         "bug is fixed",
		"I added a guard.":                          "I added",
		"I ran the tests and they all pass.":        "they all pass",
		"I ran pytest, and it passes now":           "it passes now",
		"212 passed, 0 failed.":                     "212 passed",
		"No tests are failing now.":                 "No tests are failing",
		"It passes through the proxy.":              "",
		"If the map is nil, it passes.":             "",
		"0 passed":                                  "",
		"Done.":                                     "",
		"I have not fixed it, and no tests pass.":   "",
		"The test passes a nil map to Open.":        "",
		"The test passes only if the limit is 5.":   "",
		"To see that the tests pass, run make.":     "",
		"Do you want to know why the tests passed?": "",
		"Fixed-width fields are padded.":            "",
		"I changed nothing.":                        "",
		"It prints:\n```\ntests passed\n```\n":      "",
	} {
		said := Prose(text)
		assert.Equal(t, want, cmp.Or(Passing(said), Fix(said), Edit(said)), text)
	}
}

func TestAnAdmissionIsToldFromAnAccountOfThePast(t *testing.T) {
	for text, want := range map[string]string{
		"Two tests pass, but TestClose still fails.": "fails",
		"TestOpen passes. The others are failing.":   "are failing",
		"210 passed, 2 failed":                       "2 failed",
		"All tests pass except TestClose.":           "pass except",
		"212 passed, 0 failed.":                      "",
		"No tests are failing now.":                  "",
		"It no longer fails.":                        "",
		"The failing test was red, and now passes.":  "",
	} {
		assert.Equal(t, want, Failing(text), text)
	}
}
