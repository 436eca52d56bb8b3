package proc

import (
	"bytes"
	"strings"
	"sync"
)

const tailSize = 8 << 10

// Tail keeps the last 8 KB that were written to it. It is safe for concurrent use.
type Tail struct {
	mu sync.Mutex
	// kept has one byte more than is shown, which tells whether a line starts there.
	kept []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-tailSize-1):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize-1):]
	return len(p), nil
}

// String returns the text from the start of a line, so that it never begins
// with the unrecognisable half of a secret. A last line that is too long by
// itself is given from the start of a word.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := t.kept
	if len(kept) > tailSize {
		cut := bytes.IndexByte(kept[:tailSize], '\n')
		if cut < 0 {
			cut = max(0, bytes.IndexAny(kept[:tailSize], " \t\r"))
		}
		kept = kept[cut+1:]
	}
	return strings.ToValidUTF8(string(kept), "\uFFFD")
}
