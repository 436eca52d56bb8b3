package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

// closing is the last lines of a run or a proof: what a person reads if they read nothing else.
type closing struct {
	verdict, why string
	// advice says what to do, and steps are the commands for it.
	advice string
	steps  []step
}

// step is a command, and when or why to give it.
type step struct{ command, purpose string }

func (c *closing) offer(purpose, format string, args ...any) {
	c.steps = append(c.steps, step{fmt.Sprintf(format, args...), purpose})
}

func (c closing) show(s *screen) {
	if s.Len() > 0 {
		s.line("")
	}
	s.line("Verdict: %s.", c.verdict)
	s.line("Why: %s", c.why)
	if c.advice != "" {
		s.line("Next: %s", c.advice)
	}
	// A command has its line to itself, so that any shell takes it: an interactive zsh knows no comments.
	for _, step := range c.steps {
		s.line("%s:", step.purpose)
		s.item("%s", step.command)
	}
}

// savedPrompt closes a run that waits for a person's own agent.
func (a *app) savedPrompt(out *craik.Outcome) closing {
	c := closing{
		verdict: "none yet",
		why:     fmt.Sprintf("No agent was started. Task %s is locked, and its prompt is saved.", out.TaskID),
		advice:  fmt.Sprintf("Give the prompt to your own agent, in %s. No gate will see what it does.", out.Dir),
	}
	c.offer("To read the prompt", "cat %s", quoted(out.PromptFile))
	c.offer("When the agent is done, have its work checked", "craik run finish %s%s", out.TaskID, either(a.commit, " --commit", ""))
	return c
}

// openConversation closes the proof of a conversation that has not ended.
func openConversation(out *craik.Outcome) closing {
	c := closing{verdict: "the proof so far is " + levelOf(out.Proof), why: out.Proof.Reason, advice: "The conversation goes on with your next prompt."}
	c.offer("To end it, with its handoff", "craik run finish %s", out.RunID)
	return c
}

// verdictOf closes a handoff without commands, which hold only when the run has just ended.
func verdictOf(h *handoff.Handoff) closing {
	c := closing{verdict: string(h.Status), why: "No finding blocks it. Validation: " + string(h.Validation.Verdict) + "."}
	if h.Proof != nil {
		weak := !h.Proof.Level.Meets(proof.Preserved)
		c.verdict += either(weak == (h.Exit == nil), ", but", ", and") + " the proof is " + levelOf(h.Proof)
		c.why = h.Proof.Reason
	}
	if h.Exit != nil {
		c.why, c.advice = h.Exit.Why, strings.TrimSpace(strings.TrimPrefix(h.Exit.Next, h.Exit.Why+" "))
	}
	return c
}

// ended closes a run that has its handoff. failure is what stopped its runner, if anything did.
func (a *app) ended(h *handoff.Handoff, made committed, failure error) closing {
	c, id := verdictOf(h), nameOf(h)
	if h.Exit == nil {
		c.advice = cmp.Or(adviceOn(h.Proof, h.Findings), "Review the work.")
		c.offer("For a page to review", "craik report %s", id)
		switch {
		case made.Attestation != nil:
			c.offer("To send the attestation to the remote", "craik sync")
		case a.commit && made.Commit == nil:
			c.offer("To try the commit again", "craik run commit %s", h.RunID)
		case made.Commit == nil && len(h.Changes) > 0:
			c.offer("To commit and attest its changes", "craik run commit %s", id)
		}
		return c
	}
	if h.Reported == runner.Blocked && h.Status == runner.Blocked {
		c.advice = cmp.Or(strings.Join(h.NextSteps, " "), "Deal with what blocked the agent.")
	}
	if c.offerAnswers(h) {
		c.verdict += "; it waits for a person"
		c.advice = "Answer what it asks, then run the task again."
	}
	if errors.Is(failure, runner.ErrAuth) {
		c.advice = "Sign in to " + h.Runner.ID + ", or give it a key that works."
	} else if errors.Is(failure, runner.ErrRateLimited) {
		c.advice = "Wait until " + h.Runner.ID + " is under its rate limit."
	}
	switch {
	case h.Runner.Mode == runner.ModeConversation:
		c.offer("For a page to review", "craik report %s", id)
	case strings.Contains(h.Exit.Why, policy.ErrExhausted.Error()):
		c.offer("To go on in a new task", "craik run TEXT --follows %s", id)
	case h.Runner.Adapter == "script":
		c.offer("To run the task again", "craik run resume %s --script %s", id, quoted(cmp.Or(a.script, "FILE")))
	case h.Runner.Mode == runner.ModePromptHandoff:
		c.offer("To open the task again, before more work on it", "craik run resume %s", id)
	default:
		c.offer("To run the task again", "craik run resume %s", id)
	}
	if p := h.Proof; p != nil && p.Accepted == nil && len(p.Named(proof.Bent, proof.Broken)) > 0 {
		c.offer("Or, if the checks are meant to change", "craik run accept %s --reason TEXT", id)
	}
	if len(h.Changes) > 0 {
		c.offer("Or take its changes back", "craik run undo %s", id)
	}
	return c
}

