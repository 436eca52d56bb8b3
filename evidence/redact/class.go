package redact

// A class is a set of bytes.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	hexLetter
	underscore
	dash
	dot
	base64Sign
	blank
	lineEnd
	quote

	letter     = lower | upper
	alnum      = letter | digit
	hex        = digit | hexLetter
	identifier = alnum | underscore
	base64Std  = alnum | base64Sign
	base64URL  = alnum | underscore | dash
	tokenText  = base64Std | base64URL | dot
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
		digit: "0123456789", hexLetter: "abcdefABCDEF", underscore: "_", dash: "-", dot: ".",
		base64Sign: "+/=", blank: " \t", lineEnd: "\r\n\x00", quote: "\"'`",
	} {
		for i := range len(members) {
			table[members[i]] |= c
		}
	}
	return table
}()

func (c class) has(b byte) bool { return classes[b]&c != 0 }

// span returns the length of the start of s that is in the class.
func (c class) span(s string) int {
	for i := range len(s) {
		if !c.has(s[i]) {
			return i
		}
	}
	return len(s)
}

func (c class) all(s string) bool { return c.span(s) == len(s) }

func (c class) some(s string) bool {
	for i := range len(s) {
		if c.has(s[i]) {
			return true
		}
	}
	return false
}
