package prompt

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// Counter returns the number of tokens in some text. A [Compiler] gives it runs of
// whole lines and adds up the answers, so one that estimates should round up.
type Counter func(text string) int

func vocabulary() Counter {
	load := sync.OnceValue(codec.NewO200kBase)
	return func(text string) int {
		n, err := load().Count(text)
		if err != nil {
			// No token is shorter than a byte.
			return len(text)
		}
		return n
	}
}

// NewCounter returns a counter for the o200k vocabulary, which it loads when it first
// needs it. Other vendors' counts differ somewhat. It is safe for concurrent use.
//
// Unless cache is empty it keeps counts in that folder, by the hash of the text, which
// spares short-lived processes the loading. Whatever happens to the folder costs only time.
func NewCounter(cache string) Counter {
	if cache == "" {
		return vocabulary()
	}
	c := &countFile{path: filepath.Join(cache, "o200k.counts"), count: vocabulary()}
	return c.lookUp
}

// An entry of a count file is the start of a hash, a count and their checksum.
const (
	keySize   = 12
	entrySize = keySize + 8
	// mostEntries is some hundred prompts' worth. A fuller file is begun again.
	mostEntries = 8192
)

type countKey [keySize]byte

type countFile struct {
	path  string
	count Counter

	mu sync.Mutex
	// known is nil until the file has been read.
	known map[countKey]int
}

func (c *countFile) lookUp(text string) int {
	sum := sha256.Sum256([]byte(text))
	key := countKey(sum[:keySize])
	c.mu.Lock()
	if c.known == nil {
		c.read()
	}
	n, ok := c.known[key]
	c.mu.Unlock()
	if !ok {
		n = c.count(text)
		c.add(key, n)
	}
	return n
}

func (c *countFile) read() {
	data, _ := os.ReadFile(c.path)
	c.known = make(map[countKey]int, min(len(data)/entrySize, mostEntries))
	for entry := range slices.Chunk(data, entrySize) {
		if len(entry) < entrySize || len(data) > mostEntries*entrySize ||
			crc32.ChecksumIEEE(entry[:keySize+4]) != binary.BigEndian.Uint32(entry[keySize+4:]) {
			c.forget()
			return
		}
		c.known[countKey(entry)] = int(binary.BigEndian.Uint32(entry[keySize:]))
	}
}

func (c *countFile) forget() {
	clear(c.known)
	_ = os.Remove(c.path)
}

func (c *countFile) add(key countKey, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.known) >= mostEntries {
		c.forget()
	}
	c.known[key] = n
	entry := binary.BigEndian.AppendUint32(key[:], uint32(n))
	_ = os.MkdirAll(filepath.Dir(c.path), 0o700)
	if f, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = f.Write(binary.BigEndian.AppendUint32(entry, crc32.ChecksumIEEE(entry)))
		_ = f.Close()
	}
}
