package casefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
)

// Baseline is how things stood when an earlier run ended.
type Baseline struct {
	Handoff  *handoff.Handoff
	CaseFile *CaseFile
	Snapshot repo.Snapshot
}

// DeltaKind says what has changed.
type DeltaKind string

// The kinds of delta.
const (
	FilesChanged          DeltaKind = "files"
	FactsChanged          DeltaKind = "facts"
	IssuesChanged         DeltaKind = "issues"
	PullsChanged          DeltaKind = "pull_requests"
	PoliciesChanged       DeltaKind = "policies"
	HandoffsAdded         DeltaKind = "handoffs"
	ContradictionsChanged DeltaKind = "contradictions"
	PackagesChanged       DeltaKind = "package_versions"
)

// Delta is one kind of change since a [Baseline].
type Delta struct {
	Kind  DeltaKind `json:"kind"`
	Count int       `json:"count"`
	// Changes lists the first 20.
	Changes []string `json:"changes"`
}

type deltaList []Delta

func (l *deltaList) add(kind DeltaKind, change string) {
	i := slices.IndexFunc(*l, func(d Delta) bool { return d.Kind == kind })
	if i < 0 {
		i, *l = len(*l), append(*l, Delta{Kind: kind})
	}
	d := &(*l)[i]
	if d.Count++; d.Count <= 20 {
		d.Changes = append(d.Changes, text.Clip(change, 200))
	}
}

func describe(deltas []Delta) string {
	var b strings.Builder
	for _, d := range deltas {
		fmt.Fprintf(&b, "%s: %s", strings.ReplaceAll(string(d.Kind), "_", " "), strings.Join(d.Changes, "; "))
		if more := d.Count - len(d.Changes); more > 0 {
			fmt.Fprintf(&b, "; and %d more", more)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

func (a *Assembler) deltas(ctx context.Context, req Request) ([]Delta, error) {
	list := deltaList{}
	if err := a.fileDeltas(ctx, req, &list); err != nil {
		// The old commit may be pruned, or never have been in this clone.
		list.add(FilesChanged, "not known: "+err.Error())
	}
	policyDeltas(req.Since.CaseFile.Envelope, req.Envelope, &list)

	var cited []evidence.Ref
	for item := range req.Since.CaseFile.all() {
		if item.Disposition == Included && !item.IsFile() {
			cited = append(cited, item.Ref)
		}
	}
	kinds := map[evidence.Kind]DeltaKind{
		evidence.KindGitHubIssue: IssuesChanged, evidence.KindGitHubPR: PullsChanged,
		evidence.KindInstruction: PoliciesChanged, evidence.KindGuidance: PoliciesChanged, evidence.KindMemoryFact: FactsChanged,
	}
	cited = slices.DeleteFunc(cited, func(r evidence.Ref) bool { return kinds[r.Kind] == "" })
	for i, probe := range a.resolver.Probe(ctx, evidence.ProbeRequest{Refs: cited, TaskID: req.Intent.TaskID}) {
		if probe.Freshness == evidence.Stale {
			list.add(kinds[cited[i].Kind], cited[i].Locator+": "+probe.Reason)
		}
	}

	since := req.Since.Handoff
	return list, errors.Join(
		changedSince(ctx, a.journal, since.CreatedAt, func(p *memory.Proposal) {
			if step := p.Latest(); p.Status == memory.Approved && step.At.After(since.CreatedAt) && step.To != belief.ReliedUpon {
				list.add(FactsChanged, fmt.Sprintf("%s %s (%s) is now %s", p.Entity, p.Relation, p.ID, p.State))
			}
		}),
		changedSince(ctx, a.journal, since.CreatedAt, func(h *handoff.Handoff) {
			list.add(HandoffsAdded, fmt.Sprintf("%s: %s", h.Status, h.Request))
		}),
		changedSince(ctx, a.journal, since.CreatedAt, func(c *belief.Contradiction) {
			list.add(ContradictionsChanged, fmt.Sprintf("%s %s is %s", c.Entity, c.Relation, c.Status))
		}),
	)
}

// changedSince visits, newest first, up to 200 records written after some time.
func changedSince[T any, P journal.Pointer[T]](ctx context.Context, j *journal.Journal, since time.Time, visit func(P)) error {
	records, err := journal.List[T, P](ctx, j, journal.Filter{Newest: true, Limit: 200})
	for _, r := range records {
		if h := journal.HeaderOf(P(r)); h.CreatedAt.After(since) || h.UpdatedAt.After(since) {
			visit(P(r))
		}
	}
	return err
}

func policyDeltas(before, after *policy.Envelope, list *deltaList) {
	terms := func(e *policy.Envelope) []string {
		terms := []string{"profile " + string(e.Profile)}
		for _, g := range e.Grants {
			terms = append(terms, "grant "+g.String())
		}
		for _, glob := range e.Immutable {
			terms = append(terms, "immutable "+glob)
		}
		return terms
	}
	compareLines(terms(before), terms(after), func(change string) { list.add(PoliciesChanged, change) })
}

func compareLines(before, after []string, report func(string)) {
	missingFrom := func(others, lines []string, verb string) {
		known := map[string]bool{}
		for _, line := range others {
			known[line] = true
		}
		for _, line := range lines {
			if !known[line] {
				report(verb + " " + line)
			}
		}
	}
	missingFrom(after, before, "was")
	missingFrom(before, after, "now")
}

var (
	manifestName = regexp.MustCompile(`^(go\.mod|package\.json|Cargo\.toml|pyproject\.toml|requirements.*\.txt|Gemfile|composer\.json|build\.gradle(\.kts)?|pom\.xml)$`)
	hasVersion   = regexp.MustCompile(`\d+\.\d+`)
)

func (a *Assembler) fileDeltas(ctx context.Context, req Request, list *deltaList) error {
	now, err := a.repo.Snapshot(ctx, nil, req.Envelope.Secrets...)
	if err != nil {
		return err
	}
	changes, err := a.repo.Changes(ctx, req.Since.Snapshot, now)
	if err != nil {
		return err
	}
	versions := func(s repo.Snapshot, name string) ([]string, error) {
		data, err := a.repo.Content(ctx, s, name)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		var lines []string
		for _, line := range text.Lines(text.Decode(data)) {
			if hasVersion.MatchString(line) {
				lines = append(lines, strings.Trim(line, " \t,"))
			}
		}
		return lines, err
	}
	for _, change := range changes {
		list.add(FilesChanged, string(change.Kind)+" "+change.Path)
		if change.Path == "craik.toml" {
			list.add(PoliciesChanged, "craik.toml was "+string(change.Kind))
		}
		if !manifestName.MatchString(path.Base(change.Path)) {
			continue
		}
		before, beforeErr := versions(req.Since.Snapshot, change.Path)
		after, afterErr := versions(now, change.Path)
		if err := errors.Join(beforeErr, afterErr); err != nil {
			list.add(PackagesChanged, change.Path+" changed, and cannot be compared")
			continue
		}
		compareLines(before, after, func(line string) { list.add(PackagesChanged, change.Path+" "+line) })
	}
	return nil
}
