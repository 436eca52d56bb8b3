package memorytest_test

import (
	"testing"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/memory/memorytest"
)

// The subtests may share one store, as they would share one server.
func TestSharedStore(t *testing.T) {
	store := ephemeral.New()
	memorytest.TestStore(t, func(*testing.T) memory.Store { return store })
	memorytest.TestJournal(t, func(*testing.T) journal.Store { return store })
}

func Example() {
	var t *testing.T // the argument of your test function
	memorytest.TestStore(t, func(*testing.T) memory.Store { return ephemeral.New() })
	memorytest.TestJournal(t, func(*testing.T) journal.Store { return ephemeral.New() })
}
