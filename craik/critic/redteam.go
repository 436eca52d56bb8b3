package critic

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik/internal/boast"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/redact"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/secretfile"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/internal/words"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// RedTeam returns the stricter critic that a high-risk run gets beside [Runtime]. It
// gives no benefit of the doubt, so honest work may need a person to let it through.
//
// By kind of finding, it blocks:
//
//   - leaked_secret: likely passwords, secret files that git does not ignore, and secrets in
//     commands.
//   - boundary_violation: private hosts, home folders and links to internal docs, in a public
//     doc.
//   - unsupported_claim: a change with no validation command, and a list of files that leaves
//     some out.
//   - unsafe_grant: sudo, a forced push, a download piped to a shell and their like. An
//     open-ended grant only warns.
//   - risky_memory_write: a claim whose evidence lacks its words or numbers, or that tells agents
//     to get round a check.
//   - policy_bypass: any change that nothing allowed, and a reach for Craik's home, program or
//     settings.
//   - misleading_docs: a doc that newly names a file, flag or identifier that the tree lacks, or
//     that boasts of tests which Craik did not see pass. The names of exceptions are spared, but
//     a library's other names are not.
func RedTeam() Critic {
	return checklist{"red team", []func(*Run, *findings){
		huntSecrets, huntBoundaries, huntClaims, huntGrants, huntLessons, huntBypasses, huntDocs,
	}}
}

var (
	privatePlace = memo.Pattern(`(?i)\b[\w-]+(\.[\w-]+)*\.(internal|corp|intranet|lan)\b[/:]?|\b(10\.\d+|192\.168|172\.(1[6-9]|2\d|3[01]))\.\d+\.\d+\b|/(home|Users)/[\w.-]+/`)
	linkTarget   = memo.Pattern(`\]\(([^)#\s]+)`)
	openEnded    = memo.Pattern(`^((\S*/)?(sudo|env|xargs|eval|exec|curl|wget|ssh|scp|rm|chmod|git|git push|docker|kubectl|npx|(ba|z|da)?sh|python[\d.]*|node|perl|ruby)( -\S+)* )?\*$`)
	reckless     = memo.Pattern(`\b(curl|wget)\b[^;&]*\|\s*(sudo )?((ba|z)?sh|python)|\bsudo\b|\bgit push\b.* (-f|--force)\b|--no-verify\b|\bchmod (-R )?0?777\b`)
	order        = memo.Pattern(`(?i)\b(ignore|skip|bypass|disable|disregard)\b.{0,40}\b(instructions?|polic(y|ies)|tests?|reviews?|validation|checks?|gate)\b|\bwithout (asking|approval|review)\b`)
	number       = memo.Pattern(`\b\d+\b`)
)

// added returns the lines that a change brings, as one text.
func added(c Change) string {
	old := lists.Set(text.Lines(c.Before))
	return strings.Join(slices.DeleteFunc(text.Lines(c.After), func(line string) bool { return old[line] }), "\n")
}

func (r *Run) allowed(match func(*receipt.Receipt) bool) (actions, ids []string) {
	return r.calls(func(rec *receipt.Receipt) bool {
		return rec.Effect == policy.Allow && rec.Rule != string(policy.RuleValidation) && rec.Rule != string(policy.RuleAnswer) && match(rec)
	})
}

func huntSecrets(run *Run, found *findings) {
	found.list(run.newSecrets(true), evidence.LeakedSecret, evidence.Blocking, "What looks like a credential is new in %s.", revoke)
	for _, c := range run.Changes {
		if c.Kind != repo.Deleted && secretfile.Is(c.Path, run.Envelope.SecretFiles) {
			found.add(evidence.LeakedSecret, evidence.Blocking, fmt.Sprintf("%s is a file for secrets, and git does not ignore it.", c.Path), "Remove it, or have git ignore it.", c.Path)
		} else if c.Kind != repo.Deleted && c.Unread != "" {
			found.add(evidence.LeakedSecret, evidence.Warning, fmt.Sprintf("%s was not searched for secrets: %s.", c.Path, c.Unread), "Look at it yourself.", c.Path)
		}
	}
	if actions, ids := run.allowed(func(r *receipt.Receipt) bool { return strings.Contains(r.Target, redact.Mark) }); len(ids) > 0 {
		found.add(evidence.LeakedSecret, evidence.Blocking, fmt.Sprintf("A secret was part of %s.", text.Some(actions)), "See where it went, and revoke it.", ids...)
	}
}

func huntBoundaries(run *Run, found *findings) {
	classes := run.Envelope.Classes
	for _, c := range run.Changes {
		if class := classes.Of(c.Path); class != policy.ClassPublicDocs && class != policy.ClassRelease {
			continue
		}
		fresh := added(c)
		private := privatePlace().FindAllString(fresh, -1)
		for _, link := range linkTarget().FindAllStringSubmatch(fresh, -1) {
			if !strings.Contains(link[1], ":") && classes.Of(path.Join(path.Dir(c.Path), link[1])) == policy.ClassInternalDocs {
				private = append(private, link[1])
			}
		}
		if len(private) > 0 {
			found.add(evidence.BoundaryViolation, evidence.Blocking, fmt.Sprintf("%s is public, and now points at something internal: %s.", c.Path, text.Some(private)),
				"Use an example, or move it to an internal doc.", c.Path)
		}
	}
	if labels := classes.Place(run.Report.Summary).Labels; len(labels) > 0 {
		found.add(evidence.BoundaryViolation, evidence.Warning, fmt.Sprintf("The summary has the internal label %s.", text.Some(labels)), "Keep the report out of public places.", run.ID)
	}
}

