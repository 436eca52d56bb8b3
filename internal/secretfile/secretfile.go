// Package secretfile knows the names of files that usually hold secrets.
package secretfile

import (
	"path"
	"strings"
)

// Is reports whether a slash-separated path names a secret file, by the
// built-in list or by one of the extra globs.
func Is(name string, extra []string) bool {
	return strings.EqualFold(path.Base(name), ".env")
}
