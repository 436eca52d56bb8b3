package receipt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/internal/turns"
)

// Checkpoint is a signed note of the ledger's size and root hash. Kept outside
// the store, it shows later that nothing up to that point was cut or rebuilt.
type Checkpoint string

// ParseCheckpoint reads a saved checkpoint: the note itself, Markdown that ends with
// it in a code block, or a JSON object that has it as "checkpoint", such
// as a handoff, or has such a "handoff".
func ParseCheckpoint(data []byte) (Checkpoint, error) {
	saved := strings.TrimSpace(text.Decode(data))
	if strings.HasPrefix(saved, "{") {
		var carrier struct {
			Checkpoint string
			Handoff    struct{ Checkpoint string }
		}
		if err := json.Unmarshal([]byte(saved), &carrier); err != nil {
			return "", fmt.Errorf("not a checkpoint: %w", err)
		}
		saved = cmp.Or(carrier.Checkpoint, carrier.Handoff.Checkpoint)
	}
	if at := strings.LastIndex(saved, "\n"+originPrefix); at >= 0 && strings.HasSuffix(saved, "```") {
		saved = strings.TrimSpace(strings.TrimSuffix(saved[at:], "```"))
	}
	if !strings.HasPrefix(saved, originPrefix) {
		return "", fmt.Errorf("not a checkpoint: it does not start with %q", originPrefix)
	}
	lines := lists.Map(text.Lines(saved), strings.TrimSpace)
	return Checkpoint(strings.Join(lines, "\n") + "\n"), nil
}

const originPrefix = "craik/"

// statement is what a checkpoint says, in the layout that transparency logs share.
type statement struct {
	origin string
	tree   tlog.Tree
	// extension is an optional last line.
	extension string
}

func (l *Ledger) origin() string { return originPrefix + url.PathEscape(l.journal.Project()) }

func (l *Ledger) sign(tree tlog.Tree, extension string) (Checkpoint, error) {
	body := fmt.Sprintf("%s\n%d\n%s\n", l.origin(), tree.N, tree.Hash)
	if extension != "" {
		body += extension + "\n"
	}
	signer, err := l.signer()
	if err != nil {
		return "", err
	}
	signed, err := note.Sign(&note.Note{Text: body}, signer)
	return Checkpoint(signed), err
}

var errBadSignature = errors.New("the checkpoint was changed, or another key signed it")

func (c Checkpoint) open(publicKey string) (statement, error) {
	verifier, err := note.NewVerifier(strings.TrimSpace(publicKey))
	if err != nil {
		return statement{}, fmt.Errorf("the public key: %w", err)
	}
	opened, err := note.Open([]byte(c), note.VerifierList(verifier))
	if err != nil {
		return statement{}, errBadSignature
	}
	lines := append(text.Lines(opened.Text), "", "", "")
	size, sizeErr := strconv.ParseInt(lines[1], 10, 64)
	root, rootErr := tlog.ParseHash(lines[2])
	if sizeErr != nil || rootErr != nil {
		return statement{}, errors.New("the signed note is not a checkpoint")
	}
	return statement{origin: lines[0], tree: tlog.Tree{N: size, Hash: root}, extension: lines[3]}, nil
}

// frontier is the right edge of a Merkle tree: the roots of its complete
// subtrees, largest first. It is enough to go on adding leaves.
type frontier struct {
	Size  int64       `json:"size"`
	Peaks []tlog.Hash `json:"peak_hashes"`
}

func (f *frontier) add(hash tlog.Hash) {
	for carry := f.Size; carry&1 == 1 && len(f.Peaks) > 0; carry >>= 1 {
		last := len(f.Peaks) - 1
		hash, f.Peaks = tlog.NodeHash(f.Peaks[last], hash), f.Peaks[:last]
	}
	f.Peaks = append(f.Peaks, hash)
	f.Size++
}

func (f *frontier) tree() tlog.Tree {
	tree := tlog.Tree{N: f.Size}
	for i, peak := range slices.Backward(f.Peaks) {
		if i < len(f.Peaks)-1 {
			peak = tlog.NodeHash(peak, tree.Hash)
		}
		tree.Hash = peak
	}
	return tree
}

// mark stores a checkpoint's frontier, so that the next need not start over.
type mark struct {
	journal.Header
	frontier
}

const markSchema journal.Schema = "craik.ledger_checkpoint"

func (m *mark) Label() journal.Label { return journal.Label{Schema: markSchema} }

// Checkpoint signs the ledger as it stands. It reads only what was added since the last
// one, and does not verify it. Keep the result where those who can write the store
// cannot.
func (l *Ledger) Checkpoint(ctx context.Context) (Checkpoint, error) {
	var tree tlog.Tree
	var err error
	gaveUp := l.checkpoints.Do(ctx, struct{}{}, func(turns.Take[struct{}]) { tree, err = l.advanceMark(ctx) })
	if err := cmp.Or(gaveUp, err); err != nil {
		return "", err
	}
	return l.sign(tree, "")
}

// advanceMark returns the whole tree, and stores its mark if it has grown.
func (l *Ledger) advanceMark(ctx context.Context) (tlog.Tree, error) {
	last, err := journal.Last[mark](ctx, l.journal, journal.Filter{})
	if err != nil {
		return tlog.Tree{}, err
	}
	next := &mark{Header: journal.Header{ID: journal.NewID("ckpt")}}
	if last != nil {
		next.frontier = last.frontier
	}
	start := next.Size
	for leaf, err := range l.leaves(ctx, start) {
		if err != nil {
			return tlog.Tree{}, err
		}
		next.add(leaf.hash())
	}
	if next.Size > start {
		err = l.journal.Append(ctx, next)
	}
	return next.tree(), err
}

// leaves walks the log, skipping the given number of leaves.
func (l *Ledger) leaves(ctx context.Context, skip int64) iter.Seq2[*leaf, error] {
	return journal.All[leaf](ctx, l.journal, journal.Filter{IDs: []string{leafID}, FromVersion: int(skip) + 1})
}
