package sqlite

import (
	"net/url"
	"path/filepath"
	"sync"

	"github.com/ncruces/go-sqlite3/vfs"
)

// gatherBytes is the most that one write to the log carries.
const gatherBytes = 128 << 10

// gatheringURI names a database, and has it opened with a [gatheredLog].
func gatheringURI(path string) string {
	return (&url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "vfs=" + gatheringName()}).String()
}

// The driver takes a file system only by a registered name. Its default stays as it is.
var gatheringName = sync.OnceValue(func() string {
	const name = "craik-gathered-log"
	vfs.Register(name, gatheringFS{vfs.Find("os").(vfs.VFSFilename)})
	return name
})

type gatheringFS struct{ vfs.VFSFilename }

func (g gatheringFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	f, opened, err := g.VFSFilename.OpenFilename(name, flags)
	if err == nil && flags&vfs.OPEN_WAL != 0 {
		f = &gatheredLog{File: f}
	}
	return f, opened, err
}

// gatheredLog is one connection's handle on the write-ahead log. SQLite makes two system
// calls for each page of a commit, and this joins them. Bytes are held only from the start of
// a COMMIT to its sync, before which no reader is told of them and nobody else may write.
type gatheredLog struct {
	vfs.File
	gathering bool
	// held belongs at the offset at.
	held []byte
	at   int64
}

// gather runs a COMMIT. What one that fails leaves unwritten is dropped, as its lock is gone.
func (l *gatheredLog) gather(commit func() error) error {
	l.gathering = true
	defer func() { l.gathering, l.held = false, l.held[:0] }()
	return commit()
}

func (l *gatheredLog) WriteAt(p []byte, at int64) (int, error) {
	if !l.gathering {
		return l.File.WriteAt(p, at)
	}
	if l.held == nil {
		l.held = make([]byte, 0, gatherBytes)
	}
	if at != l.at+int64(len(l.held)) || len(l.held)+len(p) > gatherBytes {
		if err := l.flush(); err != nil {
			return 0, err
		}
		l.at = at
	}
	l.held = append(l.held, p...)
	return len(p), nil
}

func (l *gatheredLog) flush() (err error) {
	if len(l.held) > 0 {
		_, err = l.File.WriteAt(l.held, l.at)
		l.held = l.held[:0]
	}
	return err
}

func (l *gatheredLog) Sync(flags vfs.SyncFlag) error {
	l.gathering = false
	if err := l.flush(); err != nil {
		return err
	}
	return l.File.Sync(flags)
}

func (l *gatheredLog) ReadAt(p []byte, at int64) (int, error) {
	if err := l.flush(); err != nil {
		return 0, err
	}
	return l.File.ReadAt(p, at)
}

func (l *gatheredLog) Size() (int64, error) {
	if err := l.flush(); err != nil {
		return 0, err
	}
	return l.File.Size()
}

func (l *gatheredLog) Truncate(size int64) error {
	if err := l.flush(); err != nil {
		return err
	}
	return l.File.Truncate(size)
}
