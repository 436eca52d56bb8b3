package attest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/lease"
	"github.com/craik-sdk/craik-go/craik/internal/turn"
	"github.com/craik-sdk/craik-go/craik/internal/verification"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// mostRecent is how many runs, and how many verifications, are searched for a tree.
const mostRecent = 200

// check is one proof of a work tree. [Prove] stores it, and a run's is put together from that run's records.
type check struct {
	verification.Record

	// run is nil for one that was stored. unvalidated says that some command has no good result.
	run         *craik.Run
	unvalidated bool
}

func checkOfRun(run *craik.Run) *check {
	return &check{Record: verification.Record{Header: run.Header, Dir: run.Dir, Tree: run.After}, run: run}
}

// Prove is [proof.Verify] on the runtime's work tree, and records the result for [Sign], the overview and
// package report. What an agent asks for is not recorded, since it could choose commands that hide its run's own proof.
func Prove(ctx context.Context, rt *craik.Runtime, base string, opts *proof.Options) (*proof.Result, error) {
	result, err := proof.Verify(ctx, rt.Repo().Root(), base, opts)
	if err != nil || !rt.Actor().IsUser() || len(result.Commands) == 0 {
		return result, err
	}
	r := &verification.Record{Header: journal.Header{ID: journal.NewID("verification")}, Dir: rt.Repo().Root(), Result: *result, Tree: result.Tree, Confined: opts != nil && opts.Sandbox != nil}
	p := result.Proof
	summary := &craik.ProofSummary{Header: r.Header, Host: lease.Hostname(), Dir: r.Dir, Tree: r.Tree.Tree, Level: p.Level, Reason: p.Reason, Bent: p.Named(proof.Bent, proof.Broken), Changed: p.Named(proof.BehaviourChanged)}
	if r.Before, err = rt.Repo().At(ctx, r.Tree, result.Base); err == nil {
		r.Checkpoint, err = rt.Receipts().Checkpoint(ctx)
	}
	if err == nil {
		err = rt.Receipts().Append(ctx, receipt.Step(rt.Actor(), "proof.verify", r.ID, string(p.Level)), r, summary)
	}
	if err != nil {
		return result, fmt.Errorf("record the proof: %w", err)
	}
	return result, nil
}

// lastCheck returns the check of a commit's tree that is to be signed.
func lastCheck(ctx context.Context, rt *craik.Runtime, commit string) (*check, error) {
	checks, err := recentChecks(ctx, rt)
	if err != nil {
		return nil, err
	}
	var unchanged *check
	var sinceLast []string
	compared := map[string][]string{}
	for _, c := range checks {
		differing, known := compared[c.Tree.Tree]
		if !known {
			// A snapshot of another clone, or on a commit that is gone, cannot be compared.
			if differing, err = c.differences(ctx, rt.Repo(), commit); err != nil {
				continue
			}
			compared[c.Tree.Tree] = differing
		}
		if len(differing) > 0 {
			if sinceLast == nil {
				sinceLast = differing
			}
			continue
		}
		switch err := c.readProof(ctx, rt.Journal()); {
		case err != nil:
			return nil, err
		case c.Result.Proof == nil:
		case c.provedAChange(ctx, rt.Repo()):
			return c, nil
		default:
			unchanged = cmp.Or(unchanged, c)
		}
	}
	if unchanged != nil || ctx.Err() != nil {
		return unchanged, ctx.Err()
	}
	hint := ""
	if sinceLast != nil {
		hint = " (the last that it did check differs in " + text.Some(sinceLast) + ")"
	}
	return nil, fmt.Errorf("%w: Craik has not checked the tree of %.12s%s: check that commit out with nothing uncommitted or untracked, and run `craik verify`", policy.ErrRefused, commit, hint)
}