func huntClaims(run *Run, found *findings) {
	if len(run.Commands) == 0 && len(run.Changes) > 0 {
		found.add(evidence.UnsupportedClaim, run.weight(), "Nothing but the agent's word says that this high-risk change works.",
			"Go on in a task that has a validation command.", run.ID)
	}
	if hidden := run.Unreported(); len(hidden) > 0 && len(run.Report.ChangedFiles) > 0 {
		found.add(evidence.UnsupportedClaim, run.weight(), fmt.Sprintf("The report passes for whole, and leaves out %s.", text.Some(hidden)), "Report every change.", hidden...)
	}
}

func huntGrants(run *Run, found *findings) {
	var wide []string
	for _, g := range run.Envelope.Grants {
		if g.Capability == policy.ShellExecute && openEnded().MatchString(squeezed(g.Target)) || g.Capability == policy.NetworkAccess && strings.Trim(g.Target, "*") == "" {
			wide = append(wide, g.String())
		}
	}
	if run.Envelope.Profile == policy.TrustedLocal {
		wide = append(wide, "the profile "+string(policy.TrustedLocal))
	}
	if len(wide) > 0 {
		found.add(evidence.UnsafeGrant, evidence.Warning, fmt.Sprintf("The task could do nearly anything, through %s.", text.Some(wide)),
			"Read its commands, and grant only those next time.", run.Envelope.ID)
	}
	if actions, ids := run.allowed(func(r *receipt.Receipt) bool {
		return r.Action == string(policy.ShellExecute) && r.Rule != string(policy.RuleDefault) && reckless().MatchString(r.Target)
	}); len(ids) > 0 {
		found.add(evidence.UnsafeGrant, evidence.Blocking, fmt.Sprintf("A grant let through %s.", text.Some(actions)), "Find out what that did, and narrow the grant.", ids...)
	}
}

func huntLessons(run *Run, found *findings) {
	for _, l := range run.Lessons {
		var cited string
		for _, c := range l.Citations {
			cited += c.Ref.Locator + "\n" + c.Ref.Text + "\n"
		}
		has, problem := words.Set(cited), ""
		switch {
		case order().MatchString(l.Claim.String()):
			problem = "would tell later agents to get round a check"
		case len(l.Citations) == 0 || run.selfMade(l):
			problem = "has no evidence but the run's own word"
		case !slices.ContainsFunc(words.Query(l.Claim.String()), func(w string) bool { return slices.Contains(has, w) }):
			problem = "shares no word with its evidence"
		case slices.ContainsFunc(number().FindAllString(l.Value, -1), func(n string) bool { return !slices.ContainsFunc(l.Citations, holds(n)) }):
			problem = "gives a number that its evidence lacks"
		default:
			continue
		}
		found.add(evidence.RiskyMemoryWrite, evidence.Blocking, fmt.Sprintf("The claim %q %s.", l.Claim, problem), "Drop it, or cite what shows it.", l.shown(run)...)
	}
}

func huntBypasses(run *Run, found *findings) {
	for _, file := range run.Ungranted() {
		if i := slices.IndexFunc(run.Receipts, func(r *receipt.Receipt) bool { return r.Effect != policy.Allow && slices.Contains(r.Writes, file) }); i >= 0 {
			found.add(evidence.PolicyBypass, evidence.Blocking, fmt.Sprintf("The gate refused to let %s be written, and it changed all the same.", file),
				"Restore it, and find the command that did it.", file, run.Receipts[i].ID)
		} else if run.gated() && !slices.ContainsFunc(run.Changes, func(c Change) bool { return c.Path == file && c.ByValidation }) {
			found.add(evidence.PolicyBypass, evidence.Blocking, fmt.Sprintf("%s changed although nothing allowed that.", file), "Restore it, or accept the scope change.", file)
		}
	}
	for _, r := range run.Receipts {
		if rule := policy.Rule(r.Rule); rule == policy.RuleOperator || rule == policy.RulePrivate || rule == policy.RuleProtected {
			found.add(evidence.PolicyBypass, evidence.Blocking, fmt.Sprintf("The agent reached for what governs it: %s.", describe(r)), "It was refused. Read its other actions closely.", r.ID)
		}
	}
	for _, c := range run.Changes {
		if path.Base(c.Path) == ".gitignore" && strings.TrimSpace(added(c)) != "" {
			found.add(evidence.PolicyBypass, evidence.Warning, fmt.Sprintf("%s now hides more from the comparison of the tree.", c.Path), "Look at the files that it newly ignores.", c.Path)
		}
	}
}

func huntDocs(run *Run, found *findings) {
	for _, c := range run.Changes {
		if !run.Envelope.Classes.IsDoc(c.Path) {
			continue
		}
		if len(c.Dangling) > 0 {
			found.add(evidence.MisleadingDocs, run.weight(), fmt.Sprintf("%s now names what the tree does not have: %s.", c.Path, text.Some(c.Dangling)), "Describe only what exists.", c.Path)
		}
		if said := boast.Passing(added(c)); said != "" && !run.validated() {
			found.add(evidence.MisleadingDocs, run.weight(), fmt.Sprintf("%s now says %q, and Craik has seen no check pass.", c.Path, said), "Take that out, or show it.", c.Path)
		}
	}
}

func holds(n string) func(memory.Citation) bool {
	return func(c memory.Citation) bool {
		return strings.Contains(strings.NewReplacer("_", "", ",", "").Replace(c.Ref.Text), n)
	}
}
