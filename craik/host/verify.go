package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/craik-sdk/craik-go/craik/attest"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/redact"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/runner"
)

// Verify is [proof.Verify] with the user's environment, caches and progress. Where the home
// opens, the result is recorded as by [attest.Prove]. Only a person can excuse checks; for an agent the error wraps [policy.ErrRefused].
func Verify(ctx context.Context, dir, base string, asked proof.Options, opts *Options) (*proof.Result, error) {
	o := opts.withDefaults()
	if len(asked.MayChange) > 0 || asked.AllowFailing || asked.Skip {
		if err := RequirePerson("excuse a check", opts); err != nil {
			return nil, err
		}
	}
	r, err := repo.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	asked.Environ, asked.Timeout = o.Environ, cmp.Or(asked.Timeout, o.ValidationTimeout)
	// Without a home, results are only not remembered.
	if Backend(o.Environ) != "ephemeral" {
		if state, err := home.Make(o.Home, o.Environ, r.Root()); err == nil {
			asked.CacheDir, asked.Private = filepath.Join(state.Cache(), "proof"), append(home.KeyFiles(o.Environ), string(state))
		}
		asked.ScratchDir = home.Scratch(o.Environ)
	}
	if o.Progress != nil {
		asked.OnRun = func(_ context.Context, command, tree string) error {
			o.Progress(runner.Event{Kind: runner.EventStep, Text: fmt.Sprintf("Running %s, on %s", command, tree)})
			return nil
		}
	}
	h, err := Open(ctx, dir, opts)
	if err != nil {
		if o.Progress != nil {
			o.Progress(runner.Event{Kind: runner.EventWarning, Text: "The result cannot be recorded for `craik status`, `report` and `attest`: " + redact.FromEnv(o.Environ).String(err.Error())})
		}
		return proof.Verify(ctx, dir, base, &asked)
	}
	result, err := attest.Prove(ctx, h.Runtime, base, &asked)
	return result, errors.Join(err, h.Close())
}
