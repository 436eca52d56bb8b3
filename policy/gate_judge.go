package policy

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// judge applies the envelope, and then the limits that come from the runner,
// the lock and the classes. These can only narrow what the envelope allows.
func (g *Gate) judge(ctx context.Context, a Action) (Decision, error) {
	if err := g.Err(); err != nil {
		return Decision{Effect: Deny, Rule: RuleStopped, Reason: fmt.Sprintf("The run is over (%v). Write your report.", err)}, nil
	}
	d := g.envelope.Decide(g.workspace, a, g.ledger.Journal().Now())
	if !slices.Contains(d.Uses, a.Capability) {
		d.Uses = append(d.Uses, a.Capability)
	}
	if d.Effect == Deny && !d.answerable() {
		return d, nil
	}
	for _, limit := range []func(Action, Decision) (Rule, string){g.limitRunner, g.limitWrites, g.limitLabels} {
		if rule, reason := limit(a, d); rule != "" {
			return d.denied(rule, reason), nil
		}
	}
	if g.opts.Hold != nil && changes(a, d) {
		if reason, err := g.opts.Hold(ctx); err != nil || reason != "" {
			return d.denied(RuleHold, reason), err
		}
	}
	if g.releases(a, d) {
		d.Effect, d.Rule, d.FailOpen, d.Needs = Ask, RuleSignoff, false, nil
		d.Reason = "This makes a release, which needs a person's signoff whatever the grants say."
		if g.envelope.Profile == Automation {
			d.Effect = Deny
		}
	}
	return d, nil
}

func (d Decision) denied(rule Rule, reason string) Decision {
	return Decision{Effect: Deny, Rule: rule, Reason: reason, Uses: d.Uses, Writes: d.Writes}
}

// answerable reports whether a person's approval can let the action run.
func (d Decision) answerable() bool {
	if d.Effect == Deny && slices.Contains(d.Uses, MemoryWrite) {
		return false
	}
	return d.Effect == Ask || d.Effect == Deny && slices.Contains([]Rule{RuleUngranted, RuleUnknowable, RuleSecretFile, RuleSignoff}, d.Rule)
}

// changes reports whether an action does more than look and propose.
func changes(a Action, d Decision) bool {
	switch a.Capability {
	case RepoRead, MemoryRead, MemoryPropose:
		return false
	case ShellExecute:
		return d.Rule != RuleDefault
	}
	return true
}

func (g *Gate) limitRunner(_ Action, d Decision) (Rule, string) {
	for _, c := range d.Uses {
		if slices.Contains(g.opts.Unsupported, c) {
			return RuleUnsupported, fmt.Sprintf("This runner does not support %s. Do the work another way, or report that it is blocked.", c)
		}
		if !g.opts.Trust.Allows(c) {
			return RuleTrust, fmt.Sprintf("The host does not trust this runner with %s, whatever the grants say. Report what you needed it for.", c)
		}
	}
	return "", ""
}

func (g *Gate) limitWrites(_ Action, d Decision) (Rule, string) {
	for _, p := range d.Writes {
		switch class := g.envelope.Classes.Of(p); {
		case class == ClassDecision || class == ClassAudit:
			return RuleImmutable, fmt.Sprintf("%s is of class %s, which is immutable. Propose the change in your report.", p, class)
		case class == ClassReview && !g.opts.Trust.Allows(ReviewApprove):
			return RuleClass, p + " is a review, and this runner is not trusted to approve work."
		case class == ClassMemoryUpdate && !g.envelope.Decide(g.workspace, Action{Capability: MemoryWrite, Target: p}, g.ledger.Journal().Now()).Allowed():
			return RuleClass, p + " updates memory, which needs a memory.write grant. Propose the fact instead."
		case g.opts.Intent.Excludes(p):
			return RuleScope, p + " is excluded from this task."
		}
	}
	return "", ""
}

func (g *Gate) limitLabels(a Action, d Decision) (Rule, string) {
	classes := g.envelope.Classes
	if len(classes.InternalLabels) == 0 {
		return "", ""
	}
	written := a.Content
	if a.Capability != RepoWrite {
		written += "\n" + a.Target
	}
	refusal := func(labels []string, where string) (Rule, string) {
		return RuleBoundary, fmt.Sprintf("%s is public, and %q is an internal label. Say it without the label.", where, labels[0])
	}
	for _, p := range d.Writes {
		if labels := classes.Leaks(p, written); len(labels) > 0 {
			return refusal(labels, p)
		}
	}
	if labels := classes.Place(written).Labels; len(labels) > 0 && slices.Contains(d.Uses, GitHubWrite) {
		return refusal(labels, "GitHub")
	}
	return "", ""
}

func (g *Gate) releases(a Action, d Decision) bool {
	if slices.ContainsFunc(d.Writes, func(p string) bool { return g.envelope.Classes.Of(p) == ClassRelease }) {
		return true
	}
	if a.Capability != ShellExecute || d.Rule == RuleDefault {
		return false
	}
	// What the command would need with no grants at all is a list of its parts,
	// unwrapped and unquoted.
	return slices.ContainsFunc(g.needs(a), func(need Grant) bool {
		words := strings.Fields(need.Target)
		if need.Capability != ShellExecute || len(words) == 0 {
			return false
		}
		words[0] = path.Base(words[0])
		return publishes(words)
	})
}

// needs returns the narrowest grants that would allow an action by themselves.
func (g *Gate) needs(a Action) []Grant {
	return g.envelope.under(Strict, nil).Decide(g.workspace, a, g.ledger.Journal().Now()).Needs
}

// proposeScope turns a write that the lock excludes into a proposal.
func (g *Gate) proposeScope(ctx context.Context, d Decision) (Decision, error) {
	paths := slices.DeleteFunc(slices.Clone(d.Writes), func(p string) bool { return !g.opts.Intent.Excludes(p) })
	s, err := ProposeScope(ctx, g.ledger, ScopeChange{
		Header: g.header(), Proposer: g.opts.Actor, Paths: paths,
		Change:      "Change " + strings.Join(paths, ", "),
		Rationale:   "The agent tried to, and the lock excludes it.",
		Risk:        "Whoever set the task ruled this work out.",
		Recommended: "Accept it only if the task cannot be done without it.",
	})
	if err == nil {
		d.Reason += fmt.Sprintf(" Scope change %s is %s. Go on with the rest of the task.", s.ID, s.Status)
	}
	return d, err
}
