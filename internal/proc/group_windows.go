package proc

import (
	"fmt"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// members is a job object. The system kills a job's processes when its handle
// is closed, as it is when the host dies.
type members windows.Handle

func lead(cmd *exec.Cmd) (members, error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	job, err := enclose(cmd.Process)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return 0, fmt.Errorf("put %s in a job: %w", cmd.Path, err)
	}
	return members(job), nil
}

func enclose(p *os.Process) (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	// This fails for a program that has already ended, which needs no job.
	_ = p.WithHandle(func(h uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(h)) })
	return job, nil
}

func (members) empty() bool { return false }

// end kills at once: Windows has no signal that asks a process to end.
func (m members) end(time.Duration) { _ = windows.CloseHandle(windows.Handle(m)) }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// StartWatched is [Start]: the job already ends with the host.
func StartWatched(cmd *exec.Cmd, _ []string) (*Group, error) { return Start(cmd) }

// Watch is never started on Windows.
func Watch([]string) (status int, orphaned bool) { return exitCannotRun, false }

// EndDescendants has nothing to do: they end with the caller's job.
func EndDescendants() {}
