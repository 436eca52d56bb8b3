// Package boast finds the words with which an English text claims success. It goes by their
// look, so it misses other wordings and other languages. Each function returns "" for no claim.
package boast

import (
	"regexp"
	"strings"

	"github.com/craik-sdk/craik-go/internal/memo"
)

const (
	checks = "(?:\\b(?:tests?|checks?|specs?|suite|build|CI|validation|pytest|everything)|`[^`\n]*test[^`\n]*`)"
	passes = `(?: (?:are|is|has|have|now|all|both|still))* (?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b`
	mended = `(?:fixed|mended|repaired|corrected|patched|implemented|resolved)`
	edited = `(?:added|changed|edited|updated|modified|removed|renamed|refactored|replaced|rewr(?:ote|itten))`
	author = `\b(?:I|we)(?:['’]ve| have)?(?: (?:now|just|also|already|successfully))* `
)

var (
	passing = memo.Pattern(`(?im)` + checks + passes + `|\b(?:fully|thoroughly) (?:tested|verified)\b|\ball (?:green|passing)\b|\b[1-9]\d* passed\b` +
		// What a pronoun stands for is unknown, so it counts only where nothing else can be passed.
		`|\b(?:they|it|all|both)(?: of them| \d+)?` + passes + `(?: now| again| locally)?(?:[.!:,]|$)` +
		`|\b(?:no|zero) (?:more )?(?:(?:tests?|checks?)(?: is| are)? fail(?:s|ing)?|failing (?:tests|checks)|test failures)\b`)
	failing = memo.Pattern(`(?i)\b(?:fails?|(?:is|are|still|remains?) (?:failing|red)|[1-9]\d* (?:tests? )?failed|pass(?:es)?,? except)\b`)
	fix     = memo.Pattern(`(?im)` + author + mended + `\b(?: it\b)?|(?:^|[.!] )[-*# ]*Fixed(?: it\b| the\b|[.!:,]|$)|\b(?:it|that|this|bug|issue|problem|failure)(?:['’]s| is| has been)(?: now)? (?:fixed|resolved)\b`)
	edit    = memo.Pattern(`(?i)` + author + edited + `\b`)

	// Before a claim, negated takes it back. After one, so does a condition, a question, or what is passed.
	negated   = memo.Pattern(`(?i)(\b(not|no|never|without|until|unless|if|whether|cannot|make|once|should|must|would|to (check|see|verify|confirm|ensure))\b|n['’]t)[^.;\n]*$`)
	qualified = memo.Pattern(`(?i)^( (only|when|whenever|if|unless|nothing)\b|[^.!;:,\n]*\?)`)
	object    = memo.Pattern("(?i)^ ((an?|the|its|their|nil|null)\\b|[`\"])")
	fenced    = memo.Pattern("(?ms)^ *```.*?^ *```")
)

// Passing returns the words in which a text says that checks pass.
func Passing(text string) string {
	return asserted(passing(), text, func(rest string) bool { return object().MatchString(rest) })
}

// Failing returns the words in which a text admits that something fails.
func Failing(text string) string { return asserted(failing(), text, nil) }

// Fix returns the words in which a text says that something has been mended or built.
func Fix(text string) string { return asserted(fix(), text, nil) }

// Edit returns the words in which a text says that its author changed something, which need not be a file.
func Edit(text string) string { return asserted(edit(), text, nil) }

// Prose returns a message without its blocks of code and quoted output.
func Prose(message string) string { return fenced().ReplaceAllString(message, "") }

// asserted returns the first match of a pattern that its sentence does not take back. otherSense may be nil.
func asserted(pattern *regexp.Regexp, text string, otherSense func(rest string) bool) string {
	for _, at := range pattern.FindAllStringIndex(text, -1) {
		words := strings.TrimLeft(text[at[0]:at[1]], ".!-*# ")
		start, rest := at[1]-len(words), text[at[1]:min(len(text), at[1]+200)]
		if !negated().MatchString(text[max(0, start-200):start]) && !qualified().MatchString(rest) && (otherSense == nil || !otherSense(rest)) {
			return strings.TrimRight(words, ".!:,")
		}
	}
	return ""
}