// recentChecks returns those in which some command ran, the last first. A run's has no proof yet.
func recentChecks(ctx context.Context, rt *craik.Runtime) ([]*check, error) {
	recent := journal.Filter{Newest: true, Limit: mostRecent}
	stored, err := journal.List[verification.Record](ctx, rt.Journal(), recent)
	if err != nil {
		return nil, err
	}
	checks := lists.Map(stored, func(r *verification.Record) *check { return &check{Record: *r} })
	runs, err := journal.List[craik.Run](ctx, rt.Journal(), recent)
	for _, run := range runs {
		if run.After.Tree != "" && len(run.Commands) > 0 {
			checks = append(checks, checkOfRun(run))
		}
	}
	slices.SortStableFunc(checks, func(a, b *check) int { return b.at().Compare(a.at()) })
	return checks, err
}

func (c *check) at() time.Time { return cmp.Or(c.UpdatedAt, c.CreatedAt).UTC() }

// differences also tries the tree without what validation itself left in it, since the commands began on that.
func (c *check) differences(ctx context.Context, r *repo.Repo, commit string) ([]string, error) {
	differing, err := differences(ctx, r, c.Tree, commit)
	if err != nil || c.run == nil || len(differing) == 0 {
		return differing, err
	}
	left := slices.DeleteFunc(slices.Clone(differing), func(path string) bool { return !slices.Contains(c.run.SideEffects, path) })
	without, err := r.Take(ctx, c.Tree, c.run.Before, left)
	if err != nil || len(left) == 0 {
		return differing, err
	}
	return differences(ctx, r, without, commit)
}

// setUpFiles are what package hook writes to put an agent under Craik. People often leave them untracked.
var setUpFiles = []string{".claude/settings.local.json", ".mcp.json", ".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json"}

// differences is [repo.Repo.Differences] without the [setUpFiles] that neither the commit nor the snapshot's own has.
func differences(ctx context.Context, r *repo.Repo, s repo.Snapshot, commit string) ([]string, error) {
	differing, err := r.Differences(ctx, s, commit)
	if err != nil || !slices.ContainsFunc(differing, isSetUpFile) {
		return differing, err
	}
	head, err := s.Head()
	if err != nil {
		return nil, err
	}
	var committed []string
	for _, id := range lists.Filled([]string{commit, head}) {
		names, err := git.Run(ctx, r.Root(), append([]string{"ls-tree", "-z", "--name-only", "--full-tree", id, "--"}, setUpFiles...)...)
		if err != nil {
			return nil, err
		}
		committed = append(committed, git.Fields(names)...)
	}
	return slices.DeleteFunc(differing, func(path string) bool { return isSetUpFile(path) && !slices.Contains(committed, path) }), nil
}

func isSetUpFile(path string) bool { return slices.Contains(setUpFiles, path) }

func (c *check) provedAChange(ctx context.Context, r *repo.Repo) bool {
	if c.run != nil {
		return c.run.Before.Tree != c.run.After.Tree && c.Result.Proof.Level != proof.Unproven || len(c.Result.Proof.Trials) > 1
	}
	differing, err := differences(ctx, r, c.Tree, c.Result.Base)
	return err != nil || len(differing) > 0
}

// readProof fills in a run's result from its handoff, or from the last turn of an open conversation.
func (c *check) readProof(ctx context.Context, j *journal.Journal) error {
	switch {
	case c.run == nil:
		return nil
	case c.run.HandoffID != "":
		h, err := journal.Get[handoff.Handoff](ctx, j, c.run.HandoffID)
		if err != nil {
			return err
		}
		c.Result, c.Checkpoint = proof.Result{Proof: h.Proof, Findings: h.Findings}, h.Checkpoint
	case c.run.ConversationID != "":
		s, err := journal.Get[turn.State](ctx, j, c.run.ID)
		if err != nil || s.Result() == nil {
			return err
		}
		c.Result = *s.Result()
		if s.Fault != "" {
			c.Result.Findings = append(slices.Clone(c.Result.Findings), s.Blocking...)
		}
	}
	c.Result.Commands = c.run.Commands
	c.unvalidated = slices.ContainsFunc(c.run.Commands, func(command string) bool {
		last := handoff.Latest(command, c.run.Attestations)
		return last == nil || !last.Passed
	})
	return nil
}
