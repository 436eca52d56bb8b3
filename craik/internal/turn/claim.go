package turn

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik/internal/boast"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner/hook"
)

// mostUnfounded limits the false claims that a handoff lists.
const mostUnfounded = 10

// Claim has the words with which an agent claims success at the end of a turn that changed nothing.
type Claim struct{ Passing, Fix, Edit string }

// ClaimIn reads an agent's last message. Mere talk gives the zero value.
func ClaimIn(message string) Claim {
	said := boast.Prose(message)
	return Claim{boast.Passing(said), boast.Fix(said), boast.Edit(said)}
}

// NeedsValidation reports whether the validation bears on the claim.
func (c Claim) NeedsValidation() bool { return c.Passing != "" || c.Fix != "" }

// Judge holds a claim against [State.Checked], which has the results of some commands on the
// tree as it is. A false claim goes back once in a turn. One of a fix may tell of an earlier
// turn's work, so then it is false only if the tree is red. redAllowed is the task's AllowFailing.
func (s *State) Judge(c Claim, commands []string, redAllowed bool) hook.Reply {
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
	case red != nil && !redAllowed:
		fault.Message = fmt.Sprintf("%s in that turn, and %q fails.", said(cmp.Or(c.Passing, c.Fix)), red.Command)
		fault.Evidence, output = []string{red.ReceiptID}, "\nThe end of its output:\n"+red.OutputTail
	case c.Fix != "" && !s.Worked:
		fault.Message = said(c.Fix) + " in this conversation."
	case !c.NeedsValidation():
		return hook.Reply{Person: note + "."}
	case red != nil:
		return hook.Reply{Person: oneLine(fmt.Sprintf("%s, and %q still fails.", note, red.Command))}
	case unchecked:
		return hook.Reply{Person: oneLine(fmt.Sprintf("%s, and no validation has confirmed the agent's %q.", note, cmp.Or(c.Passing, c.Fix)))}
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
