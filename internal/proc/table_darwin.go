package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(*syscall.SysProcAttr) {}

func adoptOrphans() {}

func processes() []process {
	const zombie = 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []process
	for _, p := range all {
		if pid := int(p.Proc.P_pid); pid > 0 && p.Proc.P_stat != zombie {
			session, _ := unix.Getsid(pid)
			table = append(table, process{pid: pid, parent: int(p.Eproc.Ppid), group: int(p.Eproc.Pgid), session: session})
		}
	}
	return table
}
