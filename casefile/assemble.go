package casefile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/policy"
)

// DefaultBudget is the size of a prompt, in tokens, unless a task sets another.
const DefaultBudget = 24000

// gatherLimit leaves well over 20 files on demand after those that fit.
const gatherLimit = 60

// Options configures an [Assembler].
type Options struct {
	// Knowledge supplies the assumptions that tasks have recorded.
	Knowledge *belief.Ledger
}

// Assembler builds case files for one work tree. It is safe for concurrent use.
type Assembler struct {
	journal  *journal.Journal
	repo     *repo.Repo
	resolver *evidence.Resolver
	opts     Options
}

// NewAssembler returns an assembler that gathers from the resolver's sources.
// opts may be nil.
func NewAssembler(j *journal.Journal, r *repo.Repo, resolver *evidence.Resolver, opts *Options) *Assembler {
	a := &Assembler{journal: j, repo: r, resolver: resolver}
	if opts != nil {
		a.opts = *opts
	}
	return a
}

// Request asks for a case file. Intent, Envelope and Meter are required.
type Request struct {
	Intent   *policy.Intent
	Envelope *policy.Envelope
	Meter    Meter
	Project  Project
	// Follows lists the tasks that this one continues, nearest first.
	Follows []string
	// Budget, if positive, replaces [DefaultBudget]. The envelope's caps both.
	Budget int
	// Since is the last related run, if there was one.
	Since *Baseline
}

