// Package proc runs other programs and leaves none of them behind.
//
// [Start] puts a program in a group of its own, which [Group.Stop] ends as a
// whole. [Shell] runs a command line without a system shell.
package proc

import (
	"os/exec"
	"runtime"
	"sync"
	"time"
)

// grace is how long a signalled process has to end before it is killed.
const grace = 2 * time.Second

// Group is a program and the processes that it starts.
type Group struct {
	members members
	grace   time.Duration
	done    chan struct{}
	err     error
	stop    sync.Once
}

// Start starts cmd as the leader of a new group. The caller must call
// [Group.Stop], and not cmd.Wait.
func Start(cmd *exec.Cmd) (*Group, error) {
	g := &Group{grace: grace, done: make(chan struct{})}
	// A process that escaped could otherwise hold the output open for ever.
	cmd.WaitDelay = grace
	started := make(chan error)
	go func() {
		// Linux tells a child of its parent's death when the starting thread
		// ends, so that thread must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		g.members, err = lead(cmd)
		started <- err
		if err == nil {
			g.err = cmd.Wait()
			close(g.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return g, nil
}

// Done is closed when the leader has ended.
func (g *Group) Done() <-chan struct{} { return g.done }

// Wait waits for the leader and returns what [exec.Cmd.Wait] does.
func (g *Group) Wait() error {
	<-g.done
	return g.err
}

// Stop ends the group. A leader that the caller has asked to end, by closing
// its input for instance, has patience in which to do so. Whatever is left is
// then signalled, and at last killed. Stop may be repeated.
func (g *Group) Stop(patience time.Duration) {
	g.stop.Do(func() {
		select {
		case <-g.done:
		case <-time.After(patience):
		}
		g.members.end(g.grace)
		<-g.done
	})
}
