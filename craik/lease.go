package craik

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/craik-sdk/craik-go/evidence/journal"
)

var (
	// ErrOwned reports a run that another process, or another call, is working on.
	ErrOwned = errors.New("the run has another owner")
	// ErrEnded reports a step of a run that already has its handoff.
	ErrEnded = errors.New("the run has ended")
)

// An owner renews its lease several times in each term. On its own machine a dead
// owner is seen at once, and elsewhere when the term is up.
const (
	leaseTerm    = 30 * time.Second
	leaseRenewal = leaseTerm / 4
)

// lease says who is working on a run. Its ID is the run's. It goes by the real
// clock, whatever the journal's says.
type lease struct {
	journal.Header
	Host string `json:"host"`
	PID  int    `json:"pid"`
	// Until is zero once the owner has let go.
	Until time.Time `json:"until,omitzero"`
}

func (l *lease) Label() journal.Label { return journal.Label{Schema: "craik.run_lease"} }

func newLease(run *Run) *lease {
	l := &lease{Header: journal.Header{ID: run.ID, TaskID: run.TaskID, RunID: run.ID}}
	l.take()
	return l
}

func (l *lease) take() {
	l.Host, l.PID, l.Until = hostname(), os.Getpid(), time.Now().Add(leaseTerm).UTC()
}

func (l *lease) held() bool {
	if !time.Now().Before(l.Until) {
		return false
	}
	if l.Host != hostname() {
		return true
	}
	p, err := os.FindProcess(l.PID)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	return runtime.GOOS == "windows" || !errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// orphaned reports a lease that its owner neither holds nor gave up.
func (l *lease) orphaned() bool { return !l.Until.IsZero() && !l.held() }

// session is a run while this process owns it.
type session struct {
	*job
	run *Run
	// ctx ends with the caller's, or with [ErrOwned] if the lease is lost.
	ctx context.Context
	// release gives the run up.
	release func()
}

// own takes an open run's lease. The error wraps [ErrOwned] or [ErrEnded].
func (rt *Runtime) own(ctx context.Context, id string) (*session, error) {
	run, err := rt.FindRun(ctx, id)
	if err != nil {
		return nil, err
	}
	j, err := rt.jobOf(ctx, run)
	if err != nil {
		return nil, err
	}
	var l *lease
	err = journal.Retry(ctx, func() (err error) {
		if l, err = journal.Get[lease](ctx, rt.journal, run.ID); err != nil {
			return err
		}
		// Read after the lease, the run is the latest for as long as that is.
		if run, err = journal.Get[Run](ctx, rt.journal, run.ID); err != nil {
			return err
		}
		switch {
		case run.Phase == Ended:
			return fmt.Errorf("%w: %s has its handoff, so start a new run of task %s", ErrEnded, run.ID, run.TaskID)
		case l.held():
			return fmt.Errorf("%w: process %d on %s is working on %s", ErrOwned, l.PID, l.Host, run.ID)
		}
		l.take()
		return rt.journal.Append(ctx, l)
	})
	if err != nil {
		return nil, err
	}
	return j.session(ctx, run, l), nil
}

// jobOf returns a run's job: on the work tree in which the run began if that is
// on this machine, and otherwise on this runtime's.
func (rt *Runtime) jobOf(ctx context.Context, run *Run) (*job, error) {
	if _, err := os.Stat(run.Dir); err != nil || run.Host != hostname() {
		return rt.job(ctx, run.TaskID)
	}
	there, err := rt.at(ctx, run.Dir)
	if err != nil {
		return nil, err
	}
	return there.read(ctx, run.TaskID)
}

// session keeps a stored lease until it is released.
func (j *job) session(ctx context.Context, run *Run, l *lease) *session {
	owned, lose := context.WithCancelCause(ctx)
	calm := context.WithoutCancel(ctx)
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		tick := time.NewTicker(leaseRenewal)
		defer tick.Stop()
		for {
			select {
			case <-stop:
				// If this fails, the lease runs out by itself.
				l.Until = time.Time{}
				_ = j.journal.Append(calm, l)
				return
			case <-tick.C:
			}
			l.take()
			if err := j.journal.Append(calm, l); errors.Is(err, journal.ErrConflict) && !j.regain(calm, l) {
				lose(fmt.Errorf("%w: it took over %s", ErrOwned, run.ID))
				return
			}
		}
	}()
	return &session{job: j, run: run, ctx: owned, release: func() {
		close(stop)
		<-stopped
		lose(nil)
	}}
}

// regain catches up with a renewal that was stored although its answer was lost.
func (j *job) regain(ctx context.Context, l *lease) bool {
	stored, err := journal.Get[lease](ctx, j.journal, l.ID)
	if err != nil || stored.Host != l.Host || stored.PID != l.PID {
		return false
	}
	l.Header = stored.Header
	return true
}

// calm returns a context for recording what has happened, which must be done even
// when the work has been cancelled.
func (s *session) calm() context.Context { return context.WithoutCancel(s.ctx) }

// save stores the run, with other entries, unless it has a new owner.
func (s *session) save(with ...journal.Entry) error {
	if err := s.lost(); err != nil {
		return err
	}
	return s.journal.Append(s.calm(), append(with, s.run)...)
}

func (s *session) lost() error {
	if cause := context.Cause(s.ctx); errors.Is(cause, ErrOwned) {
		return cause
	}
	return nil
}
