package critic

import (
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/memory"
)

// checkRecalls looks at the facts that the agent says that it relied on.
func checkRecalls(run *Run, found *findings) {
	for _, r := range run.Recalls {
		outdated := slices.ContainsFunc(r.Citations, func(c memory.Citation) bool { return c.Now.Freshness == evidence.Stale && run.touched(c.Ref.Path) })
		switch {
		case r.Freshness == evidence.Stale && outdated:
			found.add(evidence.StaleEvidence, evidence.Warning, fmt.Sprintf("The run relied on %q, and has changed its evidence.", r.Claim),
				"Have the fact confirmed or replaced.", r.ProposalID)
		case r.Freshness == evidence.Stale:
			found.add(evidence.StaleEvidence, run.weight(), fmt.Sprintf("The run relied on %q, which is stale: %s.", r.Claim, r.Reason),
				"Check the work against what holds now.", r.ProposalID)
		case !r.State.Remembered() || r.Freshness != evidence.Fresh || r.Contradiction != "":
			found.add(evidence.StaleEvidence, evidence.Warning, fmt.Sprintf("The run relied on %q, which is unreviewed, unchecked or disputed.", r.Claim),
				"Settle that claim first.", r.ProposalID)
		}
	}
	for _, cited := range run.Report.UsedFacts {
		id := strings.TrimPrefix(strings.TrimSpace(cited), "fact:")
		if id != "" && !slices.ContainsFunc(run.Recalls, func(r memory.Recall) bool { return r.ProposalID == id }) {
			found.add(evidence.UnsupportedClaim, evidence.Warning, fmt.Sprintf("The report cites the fact %.80q, and memory has none of that name.", id),
				"Find out what the agent went by.", run.ID)
		}
	}
}

func (r *Run) touched(path string) bool {
	return slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Path == path })
}

// selfMade reports whether all of a claim's evidence is prose that the run wrote.
func (r *Run) selfMade(l Lesson) bool {
	return len(l.Citations) > 0 && !slices.ContainsFunc(l.Citations, func(c memory.Citation) bool {
		return !r.touched(c.Ref.Path) || !r.Envelope.Classes.IsDoc(c.Ref.Path)
	})
}

// checkLessons looks at what the run would add to memory. A proposal still has its
// review to come, so only a direct write can block.
func checkLessons(run *Run, found *findings) {
	for _, l := range run.Lessons {
		fault := func(kind evidence.FindingKind, problem, remedy string, shown ...string) {
			found.add(kind, run.weightIf(l.Direct), fmt.Sprintf("The claim %q %s.", l.Claim, problem), remedy, append(shown, l.shown(run)...)...)
		}
		switch {
		case len(l.Citations) == 0:
			fault(evidence.RiskyMemoryWrite, "has no evidence that can support a fact", "Cite the project's files, or leave it unapproved.")
		case l.Freshness == evidence.Stale:
			fault(evidence.StaleEvidence, "cites lines that have changed since", "Make it again, from the final tree.")
		case run.selfMade(l):
			fault(evidence.RiskyMemoryWrite, "rests only on prose that this run wrote", "Cite the code or a command's result.")
		}
		if len(l.Rivals) > 0 {
			fault(evidence.RiskyMemoryWrite, "contradicts a fact that still holds", "Decide which of them stands.", l.Rivals...)
		}
	}
}

func (l Lesson) shown(run *Run) []string {
	shown := []string{run.ID}
	if l.ProposalID != "" {
		shown[0] = l.ProposalID
	}
	for _, c := range l.Citations {
		shown = append(shown, c.Ref.Locator)
	}
	return shown
}
