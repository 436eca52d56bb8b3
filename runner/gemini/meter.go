package gemini

import (
	"encoding/json"
	"io"
	"os"
	"sync"

	"github.com/craik-sdk/craik-go/runner"
)

// meter counts tokens. The program's output has them only when it ends, which
// is too late for a budget, so until then they are read from its transcripts.
type meter struct {
	mu sync.Mutex
	// total is what ended processes reported, plus the replies counted since.
	total, settled runner.Usage
	counted        map[string]bool
	offsets        map[string]int64
}

func newMeter() *meter { return &meter{counted: map[string]bool{}, offsets: map[string]int64{}} }

func (m *meter) name(model string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.total.Model, m.settled.Model = model, model
}

// read counts what is new in a transcript. If it cannot, settle still will.
func (m *meter) read(path string) runner.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scan(path)
	return m.total
}

func (m *meter) scan(path string) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	start := m.offsets[path]
	for dec := json.NewDecoder(io.NewSectionReader(f, start, 1<<62)); ; {
		var reply struct {
			ID     string
			Tokens *struct{ Input, Total int }
		}
		if dec.Decode(&reply) != nil {
			return
		}
		m.offsets[path] = start + dec.InputOffset()
		if reply.Tokens != nil && !m.counted[reply.ID] {
			m.counted[reply.ID] = true
			m.total.InputTokens += reply.Tokens.Input
			m.total.OutputTokens += reply.Tokens.Total - reply.Tokens.Input
		}
	}
}

// settle replaces the count for a process with the one that it ended with.
func (m *meter) settle(input, output int) runner.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	for path := range m.offsets {
		m.scan(path) // The next process must not count these replies again.
	}
	m.settled.InputTokens += input
	m.settled.OutputTokens += output
	m.total = m.settled
	return m.total
}
