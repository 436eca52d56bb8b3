package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/casefile"
	"github.com/craik-sdk/craik-go/casefile/handoff"
)

// omissions groups what a case file leaves out, the riskiest first.
func omissions(file *casefile.CaseFile) []Omission {
	groups := []Omission{}
	for _, risk := range []handoff.Risk{handoff.HighRisk, handoff.MediumRisk, handoff.LowRisk} {
		for _, item := range slices.Concat(file.Instructions, file.Items) {
			if item.Disposition == casefile.Included || item.Risk != risk {
				continue
			}
			reason := "left on demand"
			if item.Disposition == casefile.Summarized {
				reason = "only summarized"
			}
			i := slices.IndexFunc(groups, func(o Omission) bool { return o.Reason == reason && o.Risk == risk })
			if i < 0 {
				i, groups = len(groups), append(groups, Omission{Reason: reason, Risk: risk})
			}
			if name := cmp.Or(item.Path, item.Locator); !slices.Contains(groups[i].Items, name) {
				groups[i].Items, groups[i].Count = append(groups[i].Items, name), groups[i].Count+1
			}
		}
	}
	for _, e := range file.Exclusions {
		groups = append(groups, Omission{Reason: e.Reason, Risk: handoff.LowRisk, Count: e.Count, Items: append([]string{}, e.Examples...)})
	}
	return groups
}

// omitted returns the section that names what is left out, in at most the given
// number of tokens. However small that is, it still says that something is.
func (c *Compiler) omitted(file *casefile.CaseFile, room int) []string {
	var names []string
	for _, group := range omissions(file) {
		if group.Reason == "left on demand" {
			names = append(names, group.Items...)
		}
	}
	unread := 0
	var reasons []string
	for _, e := range file.Exclusions {
		unread += e.Count
		reasons = append(reasons, fmt.Sprintf("%d %s", e.Count, line(e.Reason)))
	}
	if len(names)+unread == 0 {
		return nil
	}
	section := func(body ...string) []string { return c.shape.section("Omitted", "", body...) }

	body := []string{"Left out does not mean irrelevant: fetch before relying on it. If you need something that you cannot get, stop or ask.\n"}
	more := func(n int) string { return fmt.Sprintf("And %d more.\n", n) }
	used := c.cost(section(body...)...) + c.cost(more(len(names)+unread))
	if used > room {
		return section(fmt.Sprintf("Left out: %d. Fetch or ask.\n", len(names)+unread))
	}
	left := len(names) + unread
	add := func(piece string, covers int) bool {
		if used += c.cost(piece); used > room {
			return false
		}
		body, left = append(body, piece), left-covers
		return true
	}
	for _, name := range names {
		if !add("- "+line(name)+"\n", 1) {
			break
		}
	}
	if unread > 0 {
		add("Not read: "+strings.Join(reasons, "; ")+".\n", unread)
	}
	if left > 0 {
		body = append(body, more(left))
	}
	return section(body...)
}
