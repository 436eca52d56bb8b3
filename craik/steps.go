package craik

import (
	"cmp"
	"context"
	"errors"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/craik/internal/account"
	"github.com/craik-sdk/craik-go/craik/internal/assess"
	"github.com/craik-sdk/craik-go/craik/internal/execute"
	"github.com/craik-sdk/craik-go/craik/internal/learn"
	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/runner"
)

// Run takes a task from its lock to its handoff. A task that has an ID is run
// again as it was stored, but for its Context and Proof. A nil adapter means [runner.PromptHandoff].
//
// Once a run has begun it always leaves a handoff, so an error from the adapter,
// or the end of ctx, comes with an Outcome too. Work that is blocked or fails its
// checks is no error: see [Outcome.Status].
func (rt *Runtime) Run(ctx context.Context, t Task, adapter RunnerAdapter) (_ *Outcome, err error) {
	defer rt.observer.Enter()()
	ctx, span := rt.observer.Start(ctx, "craik.run", journal.Header{})
	defer span.End(ctx, &err)
	adapter = orPromptHandoff(adapter, runner.Info{})
	info, err := adapter.Describe(ctx)
	if err != nil {
		return nil, err
	}
	if err := rt.checkProving(t.Proof); err != nil {
		return nil, err
	}
	id := t.ID
	if id == "" {
		if err := rt.checkConfinement(ctx, &t, info); err != nil {
			return nil, err
		}
		created, err := rt.CreateTask(ctx, t)
		if err != nil {
			return nil, err
		}
		id = created.ID
	}
	ctx, a, err := rt.begin(ctx, id, info, t.Proof)
	if err != nil {
		return nil, err
	}
	defer a.release()
	span.About(a.run.Header)
	if t.Context != (runner.Context{}) {
		a.lock.task.Context = t.Context
	}
	return a.complete(ctx, adapter)
}

// begin briefs a new run, and notes the state of its work tree.
func (rt *Runtime) begin(outer context.Context, taskID string, info runner.Info, proving Proving) (owned context.Context, _ *attempt, err error) {
	id := journal.NewID("run")
	header := journal.Header{ID: id, TaskID: taskID, RunID: id}
	ctx, span := rt.observer.Start(outer, "craik.begin", header)
	defer span.End(ctx, &err)
	if info.ID == "" {
		return outer, nil, errors.New("the runner has no ID")
	}
	rt, l, err := rt.placeOfTask(ctx, taskID)
	if err == nil {
		err = rt.checkConfinement(ctx, l.task, info)
	}
	if err == nil {
		err = rt.closeAbandoned(ctx, taskID)
	}
	if err == nil {
		err = rt.lockLinks(ctx, &l)
	}
	if err != nil {
		return outer, nil, err
	}
	c, p, err := rt.brief(ctx, l, rt.Profile(info), id, nil)
	if err != nil {
		return outer, nil, err
	}
	// The case file has the commands redacted.
	project, err := rt.describe(ctx, l.envelope, l.task.Validate)
	if err != nil {
		return outer, nil, err
	}
	a := &attempt{rt: rt, lock: l, run: &Run{
		Header: header, Phase: Briefed, Status: runner.Pending, Runner: rt.Profile(info), Host: hostname(), Dir: rt.repo.Root(),
		CaseFileID: c.ID, PromptID: p.ID, Commands: project.Validate, Proving: proving, Attestations: []evidence.Attestation{},
	}}
	// Probing may have run commands, so the tree is read after the case file is built.
	if a.run.Before, err = rt.treeUnder(l.envelope).KeptSnapshot(ctx); err != nil {
		return outer, nil, err
	}
	belongings, err := rt.treeUnder(l.envelope).Belongings(ctx, header)
	if err != nil {
		return outer, nil, err
	}
	held, err := a.create(ctx, p.Tokens, c, p, belongings)
	if err != nil {
		return outer, nil, err
	}
	owned, a.release = held.Hold(outer, rt.project.Journal)
	a.cutShort(owned, a.publishPrompt(owned, c, p))
	a.cutShort(owned, a.setUp(owned, true))
	return owned, a, nil
}

// complete takes whatever steps a run has left.
func (a *attempt) complete(ctx context.Context, adapter RunnerAdapter) (*Outcome, error) {
	err := a.execute(ctx, adapter)
	if err == nil && a.run.Stop == nil && a.run.Runner.Mode == runner.ModePromptHandoff {
		return a.rt.outcome(ctx, a.run)
	}
	var found *examined
	for err == nil {
		if found, err = a.examine(ctx, nil); err != nil || !a.repairable(found.Assessment) {
			break
		}
		err, found = a.repair(ctx, adapter, found.Assessment), nil
	}
	a.cutShort(ctx, err)
	out, finishErr := a.finish(ctx, found, Ending{Rationale: "The runtime ended the run, and the next one inherits what is open."})
	return out, errors.Join(err, finishErr)
}

// examined is an assessment with the tree that it is of, and that tree's proof if it has one.
type examined struct {
	*assess.Assessment
	tree  repo.Snapshot
	proof *proof.Result
}

