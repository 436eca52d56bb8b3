package casefile

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/policy"
)

// ErrOverBudget reports a budget too small for the parts that are never cut.
var ErrOverBudget = errors.New("the policy, the intent and the stop conditions do not fit the token budget")

// Meter tells what a case file costs as a prompt, in tokens.
type Meter interface {
	// Item returns the cost of one item with its present disposition.
	Item(Item) int
	// Prompt returns the cost of the whole.
	Prompt(*CaseFile) int
}

const (
	// Leaving out one of the first topFiles is a high risk, and one of the first
	// leadingFiles a medium one.
	topFiles     = 3
	leadingFiles = 10
	// Further down the ranking an excerpt distracts more often than it helps.
	mostIncluded   = 20
	mostSummarized = 10

	noRoom = "it did not fit the token budget"
)

func (c *CaseFile) all() iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for _, list := range [][]Item{c.Instructions, c.Items} {
			for i := range list {
				if !yield(&list[i]) {
					return
				}
			}
		}
	}
}

// precedence orders what is no ranked file. Lower goes first.
func precedence(item *Item) int {
	order := []evidence.Kind{
		evidence.KindInstruction, evidence.KindOpenItem, evidence.KindAssumption, evidence.KindDeadEnd, evidence.KindMemoryFact,
		evidence.KindHandoff, evidence.KindGuidance, evidence.KindRepoState, evidence.KindScratch,
	}
	if i := slices.Index(order, item.Kind); i >= 0 {
		return i
	}
	return len(order)
}

// packer spends a budget on items.
type packer struct {
	meter Meter
	used  int
	// placed lists the items that cost something, in the order of their placing.
	placed []*Item
}

func (p *packer) place(item *Item, as Disposition, ceiling int) bool {
	if item.Disposition != OnDemand {
		return true
	}
	// No token is longer than this, so a huge text need not be counted.
	if as == Included && len(item.Text) > 128*(ceiling-p.used) {
		return false
	}
	trial := *item
	trial.Disposition = as
	if trial.Tokens = p.meter.Item(trial); p.used+trial.Tokens > ceiling {
		return false
	}
	*item, p.used, p.placed = trial, p.used+trial.Tokens, append(p.placed, item)
	return true
}

// fit gives every item its disposition, so that the whole prompt is in budget.
func (c *CaseFile) fit(meter Meter) error {
	first, files := c.queue()
	c.assume("Some documentation was omitted by the context budget.", "Read it before relying on it.")
	bare := *c
	bare.Items, bare.Instructions = nil, nil
	frame := meter.Prompt(&bare)
	if frame > c.Budget.Limit {
		return fmt.Errorf("%w: they take %d tokens, and it is %d", ErrOverBudget, frame, c.Budget.Limit)
	}

	// A twentieth is kept for naming what is left out.
	room := c.Budget.Limit*95/100 - frame
	p := &packer{meter: meter}
	for _, item := range first {
		p.place(item, Included, room*60/100)
	}
	for _, item := range files[:min(len(files), topFiles)] {
		p.place(item, Included, room*92/100)
	}
	for _, item := range first {
		p.place(item, Included, room*92/100)
	}
	next := 0
	for next < min(len(files), mostIncluded) && p.place(files[next], Included, room*92/100) {
		next++
	}
	for _, item := range first {
		p.place(item, Summarized, room)
	}
	for i, item := range files[next:] {
		if next == mostIncluded {
			item.Shortfall = fmt.Sprintf("%d files rank higher", next+i)
		}
		if i < mostSummarized || item.Metadata.Immutable {
			p.place(item, Summarized, room)
		}
	}
	// Headings cost something too, so the last items placed may have to go.
	for len(p.placed) > 0 && meter.Prompt(c) > c.Budget.Limit {
		last := p.placed[len(p.placed)-1]
		last.Disposition, last.Tokens, p.placed = OnDemand, 0, p.placed[:len(p.placed)-1]
	}
	c.account()
	if c.Budget.Used = meter.Prompt(c); c.Budget.Used > c.Budget.Limit {
		return fmt.Errorf("%w: they take %d tokens, and it is %d", ErrOverBudget, c.Budget.Used, c.Budget.Limit)
	}
	for i, balance := range c.Budgets {
		if balance.Resource == string(policy.ContextTokens) {
			c.Budgets[i].Used = new(float64(c.Budget.Used))
		}
	}
	return nil
}

// queue sets every item on demand, rates its risk, and returns those that go
// first, in order, and the ranked files.
func (c *CaseFile) queue() (first, files []*Item) {
	for item := range c.all() {
		item.Disposition, item.Risk = OnDemand, handoff.LowRisk
		if item.Shortfall != "" {
			continue
		}
		item.Shortfall = noRoom
		if item.IsFile() {
			files = append(files, item)
		}
		switch {
		case item.Inherited, item.IsFile() && len(files) <= topFiles, precedence(item) <= 2, item.Kind == evidence.KindGuidance:
			item.Risk = handoff.HighRisk
		case !item.IsFile(), len(files) <= leadingFiles:
			item.Risk = handoff.MediumRisk
		}
		if item.Inherited || !item.IsFile() {
			first = append(first, item)
		}
	}
	slices.SortStableFunc(first, func(a, b *Item) int {
		if a.Inherited != b.Inherited && precedence(a) > 0 && precedence(b) > 0 {
			return map[bool]int{true: -1, false: 1}[a.Inherited]
		}
		return precedence(a) - precedence(b)
	})
	return first, files
}

// account records what was given and what is owed, once the dispositions are final.
func (c *CaseFile) account() {
	b := &c.Budget
	b.DocsExcluded, b.Facts, b.Handoffs, b.Contradictions = []string{}, []string{}, []string{}, []string{}
	for item := range c.all() {
		if item.Disposition == Included {
			item.Shortfall = ""
			switch scheme, id, _ := strings.Cut(item.Locator, ":"); {
			case item.Kind == evidence.KindMemoryFact:
				b.Facts = append(b.Facts, id)
			case item.Kind == evidence.KindHandoff:
				b.Handoffs = append(b.Handoffs, id)
			case scheme == "knowledge" && strings.HasPrefix(id, "contradiction_"):
				b.Contradictions = append(b.Contradictions, id)
			}
			continue
		}
		item.Text, item.Anchor = "", nil
		if item.Kind == evidence.KindDoc || item.Kind == evidence.KindImmutableDoc {
			b.DocsExcluded = append(b.DocsExcluded, item.Path)
		}
		if item.Risk == handoff.LowRisk {
			continue
		}
		debt := handoff.Debt{
			Item: item.Locator, Path: item.Path, Reason: item.Shortfall, Risk: item.Risk, Inherited: item.Inherited,
			FollowUp: "read it before relying on it", MayProceed: item.Path != "" || item.Risk != handoff.HighRisk,
		}
		if item.Path == "" {
			debt.FollowUp = "request it, or raise the budget"
		}
		c.Debt = append(c.Debt, debt)
	}
	// The assumption about omitted docs was counted in advance, and is the last.
	omitted := c.Assumptions[len(c.Assumptions)-1]
	c.Assumptions = c.Assumptions[:len(c.Assumptions)-1]
	if len(b.DocsExcluded) > 0 {
		own := slices.IndexFunc(append(slices.Clone(c.Assumptions), nil), func(a *belief.Assumption) bool { return a == nil || a.ID != "" })
		c.Assumptions = slices.Insert(c.Assumptions, own, omitted)
	}
}
