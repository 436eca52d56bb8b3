package craik

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// mostSupplied limits the excerpts or facts that answer one request.
const mostSupplied = 3

// RequestContext records a context request for the task in its header. If the
// repository, memory or the web is among its sources, and its owner's gate lets
// Craik read there, the request comes back fulfilled. Otherwise it stays open.
// The need is a path, a URL, words, or a locator from the task's case file.
func (rt *Runtime) RequestContext(ctx context.Context, r belief.Request) (*belief.Request, error) {
	j, run, err := rt.standing(ctx, r.TaskID)
	if err != nil {
		return nil, err
	}
	r.Owner, r.RunID = cmp.Or(r.Owner, rt.Actor()), run.ID
	gate, err := j.gate(r.Owner, run)
	if err != nil {
		return nil, err
	}
	return j.supply(ctx, gate, r)
}

func (j *job) supply(ctx context.Context, gate *policy.Gate, asked belief.Request) (*belief.Request, error) {
	r, err := j.memory.Knowledge().Request(ctx, asked)
	if err != nil {
		return nil, err
	}
	var locators, facts []string
	for _, channel := range r.Sources {
		found, err := j.find(ctx, gate, channel, strings.TrimSpace(r.Need))
		if err != nil {
			return nil, err
		}
		for _, locator := range found {
			if id, isFact := strings.CutPrefix(locator, "fact:"); isFact {
				facts = append(facts, id)
			}
		}
		locators = append(locators, found...)
	}
	if len(locators) == 0 {
		return r, nil
	}
	if err := j.memory.Give(ctx, r.Header, facts); err != nil {
		return nil, err
	}
	return j.memory.Knowledge().Fulfill(ctx, r.ID, belief.Reply{
		By: journal.Runtime, Text: "Craik supplied it from the allowed sources.", Evidence: union(locators), RunID: r.RunID,
	})
}

// find returns the locators that answer a need in one channel, and that the gate
// lets its actor read.
func (j *job) find(ctx context.Context, gate *policy.Gate, channel belief.Channel, need string) ([]string, error) {
	isURL := strings.HasPrefix(need, "https://") || strings.HasPrefix(need, "http://")
	var locators []string
	take := func(locator string, c policy.Capability, target string) error {
		d, err := gate.Decide(ctx, policy.Action{Capability: c, Target: target, Tool: "request_context"})
		if !d.Allowed() {
			return err
		}
		var outcome receipt.Outcome
		if _, err := j.memory.Resolver().Pin(ctx, evidence.PinRequest{Locator: locator, TaskID: j.task.ID}); err != nil {
			outcome = receipt.Outcome{Failed: true, Detail: err.Error()}
		} else {
			locators = append(locators, locator)
		}
		return gate.Report(ctx, d.ReceiptID, outcome)
	}
	listed, err := j.listed(ctx, need)
	errs := []error{err}
	switch {
	case listed != nil && listed.IsInstruction():
		if channel == belief.FromRepo {
			errs = append(errs, take(listed.Locator, policy.RepoRead, listed.Path))
		}
	case listed != nil:
		// The case file had room for it or not; either way it is the agent's to see.
		remote := listed.Kind == evidence.KindGitHubIssue || listed.Kind == evidence.KindGitHubPR
		if remote && (channel == belief.FromWeb || channel == belief.FromExternal) || !remote && channel == belief.FromMemory {
			errs = append(errs, take(listed.Locator, policy.MemoryRead, strings.TrimPrefix(listed.Locator, "fact:")))
		}
	case isURL && channel == belief.FromWeb:
		errs = append(errs, take(need, policy.NetworkAccess, need))
	case isURL:
	case channel == belief.FromMemory:
		found, err := j.memory.Search(ctx, need, &memory.SearchOptions{Limit: mostSupplied, TaskID: j.task.ID})
		if !errors.Is(err, memory.ErrIncomplete) {
			errs = append(errs, err)
		}
		for _, fact := range slices.DeleteFunc(found, func(r memory.Recall) bool { return r.Freshness != evidence.Fresh }) {
			errs = append(errs, take("fact:"+fact.ProposalID, policy.MemoryRead, fact.ProposalID))
		}
	case channel == belief.FromRepo:
		refs, err := j.excerpts(ctx, need)
		errs = append(errs, err)
		for _, ref := range refs {
			errs = append(errs, take(ref.Locator, policy.RepoRead, ref.Path))
		}
	}
	return locators, errors.Join(errs...)
}

// listed returns the item of the task's latest case file that has some locator, if
// it is a record or an instruction, and not a fact that has stopped being fresh.
func (j *job) listed(ctx context.Context, locator string) (*casefile.Item, error) {
	c, err := journal.Last[casefile.CaseFile](ctx, j.journal, journal.Filter{TaskID: j.task.ID})
	if c == nil {
		return nil, err
	}
	for _, item := range slices.Concat(c.Instructions, c.Items) {
		if item.Locator != locator || item.IsFile() || item.Kind == evidence.KindWeb {
			continue
		}
		probe := evidence.ProbeRequest{Refs: []evidence.Ref{item.Ref}, TaskID: j.task.ID}
		if item.Kind != evidence.KindMemoryFact || j.memory.Resolver().Probe(ctx, probe)[0].Freshness == evidence.Fresh {
			return &item, nil
		}
	}
	return nil, nil
}

// excerpts returns what a locator points at, or else the best files for some words.
// A single word that looks like a path is never searched for, and one that looks
// like a file's or a symbol's name is answered only by what has that very name.
func (j *job) excerpts(ctx context.Context, need string) ([]evidence.Ref, error) {
	if ref, err := j.files.Pin(ctx, evidence.PinRequest{Locator: need}); err == nil && ref.Path != "" {
		return []evidence.Ref{ref}, nil
	}
	oneWord := !strings.ContainsAny(need, " \t\n")
	if oneWord && (strings.Contains(need, "/") || strings.HasPrefix(need, ".")) {
		return nil, nil
	}
	found, err := j.files.Gather(ctx, evidence.GatherRequest{TaskID: j.task.ID, Text: need, Limit: mostSupplied})
	var refs []evidence.Ref
	for _, e := range found.Excerpts[:min(len(found.Excerpts), mostSupplied)] {
		if oneWord && strings.Contains(need, ".") && path.Base(e.Ref.Path) != need && !strings.Contains(e.Ref.Text, need) {
			continue
		}
		// A source also offers the README and decision records that match nothing.
		if ranked, err := j.files.Explain(ctx, need, e.Ref.Path); err == nil && ranked.Rank > 0 {
			refs = append(refs, e.Ref)
		}
	}
	return refs, err
}
