package craik

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/prompt"
	"github.com/craik-sdk/craik-go/runner"
)

// tokenBudget is the size of prompt that somebody last chose for a task.
type tokenBudget struct {
	journal.Header
	Tokens int `json:"tokens"`
}

func (b *tokenBudget) Label() journal.Label { return journal.Label{Schema: "craik.token_budget"} }

// BuildCase builds and stores a task's case file, for no runner in particular. A
// positive budget, in tokens, also holds for the task's later prompts.
func (rt *Runtime) BuildCase(ctx context.Context, taskID string, budget int) (*casefile.CaseFile, error) {
	j, err := rt.job(ctx, taskID)
	if err != nil {
		return nil, err
	}
	info, _ := runner.PromptHandoff(runner.Info{}).Describe(ctx)
	c, err := j.assemble(ctx, prompt.NewCompiler(rt.Profile(info), rt.opts.Counter), budget)
	if err != nil {
		return nil, err
	}
	entries := []journal.Entry{c}
	if budget > 0 {
		entries = append(entries, &tokenBudget{Header: journal.Header{ID: journal.NewID("tokens"), TaskID: taskID}, Tokens: budget})
	}
	return c, rt.journal.Append(ctx, entries...)
}

// CompilePrompt builds a task's case file for one runner, and stores it with its
// prompt. It starts nothing.
func (rt *Runtime) CompilePrompt(ctx context.Context, taskID string, info runner.Info) (*prompt.Prompt, error) {
	j, err := rt.job(ctx, taskID)
	if err != nil {
		return nil, err
	}
	c, p, err := j.brief(ctx, rt.Profile(info), "")
	if err != nil {
		return nil, err
	}
	return p, rt.journal.Append(ctx, c, p)
}

// brief returns a case file and its prompt, not yet stored.
func (j *job) brief(ctx context.Context, profile runner.Profile, runID string, more ...evidence.Source) (*casefile.CaseFile, *prompt.Prompt, error) {
	j.tell(runner.EventStep, "Building the case file")
	compiler := prompt.NewCompiler(profile, j.opts.Counter)
	c, err := j.assemble(ctx, compiler, 0, more...)
	if err != nil {
		return nil, nil, err
	}
	c.RunID = runID
	p, err := compiler.Compile(c)
	return c, p, err
}

func (j *job) assemble(ctx context.Context, meter casefile.Meter, budget int, more ...evidence.Source) (*casefile.CaseFile, error) {
	req := casefile.Request{Intent: j.intent, Envelope: j.envelope, Meter: meter, Follows: j.lineage[1:], Budget: budget}
	chosen, err := journal.Last[tokenBudget](ctx, j.journal, journal.Filter{TaskID: j.task.ID})
	if err != nil {
		return nil, err
	}
	if chosen != nil {
		req.Budget = cmp.Or(budget, chosen.Tokens)
	}
	if req.Project, err = j.project(ctx, j.envelope, j.task.Validate); err != nil {
		return nil, err
	}
	if req.Since, err = j.baseline(ctx); err != nil {
		return nil, err
	}
	if j.task.Reviews != "" {
		reviewed, err := journal.Get[Run](ctx, j.journal, j.task.Reviews)
		if err != nil {
			return nil, err
		}
		account, err := j.memory.Resolver().Pin(ctx, evidence.PinRequest{Locator: "handoff:" + reviewed.HandoffID})
		if err != nil {
			return nil, err
		}
		req.Since, more = nil, append(more, note("reviewed:"+reviewed.ID, "the run that is under review", account.Text), handoff.NewDiffSource(j.journal, reviewed.HandoffID))
	}
	return j.assembler(more...).Build(ctx, req)
}

// baseline returns the end of the last run of the task's lineage, or else of the
// most similar task.
func (j *job) baseline(ctx context.Context) (*casefile.Baseline, error) {
	h, err := handoff.Last(ctx, j.journal, j.lineage...)
	if h == nil && err == nil {
		var related []*handoff.Handoff
		if related, err = handoff.Related(ctx, j.journal, j.intent.Request); len(related) > 0 {
			h = related[0]
		}
	}
	if h == nil || err != nil {
		return nil, err
	}
	run, err := journal.Get[Run](ctx, j.journal, h.RunID)
	if err != nil {
		return nil, err
	}
	c, err := journal.Get[casefile.CaseFile](ctx, j.journal, h.CaseFileID)
	return &casefile.Baseline{Handoff: h, CaseFile: c, Snapshot: run.After}, err
}

// note returns a source that puts one message from Craik in a case file.
func note(locator, reason, text string) evidence.Source {
	ref := evidence.Ref{Kind: evidence.KindOpenItem, Locator: locator, Summary: reason, Text: text, Hash: evidence.Digest(text)}
	return fixedSource{name: "runtime", excerpts: []evidence.Excerpt{{Ref: ref, Reason: reason}}}
}

// Explain says why a file, or any item by its locator or ID, is or is not in a task's
// latest case file. It builds one if the task has none. A path is absolute or
// relative to the root.
func (rt *Runtime) Explain(ctx context.Context, taskID, subject string) (casefile.Explanation, error) {
	j, err := rt.job(ctx, taskID)
	if err != nil {
		return casefile.Explanation{}, err
	}
	c, err := journal.Last[casefile.CaseFile](ctx, rt.journal, journal.Filter{TaskID: taskID})
	if c == nil && err == nil {
		c, err = rt.BuildCase(ctx, taskID, 0)
	}
	if err != nil {
		return casefile.Explanation{}, err
	}
	if e, listed := c.Explain(subject); listed {
		return e, nil
	}
	ranked, err := j.files.Explain(ctx, c.Evidence[0].Text, subject)
	if err != nil {
		return casefile.Explanation{}, err
	}
	if e, listed := c.Explain(ranked.Path); listed {
		return e, nil
	}
	e := casefile.Explanation{Subject: ranked.Path, Rank: ranked.Rank, Reason: ranked.Reason}
	at := slices.IndexFunc(c.Exclusions, func(x evidence.Exclusion) bool { return slices.Contains(x.Examples, ranked.Path) })
	switch {
	case at >= 0 && !ranked.Excluded:
		e.Reason = c.Exclusions[at].Reason
	case ranked.Rank > 0:
		e.Reason = fmt.Sprintf("the case file does not list it; it now ranks %d of %d: %s", ranked.Rank, ranked.Of, ranked.Reason)
	}
	return e, nil
}
