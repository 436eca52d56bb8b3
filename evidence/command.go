package evidence

import (
	"context"
	"fmt"
	"strings"
)

// RunFunc runs a command under a task's authority and reports what it observed.
// It must ask that task's gate first. An error means that the command did not run.
type RunFunc func(ctx context.Context, taskID, command string) (Attestation, error)

// NewCommandSource returns the source of command results. "cmd:COMMAND" cites a
// command's exit status and all of its output. "exit:COMMAND" cites the status
// alone, for output that varies. A probe runs the command again; if that is
// refused or times out, the result is [Unknown].
func NewCommandSource(run RunFunc) Source { return commandSource{run} }

type commandSource struct{ run RunFunc }

func (commandSource) Describe() SourceInfo {
	return SourceInfo{Name: "commands", Schemes: []string{"cmd", "exit"}}
}

func (commandSource) Gather(context.Context, GatherRequest) (Gathered, error) { return Gathered{}, nil }

func (s commandSource) Pin(ctx context.Context, req PinRequest) (Ref, error) {
	scheme, command, _ := strings.Cut(req.Locator, ":")
	scheme, command = strings.ToLower(scheme), strings.TrimSpace(command)
	if command == "" {
		return Ref{}, fmt.Errorf("%w: %q names no command", ErrUnresolved, req.Locator)
	}
	result, err := s.run(ctx, req.TaskID, command)
	switch {
	case err != nil:
		return Ref{}, fmt.Errorf("%w: %q was not run: %w", ErrUnavailable, command, err)
	case result.Basis != RuntimeObserved || result.TimedOut || result.ExitCode == nil:
		return Ref{}, fmt.Errorf("%w: %q was not seen to finish", ErrUnavailable, command)
	}
	status := fmt.Sprint("exit status ", *result.ExitCode)
	ref := Ref{Kind: KindCommandOutput, Locator: scheme + ":" + command, Summary: status, Text: status, Hash: Digest(status)}
	if scheme == "cmd" {
		ref.Text, ref.Hash = status+"\n"+result.OutputTail, Digest(status+"\n"+result.OutputDigest)
	}
	return ref, nil
}

func (s commandSource) Probe(ctx context.Context, req ProbeRequest) ([]Probe, error) {
	return ProbeByPinning(ctx, s, req), nil
}
