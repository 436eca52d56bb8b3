package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/craik-sdk/craik-go/craik/internal/conversation"
	"github.com/craik-sdk/craik-go/craik/internal/turn"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// Start implements [hook.Conversation].
func (c *ownAgent) Start(ctx context.Context) (hook.Reply, error) {
	began := time.Now()
	r, s, err := c.current(ctx)
	if err != nil {
		return hook.Reply{}, err
	}
	quietErr := c.rt.endQuiet(ctx, r.RunID)
	b, err := c.opening(ctx, s.Header, s.Told, began)
	if len(b.keys) > 0 {
		s.Told = append(s.Told, b.keys...)
		err = errors.Join(err, c.rt.project.Journal.Append(ctx, s))
	}
	return b.reply, errors.Join(err, quietErr)
}

// Prompt implements [hook.Conversation].
func (c *ownAgent) Prompt(ctx context.Context, request string) (hook.Reply, error) {
	// The snapshot and the briefing share one listing of the tree.
	ctx, began, j := memo.Scope(ctx), time.Now(), c.rt.project.Journal
	if !c.warm(ctx) {
		return hook.Reply{Person: "Craik is still reading this work tree, so this prompt gets no briefing."}, nil
	}
	r, s, err := c.current(ctx)
	if err != nil || !s.Begin(j.Redact(request)) {
		return hook.Reply{}, err
	}
	var b told
	var group errgroup.Group
	group.Go(func() (err error) {
		b, err = c.brief(ctx, s.Header, s.Told, began, request)
		return err
	})
	err = c.rt.catchUp(ctx, c.lock, journal.Agent(c.info.Runner), r, s, false)
	err = errors.Join(err, group.Wait())
	s.Told = append(s.Told, b.keys...)
	return b.reply, errors.Join(err, r.BeginTurn(ctx, j, s))
}

// Stop implements [hook.Conversation].
func (c *ownAgent) Stop(ctx context.Context, message string) (all hook.Reply, err error) {
	limited, cancel := context.WithTimeout(ctx, c.opts.Patience)
	defer cancel()
	here, err := c.latest(ctx)
	if err != nil {
		return all, err
	} else if here == nil {
		if here, err = c.beginAfter(ctx, nil); err != nil {
			return all, err
		}
	}
	// The agent's own tree comes last. Its words are checked there, unless it has worked in another.
	idle := true
	stop := func(r *conversation.Record) error {
		reply, proved, err := c.stop(ctx, limited, r, message, idle && r.ID == here.ID)
		idle, all = idle && !proved, hook.Reply{Agent: joined(all.Agent, "\n", reply.Agent), Person: joined(all.Person, " ", reply.Person)}
		return err
	}
	err = c.eachOpen(ctx, func(r *conversation.Record) error {
		if r.ID == here.ID {
			return nil
		}
		return stop(r)
	})
	if !here.Ended {
		err = errors.Join(err, stop(here))
	}
	return all, err
}

func joined(a, between, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + between + b
}

