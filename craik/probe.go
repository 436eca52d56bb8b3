package craik

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/policy"
)

// probeTimeout limits a command that is run only to see its output.
const probeTimeout = time.Minute

// permit has the gate decide something that Craik does to read evidence. It uses
// the task's grants and validation commands, never asks and never fails open.
func (rt *Runtime) permit(ctx context.Context, taskID string, a policy.Action) (receiptID string, err error) {
	e, err := rt.Envelope(ctx)
	if taskID != "" && err == nil {
		var j *job
		if j, err = rt.read(ctx, taskID); err != nil {
			return "", err
		}
		if e = j.envelope; a.Capability == policy.ShellExecute && slices.Contains(j.task.Validate, a.Target) {
			return rt.permitValidation(ctx, journal.Header{TaskID: taskID}, a.Target)
		}
	}
	if err != nil {
		return "", err
	}
	e.Profile = policy.Automation
	gate, err := policy.NewGate(rt.ledger, e, rt.workspace(), &policy.GateOptions{Actor: journal.Runtime})
	if err != nil {
		return "", err
	}
	d, err := gate.Require(ctx, a)
	return d.ReceiptID, err
}

// allowURL lets through the registries that the host has named, and whatever the
// task has a network grant for.
func (rt *Runtime) allowURL(ctx context.Context, taskID string, u *url.URL) error {
	r := rt.opts.Registries
	for _, base := range []string{r.Go, r.NPM, r.PyPI, r.Cargo} {
		if named, err := url.Parse(base); err == nil && base != "" && named.Scheme == u.Scheme && named.Host == u.Host &&
			strings.HasPrefix(u.Path, strings.TrimSuffix(named.Path, "/")+"/") {
			return nil
		}
	}
	_, err := rt.permit(ctx, taskID, policy.Action{Capability: policy.NetworkAccess, Target: u.String(), Tool: "probe"})
	return err
}

// commandSource cites commands. "cmd:COMMAND" pins the exit status and all of the
// output, and "exit:COMMAND" the status alone, for output that varies.
type commandSource struct{ rt *Runtime }

func (commandSource) Describe() evidence.SourceInfo {
	return evidence.SourceInfo{Name: "commands", Schemes: []string{"cmd", "exit"}}
}

func (commandSource) Gather(context.Context, evidence.GatherRequest) (evidence.Gathered, error) {
	return evidence.Gathered{}, nil
}

func (s commandSource) Pin(ctx context.Context, req evidence.PinRequest) (evidence.Ref, error) {
	scheme, command, _ := strings.Cut(req.Locator, ":")
	if scheme, command = strings.ToLower(scheme), strings.TrimSpace(command); command == "" {
		return evidence.Ref{}, fmt.Errorf("%w: %q names no command", evidence.ErrUnresolved, req.Locator)
	}
	id, err := s.rt.permit(ctx, req.TaskID, policy.Action{Capability: policy.ShellExecute, Target: command, Tool: "probe"})
	var a evidence.Attestation
	if err == nil {
		a, err = s.rt.observe(ctx, id, command, journal.Agent("probe"), probeTimeout)
	}
	if a.TimedOut {
		err = fmt.Errorf("it ran for more than %s", probeTimeout)
	}
	if err != nil {
		return evidence.Ref{}, fmt.Errorf("%w: the command %q: %w", evidence.ErrUnavailable, command, err)
	}
	status := fmt.Sprint("exit status ", *a.ExitCode)
	ref := evidence.Ref{Kind: evidence.KindCommandOutput, Locator: scheme + ":" + command, Summary: status, Text: status, Hash: evidence.Digest(status)}
	if scheme == "cmd" {
		ref.Text, ref.Hash = status+"\n"+a.OutputTail, evidence.Digest(status+a.OutputDigest)
	}
	return ref, nil
}

func (s commandSource) Probe(ctx context.Context, req evidence.ProbeRequest) ([]evidence.Probe, error) {
	return evidence.ProbeByPinning(ctx, s, req), nil
}
