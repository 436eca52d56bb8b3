package sqlite

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// file is the database file as it was found when the store was opened.
type file struct {
	path string
	info fs.FileInfo
}

// claim creates an empty, private file, or checks that the one there is Craik's.
// SQLite must not see another program's file, for even closing one can write to it.
func (f *file) claim() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	opened, err := os.OpenFile(f.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer opened.Close()
	if f.info, err = opened.Stat(); err != nil {
		return err
	}

	var header [100]byte
	n, err := opened.ReadAt(header[:], 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n == 0, n == len(header) && header == [len(header)]byte{}:
		// A file is all zeros for a moment while it is created. SQLite knows
		// whether to wait for that, to undo it or to refuse the file.
		return nil
	case n < len(header) || !bytes.HasPrefix(header[:], []byte("SQLite format 3\x00")):
		return errors.New("the file is damaged or is not a database; restore it from a backup, or choose another path")
	case string(header[68:72]) != applicationID:
		return errors.New("the file is another program's SQLite database; choose another path")
	}
	return nil
}

// present checks that the path still leads to the file. Writes to a deleted file
// succeed, and are lost when it is closed.
func (f *file) present() error {
	now, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(f.info, now) {
		return errors.New("the file was deleted or replaced while it was in use")
	}
	return err
}

// guardSideFiles gives the log and its index the permissions of the database,
// which the driver does not do.
func guardSideFiles(path string) error {
	database, err := os.Stat(path)
	if err != nil {
		return err
	}
	for _, side := range []string{path + "-wal", path + "-shm"} {
		info, err := os.Stat(side)
		if err == nil && info.Mode() != database.Mode() {
			err = os.Chmod(side, database.Mode())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
