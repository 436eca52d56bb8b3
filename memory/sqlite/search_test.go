package sqlite

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/memory"
)

func TestSearchBeyondItsBudget(t *testing.T) {
	// Each colour alone has more facts than a search may read. The best answers
	// are the oldest and the longest, so neither age nor size brings them up.
	facts := []memory.Fact{
		fact("both", 1, "red green padded out"),
		fact("rare and red", 1, "zebra red padded out"),
		fact("rare", 1, "zebra"),
	}
	for i := range 5 * baseEntries {
		facts = append(facts, fact(fmt.Sprint(i), 1, []string{"red", "green"}[i%2]))
	}
	s := open(t, newPath(t))
	put(t, s, facts...)

	assert.Equal(t, []string{"both"}, search(t, s, "green red", 1))
	assert.Equal(t, []string{"rare and red", "rare"}, search(t, s, "green red zebra", 2))
	assert.Len(t, search(t, s, "green red zebra", 10), 10)
	assert.Len(t, search(t, s, "red", 10), 10)
	require.Len(t, search(t, s, "zebra padded", math.MaxInt), 3)
}