// stop ends a turn in one tree, and reports whether there was a change to prove. If there was
// none and idle is set, it checks what the agent claims. Neither lasts longer than limited.
func (c *ownAgent) stop(ctx, limited context.Context, r *conversation.Record, message string, idle bool) (reply hook.Reply, changed bool, _ error) {
	ctx, a, err := c.rt.own(ctx, r.RunID)
	if err != nil {
		return reply, false, err
	}
	defer a.release()
	j := a.rt.project.Journal
	s, err := journal.Get[turn.State](ctx, j, r.RunID)
	if err != nil {
		return reply, false, err
	}
	s.Message, s.Belied = text.Clip(j.Redact(message), 4000), nil
	// Stored now, the changes stay the agent's even if this process is killed.
	if err := errors.Join(a.rt.catchUp(ctx, a.lock, a.agent(), r, s, true), j.Append(ctx, s)); err != nil {
		return reply, false, err
	}
	if changed = s.Changed; r.Stopped != "" {
		_, err := a.finishConversation(ctx, false, Ending{})
		reply.Person = fmt.Sprintf("Craik ended the run: %s. See `craik run show %s`.", r.Stopped, r.RunID)
		if strings.Contains(r.Stopped, policy.ErrExhausted.Error()) {
			reply.Person += " To go on, run `craik setup " + c.info.Runner + " --merge` again with a higher --limit."
		}
		return reply, changed, err
	}
	proving, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(limited, cancel)()
	outlasted := func() bool { return errors.Is(limited.Err(), context.DeadlineExceeded) }
	switch {
	case changed:
		returns := cmp.Or(a.lock.task.Repairs, 2)
		if !s.Unproved {
			returns = 0 // Only somebody else has changed the tree, and may have mended it.
		}
		found, err := a.proveTurn(proving, s)
		switch {
		case err == nil:
			reply = s.Answer(found.Assessment, returns)
		case outlasted():
			s.Changed = false
			reply.Person = fmt.Sprintf("Craik: the work is not proved, since that took more than %v. To prove it, run `craik run finish %s`, or `craik verify` once this conversation has ended.", c.opts.Patience, r.RunID)
		default:
			return reply, changed, err
		}
	case s.Returns > 0 && s.Fault != "":
		reply.Person = s.Verdict()
	case idle:
		claim := turn.ClaimIn(j.Redact(message))
		commands, err := a.validateClaim(proving, s, claim)
		if err != nil && !outlasted() {
			return reply, changed, err
		}
		// What the commands wrote is not the agent's change.
		if len(commands) > 0 {
			if err := a.rt.catchUp(ctx, a.lock, a.agent(), r, s, false); err != nil {
				return reply, changed, err
			}
		}
		open, err := a.openRefutation(ctx, claim)
		if err != nil {
			return reply, changed, err
		}
		reply = s.Judge(claim, commands, a.lock.task.AllowFailing, open)
	}
	if reply.Agent == "" {
		s.Returns = 0
		err = r.Update(ctx, j, func(r *conversation.Record) { r.TurnBegan = time.Time{} })
	}
	return reply, changed, errors.Join(err, j.Append(ctx, s))
}

// catchUp accounts for what has happened since a conversation's last event: the questions that
// were not approved, the time, and the changes. working says that the agent has just stopped.
func (rt *Runtime) catchUp(ctx context.Context, l lock, agent journal.Actor, r *conversation.Record, s *turn.State, working bool) error {
	seq, err := rt.lastReceipt(ctx)
	if err != nil {
		return err
	}
	look := rt.treeUnder(l.envelope).Glance
	if working {
		look = rt.treeUnder(l.envelope).Snapshot
	}
	now, err := look(ctx)
	if err != nil {
		return err
	}
	since, err := rt.actionsSince(ctx, r, s.SeenSeq)
	if since.Working = working; err != nil {
		return err
	}
	gate, err := rt.conversationGate(ctx, l, agent, r, false, nil)
	if err != nil {
		return err
	}
	if err = gate.Decline(ctx, since.Own); err == nil && working {
		err = gate.CountTime(ctx, l.envelope)
	}
	if err = cmp.Or(err, s.See(ctx, rt.treeUnder(l.envelope), now, since)); err == nil {
		s.SeenSeq = seq
	}
	return err
}

func (rt *Runtime) actionsSince(ctx context.Context, r *conversation.Record, seq int64) (since turn.Actions, _ error) {
	receipts, err := rt.project.Ledger.List(ctx, journal.Filter{After: seq})
	if err != nil {
		return since, err
	}
	others := lists.Union(lists.Map(receipts, func(rec *receipt.Receipt) string { return rec.RunID }))
	others = slices.DeleteFunc(others, func(id string) bool {
		if id == r.RunID || id == "" {
			return true
		}
		run, readErr := journal.Last[Run](ctx, rt.project.Journal, journal.Filter{IDs: []string{id}})
		err = cmp.Or(err, readErr)
		return run == nil || run.Dir != r.Dir || run.Host != hostname()
	})
	for _, rec := range receipts {
		if rec.RunID == r.RunID {
			since.Own = append(since.Own, rec)
		} else if rec.Effect == policy.Allow && slices.Contains(others, rec.RunID) {
			since.Others = append(since.Others, rec)
		}
	}
	return since, err
}

