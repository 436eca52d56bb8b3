package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/craik/internal/standing"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
)

// ErrAmbiguous reports a name that fits several records. The message lists them.
var ErrAmbiguous = errors.New("ambiguous")

// CompleteID returns the whole ID of which a person has typed the start, with or without
// its "task_" or the like. It looks among records of the given kinds, such as new(Task).
// Where a task and its own runs fit, it is the task's. Other methods take only whole IDs.
//
// The error wraps [journal.ErrNotFound] or [ErrAmbiguous].
func (rt *Runtime) CompleteID(ctx context.Context, typed string, kinds ...journal.Entry) (string, error) {
	var schemas []journal.Schema
	for _, kind := range kinds {
		if _, isRun := kind.(*Run); isRun {
			kind = new(lease.Lease) // It has the run's ID, and is far smaller.
		}
		schemas = append(schemas, kind.Label().Schema)
		if whole, err := rt.project.Journal.Records(ctx, kind.Label().Schema, journal.Filter{IDs: []string{typed}}); err != nil || len(whole) > 0 {
			return typed, err
		}
	}
	start, fits := strings.ToLower(typed), map[string]bool{}
	var found []journal.Header
	for _, schema := range schemas {
		for r, err := range rt.project.Journal.Walk(ctx, schema, journal.Filter{}) {
			if err != nil {
				return "", err
			}
			name := r.ID
			if !strings.Contains(start, "_") {
				name = name[strings.LastIndexByte(name, '_')+1:]
			}
			if start != "" && strings.HasPrefix(name, start) && !fits[r.ID] {
				fits[r.ID], found = true, append(found, journal.Header{ID: r.ID, TaskID: r.TaskID, RunID: r.RunID})
			}
		}
	}
	found = slices.DeleteFunc(found, func(h journal.Header) bool { return h.ID == h.RunID && fits[h.TaskID] })
	return rt.only(ctx, found, fmt.Sprintf("an ID that starts with %q", typed), fmt.Sprintf("several IDs start with %q", typed))
}

// Obvious says what a person means who names nothing.
type Obvious string

// In a task's own work tree only that task counts. Elsewhere runs count that began on
// this machine, in this work tree or in a task's own.
const (
	// OpenRun is the only run that is open, and LastRun the one that changed last,
	// unless that is a conversation in which nothing has been said yet.
	OpenRun Obvious = "open run"
	LastRun Obvious = "last run"
	// LastWork is LastRun, unless this work tree was proved with no task since: then it is that [ProofSummary].
	LastWork Obvious = "last work"
	// OpenTask is the only task with an open run, or else the only one that is not closed and that no other follows.
	OpenTask Obvious = "open task"
	// LastTask is that of LastRun, unless one was created since.
	LastTask Obvious = "last task"
)

