package receipt

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/mod/sumdb/note"

	"github.com/craik-sdk/craik-go/internal/privatefile"
)

// Key signs a ledger's checkpoints.
type Key struct {
	// Private is the secret half. Public is all that an auditor needs.
	Private, Public string
}

// NewKey makes an Ed25519 key in the format of [note.GenerateKey].
func NewKey() (Key, error) {
	private, public, err := note.GenerateKey(rand.Reader, "craik")
	return Key{Private: private, Public: public}, err
}

// Check returns an error unless both halves are sound and belong together.
func (k Key) Check() error {
	_, err := k.signer()
	return err
}

func (k Key) signer() (note.Signer, error) {
	signer, err := note.NewSigner(k.Private)
	if err != nil {
		return nil, fmt.Errorf("the ledger's private key: %w", err)
	}
	verifier, err := k.verifier()
	if err != nil {
		return nil, err
	}
	if verifier.KeyHash() != signer.KeyHash() {
		return nil, errors.New("the ledger's public key does not belong to its private key")
	}
	return signer, nil
}

func (k Key) verifier() (note.Verifier, error) {
	verifier, err := note.NewVerifier(k.Public)
	if err != nil {
		return nil, fmt.Errorf("the ledger's public key: %w", err)
	}
	return verifier, nil
}

// LoadKey returns the key in a file. If there is none it makes one, private to the user.
func LoadKey(path string) (key Key, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = NewKey(); err != nil {
			return key, err
		}
		data, _ = json.Marshal(key) // Two strings always encode.
		if err := privatefile.Create(path, data); err != nil {
			return Key{}, fmt.Errorf("make the ledger's key: %w", err)
		}
		// Another process may have been first.
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return Key{}, fmt.Errorf("read the ledger's key: %w", err)
	}
	if err := json.Unmarshal(data, &key); err != nil || key.Private == "" {
		return Key{}, fmt.Errorf("the ledger's key %s is damaged: restore it from a backup", path)
	}
	return key, nil
}

// Keyring is an optional interface of a journal's store that several machines
// share, and that therefore keeps each project's key too.
//
// A keyring gives every caller the same key for a project, also when several ask at
// once for the first time, and guards it as a secret. Its caller passes the key to
// [NewLedger], and does not replace one that stored records were written under.
type Keyring interface {
	// Key returns a project's key, and makes one if there is none.
	Key(ctx context.Context, project string) (Key, error)
	// SetKey replaces it, for a ledger that comes from elsewhere.
	SetKey(ctx context.Context, project string, key Key) error
}

// KeyChooser is an optional interface of a [Keyring], for a host that keeps the private
// keys itself. The store then has only public halves, by which it tells a wrong key.
type KeyChooser interface {
	// ChooseKey returns the one of held that a project's ledger is under, or an error if
	// it is under another. A project that has no key yet gets the first.
	ChooseKey(ctx context.Context, project string, held []Key) (Key, error)
}
