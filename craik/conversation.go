package craik

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/craik-sdk/craik-go/craik/internal/conversation"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// ConversationOptions configures [Runtime.Conversation]. Every field is optional.
type ConversationOptions struct {
	// Patience is how long a proof may take when the agent stops. After that the work
	// is left unproved, and the person is told. The default is five minutes.
	Patience time.Duration
	// StandIn is as in [Runtime.ConfiningHookGate]. Without it a confined task is decided as a strict one.
	StandIn []string
}

// Conversation returns the loop that Craik keeps round a person's own agent, under a standing
// task. Pass it each event, or give it to [hook.Converse]. All its state is stored, so each
// event may come in another process, with another value from this method. opts may be nil.
//
// A conversation is a run in [runner.ModeConversation], which begins with the first event, in
// the work tree of this repository that holds info.Dir. Each prompt is briefed. Each time the
// agent stops, what it has changed since the last sound turn is proved, and a red tree goes
// back to it [Task.Repairs] times, by default twice. A turn with no change is validated only if
// the agent claims success in it. Changes made between turns are not the agent's.
// The handoff is written at the end, or by another conversation or [Runtime.Overview] after
// an hour of quiet. An event after that goes on in a new run.
func (rt *Runtime) Conversation(ctx context.Context, taskID string, info hook.ConversationInfo, opts *ConversationOptions) (hook.Conversation, error) {
	if _, err := journal.ParseActor(string(journal.Agent(info.Runner))); err != nil {
		return nil, fmt.Errorf("the conversation's runner: %w", err)
	}
	c := &ownAgent{info: info, key: conversation.Key(taskID, info), opts: *cmp.Or(opts, &ConversationOptions{})}
	c.opts.Patience = cmp.Or(c.opts.Patience, 5*time.Minute)
	rt, l, err := rt.placeOfTask(ctx, taskID)
	if err == nil && !l.task.Worktree {
		rt, err = rt.at(ctx, conversation.Tree(rt.repo.Root(), info.Dir))
	}
	if err != nil {
		return nil, err
	}
	c.rt, c.lock = rt, l
	return c, nil
}

// ownAgent is a conversation with a person's own agent, in one work tree.
type ownAgent struct {
	rt   *Runtime
	lock lock
	info hook.ConversationInfo
	key  string
	opts ConversationOptions
}

func (c *ownAgent) latest(ctx context.Context) (*conversation.Record, error) {
	return conversation.Latest(ctx, c.rt.project.Journal, c.key, c.rt.repo.Root())
}

// eachOpen calls do for the conversation's open run in each tree where it has worked.
func (c *ownAgent) eachOpen(ctx context.Context, do func(*conversation.Record) error) error {
	records, err := journal.List[conversation.Record](ctx, c.rt.project.Journal, journal.Filter{Key: c.key, State: conversation.Open})
	for _, r := range records {
		err = errors.Join(err, do(r))
	}
	return err
}

// Gate implements [hook.Conversation].
func (c *ownAgent) Gate(ctx context.Context) (hook.Gate, error) {
	r, err := c.latest(ctx)
	if err == nil && !r.Decides() {
		r, err = c.beginAfter(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	confined := c.lock.envelope.Profile == policy.Confined && len(c.opts.StandIn) > 0
	gate, err := c.rt.conversationGate(ctx, c.lock, journal.Agent(c.info.Runner), r, confined, c.info.OwnFiles)
	if err != nil {
		return nil, err
	}
	if gate.Asks = c.info.Asks; confined {
		return confiningGate{gate, c.rt.waitingCommands(), slices.Clone(c.opts.StandIn)}, nil
	}
	return gate, nil
}

// Finished implements [hook.Conversation]. The call may have left the tree in which it was decided.
func (c *ownAgent) Finished(ctx context.Context, callID string, outcome receipt.Outcome) error {
	return c.eachOpen(ctx, func(r *conversation.Record) error {
		gate, err := c.rt.conversationGate(ctx, c.lock, journal.Agent(c.info.Runner), r, false, nil)
		if err != nil {
			return err
		}
		gate.Asks = c.info.Asks
		_, err = gate.Finished(ctx, callID, outcome)
		return err
	})
}

func (rt *Runtime) conversationGate(ctx context.Context, l lock, agent journal.Actor, r *conversation.Record, confined bool, ownFiles []string) (*conversation.Gate, error) {
	opts, ws := rt.gateOptions(l, agent, &Run{Header: journal.Header{ID: r.RunID}}), rt.workspace()
	if ws.Root, ws.Own = r.Dir, ownFiles; confined {
		info, err := rt.confinement(ctx)
		if err != nil {
			return nil, err
		}
		opts.ConfinedBy = info.Name
	}
	return conversation.NewGate(rt.project.Ledger, l.envelope, ws, *opts, r)
}
