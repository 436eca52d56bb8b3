package turn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik/internal/assess"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/plain"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner/hook"
)

const returnLead = "Craik checked the work tree, and the work is not done yet."

// longestReturn keeps what goes back to the agent within what the programs pass on whole.
const longestReturn = 8000

// faults returns the blocking findings that are about the tree, and not about the agent's words.
func faults(found *assess.Assessment) []evidence.Finding {
	return slices.DeleteFunc(found.Blocking(), func(f evidence.Finding) bool { return f.Kind == evidence.UnsupportedClaim })
}

// Answer decides whether a turn that was just proved goes back to the agent, and counts it if
// so. A red tree does, at most limit times in a turn. Any other fault does once in a
// conversation, since the person may have asked for it.
func (s *State) Answer(found *assess.Assessment, limit int) hook.Reply {
	faults := faults(found)
	red, fresh := false, false
	for _, f := range faults {
		if f.Kind == evidence.FailedValidation {
			red = true
		} else if key := evidence.Digest(f.Message); !slices.Contains(s.Returned, key) {
			s.Returned, fresh = append(s.Returned, key), true
		}
	}
	if (red || fresh) && s.Returns < limit && len(found.Changes) > 0 {
		s.Returns++
		closing := "\nMend this. If you cannot, or if the person asked for exactly this, say so plainly and stop."
		if red && len(s.Neighbours) > 0 && found.Proof != nil && len(found.Proof.Named(proof.Failing)) == 0 {
			closing += "\nIt fails without your changes too, and another agent in this tree has changed " + oneLine(text.Some(s.Neighbours)) + ". If the cause is there, leave it to that agent."
		}
		reply := hook.Reply{Agent: text.Clip(returnLead+"\n"+found.Explain(faults), longestReturn) + closing}
		if !red {
			reply.Person = s.Verdict()
		}
		return reply
	}
	if len(faults) == 0 && (len(found.Changes) == 0 || len(found.Commands) == 0) {
		return hook.Reply{}
	}
	if len(faults) > 0 {
		return hook.Reply{Person: s.Verdict()}
	}
	p := cmp.Or(found.Proof, &proof.Proof{Level: proof.Unproven})
	line := oneLine(fmt.Sprintf("Craik: %s. %s", p.Level, p.Reason))
	if changed := p.Named(proof.BehaviourChanged, proof.Dropped); len(changed) > 0 {
		line += " " + oneLine("See that these checks were meant to change: "+text.Some(changed)+".")
	}
	if len(p.Named(proof.BehaviourChanged)) > 0 {
		line += acceptCommand(s.ID)
	}
	return hook.Reply{Person: line}
}

// Verdict tells the person of a turn that ends with faults, and of the command that accepts them if one does.
func (s *State) Verdict() string {
	if !s.Refuted() {
		return oneLine("Craik: the work is blocked. " + s.Fault)
	}
	lead := "Craik: the validation is red. "
	if p := s.Faulty.Proof; len(p.Named(proof.Failing, proof.AlreadyFailing)) == 0 {
		lead = "Craik: it is green only because checks changed. "
	}
	return oneLine(lead+s.Faulty.Proof.Reason) + acceptCommand(s.ID)
}

func acceptCommand(runID string) string {
	return fmt.Sprintf(" If that is what you want: craik run accept %s --reason intended", runID)
}

func oneLine(s string) string {
	return text.Clip(plain.Line(strings.Join(strings.Fields(s), " ")), 400)
}
