package redact

import "strings"

const (
	// keyLine is the least base64 that is taken for a line of a key, whatever
	// stands between it and the line before.
	keyLine = 40
	// keyGap is the most that may stand there: headers, quotes, line numbers.
	keyGap = 120
)

// privateKey finds the body of a PEM or PGP private key. It needs only one of
// the two armour lines, because excerpts and output tails cut keys in half.
func (sc *scanner) privateKey(at int) {
	armour := sc.ahead(at, 64)
	begins := strings.HasPrefix(armour, "--BEGIN ")
	if !begins && !strings.HasPrefix(armour, "--END ") {
		return
	}
	label, _, closed := strings.Cut(armour[2:], "--")
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return
	}
	if begins {
		sc.keyAfter(sc.skip(at+2+len(label), dash))
	} else {
		sc.keyBefore(sc.back(at, dash))
	}
}

// keyAfter reads runs of base64 from i on. Code that merely mentions the
// armour has words after it, and those end the search or are passed over.
func (sc *scanner) keyAfter(i int) {
	start, end := -1, i
	wordy := false // whether a word has been passed over since end
	for i < len(sc.text) && i-end <= keyGap && sc.ahead(i, 5) != "-----" {
		if sc.text[i] == '\\' {
			i += 2
			continue
		}
		run := sc.text[i:sc.skip(i, base64Std)]
		switch {
		case !alnum.some(run):
		case len(run) >= keyLine, !wordy && (sc.endsKey(i+len(run)) || len(run) >= 16 && generated(run)):
			if start < 0 {
				start = i
			}
			end, wordy = i+len(run), false
		case !digit.all(run):
			wordy = true
		}
		i += max(1, len(run))
	}
	if start >= 0 && end-start >= 8 {
		sc.add(rulePrivateKey, start, end)
		sc.keyRead = end
	}
}

// endsKey reports whether only a checksum, line numbers and punctuation stand
// between i and the closing armour.
func (sc *scanner) endsKey(i int) bool {
	gap, _, found := strings.Cut(sc.ahead(i, keyGap), "-----END ")
	if !found || sc.at(i) == '"' && len(gap) < 6 {
		return false
	}
	gap = strings.NewReplacer(`\n`, "", `\r`, "").Replace(gap)
	if before, checksum, ok := strings.Cut(gap, "\n="); ok && len(checksum) >= 4 {
		gap = before + checksum[4:]
	}
	return !letter.some(gap)
}

// keyBefore reads whole lines of base64 backwards from i.
func (sc *scanner) keyBefore(i int) {
	end := sc.back(i, blank|lineEnd)
	start := sc.back(end, base64Std)
	for {
		lineEnds := sc.back(start, blank|lineEnd)
		lineStarts := sc.back(lineEnds, base64Std)
		if lineEnds-lineStarts < keyLine {
			break
		}
		start = lineStarts
	}
	if end-start >= keyLine {
		sc.add(rulePrivateKey, start, end)
	}
}
