//go:build unix

package codeindex

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// lstat takes the change time, which unlike the modification time no tool can
// set back.
func lstat(name string) (status, error) {
	var st unix.Stat_t
	if err := unix.Lstat(name, &st); err != nil {
		return status{}, err
	}
	s := status{kind: fs.ModeIrregular, size: st.Size, changed: time.Unix(st.Ctim.Unix()), inode: st.Ino}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.kind = 0
	case unix.S_IFDIR:
		s.kind = fs.ModeDir
	case unix.S_IFLNK:
		s.kind = fs.ModeSymlink
	}
	return s, nil
}