// examine validates and proves the work, and assesses it. A run that was cut short starts
// no more commands. given, if set, stands for the runner's report.
func (a *attempt) examine(ctx context.Context, given *runner.Report) (_ *examined, err error) {
	rt, found := a.rt, &examined{}
	ctx, span := rt.observer.Start(ctx, "craik.assess", a.run.Header)
	defer span.End(ctx, &err)
	var unreadable error
	if a.run.Stop != nil {
		ctx = context.WithoutCancel(ctx)
		if unreadable = a.unseen; unreadable == nil {
			found.tree, unreadable = rt.treeUnder(a.lock.envelope).Snapshot(ctx)
		}
	} else if found.tree, err = a.validate(ctx, false); err != nil {
		return nil, err
	} else if !a.lock.envelope.ReadOnly {
		if found.proof, err = a.prove(ctx, found.tree); err != nil {
			return nil, err
		}
		rt.observer.Step("Checking the work")
	}
	if err := a.assess(ctx, found, unreadable, given); err != nil {
		return nil, err
	}
	return found, nil
}

// assess compares a tree with the run's start, and has the critics read the run.
func (a *attempt) assess(ctx context.Context, found *examined, unreadable error, given *runner.Report) (err error) {
	rt, run := a.rt, a.run
	in := assess.Input{
		Journal: rt.project.Journal, Repo: rt.repo, Memory: rt.memory, TaskID: run.TaskID, RedTeam: a.lock.task.RedTeam, Unaccepted: rt.project.Settings.Unaccepted,
		Run:   critic.Run{ID: run.ID, StartedAt: run.CreatedAt, Intent: a.lock.intent, Envelope: a.lock.envelope, Runner: run.Runner.Info, Commands: run.Commands},
		Proof: found.proof, Unreadable: unreadable, Earlier: a.earlier,
	}
	if run.Stop != nil {
		in.Run.Stopped = run.Stop.Reason
	} else if found.proof != nil {
		in.Critics = rt.opts.Critics
	}
	in.Run.Tree, in.Run.Results = found.tree.Tree, run.Attestations
	var errs [5]error
	in.Run.Report, errs[0] = a.report(ctx, given)
	in.Run.Receipts, errs[1] = rt.project.Ledger.List(ctx, journal.Filter{RunID: run.ID})
	in.Run.Overlapping, errs[2] = a.overlapping(ctx)
	if run.ConversationID == "" {
		in.Earlier, errs[3] = rt.earlierChanges(ctx, a.lock)
	}
	if a.unseen == nil {
		in.Findings, errs[4] = rt.treeUnder(a.lock.envelope).LostBelongings(ctx, rt.project.Journal, run.ID, in.Run.Receipts)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	in.Findings = append(in.Findings, a.unfounded...)
	if in.Unreadable == nil {
		in.Run.Changes, in.Unreadable = a.compare(ctx, found.tree, in.Run.Receipts, in.Earlier)
	}
	found.Assessment, err = assess.Run(ctx, in)
	return err
}

// finish files what the run learned and writes its handoff. Unless found is set, the run must have a Stop.
func (a *attempt) finish(ctx context.Context, found *examined, end Ending) (_ *Outcome, err error) {
	rt, run := a.rt, a.run
	ctx, span := rt.observer.Start(ctx, "craik.finish", run.Header)
	defer span.End(ctx, &err)
	if err := lease.Lost(ctx); err != nil {
		return nil, err
	}
	if found == nil || run.Stop != nil {
		if found, err = a.examine(ctx, end.Report); err != nil {
			return nil, err
		}
	}
	ctx = context.WithoutCancel(ctx)
	filed, err := learn.Run(ctx, learn.Input{
		Ledger: rt.project.Ledger, Memory: rt.memory, Lineage: a.lock.lineage(), TaskID: run.TaskID, Agent: a.agent(), Trust: run.Runner.Trust,
	}, found.Assessment)
	if err != nil {
		return nil, err
	}
	used, mishaps, err := execute.Total(ctx, rt.project.Journal, run.ID, run.Runner, rt.opts.Prices)
	if err != nil {
		return nil, err
	}
	h, with, err := account.Write(ctx, account.Input{
		Ledger: rt.project.Ledger, Repo: rt.repo, Memory: rt.memory, Lineage: a.lock.lineage(), TaskID: run.TaskID, CaseFileID: run.CaseFileID, PromptID: run.PromptID,
		Agent: a.agent(), StoppedAs: cmp.Or(run.Stop, &Stop{}).Status, Rationale: end.Rationale,
		Runner: used, Diagnostics: lists.Union(filed.Diagnostics, mishaps), UsedFacts: filed.UsedFacts,
	}, found.Assessment)
	if err != nil {
		return nil, err
	}
	if h.Proof != nil && h.Proof.Accepted != nil {
		account.Accept(h, h.Proof.Accepted)
	}
	span.Set("craik.status", string(h.Status))
	run.After, run.Breaches = rt.treeUnder(a.lock.envelope).Keep(ctx, found.tree), account.Breaches(found.Assessment, h.Status, run.Breaches)
	run.Unsettled = account.Unsettled(found.Assessment, h.Status, run.Unsettled)
	return a.end(ctx, h, with)
}
