package report

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/craik/internal/account"
	"github.com/craik-sdk/craik-go/craik/internal/verification"
	"github.com/craik-sdk/craik-go/craik/internal/worktree"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/lists"
)

// verified is what is shown of a proof that had no task, and so has no agent, claims or receipts.
type verified struct {
	*verification.Record
	Diff []handoff.FileDiff
	// Remarks say what has become of the tree since.
	Remarks []string
}

func gatherVerified(ctx context.Context, rt *craik.Runtime, record *verification.Record) (*verified, error) {
	v := &verified{Record: record}
	project, err := rt.Envelope(ctx)
	if err != nil {
		return nil, err
	}
	r, err := repo.Open(ctx, record.Dir)
	if err != nil {
		r = rt.Repo() // It may share the objects of a work tree that is gone.
	}
	if changes, err := worktree.ReadChanges(ctx, r, record.Before, record.Tree); err == nil {
		v.Diff = account.FileDiffs(rt.Journal(), changes, nil)
	} else {
		v.Remarks = append(v.Remarks, fmt.Sprintf("The change cannot be read here any more: %v.", err))
	}
	if now, err := r.Snapshot(ctx, nil, project.SecretFiles...); err == nil && now.Tree != record.Tree.Tree {
		v.Remarks = append(v.Remarks, "The work tree has changed since, so this proof does not speak for it now.")
	}
	return v, nil
}

func (r *Report) verifiedTop() top {
	v, p := r.verified, r.verified.Result.Proof
	t := top{Tone: good, Lead: lead(p), Headline: "The change passes", Reasons: append([]string{p.Reason}, v.Remarks...), Proof: p}
	warned := slices.ContainsFunc(v.Result.Findings, func(f evidence.Finding) bool { return f.Severity == evidence.Warning })
	switch {
	case !v.Result.OK():
		t.Tone, t.Headline = bad, "The change does not pass"
	case p.Level == proof.Unproven:
		t.Tone, t.Headline = warn, "Nothing blocks the change, but nothing shows it to be right"
	case warned:
		t.Tone, t.Headline = warn, "The change passes, with warnings to read"
	case len(v.Remarks) > 0:
		t.Tone = warn
	}
	confinement := unconfined
	if v.Confined {
		confinement.State, confinement.Tone, confinement.Detail = "confined", good, "The validation ran in a sandbox."
	}
	t.Assurances = []assurance{confinement, r.attestation()}
	return t
}

func (r *Report) verifiedHTML(w io.Writer) error {
	return writePage(w, "verified", struct {
		Top top
		*verified
	}{r.verifiedTop(), r.verified})
}

func (r *Report) verifiedMarkdown(w io.Writer) error {
	var s sheet
	v := r.verified
	s.top(r.verifiedTop())
	fmt.Fprintf(&s, "- Base: %s\n\n", code(v.Result.Base))
	s.section("Validation", false, sectionRoom, bullets(v.Result.Commands, code))
	s.findings(v.Result.Findings)
	s.section("Checks", false, sectionRoom, lists.Map(v.Result.Proof.Tests, func(t proof.Test) string {
		return fmt.Sprintf("- **%s**: %s\n", words(t.Meaning), code(t.Name))
	}))
	s.diff(v.Diff)
	fmt.Fprintf(&s, "Proof %s.\n", code(v.ID))
	_, err := io.WriteString(w, s.String())
	return err
}
