package runner

import (
	"context"
	"os"

	"github.com/craik-sdk/craik-go/internal/proc"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// Shell runs a command that the gate has allowed, for an adapter that runs its
// agent's commands itself. The command starts in the request's folder, is read as
// Bash, as the gate read it, and leaves no process behind. It gets this process's
// environment and the request's. output is the end of what it printed.
func Shell(ctx context.Context, req *Request, command string) (output string, outcome receipt.Outcome) {
	res, err := proc.Shell(ctx, proc.Command{Script: command, Dir: req.Dir, Env: append(os.Environ(), req.Env...)})
	switch {
	case err != nil:
		return res.Tail, receipt.Outcome{Failed: true, Detail: err.Error()}
	case res.ExitCode != 0:
		return res.Tail, receipt.Outcome{Failed: true, ExitCode: &res.ExitCode, Detail: res.Tail}
	}
	return res.Tail, receipt.Outcome{ExitCode: &res.ExitCode}
}
