//go:build unix && !linux && !darwin

package proc

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}

func adoptOrphans() {}

func processes() []process { return nil }
