// Package memorytest checks that a backend keeps the contracts of
// [memory.Store] and [journal.Store], and measures it.
//
// A backend's tests call the suite for each interface that it implements:
//
//	func TestStore(t *testing.T) {
//		memorytest.TestStore(t, func(t *testing.T) memory.Store { return open(t) })
//	}
//
// The function is called once for each subtest, and registers its own clean-up.
// The store need not be empty: every subtest works in projects of its own.
// Package ephemeral is the shortest backend that passes both suites.
package memorytest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

// racers is how many goroutines use a store at once.
const racers = 8

// awkward is text that means something to a query language.
var awkward = []string{
	`'; DROP TABLE records; --`, `"`, `%`, `_`, `\`, `*`, `a OR b`, `NEAR(a b)`, `value:x`, `^a -b +c`, `(`, `{}`,
	`$1 ?`, `a & !b | c:*`, `a/b?c=d#e`, "two\r\nlines", "数据 🙂",
}

func newProject() string { return "example.com/Team/" + journal.NewID("project") }

// explain, when deferred, says which rule a failed test is about.
func explain(t *testing.T, rule string) {
	t.Helper()
	if t.Failed() {
		t.Log("the rule:", rule)
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want one that wraps %q", err, want)
	}
}

// same takes a nil slice for an empty one. It does without go-cmp, whose initialisation
// would delay each hook of a program that links this suite.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	spell := func(v T) string { return strings.ReplaceAll(fmt.Sprintf("%#v", v), "(nil)", "{}") }
	if got, want := spell(got), spell(want); got != want {
		t.Errorf("%s:\n got %.4000s\nwant %.4000s", what, got, want)
	}
}

func cancelled(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}