// Build assembles a case file. It does not store it. The error wraps
// [ErrOverBudget] if the parts that are never cut do not fit.
func (a *Assembler) Build(ctx context.Context, req Request) (*CaseFile, error) {
	if req.Intent == nil || req.Envelope == nil || req.Meter == nil || req.Budget < 0 {
		return nil, errors.New("a case file needs an intent, an envelope, a meter and a budget that is not negative")
	}
	c := &CaseFile{
		Header: journal.Header{ID: journal.NewID("case"), TaskID: req.Intent.TaskID},
		Intent: req.Intent, Envelope: req.Envelope, Project: req.Project,
		Items: []Item{}, Instructions: []Item{}, Assumptions: []*belief.Assumption{},
		StaleRisks: []string{}, Exclusions: []evidence.Exclusion{}, Debt: []handoff.Debt{}, Deltas: []Delta{},
	}
	c.Budget.Limit = cmp.Or(req.Budget, DefaultBudget)
	if limit, limited := req.Envelope.Budgets[policy.ContextTokens]; limited && (req.Budget == 0 || limit < float64(req.Budget)) {
		c.Budget.Limit = int(min(limit, 1<<30))
	}

	var offers []evidence.Offer
	var group errgroup.Group
	group.Go(func() error {
		offers = a.resolver.Gather(ctx, evidence.GatherRequest{TaskID: c.TaskID, Follows: req.Follows, Text: searchText(req.Intent), Limit: gatherLimit})
		return ctx.Err()
	})
	group.Go(func() (err error) {
		// A meter may have a vocabulary to load, which need not wait for the sources.
		req.Meter.Item(Item{Disposition: Summarized})
		if c.Repo, err = a.repo.State(ctx); err != nil || req.Since == nil {
			return err
		}
		c.Deltas, err = a.deltas(ctx, req)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	a.cite(c)
	a.take(c, offers)
	if err := errors.Join(a.recall(ctx, c, req), a.inherit(ctx, c, req)); err != nil {
		return nil, err
	}
	c.scopeInstructions()
	for item := range c.all() {
		item.Text, item.Summary = a.journal.Redact(item.Text), a.journal.Redact(item.Summary)
	}
	if err := c.fit(req.Meter); err != nil {
		return nil, err
	}
	return c, nil
}

func searchText(i *policy.Intent) string {
	parts := []string{i.Request}
	if i.Interpretation != i.Request {
		parts = append(parts, i.Interpretation)
	}
	for _, amendment := range i.Amendments {
		parts = append(parts, amendment.Change)
	}
	return strings.Join(append(parts, i.ExpectedOutputs...), "\n")
}

func (a *Assembler) ref(kind evidence.Kind, locator, summary, text string) evidence.Ref {
	ref := evidence.Ref{Kind: kind, Source: "casefile", Locator: locator, Summary: summary, Text: text, Hash: evidence.Digest(text)}
	ref.Stamp(a.journal.Now())
	return ref
}

func (a *Assembler) cite(c *CaseFile) {
	profile, _ := json.Marshal(c.Project) // Lists of strings always encode.
	state := a.ref(evidence.KindRepoState, "repo:state", "The repository's state", c.Repo.String())
	state.Commit = c.Repo.Head
	c.Evidence = []evidence.Ref{
		a.ref(evidence.KindTask, "task:"+c.TaskID, "The task, as it was locked", searchText(c.Intent)),
		a.ref(evidence.KindProfile, "project:"+c.Project.Name, "The project's profile", string(profile)),
		state,
	}
}

// take files the sources' answers, and assumes what they could not give.
func (a *Assembler) take(c *CaseFile, offers []evidence.Offer) {
	const memorySource, githubSource = "memory", "github"
	lacking := map[string]string{memorySource: "no memory is connected", githubSource: "GitHub is not connected"}
	var others []Item
	for _, offer := range offers {
		switch _, expected := lacking[offer.Source]; {
		case offer.Err != nil && expected:
			lacking[offer.Source] = offer.Err.Error()
		case offer.Err != nil:
			c.assume(fmt.Sprintf("The source %q was not loaded: %v.", offer.Source, offer.Err), "Build the case file again once it works.")
		case offer.Source == memorySource && len(offer.Excerpts) == 0:
			lacking[memorySource] = "no approved fact matches this task"
		default:
			delete(lacking, offer.Source)
		}
		c.Exclusions = append(c.Exclusions, offer.Exclusions...)
		for _, e := range offer.Excerpts {
			item := Item{Ref: e.Ref, Reason: e.Reason, Freshness: cmp.Or(e.Freshness, evidence.Fresh)}
			switch {
			case item.IsFile():
				if c.Envelope.IsImmutable(item.Path) {
					item.Metadata.Immutable = true
					if item.Kind == evidence.KindDoc {
						item.Kind = evidence.KindImmutableDoc
					}
				}
				c.Items = append(c.Items, item)
			case offer.Source == "instructions":
				c.Instructions = append(c.Instructions, item)
			default:
				others = append(others, item)
			}
		}
	}
	// An instruction file speaks through its own section, or not at all.
	c.Items = append(slices.DeleteFunc(c.Items, func(file Item) bool {
		return slices.ContainsFunc(c.Instructions, func(i Item) bool { return i.Path == file.Path })
	}), others...)

	if cause, ok := lacking[memorySource]; ok {
		c.assume("Memory facts were not loaded: "+cause+".", "Search memory, or read the code.")
	}
	if cause, ok := lacking[githubSource]; ok {
		c.assume("GitHub state was not loaded: "+cause+".", "Read the issues and pull requests that matter.")
	}
	if !slices.ContainsFunc(c.Items, func(i Item) bool { return i.Kind == evidence.KindDoc }) {
		c.assume("No mutable documentation files were discovered for this task.", "Name the project's docs in craik.toml.")
	}
}

func (c *CaseFile) assume(statement, verification string) {
	c.Assumptions = append(c.Assumptions, &belief.Assumption{
		Item:      belief.Item{Owner: journal.Runtime, Status: belief.Open},
		Statement: statement, Source: "the case file's assembler", Verification: verification,
	})
}

// recall adds what the journal holds for the task beside the sources' excerpts.
func (a *Assembler) recall(ctx context.Context, c *CaseFile, req Request) error {
	add := func(ref evidence.Ref, reason string, freshness evidence.Freshness) {
		c.Items = append(c.Items, Item{Ref: ref, Reason: reason, Freshness: freshness})
	}
	for i, trap := range c.Project.Traps {
		add(a.ref(evidence.KindDeadEnd, fmt.Sprintf("trap:%d", i+1), trap, "trap: "+trap), "a known trap of this project", evidence.Fresh)
	}
	if len(c.Deltas) > 0 {
		add(a.ref(evidence.KindRepoState, "changes:since-last-run", "What has changed since the last related run", describe(c.Deltas)),
			"what has changed since the last related run", evidence.Fresh)
	}
	answered, err := journal.List[policy.Delegation](ctx, a.journal, journal.Filter{TaskID: c.TaskID})
	if err != nil {
		return err
	}
	for _, d := range answered {
		if d.Answer != nil && d.Subject == "" && d.UsedBy == "" {
			add(a.ref(evidence.KindOpenItem, "delegation:"+d.ID, d.Question, describeAnswer(d)), "a person's answer in this task", evidence.Fresh)
		}
	}

	if a.opts.Knowledge != nil {
		standing, err := a.opts.Knowledge.Standing(ctx, append([]string{c.TaskID}, req.Follows...)...)
		if err != nil {
			return err
		}
		for _, open := range handoff.OpenItems(standing, false) {
			c.StaleRisks = append(c.StaleRisks, "still open: "+open)
		}
		for _, s := range standing.Assumptions {
			switch {
			case s.Status != belief.Open:
			case s.Lapsed(a.journal.Now()):
				c.StaleRisks = append(c.StaleRisks, fmt.Sprintf("expired unverified on %s: %s (%s)", s.ExpiresAt.Format(time.DateOnly), s.Statement, s.ID))
			default:
				c.Assumptions = append(c.Assumptions, s)
				add(a.ref(evidence.KindAssumption, "assumption:"+s.ID, s.Statement, describeAssumption(s)), "an open assumption of this task", evidence.Unknown)
			}
		}
	}
	for _, item := range c.Items {
		if item.Freshness == evidence.Stale {
			c.StaleRisks = append(c.StaleRisks, fmt.Sprintf("stale: %s (%s)", item.Summary, item.Locator))
		} else if strings.HasPrefix(item.Locator, "knowledge:contradiction_") {
			c.StaleRisks = append(c.StaleRisks, item.Summary)
		}
	}
	account, err := policy.ReadAccount(ctx, a.journal, c.Envelope)
	if err == nil {
		c.Budgets = account.Balances()
	}
	return err
}

func describeAssumption(s *belief.Assumption) string {
	text := s.Statement
	if s.Verification != "" {
		text += "\nTo verify: " + s.Verification
	}
	if s.VerifyFirst {
		text += "\nEvery change is denied until this is verified or refuted with evidence."
	}
	return text
}

func describeAnswer(d *policy.Delegation) string {
	asked := d.Question
	if d.Action != nil {
		asked = fmt.Sprintf("May the agent use %s on %s?", d.Action.Capability, d.Action.Target)
	}
	return strings.TrimSpace(fmt.Sprintf("Asked: %s\n%s %s it. %s", asked, d.Answer.By, d.Status, d.Answer.Text))
}

// inherit puts first in line whatever the run before needed and lacked.
func (a *Assembler) inherit(ctx context.Context, c *CaseFile, req Request) error {
	last, err := handoff.Last(ctx, a.journal, append([]string{c.TaskID}, req.Follows...)...)
	if last == nil {
		return err
	}
	for _, debt := range last.Debt {
		found := false
		for item := range c.all() {
			if item.Locator == debt.Item || item.IsFile() && item.Path == debt.Path {
				item.Inherited, found = true, true
				item.Reason += "; the run before lacked it"
			}
		}
		if found || debt.Path == "" {
			continue
		}
		ref, err := a.resolver.Pin(ctx, evidence.PinRequest{Locator: debt.Item, TaskID: c.TaskID})
		if err != nil {
			c.Exclusions = append(c.Exclusions, evidence.Exclusion{Reason: "owed by the run before, and now gone", Count: 1, Examples: []string{debt.Item}})
			continue
		}
		c.Items = append(c.Items, Item{Ref: ref, Reason: "the run before lacked it", Freshness: evidence.Fresh, Inherited: true})
	}
	return nil
}

// scopeInstructions leaves on demand the instructions for folders that the task
// is unlikely to touch: those with neither a leading file nor a write grant.
func (c *CaseFile) scopeInstructions() {
	var touched []string
	for _, item := range c.Items[:min(len(c.Items), leadingFiles)] {
		touched = append(touched, item.Path)
	}
	for _, g := range c.Envelope.Grants {
		if g.Capability == policy.RepoWrite {
			touched = append(touched, g.Target+"/")
		}
	}
	for i, item := range c.Instructions {
		scope := item.Metadata.Scope
		if scope != "" && !slices.ContainsFunc(touched, func(p string) bool { return strings.HasPrefix(p, scope+"/") }) {
			c.Instructions[i].Shortfall = "it governs " + scope + ", which the task does not seem to touch"
		}
	}
}
