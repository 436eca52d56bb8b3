package report

import (
	"fmt"
	"strings"

	"github.com/craik-sdk/craik-go/craik/attest"
	"github.com/craik-sdk/craik-go/craik/internal/confine"
	"github.com/craik-sdk/craik-go/craik/signing"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
)

// assurance is something that a proof's worth depends on: its state in a word or two, and then in a sentence.
type assurance struct {
	Name, State, Detail string
	Tone                tone
}

var unconfined = assurance{Name: "Confinement", State: "not confined", Detail: "Craik put no walls around the commands that ran."}

func (r *Report) confinement() assurance {
	agent, validation := confine.Held(r.run.CaseFile.Envelope.Profile, r.run.Run.Attestations, r.run.Receipts)
	var executors []string
	for _, rec := range r.run.Receipts {
		if rec.Confined != "" {
			executors = lists.AddOnce(executors, rec.Confined)
		}
	}
	by := "The executor was " + strings.Join(executors, ", ") + "."
	if len(executors) == 0 {
		by = "No command ran."
	}
	a := unconfined
	switch {
	case agent && validation:
		a.State, a.Tone, a.Detail = "confined", good, "The agent's commands and the validation were held to the grants. "+by
	case agent && len(r.run.Run.Attestations) == 0:
		a.State, a.Tone, a.Detail = "confined", good, "The agent's commands were held to the grants. "+by
	case agent:
		a.State, a.Tone, a.Detail = "agent only", warn, "The agent's commands were held to the grants, but not all of the validation was."
	case validation:
		a.State, a.Detail = "validation only", "The validation was held to the grants, and the agent's commands were not. "+by
	}
	return a
}

// attestation tells what somebody who checks the git note would find.
func (r *Report) attestation() assurance {
	n, a := r.note, assurance{Name: "Attestation", State: "not signed", Detail: "This clone has no git note that attests the tree."}
	switch {
	case n.Tree == "":
		return a
	case n.Empty:
		a.Tone, a.Detail = warn, fmt.Sprintf("The tree %.12s was signed, but this clone has no git note of that. craik attest makes it again.", n.Tree)
		return a
	case n.OK:
		a.State, a.Tone, a.Detail = "signed", good, n.Reason
	case len(n.Attestations) > 0:
		a.State, a.Tone, a.Detail = "signed as failed", bad, n.Reason
	case len(n.Skipped) > 0:
		a.State, a.Tone, a.Detail = "not valid", bad, n.Skipped[0]
	default:
		a.State, a.Tone = "not checked", warn
		a.Detail = "It names only signers who are not trusted here: " + text.Some(lists.Map(n.Strangers, signing.Identity.String)) + "."
	}
	a.Detail = fmt.Sprintf("From the git note on the tree %.12s%s: %s", n.Tree, text.Either(n.AtHead, "", ", which HEAD does not have"), a.Detail)
	if len(n.Attestations) > 0 && !r.isSignedBy(n.Attestations[0]) {
		a.State, a.Tone, a.Detail = "another proof is "+a.State, warn, a.Detail+" That is another check of the same tree, and not the one on this page."
	}
	if !n.Sent && len(n.Attestations) > 0 {
		a.State, a.Detail = a.State+", not sent", a.Detail+" Others can check it once craik sync has sent it."
		if a.Tone == good {
			a.Tone = warn
		}
	}
	return a
}

// isSignedBy reports whether an attestation of the same tree is of this report's proof. A conversation
// may be signed before its handoff has a checkpoint, so a run is also known by its level.
func (r *Report) isSignedBy(a attest.Attestation) bool {
	if r.verified != nil {
		return strings.Contains(string(r.verified.Checkpoint), a.Checkpoint.Root)
	}
	h := r.run.Handoff
	return strings.Contains(string(h.Checkpoint), a.Checkpoint.Root) || h.Proof != nil && h.Proof.Level == a.Level
}
