package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/craik/internal/conversation"
	"github.com/craik-sdk/craik-go/craik/internal/turn"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/prompt"
	"github.com/craik-sdk/craik-go/runner"
)

// quietAfter is how long a conversation is without an event before it gets its handoff.
const quietAfter = time.Hour

// errBegun reports that another event has begun the conversation's run first.
var errBegun = errors.New("the conversation has begun")

// current returns the conversation's run for a new turn. One that its gate has stopped gives way to a new one.
func (c *ownAgent) current(ctx context.Context) (*conversation.Record, *turn.State, error) {
	r, err := c.latest(ctx)
	if err == nil && r != nil && !r.Ended && r.Stopped != "" {
		err, r.Ended = c.rt.endConversation(ctx, r.RunID), true
	}
	if err == nil && (r == nil || r.Ended) {
		r, err = c.beginAfter(ctx, r)
	}
	if err != nil {
		return nil, nil, err
	}
	s, err := journal.Get[turn.State](ctx, c.rt.project.Journal, r.RunID)
	return r, s, err
}

// beginAfter begins the conversation's next run. last may be nil. It builds no
// case file beyond the lock, since each prompt gets a briefing of its own.
func (c *ownAgent) beginAfter(ctx context.Context, last *conversation.Record) (*conversation.Record, error) {
	rt, id := c.rt, journal.NewID("run")
	header := journal.Header{ID: id, TaskID: c.lock.task.ID, RunID: id}
	if err := rt.lockLinks(ctx, &c.lock); err != nil {
		return nil, err
	}
	project, err := rt.describe(ctx, c.lock.envelope, c.lock.task.Validate)
	if err != nil {
		return nil, err
	}
	s, err := c.firstState(ctx, header, last)
	if err != nil {
		return nil, err
	}
	r := conversation.Next(last, c.key, rt.repo.Root(), header)
	if person := rt.Actor(); person.IsUser() {
		r.Person = person
	}
	profile := rt.Profile(runner.Info{ID: c.info.Runner, Adapter: "hooks", Mode: runner.ModeConversation, Features: []runner.Feature{}})
	file := &casefile.CaseFile{Header: header, Intent: c.lock.intent, Envelope: c.lock.envelope, Project: project, Evidence: []evidence.Ref{{Kind: evidence.KindTask, Text: c.lock.intent.Request}}}
	file.ID = journal.NewID("case")
	p := &prompt.Prompt{Header: header, CaseFileID: file.ID, Runner: profile, Grants: c.lock.envelope.Grants}
	p.ID = journal.NewID("prompt")
	a := &attempt{rt: rt, lock: c.lock, run: &Run{
		Header: header, Phase: Working, Status: runner.Pending, Runner: profile, Host: hostname(), Dir: r.Dir, ConversationID: r.ID,
		CaseFileID: file.ID, PromptID: p.ID, Commands: project.Validate, Attestations: []evidence.Attestation{}, Before: s.Start,
	}}
	held, err := a.create(ctx, 0, file, p, r, s)
	if errors.Is(err, errBegun) {
		return c.latest(ctx)
	} else if err != nil {
		return nil, err
	}
	_, release := held.Hold(ctx, rt.project.Journal)
	if release(); a.run.Stop != nil {
		err = r.Update(ctx, rt.project.Journal, func(r *conversation.Record) { r.Stopped = a.run.Stop.Reason })
	}
	return r, err
}

// firstState starts from the tree as it is, unless the conversation's last run left changes that are not sound.
func (c *ownAgent) firstState(ctx context.Context, run journal.Header, last *conversation.Record) (s *turn.State, err error) {
	j := c.rt.project.Journal
	s = &turn.State{Header: run}
	if last != nil {
		earlier, err := journal.Get[turn.State](ctx, j, last.RunID)
		if err != nil {
			return nil, err
		}
		ended, err := journal.Get[Run](ctx, j, last.RunID)
		if err != nil {
			return nil, err
		}
		if s.Told, s.Returned, s.Worked = earlier.Told, earlier.Returned, earlier.Worked; ended.Status != runner.Completed {
			s.Seen, s.SeenSeq, s.Start, s.Base, s.Changed, s.Unproved = earlier.Seen, earlier.SeenSeq, earlier.Base, earlier.Base, earlier.Changed, earlier.Unproved || earlier.Fault != ""
			return s, nil
		}
	}
	if s.SeenSeq, err = c.rt.lastReceipt(ctx); err != nil {
		return nil, err
	}
	tree := c.rt.treeUnder(c.lock.envelope)
	s.Seen, err = tree.Glance(ctx)
	s.Seen = tree.Keep(ctx, s.Seen)
	s.Start, s.Base = s.Seen, s.Seen
	return s, err
}

// lastReceipt returns the place of the project's last receipt in the journal.
func (rt *Runtime) lastReceipt(ctx context.Context) (int64, error) {
	last, err := rt.project.Journal.Records(ctx, new(receipt.Receipt).Label().Schema, journal.Filter{Newest: true, Limit: 1})
	if len(last) == 0 {
		return 0, err
	}
	return last[0].Seq, nil
}

