package account

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/craik/internal/assess"
	"github.com/craik-sdk/craik-go/craik/internal/mention"
	"github.com/craik-sdk/craik-go/craik/provenance"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/policy"
)

// largestDiff limits what is kept of a run's changes, and mostSources the files
// that one doc is tied to.
const (
	largestDiff = 4 << 20
	mostSources = 50
)

func (in Input) diff(a *assess.Assessment, h *handoff.Handoff) *handoff.Diff {
	return &handoff.Diff{Header: h.Header, Files: FileDiffs(in.Ledger.Journal(), a.Changes, a.Blocking())}
}

// FileDiffs returns the redacted hunks of some changes, without those of a file in which a blocking finding has seen a secret.
func FileDiffs(j *journal.Journal, changes []critic.Change, blocking []evidence.Finding) []handoff.FileDiff {
	files, room := []handoff.FileDiff{}, largestDiff
	for _, c := range changes {
		f := handoff.FileDiff{Change: c.Change, Omitted: c.Unread}
		// Another critic may have found a secret that the redactor does not know.
		if slices.ContainsFunc(blocking, func(found evidence.Finding) bool {
			return found.Kind == evidence.LeakedSecret && slices.ContainsFunc(found.Evidence, func(at string) bool { return strings.HasPrefix(at+":", c.Path+":") })
		}) {
			f.Omitted = "it holds a secret"
		}
		// The texts are redacted whole, since a hunk may cut a key in half.
		if _, hunks, differs := strings.Cut(string(diff.Diff("", []byte(j.Redact(c.Before)), "", []byte(j.Redact(c.After)))), "\n@@"); !differs {
			f.Omitted = cmp.Or(f.Omitted, "no line differs that can be shown")
		} else if len(hunks) > room {
			f.Omitted = "too much has changed"
		} else if f.Omitted == "" {
			f.Hunks, room = "@@"+hunks, room-len(hunks)
		}
		files = append(files, f)
	}
	return files
}

// provenance returns a record for each doc that the run has written.
func (in Input) provenance(ctx context.Context, a *assess.Assessment, h *handoff.Handoff) (records []journal.Entry, _ error) {
	isDoc := a.Envelope.Classes.IsDoc
	if !slices.ContainsFunc(h.Changes, func(c repo.Change) bool { return isDoc(c.Path) }) {
		return nil, nil
	}
	c, err := journal.Get[casefile.CaseFile](ctx, in.Ledger.Journal(), in.CaseFileID)
	if err != nil {
		return nil, err
	}
	files, err := in.Repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	common := provenance.Doc{Author: in.Agent, Tree: a.Tree, Commands: a.Commands, Policies: []string{"profile:" + string(a.Envelope.Profile), "envelope:" + a.Envelope.ID}}
	var used []string
	for _, item := range slices.Concat(c.Instructions, c.Items) {
		switch {
		case item.Disposition == casefile.OnDemand:
		case item.Kind == evidence.KindGitHubIssue || item.Kind == evidence.KindGitHubPR:
			common.Issues = append(common.Issues, item.Ref)
		case item.Kind == evidence.KindInstruction:
			common.Policies = append(common.Policies, item.Locator)
		}
	}
	for _, change := range a.Changes {
		if !change.ByValidation {
			used = append(used, change.Path)
		}
	}
	for _, citation := range a.Citations {
		if citation.Ref != nil {
			used = append(used, citation.Ref.Path)
		}
	}
	for _, r := range a.Receipts {
		if r.Action == string(policy.RepoRead) && r.Effect == policy.Allow {
			used = append(used, in.fromRoot(r.Target))
		}
	}
	pinned := map[string][]evidence.Ref{}
	pin := func(locators ...string) (refs []evidence.Ref) {
		for _, locator := range locators {
			if _, tried := pinned[locator]; !tried {
				// What is gone, or is a folder, is no source.
				pinned[locator], _ = in.Memory.Resolver().PinAll(ctx, in.TaskID, []string{locator})
			}
			refs = append(refs, pinned[locator]...)
		}
		return refs
	}
	for _, fact := range a.Recalls {
		common.Facts = append(common.Facts, pin("fact:"+fact.ProposalID)...)
	}
	for _, change := range a.Changes {
		if !isDoc(change.Path) || change.Kind == repo.Deleted {
			continue
		}
		var named []string
		for _, name := range mention.In(change.After) {
			if found := mention.Files(files, change.Path, name); len(found) == 1 {
				named = append(named, found...)
			}
		}
		sources := slices.DeleteFunc(lists.Union(named, used), func(path string) bool { return path == "" || isDoc(path) })
		doc := common
		doc.Header, doc.Path = journal.Header{ID: journal.NewID("doc"), TaskID: h.TaskID, RunID: h.RunID}, change.Path
		doc.Files, doc.Untracked = pin(sources[:min(len(sources), mostSources)]...), max(0, len(sources)-mostSources)
		for i := range doc.Files {
			doc.Files[i].Text = ""
		}
		records = append(records, &doc)
	}
	return records, nil
}

// fromRoot returns the target of a read as the tree names it.
func (in Input) fromRoot(target string) string {
	if rel, err := filepath.Rel(in.Repo.Root(), target); err == nil {
		target = rel
	}
	return filepath.ToSlash(filepath.Clean(target))
}
