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
