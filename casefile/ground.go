package casefile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/testcode"
)

// Ground is a class of reason for which an item is in a case file.
type Ground string

// The grounds.
const (
	// TaskMatch is for what ranks for the task's words, or was recorded for it.
	TaskMatch Ground = "task_match"
	// PolicyRequired is for instructions, immutable documents and known traps.
	PolicyRequired Ground = "policy_required"
	// RecentHandoff is for a handoff, and for what its run changed or lacked.
	RecentHandoff Ground = "recent_handoff"
	// Contradiction is for a dispute between facts, and for what refuted an assumption.
	Contradiction Ground = "contradiction"
	// StaleHighRisk is for what no longer holds, and is shown as a warning.
	StaleHighRisk Ground = "stale_high_risk"
	// TaskType is for what this kind of task needs, however low it ranks.
	TaskType Ground = "task_type"
)

// add gives an item a ground and a reason, unless it has them.
func (i *Item) add(g Ground, reason string) {
	i.Grounds = lists.AddOnce(i.Grounds, g)
	if !strings.Contains(i.Reason, reason) {
		i.Reason = strings.TrimPrefix(i.Reason+"; "+reason, "; ")
	}
}

// wantedBeyondRank reports whether a file is wanted for more than its rank.
func (i Item) wantedBeyondRank() bool {
	return slices.ContainsFunc(i.Grounds, func(g Ground) bool { return g == RecentHandoff || g == Contradiction || g == TaskType })
}

func (i Item) isDispute() bool { return strings.HasPrefix(i.Locator, "knowledge:contradiction_") }

// taskTypes says, by the words of a request, which kind of file it cannot do
// without. The best ranked one of that kind is called for.
var taskTypes = []struct {
	words  func() *regexp.Regexp
	needs  func(Item) bool
	reason string
}{
	{
		memo.Pattern(`(?i)\b(fix(es)?|bugs?|regressions?|flaky|crash(es)?|tests?)\b`),
		func(i Item) bool { return i.Kind == evidence.KindFile && testcode.AmongTests(i.Path) },
		"a fix needs the nearest test",
	},
	{
		memo.Pattern(`(?i)\b(docs?|document(ation)?|readme)\b`),
		func(i Item) bool { return i.Kind == evidence.KindDoc },
		"a documentation task needs the nearest page",
	},
	{
		memo.Pattern(`(?i)\b(dependency|dependencies|upgrade|bump)\b`),
		func(i Item) bool { return isManifest(i.Path) },
		"a change of dependencies needs the manifest",
	},
}

// assignGrounds gives every item its grounds.
func (c *CaseFile) assignGrounds() {
	for item := range c.all() {
		switch {
		case item.IsInstruction(), item.Kind == evidence.KindImmutableDoc, strings.HasPrefix(item.Summary, "trap: ") && item.Kind == evidence.KindDeadEnd:
			item.add(PolicyRequired, "")
		case item.Kind == evidence.KindHandoff, item.Kind == evidence.KindRepoState:
			item.add(RecentHandoff, "")
		case item.isDispute(), strings.HasPrefix(item.Summary, "disproven assumption: ") && item.Kind == evidence.KindDeadEnd:
			item.add(Contradiction, "")
		}
		if item.Freshness == evidence.Stale {
			item.add(StaleHighRisk, "")
		}
		if len(item.Grounds) == 0 {
			item.add(TaskMatch, "")
		}
	}
	for _, t := range taskTypes {
		if i := slices.IndexFunc(c.Items, t.needs); i >= 0 && t.words().MatchString(c.Intent.Request) {
			c.Items[i].add(TaskType, t.reason)
		}
	}
}
