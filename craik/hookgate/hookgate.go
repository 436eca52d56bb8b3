// Package hookgate opens a task's gate without the runtime. An agent starts its hook
// before every tool call, so that program should link little and run no git.
//
// Call [Converse], or give the gate from [Open] to hook.Answer, as examples/craik-hook does.
// A program that has a runtime uses its Conversation or HookGate method instead, and can
// import package early to be nearly as quick.
package hookgate

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/redact"
	"github.com/craik-sdk/craik-go/internal/config"
	"github.com/craik-sdk/craik-go/internal/home"
	"github.com/craik-sdk/craik-go/memory/postgres"
	"github.com/craik-sdk/craik-go/memory/sqlite"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Standing says whose calls are decided, and under what. Nothing is looked up, so
// every field but Postgres is needed. `craik setup` writes them into the hook's command line.
type Standing struct {
	// Runner is the agent's program, which selects its trust.
	Runner string
	// TaskID is the task whose policy applies, and Project the name that it is kept under.
	TaskID, Project string
	// Home is Craik's home and Root the work tree's root, as absolute paths.
	Home, Root string
	// Postgres is the address of the database that has the records, unless they are in the home's own file.
	Postgres string
}

// Open returns the task's gate.
//
// It is for a process that decides one call and exits: the database stays open,
// since each write is on the disk already, and closing would fold the log into the
// database on every call.
func Open(ctx context.Context, s Standing) (*policy.Gate, error) {
	l, err := readLock(ctx, s)
	if err != nil {
		return nil, err
	}
	// A conversation's is not for other hooks, and its end is not the task's.
	for _, state := range []string{"open", ""} {
		last, err := journal.Last[run](ctx, l.ledger.Journal(), journal.Filter{TaskID: s.TaskID, State: state})
		if err != nil {
			return nil, err
		}
		if last != nil && last.ConversationID == "" {
			if l.options.RunID = last.ID; state == "" {
				l.options.Ended = func(context.Context) (bool, error) { return true, nil }
			}
			break
		}
	}
	return policy.NewGate(l.ledger, l.envelope, l.workspace, &l.options)
}

// run is as much of a run as a hook reads.
type run struct {
	journal.Header
	ConversationID string `json:"conversation_id"`
}

func (r *run) Label() journal.Label { return journal.Label{Schema: "craik.agent_run"} }

// lock is what a gate for the task is made from.
type lock struct {
	ledger    *receipt.Ledger
	envelope  *policy.Envelope
	workspace policy.Workspace
	options   policy.GateOptions
}

func readLock(ctx context.Context, s Standing) (lock, error) {
	if s.TaskID == "" || s.Home == "" || s.Project == "" || s.Root == "" {
		return lock{}, errors.New("it needs --task, --home, --project and --root: get the whole command from `craik setup`")
	}
	user, err := config.LoadUser(home.Dir(s.Home).Settings())
	if err != nil {
		return lock{}, err
	}
	store, key, err := openStore(ctx, s)
	if err != nil {
		return lock{}, err
	}
	j := journal.New(store, s.Project, &journal.Options{Redactor: redact.FromEnv(os.Environ(), key.Private)})
	ledger, err := receipt.NewLedger(j, &receipt.Options{Key: key, CheckKeyLate: true})
	if err != nil {
		return lock{}, err
	}
	intent, envelope, err := policy.ReadLock(ctx, j, s.TaskID)
	if err != nil {
		return lock{}, err
	}
	opts := policy.GateOptions{
		Actor: journal.Agent(s.Runner), Trust: policy.Trust(user.Trust[s.Runner]), Intent: intent,
		Hold: func(ctx context.Context) (string, error) {
			return belief.NewKnowledge(ledger, evidence.NewResolver(nil)).BlockReason(ctx, append([]string{s.TaskID}, intent.Follows...)...)
		},
	}
	return lock{ledger, envelope, policy.Workspace{Root: s.Root, Private: append(home.KeyFiles(os.Environ()), s.Home)}, opts}, nil
}

func openStore(ctx context.Context, s Standing) (journal.Store, receipt.Key, error) {
	if s.Postgres != "" {
		store, err := postgres.Open(ctx, s.Postgres, nil)
		if err != nil {
			return nil, receipt.Key{}, err
		}
		key, err := home.ProjectKey(ctx, store, s.Project, receipt.Key{}, os.Environ())
		return store, key, err
	}
	dir := home.Dir(s.Home)
	key, err := dir.Key()
	if err = cmp.Or(err, dir.CheckDatabase()); err != nil {
		return nil, key, err
	}
	store, err := sqlite.Open(ctx, dir.Database())
	return store, key, err
}
