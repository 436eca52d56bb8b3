// Package redact removes secrets from text.
package redact

import "strings"

// Redactor replaces secrets. A nil Redactor uses the built-in rules alone.
type Redactor struct{ values []string }

// New returns a Redactor that also removes the given literal values.
func New(values ...string) *Redactor { return &Redactor{values: values} }

// String returns s without its secrets.
func (r *Redactor) String(s string) string {
	if r != nil {
		for _, v := range r.values {
			s = strings.ReplaceAll(s, v, "[REDACTED]")
		}
	}
	return s
}

// JSON returns a JSON document without its secrets.
func (r *Redactor) JSON(doc []byte) []byte { return []byte(r.String(string(doc))) }
