package ephemeral_test

import (
	"testing"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/memory/ephemeral"
	"github.com/craik-sdk/craik-go/memory/memorytest"
)

func TestStore(t *testing.T) {
	memorytest.TestStore(t, func(*testing.T) memory.Store { return ephemeral.New() })
}

func TestJournal(t *testing.T) {
	memorytest.TestJournal(t, func(*testing.T) journal.Store { return ephemeral.New() })
}
