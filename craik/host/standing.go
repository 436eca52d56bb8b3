package host

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// flagIn returns the value of a flag in a command line, or "".
func flagIn(command []string, flag string) string {
	if i := slices.Index(command, flag); i >= 0 && i+1 < len(command) {
		return command[i+1]
	}
	return ""
}

// installedTask returns the task that some hooks name, or nil if this home has none such.
func (h *Host) installedTask(ctx context.Context, installed hook.Commands) (*craik.Task, error) {
	id := flagIn(installed.Hook, "--task")
	if id == "" {
		return nil, nil
	}
	t, err := h.Runtime.Task(ctx, id)
	if errors.Is(err, journal.ErrNotFound) {
		return nil, nil
	}
	return t, err
}

// repeated returns the task that a set-up only repeats, or "": the one that is installed, or
// the last that was made if nothing has happened in it, as when its settings were only printed.
func (h *Host) repeated(ctx context.Context, req SetupRequest, installed *craik.Task) (string, error) {
	t := req.Task
	if len(t.Budgets) == 0 {
		t.Budgets = nil
	}
	if installed != nil {
		if reflect.ValueOf(t).IsZero() {
			return installed.ID, nil
		}
		asked := t
		asked.Request = cmp.Or(t.Request, installed.Request)
		if same, err := h.Runtime.Repeats(ctx, asked, installed.ID); same || err != nil {
			return installed.ID, err
		}
	}
	last, err := journal.Last[craik.Task](ctx, h.Runtime.Journal(), journal.Filter{})
	if last == nil {
		return "", err
	}
	receipts, err := h.Runtime.Receipts().List(ctx, journal.Filter{TaskID: last.ID, Limit: 2})
	if err != nil || len(receipts) > 1 {
		return "", err
	}
	t.Request = standingRequest(req)
	if same, err := h.Runtime.Repeats(ctx, t, last.ID); !same {
		return "", err
	}
	return last.ID, nil
}

func standingRequest(req SetupRequest) string {
	return cmp.Or(req.Task.Request, "Interactive work with "+req.Runner)
}

// succeed makes a task in the place of one that may be nil. It follows that one, and has its denials.
func (h *Host) succeed(ctx context.Context, req SetupRequest, old *craik.Task) (string, error) {
	t, before := req.Task, &policy.Envelope{}
	if t.Request = standingRequest(req); old != nil {
		var err error
		if _, before, err = policy.ReadLock(ctx, h.Runtime.Journal(), old.ID); err != nil {
			return "", err
		}
		t.Follows = cmp.Or(t.Follows, old.ID)
	}
	made, err := h.Runtime.CreateTask(ctx, t)
	if err != nil {
		return "", err
	}
	if len(before.Denied) > 0 {
		_, err = h.Runtime.Deny(ctx, made.ID, before.Denied...)
	}
	return made.ID, err
}

func checkHooks(runnerID string) error {
	if _, err := hook.Settings(runnerID, hook.Commands{Hook: []string{"craik"}}); err != nil {
		return invalidError{err}
	}
	return nil
}