// proveTurn examines what the agent has changed since the last sound turn. Once that has
// come to an end, the run's Before and After are the trees that its handoff would compare.
func (a *attempt) proveTurn(ctx context.Context, s *turn.State) (*examined, error) {
	run := a.run
	if err := a.rt.checkConfinement(ctx, a.lock.task, runner.Info{}); err != nil {
		return nil, err
	}
	project, err := a.rt.describe(ctx, a.lock.envelope, a.lock.task.Validate)
	if err != nil {
		return nil, err
	}
	if a.earlier, err = s.Earlier(ctx, a.rt.repo); err != nil {
		return nil, err
	}
	run.Before, run.Commands = s.Base, project.Validate
	run.Attestations = slices.DeleteFunc(run.Attestations, func(result evidence.Attestation) bool { return !result.Holds(s.Seen.Tree) })
	found, err := a.examine(ctx, &runner.Report{Status: runner.Completed, Summary: s.Message})
	if err != nil {
		return nil, err
	}
	s.Seen = a.rt.treeUnder(a.lock.envelope).Keep(ctx, found.tree)
	s.Conclude(found.proof, found.Assessment)
	run.Before, run.After, a.earlier = s.Start, s.Seen, nil
	if err := a.save(ctx); err != nil {
		return nil, err
	}
	return found, journal.Retry(ctx, func() error {
		noted, err := a.rt.noteProof(ctx, run, cmp.Or(s.Result(), &proof.Result{}).Proof)
		if len(noted) == 0 || err != nil {
			return err
		}
		return a.rt.project.Journal.Append(ctx, noted...)
	})
}

// acceptTurn is [Runtime.AcceptProof] for an open conversation.
func (rt *Runtime) acceptTurn(ctx context.Context, run *Run, r *receipt.Receipt, by *proof.Acceptance) (*Outcome, error) {
	s, err := journal.Get[turn.State](ctx, rt.project.Journal, run.ID)
	if err != nil {
		return nil, err
	}
	if !awaitsAcceptance(cmp.Or(s.Result(), &proof.Result{}).Proof) {
		return nil, nothingToAccept(run)
	}
	s.Accept(by, run.After)
	noted, err := rt.noteProof(ctx, run, s.Result().Proof)
	if err == nil {
		err = rt.project.Ledger.Append(ctx, r, append(noted, s)...)
	}
	if err != nil {
		return nil, err
	}
	return rt.outcome(ctx, run)
}

// turnProof returns the proof of an open conversation so far, or nil.
func (rt *Runtime) turnProof(ctx context.Context, run *Run) (*proof.Proof, error) {
	if run.ConversationID == "" {
		return nil, nil
	}
	s, err := journal.Get[turn.State](ctx, rt.project.Journal, run.ID)
	if err != nil || s.Result() == nil {
		return nil, err
	}
	return s.Result().Proof, nil
}

// turnWords returns a conversation's first prompt, or else standing, and its agent's last message.
func (rt *Runtime) turnWords(ctx context.Context, runID, standing string) (request, message string, _ error) {
	s, err := journal.Get[turn.State](ctx, rt.project.Journal, runID)
	if err != nil {
		return standing, "", err
	}
	return cmp.Or(append(s.Requests, standing)...), s.Message, nil
}

// untouched reports whether a run is a conversation that has had no prompt, and has changed nothing.
func (rt *Runtime) untouched(ctx context.Context, run *Run) bool {
	if run.ConversationID == "" {
		return false
	}
	s, err := journal.Get[turn.State](ctx, rt.project.Journal, run.ID)
	return err == nil && len(s.Requests) == 0 && s.Start.Tree == s.Seen.Tree
}