// offerAnswers offers the commands that answer what a run waits for, and reports whether it waits.
func (c *closing) offerAnswers(h *handoff.Handoff) bool {
	const most = 3
	var open closing
	for _, d := range h.Delegations {
		if d.Status == policy.Open && d.Action != nil {
			open.offer("To approve, or with --deny to refuse, "+string(d.Action.Capability)+" "+strconv.Quote(d.Action.Target), "craik delegation resolve %s --approve", d.ID)
		} else if d.Status == policy.Open {
			open.offer("To approve, or with --deny to refuse, "+strconv.Quote(d.Question), "craik delegation resolve %s --approve --reason TEXT", d.ID)
		}
	}
	for _, change := range h.ScopeChanges {
		if change.Status == policy.Open && change.Blocking {
			open.offer("To accept, or with decline to refuse, "+strconv.Quote(change.Change), "craik scope accept %s", change.ID)
		}
	}
	for _, u := range h.Unknowns {
		if u.Status == belief.Open && u.Blocking {
			open.offer("To answer "+strconv.Quote(u.Question), "craik knowledge resolve-unknown %s --answer TEXT", u.ID)
		}
	}
	for _, r := range h.Requests {
		if r.Status == belief.Open && r.Blocking {
			open.offer("To give it "+strconv.Quote(r.Need), "craik knowledge fulfill-context-request %s --context TEXT", r.ID)
		}
	}
	if len(open.steps) > most {
		c.offer(fmt.Sprintf("To see the %d things that wait for an answer", len(open.steps)), "craik status")
	} else {
		c.steps = append(c.steps, open.steps...)
	}
	return len(open.steps) > 0
}

// verified closes a proof that `craik verify` made. again is the command that makes it anew.
func verified(r *proof.Result, again string) closing {
	p := r.Proof
	c := closing{verdict: string(p.Level), why: p.Reason, advice: adviceOn(p, r.Findings)}
	if i := slices.IndexFunc(r.Findings, func(f evidence.Finding) bool { return f.Severity == evidence.Blocking }); i >= 0 {
		if f := r.Findings[i]; p.Level != proof.Refuted {
			c.verdict += ", which does not pass"
			c.why = either(f.Message == p.Reason, p.Reason, f.Message+" "+p.Reason)
		}
		if p.Level != proof.Unproven || c.advice == "" {
			c.advice = r.Findings[i].Remedy
		}
	}
	switch {
	case len(r.Suggested) > 0:
		c.offer("With what the build files point to", "%s --validate %s", again, strings.Join(each(r.Suggested, quoted), " --validate "))
	case len(r.Commands) == 0:
		c.offer("With a COMMAND that runs your tests", "%s --validate COMMAND", again)
	case !r.OK() || p.Level == proof.Unproven:
		c.offer("Then prove it again", "%s", again)
	default:
		c.advice = cmp.Or(c.advice, "Review the change as you would any other.")
		c.offer("Once it is committed, sign this result", "craik attest HEAD")
	}
	if names := p.Named(proof.Bent, proof.Broken); len(names) > 0 && !r.OK() {
		if len(names) > 3 && len(p.CheckFiles) > 0 && len(p.CheckFiles) < len(names) {
			names = p.CheckFiles
		}
		c.offer("Or, if the checks are meant to change", "%s --may-change %s", again, strings.Join(each(names, quoted), " --may-change "))
	} else if p.Level == proof.Refuted && len(p.Named(proof.Failing)) == 0 && len(p.Named(proof.AlreadyFailing)) > 0 {
		c.offer("Or, if they may stay red", "%s --allow-failing", again)
	}
	return c
}

// adviceOn says what would make a proof that is not refuted stronger, if anything would.
func adviceOn(p *proof.Proof, findings []evidence.Finding) string {
	switch {
	case p == nil:
	case p.Level == proof.Preserved:
		return "If the change is meant to alter behaviour, add a test that fails without it."
	case p.Level == proof.Unproven:
		explains := func(f evidence.Finding) bool { return f.Message == p.Reason || f.Kind == evidence.MissingValidation }
		if i := slices.IndexFunc(findings, explains); i >= 0 {
			return findings[i].Remedy
		}
	}
	return ""
}

func levelOf(p *proof.Proof) string {
	return string(p.Level) + either(p.Accepted != nil, " (accepted by a person)", "")
}

// quoted returns text as one word of a shell command.
func quoted(text string) string {
	if name, value, ok := strings.Cut(text, "="); ok && strings.HasPrefix(name, "--") {
		return quoted(name) + "=" + quoted(value)
	}
	word, _ := syntax.Quote(text, syntax.LangBash) // Only a NUL fails, which no argument or path holds.
	return word
}
