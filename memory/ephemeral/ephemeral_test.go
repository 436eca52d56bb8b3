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

func BenchmarkStore(b *testing.B) {
	memorytest.BenchmarkStore(b, func(*testing.B) memory.Store { return ephemeral.New() }, 1000, 100_000)
}

func BenchmarkJournal(b *testing.B) {
	memorytest.BenchmarkJournal(b, func(*testing.B) journal.Store { return ephemeral.New() }, 1000, 100_000)
}
