package craik

import (
	"context"
	"errors"
	"slices"

	"github.com/craik-sdk/craik-go/craik/internal/validate"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/repo"
)

// Validate runs a run's validation commands and binds each result to the work
// tree as it is. [Runtime.Finish] does the same for any that do not hold by then.
//
// The commands are the task's, those of an accepted craik.toml, and approved validation
// proposals. Unless they are confined they run in a built-in Bash interpreter, at the root and
// with pipefail. One that changes the tree, such as a formatter, is run once more on the tree
// that it made; if it changes that too, the work is not validated and the run is blocked. A file
// counts as validation's side effect only if the agent left it alone.
func (rt *Runtime) Validate(ctx context.Context, runID string) ([]evidence.Attestation, error) {
	defer rt.observer.Enter()()
	ctx, a, err := rt.own(ctx, runID)
	if err != nil {
		return nil, err
	}
	defer a.release()
	known := len(a.run.Attestations)
	_, err = a.validate(ctx, true)
	return a.run.Attestations[known:], err
}

// validate returns the tree that the commands leave. Unless again is set, it skips
// those whose result holds.
func (a *attempt) validate(ctx context.Context, again bool) (repo.Snapshot, error) {
	run := a.run
	if err := a.prepareChecks(ctx); err != nil {
		return repo.Snapshot{}, err
	}
	in := a.validation(run.Commands, run.Before)
	in.Again = again
	state, tree, err := validate.Run(ctx, in, validate.State{Results: run.Attestations, SideEffects: run.sideEffects()})
	if len(state.Results) == len(run.Attestations) {
		return tree, err
	}
	run.Attestations, run.SideEffects, run.Validated = state.Results, state.SideEffects.Paths, state.SideEffects.Tree
	return tree, errors.Join(err, a.save(ctx))
}

// validateApart returns known and the results of the commands that those do not settle, and adds none to the run.
func (a *attempt) validateApart(ctx context.Context, commands []string, start repo.Snapshot, known []evidence.Attestation) ([]evidence.Attestation, error) {
	if err := a.prepareChecks(ctx); err != nil {
		return nil, err
	}
	state, _, err := validate.Run(ctx, a.validation(commands, start), validate.State{Results: known})
	return state.Results, err
}

// validation needs [attempt.prepareChecks].
func (a *attempt) validation(commands []string, start repo.Snapshot) validate.Input {
	return validate.Input{
		Shell: validate.Shell{Ledger: a.rt.project.Ledger, Prover: a.prover, ConfinedBy: a.confinedBy}, Tree: a.rt.treeUnder(a.lock.envelope), Observer: a.rt.observer,
		Run: a.run.Header, Commands: commands, Start: start,
	}
}

func (rt *Runtime) commandSource() evidence.Source {
	return validate.Source{Permit: rt.permit, ShellFor: rt.probeShell}
}

// probeShell runs the commands that are cited as evidence. One may run what an agent wrote,
// so it acts as one, and is confined if its task's validation is.
func (rt *Runtime) probeShell(ctx context.Context, taskID string) (validate.Shell, error) {
	agent, shell := journal.Agent("probe"), validate.Shell{Ledger: rt.project.Ledger}
	opts := &proof.Options{Skip: true, Environ: slices.Concat(rt.opts.Environ, rt.home.Mark(agent)), Timeout: validate.ProbeTimeout, Redactor: rt.project.Redactor}
	if taskID != "" {
		l, err := rt.readLock(ctx, taskID)
		if err == nil {
			shell.ConfinedBy, err = rt.confineChecks(ctx, opts, l, agent, "")
		}
		if err != nil {
			return shell, err
		}
	}
	shell.Prover = proof.NewProver(rt.repo, opts)
	return shell, nil
}