// ObviousID returns the ID of a run or a task that needs no naming. The error wraps
// [journal.ErrNotFound] or [ErrAmbiguous] if there is no such one.
func (rt *Runtime) ObviousID(ctx context.Context, which Obvious) (string, error) {
	own, filter := rt.ownTask(), journal.Filter{State: stillOpen}
	switch which {
	case OpenTask, LastTask:
		if own != "" {
			return own, nil
		}
	case OpenRun, LastRun, LastWork:
	default:
		return "", fmt.Errorf("%q is nothing obvious", which)
	}
	if which == LastRun || which == LastTask || which == LastWork {
		filter = journal.Filter{Newest: true, Limit: mostRecent}
	}
	filter.TaskID = own
	runs, err := journal.List[Run](ctx, rt.project.Journal, filter)
	if err != nil {
		return "", err
	}
	runs = slices.DeleteFunc(runs, func(r *Run) bool {
		return r.Host != hostname() || r.Dir != rt.repo.Root() && r.Dir != rt.home.Worktree(r.TaskID)
	})
	switch which {
	case OpenRun:
		return rt.only(ctx, headersOf(runs), "an open run here", "several runs are open")
	case LastRun, LastWork:
		if i := slices.IndexFunc(runs, func(r *Run) bool { return !rt.untouched(ctx, r) }); i > 0 {
			runs = runs[i:]
		}
		if which == LastRun {
			return rt.only(ctx, headersOf(runs[:min(len(runs), 1)]), "a recent run here", "")
		}
		return rt.lastWork(ctx, runs)
	}
	tasks, err := journal.List[Task](ctx, rt.project.Journal, journal.Filter{Newest: true, Limit: mostCandidates + 1})
	if err != nil {
		return "", err
	}
	if which == LastTask {
		if len(runs) > 0 && !tasks[0].CreatedAt.After(runs[0].CreatedAt) {
			return runs[0].TaskID, nil
		}
		return rt.only(ctx, headersOf(tasks[:min(len(tasks), 1)]), "a task", "")
	}
	if len(runs) == 0 {
		// A list that was cut short may lack another such task.
		if len(tasks) <= mostCandidates {
			followed := lists.Map(tasks, func(t *Task) string { return t.Follows })
			closed, err := standing.Closed(ctx, rt.project.Journal, lists.Map(tasks, func(t *Task) string { return t.ID }))
			if err != nil {
				return "", err
			}
			tasks = slices.DeleteFunc(tasks, func(t *Task) bool { return slices.Contains(followed, t.ID) || !closed[t.ID].IsZero() })
		}
		slices.Reverse(tasks)
		return rt.only(ctx, headersOf(tasks), "an open task", "there are several tasks")
	}
	var open []journal.Header
	for _, r := range runs {
		if task := (journal.Header{ID: r.TaskID, TaskID: r.TaskID}); !slices.Contains(open, task) {
			open = append(open, task)
		}
	}
	return rt.only(ctx, open, "", "several tasks have open runs")
}

// lastWork takes the runs that count, the last first.
func (rt *Runtime) lastWork(ctx context.Context, runs []*Run) (string, error) {
	proved, err := rt.lastVerification(ctx)
	if err != nil {
		return "", err
	}
	if proved != nil && (len(runs) == 0 || rt.untouched(ctx, runs[0]) || proved.CreatedAt.After(cmp.Or(runs[0].UpdatedAt, runs[0].CreatedAt))) {
		return proved.ID, nil
	}
	return rt.only(ctx, headersOf(runs[:min(len(runs), 1)]), "a recent run or proof here", "")
}

// only returns the ID of the one candidate. wanted and several are words for when there is no such one.
func (rt *Runtime) only(ctx context.Context, candidates []journal.Header, wanted, several string) (string, error) {
	switch len(candidates) {
	case 0:
		return "", fmt.Errorf("%s: %w in this project", wanted, journal.ErrNotFound)
	case 1:
		return candidates[0].ID, nil
	}
	return "", rt.ambiguous(ctx, several, candidates)
}

const (
	mostCandidates = 10
	// mostRecent is how many runs, or proofs, are searched for the last one here.
	mostRecent = 50
)

// ambiguous lists the last of some candidates, each with what it is about.
func (rt *Runtime) ambiguous(ctx context.Context, why string, candidates []journal.Header) error {
	var list strings.Builder
	for _, c := range candidates[max(0, len(candidates)-mostCandidates):] {
		list.WriteString("\n  " + c.ID)
		if t, err := rt.Task(ctx, c.TaskID); err == nil {
			list.WriteString("  " + rt.subject(ctx, t, c.RunID))
		}
	}
	if len(candidates) > mostCandidates {
		list.WriteString("\n  and more")
	}
	return fmt.Errorf("%w: %s, so name one:%s", ErrAmbiguous, why, &list)
}

// subject is a line on what a run is about: a conversation's first prompt, or else the task's request.
func (rt *Runtime) subject(ctx context.Context, task *Task, runID string) string {
	request, _, _ := rt.turnWords(ctx, runID, task.Request) // Any other run has no turns.
	return headline(request)
}

func headline(request string) string {
	return text.Clip(strings.Join(strings.Fields(text.Clip(request, 1000)), " "), 100)
}

func headersOf[E journal.Entry](entries []E) (headers []journal.Header) {
	for _, e := range entries {
		headers = append(headers, *journal.HeaderOf(e))
	}
	return headers
}
