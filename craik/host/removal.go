package host

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/craik/internal/standing"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// Removal says what [Host.RemoveSetup] did.
type Removal struct {
	Root string `json:"root"`
	// Changed lists the files, from Root, that were changed or removed.
	Changed []string `json:"changed"`
	// TaskID is the task that the settings named. Closed says that nothing else uses it.
	TaskID string `json:"task_id,omitempty"`
	Closed bool   `json:"closed"`
	// Ended lists the runs of the conversations that got their handoffs.
	Ended []string `json:"ended_run_ids,omitempty"`
}

// RemoveSetup takes a runner's settings out of this work tree, or out of that of a task
// if one is named, as [hook.Remove] does, and ends the conversations that were under them.
// Only a person may.
//
// It closes their task, unless another set-up or an open run has it. A closed task is not the
// [craik.OpenTask], and what it asked for no longer waits in the [craik.Overview]. Its records
// stay, and a set-up that names it opens it again.
func (h *Host) RemoveSetup(ctx context.Context, runnerID, taskID string) (*Removal, error) {
	if err := checkHooks(runnerID); err != nil {
		return nil, err
	}
	there, err := h.Runtime, RequirePerson("change an agent's settings", &h.opts)
	if err == nil && taskID != "" {
		there, err = there.ForTask(ctx, taskID)
	}
	if err != nil {
		return nil, err
	}
	r := &Removal{Root: there.Repo().Root(), Changed: []string{}}
	installed, _ := hook.Installed(runnerID, r.Root) // The removal says what is wrong with the files.
	task, err := h.installedTask(ctx, installed)
	if err != nil {
		return nil, err
	}
	err = there.Adopt(ctx, func() error {
		changed, err := hook.Remove(runnerID, r.Root)
		r.Changed = append(r.Changed, changed...)
		return err
	})
	if err == nil && task != nil {
		r.TaskID = task.ID
		r.Ended, r.Closed, err = release(ctx, there, runnerID, task.ID)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// release lets go of a task that a runner's settings in rt's work tree no longer name.
func release(ctx context.Context, rt *craik.Runtime, runnerID, taskID string) (ended []string, closed bool, _ error) {
	users, err := setupsOf(ctx, rt.Repo().Root(), taskID)
	if err != nil {
		return nil, false, err
	}
	open, err := journal.List[craik.Run](ctx, rt.Journal(), journal.Filter{TaskID: taskID, State: new(craik.Run).Label().State})
	if err != nil {
		return nil, false, err
	}
	closed = len(users) == 0
	for _, run := range open {
		// In a linked worktree, a program may run the hooks of the main one.
		hooked := slices.ContainsFunc(users, func(u setupPlace) bool {
			return u.runner == run.Runner.ID && (run.Dir != rt.Repo().Root() || u.root == run.Dir)
		})
		if run.ConversationID == "" || run.Host != lease.Hostname() || hooked || run.Runner.ID != runnerID && len(users) > 0 {
			closed = false
			continue
		}
		switch err := rt.EndConversation(ctx, run.ID); {
		case err == nil:
			ended = append(ended, run.ID)
		case !errors.Is(err, craik.ErrOwned): // One that is being proved ends when it has gone quiet.
			return ended, false, err
		}
	}
	if closed {
		err = standing.Set(ctx, rt.Receipts(), rt.Actor(), taskID, true)
	}
	return ended, closed, err
}

type setupPlace struct{ runner, root string }

// setupsOf returns the settings that name a task, in all work trees of a repository.
func setupsOf(ctx context.Context, root, taskID string) (found []setupPlace, _ error) {
	trees, err := git.Run(ctx, root, "worktree", "list", "--porcelain")
	for line := range strings.Lines(string(trees)) {
		dir, isTree := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree ")
		if !isTree {
			continue
		}
		for _, runnerID := range []string{"claude", "codex", "gemini"} {
			if installed, _ := hook.Installed(runnerID, dir); flagIn(installed.Hook, "--task") == taskID {
				found = append(found, setupPlace{runnerID, filepath.FromSlash(dir)})
			}
		}
	}
	return found, err
}
