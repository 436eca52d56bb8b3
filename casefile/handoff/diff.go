package handoff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
)

// Diff is what a run changed, line by line. Its ID is that of the run's handoff.
type Diff struct {
	journal.Header
	Files []FileDiff `json:"files"`
}

// Label implements [journal.Entry].
func (d *Diff) Label() journal.Label { return journal.Label{Schema: "craik.run_diff"} }

// FileDiff is the change to one file.
type FileDiff struct {
	repo.Change
	// Hunks is in the unified format, without a header. Omitted says why it is not there.
	Hunks   string `json:"hunks,omitempty"`
	Omitted string `json:"omitted,omitempty"`
}

// NewDiffSource returns the evidence source of a journal's diffs, whose locators are
// "diff:HANDOFF:PATH". It gathers all the files of one handoff, if it is given one.
func NewDiffSource(j *journal.Journal, handoffID string) evidence.Source {
	return diffSource{j, handoffID}
}

type diffSource struct {
	journal   *journal.Journal
	handoffID string
}

func (s diffSource) Describe() evidence.SourceInfo {
	return evidence.SourceInfo{Name: strings.TrimSuffix("diff of "+s.handoffID, " of "), Schemes: []string{"diff"}}
}

func (f FileDiff) ref(handoffID string) evidence.Ref {
	return evidence.Ref{
		Kind: evidence.KindDiff, Locator: "diff:" + handoffID + ":" + f.Path, Summary: fmt.Sprintf("%s %s", f.Kind, f.Path),
		Text: f.Hunks + f.Omitted, Hash: evidence.Digest(f.Hunks),
	}
}

func (s diffSource) Gather(ctx context.Context, _ evidence.GatherRequest) (found evidence.Gathered, _ error) {
	if s.handoffID == "" {
		return found, nil
	}
	d, err := journal.Get[Diff](ctx, s.journal, s.handoffID)
	if err != nil {
		return found, err
	}
	for _, f := range d.Files {
		found.Excerpts = append(found.Excerpts, evidence.Excerpt{Ref: f.ref(d.ID), Reason: "a change that is under review"})
	}
	return found, nil
}

func (s diffSource) Pin(ctx context.Context, req evidence.PinRequest) (evidence.Ref, error) {
	parts := append(strings.SplitN(req.Locator, ":", 3), "", "")
	d, err := journal.Last[Diff](ctx, s.journal, journal.Filter{IDs: []string{parts[1]}})
	if err != nil {
		return evidence.Ref{}, err
	}
	if d != nil {
		if i := slices.IndexFunc(d.Files, func(f FileDiff) bool { return f.Path == parts[2] }); i >= 0 {
			return d.Files[i].ref(d.ID), nil
		}
	}
	return evidence.Ref{}, fmt.Errorf("%w: no run made the change %q", evidence.ErrUnresolved, req.Locator)
}

func (s diffSource) Probe(ctx context.Context, req evidence.ProbeRequest) ([]evidence.Probe, error) {
	return evidence.ProbeByPinning(ctx, s, req), nil
}
