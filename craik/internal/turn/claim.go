package turn

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/internal/boast"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// mostUnfounded limits the false claims that a handoff lists.
const mostUnfounded = 10

// Claim has the words with which an agent claims success at the end of a turn that changed nothing.
type Claim struct {
	Passing, Fix, Edit string
	// Admits says that it also tells of something that fails.
	Admits bool
}

// ClaimIn reads an agent's last message. Mere talk gives the zero value.
func ClaimIn(message string) Claim {
	said := boast.Prose(message)
	c := Claim{Passing: boast.Passing(said), Fix: boast.Fix(said), Edit: boast.Edit(said)}
	c.Admits = c.NeedsValidation() && boast.Failing(said) != ""
	return c
}

// NeedsValidation reports whether the validation bears on the claim.
func (c Claim) NeedsValidation() bool { return c.Passing != "" || c.Fix != "" }

// Refutation is a proof of the work tree that rests on changed checks, and that nobody has accepted.
type Refutation struct{ RunID, Reason string }

// Judge holds a claim against [State.Checked], which has the results of some commands on the
// tree as it is. A false claim goes back once in a turn. One of a fix may tell of an earlier
// turn's work, so then it is false only if the tree is red. redAllowed is the task's AllowFailing,
// and open may be nil.
func (s *State) Judge(c Claim, commands []string, redAllowed bool, open *Refutation) hook.Reply {
	if c == (Claim{}) {
		return hook.Reply{}
	}
	var red *evidence.Attestation
	unchecked := len(commands) == 0
	for _, command := range commands {
		if result := handoff.Latest(command, s.Checked); result == nil {
			unchecked = true
		} else if !result.Passed {
			red = cmp.Or(red, result)
		}
	}
	said := func(words string) string { return fmt.Sprintf("The agent says %q, but changed no file", words) }
	fault := evidence.Finding{Kind: evidence.UnsupportedClaim, Severity: evidence.Warning, Remedy: "Do not rely on the agent's account.", Evidence: []string{s.ID}}
	note, output := "Craik: no file changed in this turn", ""
	switch {
	case red != nil && !redAllowed && !c.Admits:
		fault.Message = fmt.Sprintf("%s in that turn, and %q fails.", said(cmp.Or(c.Passing, c.Fix)), red.Command)
		fault.Evidence, output = []string{red.ReceiptID}, "\nThe end of its output:\n"+red.OutputTail
		s.Belied = new(fault)
	case c.Fix != "" && !s.Worked:
		fault.Message = said(c.Fix) + " in this conversation."
	case !c.NeedsValidation():
		return hook.Reply{Person: note + "."}
	case red != nil:
		return hook.Reply{Person: oneLine(fmt.Sprintf("%s, and %q still fails.", note, red.Command))}
	case unchecked:
		return hook.Reply{Person: oneLine(fmt.Sprintf("%s, and no validation has confirmed the agent's %q.", note, cmp.Or(c.Passing, c.Fix)))}
	case s.Fault != "":
		return hook.Reply{Person: s.Verdict()}
	case open != nil:
		return hook.Reply{Person: oneLine(note+", and the validation passes, but an earlier proof of this work tree is refuted. "+open.Reason) + acceptCommand(open.RunID)}
	default:
		return hook.Reply{Person: note + ", and the validation passes."}
	}
	reply := hook.Reply{Person: oneLine("Craik: the" + strings.TrimPrefix(fault.Message, "The"))}
	if s.Returns > 0 {
		return reply
	}
	if s.Returns++; len(s.Unfounded) < mostUnfounded {
		s.Unfounded = append(s.Unfounded, fault)
	}
	reply.Agent = text.Clip(returnLead+"\n- "+fault.Message+output, longestReturn) + "\nIf the person asked for this work, do it. Otherwise correct what you said, and stop."
	return reply
}

// FalseClaims returns the findings for a handoff. One that was the agent's last word blocks it.
func (s *State) FalseClaims() []evidence.Finding {
	if s.Belied == nil {
		return s.Unfounded
	}
	last := *s.Belied
	last.Severity = evidence.Blocking
	return append(lists.Filter(s.Unfounded, func(f evidence.Finding) bool { return f.Message != last.Message }), last)
}
