// Package host is what a program around the SDK needs to act as its user has set
// things up: it opens the backends and plugins that the environment selects, finds
// runners by name, checks the installation and sets up a person's own agent.
//
// Start with [Open], which is [craik.Open] with those backends, and get an adapter
// from [Host.Runner]. [Doctor] says why either might fail. The craik command, in
// examples/craik, is this package and some printing.
//
// The package links PostgreSQL's driver and every built-in runner. A program that
// chooses its own store and runner needs only package craik.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/internal/config"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/memory/postgres"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

// ErrInvalid marks a mistake in what was asked for, such as the name of a runner
// that does not exist. Its message is for the person who asked.
var ErrInvalid = errors.New("invalid request")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Options configures the functions of this package, each of which takes nil for
// the defaults and leaves the value as it is.
type Options struct {
	// Options go to the runtime. A store that is set here is used in place of the
	// one that Environ selects, and Progress is also told of broken plugins.
	craik.Options
	// Plugins loads the user's plugins. Without it there are none.
	Plugins PluginLoader
}

func (o *Options) withDefaults() Options {
	filled := *cmp.Or(o, &Options{})
	if filled.Environ == nil {
		filled.Environ = os.Environ()
	}
	if filled.Plugins == nil {
		filled.Plugins = noPlugins{}
	}
	return filled
}

// Host is a runtime with the backends and plugins that were opened for it. Its
// methods, but for Close, are safe for concurrent use.
type Host struct {
	// Runtime is closed by [Host.Close].
	Runtime *craik.Runtime

	opts    Options
	plugins []Plugin
	agents  map[string]config.Agent
	closers []func() error
	// onPostgres says that the records are in the database that the environment names.
	onPostgres bool
}

// Open opens the repository around dir. It obeys CRAIK_MEMORY_BACKEND, including
// the values postgres and plugin:NAME that [craik.Open] refuses, and adds every
// plugin's source and critic. After an error there is nothing to close.
//
// The variable says where records are kept, and what else facts are shared through:
//
//   - local, the default, is SQLite in the home, and ephemeral is this process's memory.
//   - postgres is the database at CRAIK_POSTGRES_URL.
//   - stigmem and plugin:NAME share facts through a Stigmem node or a store plugin. Records
//     are in PostgreSQL if CRAIK_POSTGRES_URL is set, and otherwise in SQLite.
//
// It is blanked for agents and validation commands, as are the database's address and the node's key.
func Open(ctx context.Context, dir string, opts *Options) (*Host, error) {
	h := &Host{opts: opts.withDefaults()}
	err := h.openBackends(ctx)
	if err == nil {
		h.Runtime, err = craik.Open(ctx, dir, &h.opts.Options)
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	h.closers = append(h.closers, h.Runtime.Close)
	settings, err := config.LoadUser(home.Dir(h.Runtime.Home()).Settings())
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	h.agents = settings.Agents
	return h, nil
}

// Init is [craik.Init] on the backends that [Open] would use.
func Init(ctx context.Context, dir string, opts *Options) (done *craik.Acceptance, err error) {
	h := &Host{opts: opts.withDefaults()}
	if err = h.openBackends(ctx); err == nil {
		done, err = craik.Init(ctx, dir, &h.opts.Options)
	}
	return done, errors.Join(err, h.Close())
}

func (h *Host) openBackends(ctx context.Context) (err error) {
	o := &h.opts
	if h.plugins, err = o.Plugins.Load(ctx, o.Environ); err != nil {
		return err
	}
	for _, p := range h.plugins {
		h.closers = append(h.closers, p.Close)
		h.warn(p.Err)
		if p.Source != nil {
			o.Sources = append(slices.Clip(o.Sources), p.Source)
		}
		if p.Critic != nil {
			o.Critics = append(slices.Clip(o.Critics), p.Critic)
		}
	}
	backend := Backend(o.Environ)
	if name, ok := strings.CutPrefix(backend, "plugin:"); ok && o.Shared == nil {
		if o.Shared = h.plugin(name).Store; o.Shared == nil {
			return fmt.Errorf("CRAIK_MEMORY_BACKEND names the plugin %q, and you have no store of that name: see `craik plugins list`", name)
		}
	}
	if !home.UsesPostgres(o.Environ) || o.Records != nil {
		return nil
	}
	store, err := openPostgres(ctx, o.Environ)
	if err == nil {
		o.Records, h.onPostgres, h.closers = store, true, append(h.closers, store.Close)
	}
	return err
}

func openPostgres(ctx context.Context, environ []string) (*postgres.Store, error) {
	address := home.Getenv(environ, "CRAIK_POSTGRES_URL")
	if address == "" {
		return nil, errors.New("CRAIK_POSTGRES_URL is not set: give it the address of your database")
	}
	return postgres.Open(ctx, address, nil)
}

// warn tells of an error, if there is one, that does not stop the work.
func (h *Host) warn(err error) {
	if err != nil && h.opts.Progress != nil {
		h.opts.Progress(runner.Event{Kind: runner.EventWarning, Text: err.Error()})
	}
}

// Close closes the runtime, then the stores and plugins that [Open] opened.
func (h *Host) Close() (err error) {
	for _, closeOne := range slices.Backward(h.closers) {
		err = errors.Join(err, closeOne())
	}
	h.closers = nil
	return err
}

// Backend returns what CRAIK_MEMORY_BACKEND selects in an environment, in small
// letters, and "local" if it is not set. It does not check the name.
func Backend(environ []string) string { return home.Backend(environ) }

// RequirePerson guards a step that opens no runtime, such as "add a plugin". It
// returns [policy.ErrRefused] if the actor is an agent, or a run has started this process.
func RequirePerson(step string, opts *Options) error {
	o := opts.withDefaults()
	dir, err := home.Make(o.Home, o.Environ, "")
	if by := cmp.Or(dir.Agent(o.Environ), o.Actor); err == nil && by != "" && !by.IsUser() {
		return fmt.Errorf("%w: only a person can %s, and %q is none", policy.ErrRefused, step, by)
	}
	return err
}