// End implements [hook.Conversation].
func (c *ownAgent) End(ctx context.Context) error {
	return c.eachOpen(ctx, func(r *conversation.Record) error { return c.rt.endConversation(ctx, r.RunID) })
}

// EndConversation writes the handoff of a conversation's run, as when its agent's program ends. Unlike
// [Runtime.Finish] it runs no command. Only a person can end one. The error may wrap [ErrOwned].
func (rt *Runtime) EndConversation(ctx context.Context, runID string) error {
	if err := rt.personOnly("end a conversation"); err != nil {
		return err
	}
	run, err := rt.FindRun(ctx, runID)
	if err != nil {
		return err
	} else if run.ConversationID == "" {
		return fmt.Errorf("run %s is no conversation: finish or cancel it", run.ID)
	}
	return rt.endConversation(ctx, run.ID)
}

// endConversation writes a conversation's handoff, unless somebody else has or is about to.
func (rt *Runtime) endConversation(ctx context.Context, runID string) error {
	ctx, a, err := rt.own(ctx, runID)
	if errors.Is(err, ErrEnded) {
		return nil
	} else if err != nil {
		return err
	}
	defer a.release()
	_, err = a.finishConversation(ctx, false, Ending{})
	return err
}

// endQuiet writes the handoffs of this machine's conversations that have gone quiet, but for one.
func (rt *Runtime) endQuiet(ctx context.Context, exceptRun string) error {
	j := rt.project.Journal
	open, err := journal.List[Run](ctx, j, journal.Filter{State: stillOpen})
	for _, run := range open {
		if run.ConversationID == "" || run.ID == exceptRun || run.Host != hostname() {
			continue
		}
		newest := journal.Filter{RunID: run.ID, Newest: true, Limit: 1}
		call, callErr := journal.Last[receipt.Receipt](ctx, j, newest)
		s, stateErr := journal.Get[turn.State](ctx, j, run.ID)
		if err := cmp.Or(callErr, stateErr); err != nil {
			return err
		}
		recent := func(h journal.Header) bool { return j.Now().Sub(cmp.Or(h.UpdatedAt, h.CreatedAt)) < quietAfter }
		if recent(s.Header) || call != nil && recent(call.Header) {
			continue
		}
		if endErr := rt.endConversation(ctx, run.ID); endErr != nil && !errors.Is(endErr, ErrOwned) {
			err = errors.Join(err, fmt.Errorf("write the handoff of the quiet conversation %s: %w", run.ID, endErr))
		}
	}
	return err
}

// finishConversation writes a conversation's handoff. Unless prove is set it runs no command, and
// hands off the tree that was last proved, or ends the run as partial if the agent has changed that.
func (a *attempt) finishConversation(ctx context.Context, prove bool, end Ending) (*Outcome, error) {
	rt, run, j := a.rt, a.run, a.rt.project.Journal
	r, recordErr := journal.Get[conversation.Record](ctx, j, run.ConversationID)
	s, err := journal.Get[turn.State](ctx, j, run.ID)
	if err := cmp.Or(recordErr, err); err != nil {
		return nil, err
	}
	// A tree that is gone has nothing more to show.
	if r.Dir == rt.repo.Root() {
		err = rt.catchUp(ctx, a.lock, a.agent(), r, s, false)
	}
	if err == nil && prove && (s.Unproved || s.Fault != "") {
		_, err = a.proveTurn(ctx, s)
	}
	a.cutShort(ctx, err)
	switch {
	case run.Stop != nil:
		// Whoever cut the run short does not want its agent to go on.
		err = errors.Join(err, r.Update(ctx, j, func(r *conversation.Record) { r.Stopped = cmp.Or(r.Stopped, run.Stop.Reason) }))
	case r.Stopped != "":
		run.Stop = &Stop{Status: runner.Blocked, Reason: r.Stopped}
	case s.Unproved:
		run.Stop = &Stop{Status: runner.Partial, Reason: "the conversation ended with changes that were not proved"}
	}
	end.Report = cmp.Or(end.Report, &runner.Report{Status: runner.Completed, Summary: s.Summary()})
	end.Rationale = cmp.Or(end.Rationale, "The conversation ended, and the next one inherits what is open.")
	var found *examined
	a.unfounded = s.FalseClaims()
	if run.Stop != nil {
		run.Before = s.Start
	} else {
		found = &examined{tree: run.Before, proof: s.Result()}
		if run.After.Tree != "" {
			found.tree = run.After
		}
		if err := a.assess(ctx, found, nil, end.Report); err != nil {
			return nil, err
		}
	}
	if err := j.Append(context.WithoutCancel(ctx), s); err != nil {
		return nil, err
	}
	out, finishErr := a.finish(ctx, found, end)
	return out, errors.Join(err, finishErr)
}
