package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/craik-sdk/craik-go/internal/secretfile"
	"github.com/craik-sdk/craik-go/internal/text"
)

// citableLimit is the size of the largest file that can be cited.
const citableLimit = 32 << 20

// refusal says why something cannot be cited. Any other error means that it
// could not be looked at.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	refuseMissing refusal = "there is no such file (paths start at the repository's root)"
	refuseOutside refusal = "it leads outside the repository"
	refuseGit     refusal = "it is one of git's own files"
	refuseSecret  refusal = "it is a secret file, which is never read"
	refuseFolder  refusal = "it is a folder, not a file"
	refuseSpecial refusal = "it is not a regular file"
	refuseBinary  refusal = "it is a binary file"
)

// readCitable returns the lines of a file that may be cited. Every read for a
// citation passes here, since a stored reference's path is as untrusted as a
// locator.
func (s *Source) readCitable(name string, secrets []string) ([]string, error) {
	file, err := s.resolveCitable(name, secrets)
	if err != nil {
		return nil, err
	}
	data, err := s.repo.readFile(file)
	if err != nil {
		return nil, err
	}
	content := text.Decode(data)
	if strings.Contains(content, "\x00") {
		return nil, refuseBinary
	}
	return text.Lines(content), nil
}

// resolveCitable follows links, and judges both the name and where it leads.
func (s *Source) resolveCitable(name string, secrets []string) (file string, err error) {
	if !filepath.IsLocal(name) {
		return "", refuseOutside
	}
	if err := s.mayRead(name, secrets); err != nil {
		return "", err
	}
	file, err = filepath.EvalSymlinks(s.repo.onDisk(name))
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "", refuseMissing
	case errors.Is(err, fs.ErrPermission):
		return "", err
	case err != nil:
		return "", refusal(err.Error())
	}
	target, inside := s.repo.relative(file)
	if !inside {
		return "", refuseOutside
	}
	if target != name {
		if err := s.mayRead(target, secrets); err != nil {
			return "", err
		}
	}
	switch info, err := os.Stat(file); {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", refuseFolder
	case !info.Mode().IsRegular():
		return "", refuseSpecial
	case info.Size() > citableLimit:
		return "", refusal(fmt.Sprintf("it is larger than %d MiB", citableLimit>>20))
	}
	return file, nil
}

// secretFiles returns the globs of the options, and those of what secret names link to.
func (s *Source) secretFiles(ctx context.Context) []string {
	return secretfile.Follow(ctx, s.repo.root, s.opts.SecretFiles)
}

func (s *Source) mayRead(name string, secrets []string) error {
	isGitDir := func(dir string) bool { return slices.Contains(s.repo.GitDirs(), s.repo.onDisk(dir)) }
	switch {
	case inGitDir(name) || atOrBelow(name, isGitDir):
		return refuseGit
	case secretfile.Is(name, secrets):
		return refuseSecret
	}
	return nil
}

func inGitDir(name string) bool {
	return slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// localName turns a path as somebody typed it into a clean one from the root.
func (r *Repo) localName(typed string) (string, error) {
	switch {
	case typed == "":
		return "", refusal("no file is named")
	case !filepath.IsAbs(typed):
		return filepath.ToSlash(filepath.Clean(typed)), nil
	}
	if name, inside := r.relative(typed); inside {
		return name, nil
	}
	// The way to the root may itself be through a link.
	if file, err := filepath.EvalSymlinks(typed); err == nil {
		if name, inside := r.relative(file); inside {
			return name, nil
		}
	}
	return "", refuseOutside
}

// relative is the reverse of onDisk.
func (r *Repo) relative(file string) (name string, inside bool) {
	name, err := filepath.Rel(r.root, file)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// exists reports whether a typed path names something in the work tree.
func (r *Repo) exists(typed string) bool {
	name, err := r.localName(typed)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	_, err = os.Lstat(r.onDisk(name))
	return err == nil
}
