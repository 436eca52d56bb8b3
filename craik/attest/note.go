package attest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/notes"
	"github.com/craik-sdk/craik-go/craik/internal/verification"
	"github.com/craik-sdk/craik-go/craik/signing"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
)

// mostCompared is how many attested trees are compared with one that was checked.
const mostCompared = 20

// Note is what this clone's git notes say of a tree that was checked. Its Tree is empty if that was never attested.
type Note struct {
	Verification
	// Strangers are the signers whom the note names, and the trust does not.
	Strangers []signing.Identity
	// Empty says that the note is gone, although the ledger has its signing.
	Empty bool
	// Sent says that the remote, as last seen, has all of it. AtHead says that HEAD has its tree.
	Sent, AtHead bool
}

// NoteOf returns what [Verify] would find, with no network, of the tree that a run or a [Prove] with that ID
// checked. It looks among the trees that were signed for the run, and the first 200 commits since its own.
func NoteOf(ctx context.Context, rt *craik.Runtime, id string, trust signing.Trust) (*Note, error) {
	root, n := rt.Repo().Root(), &Note{}
	tree, err := attestedTree(ctx, rt, id)
	if tree == "" {
		return n, err
	}
	own, ownErr := notes.Read(ctx, root, notes.Ref, tree)
	sent, sentErr := notes.Read(ctx, root, notes.Fetched, tree)
	if err := cmp.Or(ownErr, sentErr); errors.Is(err, notes.ErrTooLarge) {
		n.skip("It was not read: %v.", err)
	} else if err != nil {
		return nil, err
	}
	head, _ := git.Value(ctx, root, "rev-parse", "--quiet", "--verify", "HEAD^{tree}") // A new branch has none.
	n.Tree, n.AtHead, n.Empty, n.Sent = tree, head == tree, len(own)+len(sent)+len(n.Skipped) == 0, len(lists.Union(sent, own)) == len(lists.Union(sent))
	for _, sealed := range lists.Sorted(append(own, sent...)) {
		if _, signer, err := trust.Open(ctx, notes.PayloadType, []byte(sealed)); errors.Is(err, signing.ErrUntrusted) {
			n.Strangers = lists.AddOnce(n.Strangers, signer)
		} else {
			n.read(ctx, trust, sealed, func(Attestation) error { return nil })
		}
	}
	n.judge("")
	return n, ctx.Err()
}

// attestedTree returns git's name for the tree that was checked, if that has a note or once had.
func attestedTree(ctx context.Context, rt *craik.Runtime, id string) (string, error) {
	root, signed := rt.Repo().Root(), ""
	c, err := checkOf(ctx, rt.Journal(), id)
	if err != nil || c.Tree.Tree == "" {
		return "", err
	}
	if c.run != nil {
		receipts, err := rt.Receipts().List(ctx, journal.Filter{RunID: id})
		if err != nil {
			return "", err
		}
		for _, r := range receipts {
			if r.Action == signAction {
				signed = r.Target
			}
		}
	}
	noted := map[string]bool{}
	for _, ref := range []string{notes.Ref, notes.Fetched} {
		list, err := git.Run(ctx, root, "notes", "--ref", ref, "list")
		if err != nil {
			return "", err
		}
		for _, line := range text.Lines(string(list)) {
			_, tree, _ := strings.Cut(line, " ")
			noted[tree] = true
		}
	}
	compared := 0
	for commit, tree := range commitsFrom(ctx, root, c) {
		if !noted[tree] && tree != signed || compared == mostCompared {
			continue
		}
		compared++
		if differing, err := c.differences(ctx, rt.Repo(), commit); err == nil && len(differing) == 0 {
			return tree, nil
		}
	}
	// An open conversation has moved on from what was signed. Otherwise the commit is on no branch any more.
	if c.run != nil && c.run.ConversationID != "" {
		signed = ""
	}
	return signed, ctx.Err()
}

// commitsFrom yields, with their trees, the commit on which a check was made and those that came later, oldest first.
func commitsFrom(ctx context.Context, root string, c *check) func(yield func(commit, tree string) bool) {
	return func(yield func(commit, tree string) bool) {
		args := []string{"rev-list", "--reverse", "--format=%H %T", "--branches", "--remotes", "HEAD"}
		// A snapshot of another clone, or on a commit that is gone, leads to none.
		head, _ := c.Tree.Head()
		if head != "" {
			args = append(args, "--not", head+"^@")
		}
		list, _ := git.Run(ctx, root, append(args, "--")...)
		lines := slices.DeleteFunc(text.Lines(string(list)), func(line string) bool { return strings.HasPrefix(line, "commit ") })
		for _, line := range lines[:min(len(lines), mostRecent)] {
			if commit, tree, _ := strings.Cut(line, " "); !yield(commit, tree) {
				return
			}
		}
	}
}

func checkOf(ctx context.Context, j *journal.Journal, id string) (*check, error) {
	stored, err := journal.Last[verification.Record](ctx, j, journal.Filter{IDs: []string{id}})
	if stored != nil {
		return &check{Record: *stored}, nil
	} else if err != nil {
		return nil, err
	}
	run, err := journal.Get[craik.Run](ctx, j, id)
	if err != nil {
		return nil, err
	}
	return checkOfRun(run), nil
}
