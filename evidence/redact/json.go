package redact

import (
	"encoding/json"
	"strings"
)

// JSON returns a JSON document without its secrets. It judges each string
// after decoding it, and also by its key, as in {"password": "..."}.
//
// Only strings change, so the document stays valid and keeps its types. IDs,
// digests, times, anchors and signed checkpoints are never altered. If there is
// nothing to remove, the result is doc itself. Input that is not JSON is
// redacted as text.
func (r *Redactor) JSON(doc []byte) []byte {
	text := string(doc)
	var out []byte
	var at position
	done := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			if !at.pass(text[i]) {
				return r.asText(doc)
			}
			continue
		}
		s, end, ok := decodeString(text, i)
		if !ok {
			return r.asText(doc)
		}
		isKey := strings.HasPrefix(text[end+(blank|lineEnd).span(text[end:]):], ":")
		if clean := r.member(&at, s, isKey); clean != s {
			encoded, _ := json.Marshal(clean) // A string always encodes.
			out = append(append(out, text[done:i]...), encoded...)
			done = end
		}
		i = end - 1
	}
	if out == nil {
		return doc
	}
	return append(out, text[done:]...)
}

func (r *Redactor) asText(doc []byte) []byte {
	if clean := r.String(string(doc)); clean != string(doc) {
		return []byte(clean)
	}
	return doc
}

// A position is what is known about the place of a string in a document.
type position struct {
	// key is that of the innermost member. An array's items share it.
	key string
	// outer holds the keys of the objects around this one.
	outer []string
	// named is a name that the string before gave to this one, as in
	// ["--password", "..."] and {"name": "API_KEY", "value": "..."}.
	named string
}

// pass notes a byte between strings, and reports whether JSON could have it there.
func (p *position) pass(c byte) bool {
	switch c {
	case ':', ',', '[', ']':
	case '{':
		p.outer = append(p.outer, p.key)
	case '}':
		if n := len(p.outer) - 1; n >= 0 {
			p.key, p.outer, p.named = p.outer[n], p.outer[:n], ""
		}
	default:
		return (digit | blank | lineEnd).has(c) || strings.IndexByte("truefalsn+-.E", c) >= 0
	}
	return true
}

// member redacts one string and moves the position past it.
func (r *Redactor) member(at *position, s string, isKey bool) string {
	if isKey {
		if !(lower | underscore).all(s) { // A record cannot be read without its field names.
			s = r.String(s)
		}
		if at.key = s; s != "value" {
			at.named = ""
		}
		return s
	}

	name := at.key
	if at.named != "" {
		name = at.named
	}
	if !structural(at.key, s) {
		// Either kind of redaction can change what the other sees.
		for clean := r.String(byName(name, s)); clean != s; clean = r.String(byName(name, s)) {
			s = clean
		}
	}
	at.named = ""
	if (at.key == "name" || strings.HasPrefix(s, "--")) && base64URL.all(s) && strengthOf(s) != harmless {
		at.named = s
	}
	return s
}

// byName redacts a whole string if its name says that it is a secret.
func byName(name, s string) string {
	switch strength := strengthOf(name); strength {
	case harmless:
	case header:
		if start, end, ok := credentials(s); ok {
			return s[:start] + Mark + s[end:]
		}
	default:
		if secretText(name, strength, strings.TrimSpace(s)) {
			return replace(s, []Match{{End: len(s)}})
		}
	}
	return s
}

// structural reports whether a string is one of those that hold records
// together. No rule matches them, but a host's value could by chance, and
// then a link or a signature would break. Both the key and the shape must fit,
// so that a secret cannot hide under such a key.
func structural(key, s string) bool {
	if digest, ok := strings.CutPrefix(s, "sha256:"); ok {
		return len(digest) == 64 && hex.all(digest)
	}
	switch key[strings.LastIndexByte(key, '_')+1:] {
	case "id", "ids":
		prefix, random, _ := strings.Cut(s, "_")
		return lower.all(prefix) && (len(random) == 16 || len(random) == 20) && (lower | digit).all(random)
	case "at":
		return len(s) >= 20 && len(s) <= 35 && s[10] == 'T' && strings.Trim(s, "0123456789-:.+TZ") == ""
	case "schema":
		return strings.HasPrefix(s, "craik.") && (lower | underscore | dot).all(s)
	case "commit", "tree", "head":
		return (len(s) == 40 || len(s) == 64) && hex.all(s)
	case "anchor", "manifest", "hash", "hashes", "root", "proof", "signature":
		return len(s)%4 == 0 && base64Std.all(s) && !builtIn(s)
	case "key":
		return (key == "public_key" || key == "verifier_key") && !builtIn(s)
	case "checkpoint", "note":
		return strings.Contains(s, "\n\n— ") && !builtIn(s)
	}
	return false
}

func builtIn(s string) bool { return len((*Redactor)(nil).find(s)) > 0 }

// decodeString reads the JSON string whose opening quote is at text[start].
func decodeString(text string, start int) (s string, end int, ok bool) {
	for end = start + 1; ; {
		n := strings.IndexByte(text[end:], '"')
		if n < 0 {
			return "", 0, false
		}
		end += n + 1
		if slashes := end - 1 - len(strings.TrimRight(text[:end-1], `\`)); slashes%2 == 0 {
			break
		}
	}
	if s = text[start+1 : end-1]; !strings.Contains(s, `\`) {
		return s, end, !strings.Contains(s, "\n")
	}
	var decoded string
	err := json.Unmarshal([]byte(text[start:end]), &decoded)
	return decoded, end, err == nil
}
