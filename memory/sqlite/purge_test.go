package sqlite

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
)

var leakPattern = regexp.MustCompile(`hush\d+`)

func leaks(t *testing.T, path string) (count int) {
	for _, content := range files(t, path) {
		count += len(leakPattern.FindAllString(content, -1))
	}
	return count
}

func TestPurgeLeavesNoBytes(t *testing.T) {
	path := newPath(t)
	s, bystander := open(t, path), open(t, path)

	// Random keys and sizes make SQLite move the secrets from page to page.
	random := rand.New(rand.NewPCG(1, 1))
	var purges []journal.Record
	var cleanFacts []memory.Fact
	for round := range 60 {
		var records []journal.Record
		var facts []memory.Fact
		for i := range 50 {
			id, word := fmt.Sprint(round, "-", i), fmt.Sprint(random.Uint64(), "word")
			if i%5 == 0 {
				word += fmt.Sprint("hush", random.Uint64())
				purges, cleanFacts = append(purges, note(id, "clean")), append(cleanFacts, fact(id, 2, "clean"))
			}
			r := note(id, strings.Repeat(word+" ", 1+random.IntN(1+i*i/10)))
			r.Key = word + strings.Repeat("k", random.IntN(200))
			records, facts = append(records, r), append(facts, fact(id, 1, word))
		}
		require.NoError(t, s.Append(t.Context(), batch(records...)))
		put(t, s, facts...)
	}
	require.Len(t, list(t, bystander, "note", journal.Filter{}), 3000)
	require.NotZero(t, leaks(t, path))

	require.NoError(t, s.Append(t.Context(), journal.Batch{Project: "p", Purges: purges}))
	put(t, s, cleanFacts...)
	assert.Zero(t, leaks(t, path))
	assert.Len(t, list(t, bystander, "note", journal.Filter{}), 3000)
	assert.Len(t, search(t, bystander, "clean", 1000), 600)
}

func TestPurgeOfARecordAlone(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	require.NoError(t, s.Append(t.Context(), batch(note("a", "hush1"))))
	require.NoError(t, s.Append(t.Context(), journal.Batch{Project: "p", Purges: []journal.Record{note("a", "clean")}}))
	assert.Zero(t, leaks(t, path))
}

func TestOpenFinishesAnInterruptedPurge(t *testing.T) {
	path := newPath(t)
	s := open(t, path)
	require.NoError(t, s.Append(t.Context(), batch(note("a", "hush1"))))
	// This is the state just after the purge's commit.
	outsider(t, path, "UPDATE records SET body = x''; INSERT INTO scrubs_due DEFAULT VALUES")

	// A reader still needs the old pages. That delays the scrub, but not Open.
	reader := outsider(t, path, "BEGIN; SELECT * FROM records")
	open(t, path)
	require.NotZero(t, leaks(t, path))

	require.NoError(t, reader.Exec("COMMIT"))
	open(t, path)
	assert.Zero(t, leaks(t, path))
}
