package sqlite

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
)

var kills = flag.Int("kills", 20, "how many writers TestKilledWriters kills")

func TestMain(m *testing.M) {
	if path := os.Getenv("CRAIK_TEST_WRITE_TO"); path != "" {
		count, _ := strconv.Atoi(os.Args[1])
		fmt.Println("ready")
		_, _ = io.Copy(io.Discard, os.Stdin)
		if err := writeMany(context.Background(), path, count); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// writeMany prints the ID of each write once it is acknowledged. It often closes
// and opens the store, and now and then purges, as those take other locks.
func writeMany(ctx context.Context, path string, count int) error {
	s, err := Open(ctx, path)
	for i := 1; i <= count && err == nil; i++ {
		id := journal.NewID("note")
		if err = writeOne(ctx, s, id); err != nil {
			break
		}
		fmt.Println(id)
		if i%10 == 5 {
			err = s.Append(ctx, journal.Batch{Project: "p", Purges: []journal.Record{note(id, "{}")}})
		}
		if i%3 == 0 && err == nil {
			if err = s.Close(); err == nil {
				s, err = Open(ctx, path)
			}
		}
	}
	return err
}

func writeOne(ctx context.Context, s *Store, id string) error {
	err := journal.Retry(ctx, func() error {
		head := journal.Record{Schema: "head", ID: "head", Version: 1, Body: []byte(id)}
		found, err := s.List(ctx, journal.Query{Project: "p", Schema: "head"})
		if err != nil {
			return err
		}
		if len(found) > 0 {
			head.Version += found[0].Version
		}
		return s.Append(ctx, batch(note(id, "{}"), head))
	})
	if err != nil {
		return err
	}
	return s.Put(ctx, memory.PutRequest{Project: "p", Facts: []memory.Fact{fact(id, 1, "written")}})
}

type writer struct {
	cmd    *exec.Cmd
	start  io.Closer
	stdout *bufio.Reader
	stderr bytes.Buffer
}

// newWriter returns a process that opens the store once start is closed.
func newWriter(t *testing.T, path string, count int) *writer {
	self, err := os.Executable()
	require.NoError(t, err)
	w := &writer{cmd: exec.CommandContext(t.Context(), self, strconv.Itoa(count))}
	w.cmd.Env, w.cmd.Stderr = append(os.Environ(), "CRAIK_TEST_WRITE_TO="+path), &w.stderr
	w.start, err = w.cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := w.cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, w.cmd.Start())
	w.stdout = bufio.NewReader(stdout)
	_, err = w.stdout.ReadString('\n')
	require.NoError(t, err)
	return w
}

func (w *writer) acknowledged(t *testing.T) []string {
	out, err := io.ReadAll(w.stdout)
	require.NoError(t, err)
	_ = w.cmd.Wait()
	require.Empty(t, w.stderr.String())
	return strings.Fields(string(out))
}

// checkWhole wants every acknowledged write, no half of a batch and a sound file.
func checkWhole(t *testing.T, path string, acknowledged []string) {
	s := open(t, path)
	var notes, heads []string
	for _, r := range list(t, s, "note", journal.Filter{}) {
		notes = append(notes, r.ID)
	}
	for _, r := range list(t, s, "head", journal.Filter{FromVersion: 1}) {
		heads = append(heads, string(r.Body))
	}
	assert.Equal(t, notes, heads)
	assert.Subset(t, notes, acknowledged)
	assert.Subset(t, search(t, s, "written", len(notes)), acknowledged)
	require.NoError(t, s.read(t.Context(), func(c *conn) error {
		if err := c.loadFTS(); err != nil {
			return err
		}
		sound, err := c.number("SELECT integrity_check = 'ok' FROM pragma_integrity_check")
		assert.EqualValues(t, 1, sound)
		return err
	}))
	require.NoError(t, s.Close())
}

func TestEightProcesses(t *testing.T) {
	const processes, each = 8, 16
	path := newPath(t)
	var writers []*writer
	for range processes {
		writers = append(writers, newWriter(t, path, each))
	}
	for _, w := range writers {
		require.NoError(t, w.start.Close())
	}
	var acknowledged []string
	for _, w := range writers {
		acknowledged = append(acknowledged, w.acknowledged(t)...)
	}
	require.Len(t, acknowledged, processes*each)
	checkWhole(t, path, acknowledged)
}

func TestKilledWriters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var path string
	var acknowledged []string
	for kill := range *kills {
		within := 60 * time.Millisecond
		if kill%4 == 0 {
			// This one is meant to die while it creates the file.
			path, acknowledged, within = newPath(t), nil, 6*time.Millisecond
		}
		w := newWriter(t, path, 1_000_000)
		require.NoError(t, w.start.Close())
		time.Sleep(time.Duration(random.Int64N(int64(within))))
		require.NoError(t, w.cmd.Process.Kill())
		acknowledged = append(acknowledged, w.acknowledged(t)...)
		checkWhole(t, path, acknowledged)
	}
}
