//go:build unix

package proc

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// members is the ID of a session, which is also that of its first process group.
type members int

// process is a row of the system's table of living processes.
type process struct{ pid, parent, group, session int }

// lead starts cmd in a session of its own. Having no terminal, a program that
// would prompt fails instead of hanging.
func lead(cmd *exec.Cmd) (members, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return members(cmd.Process.Pid), nil
}

// empty reports whether the group has no process left.
func (m members) empty() bool { return errors.Is(syscall.Kill(-int(m), 0), syscall.ESRCH) }

// end signals the session and its descendants, and kills those that outlast
// grace. Agents put each command in a group of its own, so signalling one group
// is not enough.
func (m members) end(grace time.Duration) {
	known := map[int]bool{}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		signalled := map[int]bool{}
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if known = m.living(known); len(known) == 0 {
				return
			}
			for pid := range known {
				if !signalled[pid] {
					signalled[pid] = true
					_ = syscall.Kill(pid, signal) // It may have just ended.
				}
			}
		}
	}
}

// living returns the session's processes, those of known that still run, and
// the descendants of both, but never the caller.
func (m members) living(known map[int]bool) map[int]bool {
	found := map[int]bool{}
	table := processes()
	if len(table) == 0 && !m.empty() {
		found[-int(m)] = true // Without a table, the group is all that can be named.
	}
	for grew := true; grew; {
		grew = false
		for _, p := range table {
			if !found[p.pid] && (p.session == int(m) || p.group == int(m) || known[p.pid] || found[p.parent]) {
				found[p.pid], grew = true, true
			}
		}
	}
	delete(found, os.Getpid())
	return found
}

func exitCode(state *os.ProcessState) int { return shellStatus(state.Sys().(syscall.WaitStatus)) }

// shellStatus returns a process's status as a shell reports it.
func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
