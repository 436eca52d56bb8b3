// Package attest makes a proof travel. [Sign] puts what Craik observed of a commit's tree into a
// signed git note, and [Verify] reads it in any clone, with no home and no runtime.
//
// An attestation is an in-toto Statement with the Test Result predicate, in a DSSE envelope. Its subject
// is the tree, so it outlives a new message, a squash or a rebase that leaves the tree as it is. It shows
// that the holder of a key says Craik saw this, and no more: whoever has the key can sign anything.
//
// # Format
//
// The subject is the gitTree, and the [Observation] is the annotations of the configuration that
// is named craik.observation.v1. Its commands and names are redacted. The envelope is one line of
// the tree's note in refs/notes/craik, and a note may have 4 MiB. Other verifiers take the key
// from [signing.Signer.PublicPEM]. Cosign needs --check-claims=false, as it compares only SHA-256
// subjects.
package attest

import (
	"context"
	"fmt"
	"time"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/notes"
	"github.com/craik-sdk/craik-go/craik/signing"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Attestation is an observation, and who signed it.
type Attestation struct {
	Signer signing.Identity `json:"signer"`
	// Tree is git's name for the tree.
	Tree string `json:"tree"`
	Observation
}

// Observation is what Craik saw of a tree. It holds no prompt, output, message or local path.
type Observation struct {
	At time.Time `json:"observed_at"`
	// Passed says that the validation let the tree through and no finding blocks it.
	Passed bool `json:"passed"`
	// Base is the commit that the change was proved against. BaseChanged says that there was uncommitted work on it.
	Base        string `json:"base,omitempty"`
	BaseChanged bool   `json:"base_changed,omitempty"`
	// Commands are the validation. A path outside the tree is cut to its last part.
	Commands []string    `json:"commands"`
	Level    proof.Level `json:"level"`
	// Accepted says that a person let a refuted proof through.
	Accepted bool          `json:"accepted,omitempty"`
	Trials   []proof.Trial `json:"trials"`
	// Tests has the checks that bear on the level, without their output.
	Tests    []proof.Test `json:"tests"`
	Findings []Finding    `json:"findings"`
	// Confined says that the agent's commands were, and ValidationConfined that the validation was.
	Confined           bool `json:"confined"`
	ValidationConfined bool `json:"validation_confined"`
	// Envelope is the digest of the authority with which the run began. It and Runner are empty after [Prove].
	Envelope string `json:"envelope_digest,omitempty"`
	Runner   Runner `json:"runner,omitzero"`
	// Checkpoint is the signer's ledger when the tree had been checked.
	Checkpoint Checkpoint `json:"checkpoint"`
}

// Finding is an [evidence.Finding] without its words, which may quote a prompt or an agent.
type Finding struct {
	Kind     evidence.FindingKind `json:"kind"`
	Severity evidence.Severity    `json:"severity"`
	// Paths has the files of the tree that it names.
	Paths []string `json:"paths,omitempty"`
}

// Runner names the agent that did the work.
type Runner struct {
	ID      string `json:"id"`
	Mode    string `json:"mode"`
	Version string `json:"version,omitempty"`
	Model   string `json:"model,omitempty"`
}

// Checkpoint is a [receipt.Checkpoint] without the project's name, which may be a local path.
type Checkpoint struct {
	Size int64  `json:"size"`
	Root string `json:"root_hash"`
}

// signAction is that of the receipt of a signing, whose target is the tree.
const signAction = "tree.attest"

// Sign attests a commit's tree, and stores that in the repository's notes, from which package team
// sends it. It signs the last check of that very tree, a failed one too; one that proved a change comes
// before any that only found the tree as it was. Signing the same again changes nothing.
//
// The error wraps [policy.ErrRefused] if no run, conversation or [Prove] has checked the tree,
// if the ledger does not verify, or if the runtime's actor is not a person.
//
// It looks among the last 200 runs and 200 verifications. A tree that was checked with an
// untracked file in it is another tree, unless git ignores the file, or the validation or the
// set-up of an agent's hooks made it.
func Sign(ctx context.Context, rt *craik.Runtime, commit string, signer *signing.Signer) (*Attestation, error) {
	if !rt.Actor().IsUser() {
		return nil, fmt.Errorf("%w: only a person can attest, and %q is none", policy.ErrRefused, rt.Actor())
	}
	root := rt.Repo().Root()
	commit, tree, err := resolve(ctx, root, commit)
	if err != nil {
		return nil, err
	}
	c, err := lastCheck(ctx, rt, commit)
	if err != nil {
		return nil, err
	}
	if ledger, err := rt.Receipts().Verify(ctx); err != nil {
		return nil, err
	} else if !ledger.OK {
		return nil, fmt.Errorf("%w: the ledger does not verify: %s", policy.ErrRefused, ledger.Problem)
	}
	a := &Attestation{Signer: signer.Identity(), Tree: tree}
	if a.Observation, err = c.observation(ctx, rt, commit); err != nil {
		return nil, err
	}
	statement, err := a.statement()
	if err != nil {
		return nil, err
	}
	sealed, err := signer.Seal(ctx, notes.PayloadType, statement)
	if err != nil {
		return nil, err
	}
	if err := notes.Add(ctx, root, tree, string(sealed)); err != nil {
		return nil, fmt.Errorf("store the attestation: %w", err)
	}
	return a, rt.Receipts().Append(ctx, receipt.Step(rt.Actor(), signAction, tree, fmt.Sprintf("%s, signed by %s", a.Level, a.Signer.Fingerprint)).For(c.Header))
}

func resolve(ctx context.Context, dir, name string) (commit, tree string, err error) {
	if commit, err = git.Value(ctx, dir, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}"); err != nil {
		return "", "", err
	} else if commit == "" {
		return "", "", fmt.Errorf("%q is no commit of this repository", name)
	}
	tree, err = git.Value(ctx, dir, "rev-parse", "--verify", commit+"^{tree}")
	return commit, tree, err
}
