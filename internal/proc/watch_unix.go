//go:build unix

package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
)

// StartWatched is like [Start], with a watcher between the host and cmd that
// ends the group even if the host is killed. The watcher is a command line that
// calls [Watch] with the arguments that are added to it.
func StartWatched(cmd *exec.Cmd, watcher []string) (*Group, error) {
	// The system closes the host's end of this pipe however the host dies.
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Path, cmd.Args = watcher[0], slices.Concat(watcher, []string{cmd.Path}, cmd.Args[1:])
	cmd.ExtraFiles = []*os.File{theirs}
	g, err := Start(cmd)
	if err != nil {
		ours.Close()
		return nil, err
	}
	g.grace = 2 * grace // The watcher needs the first half for its own work.
	go func() {
		<-g.done
		ours.Close()
	}()
	return g, nil
}

// Watch is the body of a watcher: it runs a program until that ends, the host
// dies or a signal comes, and then ends all that descends from it. It returns
// the status to exit with, and whether the host is gone.
func Watch(args []string) (status int, orphaned bool) {
	const lifeline = 3
	syscall.CloseOnExec(lifeline)
	adoptOrphans()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	host := os.Getppid()
	child, err := os.StartProcess(args[0], args, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return exitCannotRun, false
	}
	ended, cut := make(chan int, 1), make(chan struct{})
	go func() { ended <- reap(child.Pid) }()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(lifeline, "lifeline"))
		close(cut)
	}()
	status = 128 + int(syscall.SIGTERM)
	select {
	case status = <-ended:
	case <-signals:
	case <-cut:
	}
	EndDescendants()
	select {
	case <-cut:
		return status, true
	default:
		return status, os.Getppid() != host
	}
}

// reap collects adopted processes as they end, until the one with the given ID does.
func reap(pid int) int {
	for {
		var status syscall.WaitStatus
		switch ended, err := syscall.Wait4(-1, &status, 0, nil); {
		case ended == pid:
			return shellStatus(status)
		case errors.Is(err, syscall.ECHILD):
			return exitCannotRun
		}
	}
}

// EndDescendants ends all that the caller has started. It is for a program that
// [Start] started, and whose host is gone.
func EndDescendants() { members(os.Getpid()).end(grace) }
