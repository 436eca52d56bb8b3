package distill

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
)

// Category says what sort of instruction an item is. It is read from English
// wording, labels the item, and changes nothing about its authority.
type Category string

// The categories.
const (
	// Instruction is whatever fits no other category.
	Instruction Category = "instruction"
	// Policy is something that must or must not be done.
	Policy Category = "policy"
	// Preference is something that had better be done.
	Preference Category = "preference"
	// Command is something to run.
	Command Category = "command"
	// Boundary is a place or a piece of work to leave alone.
	Boundary Category = "boundary"
	// HandoffRule says how to finish work and pass it on.
	HandoffRule Category = "handoff_rule"
	// MemoryRule says what to remember, and how.
	MemoryRule Category = "memory_rule"
	// SecurityRule concerns secrets, private data or attacks.
	SecurityRule Category = "security_rule"
	// StaleRisk is a statement that may not hold for long.
	StaleRisk Category = "stale_risk"
)

// signs is a set of things that some wording shows.
type signs uint16

// The first signs stand for categories, and of several the earliest wins: a
// subject says more than a tone does. The rest count only in pairs.
const (
	security signs = 1 << iota
	handoff
	memory
	boundary
	stale
	command
	policy
	preference

	forbids
	edits
	exposes
	token

	subjects = security | handoff | memory | boundary | stale
	labels   = forbids - 1
)

var categories = []Category{SecurityRule, HandoffRule, MemoryRule, Boundary, StaleRisk, Command, Policy, Preference}

// The degrees of confidence.
const (
	agreed    = 0.9 // The item and what stands above it show the same.
	marked    = 0.8 // The item shows one category.
	contested = 0.6 // The item shows several.
	inherited = 0.5 // Only the heading or a list's first sentence shows it.
	unmarked  = 0.3 // Nothing shows any.
)

// cues are phrases of up to three words, in the form that [phrases] gives.
var cues = index(map[signs]string{
	security: "secret,secrets,credential,credentials,password,passwords,api key,api keys,private key,private keys," +
		"access token,access tokens,auth token,security,vulnerability,vulnerabilities,pii,personal data,sensitive data," +
		"sanitize,sanitise,sql injection,prompt injection,xss,csrf,untrusted,env file,env files",
	handoff: "handoff,handoffs,hand off,handing off,handover,hand over,before finishing,before you finish,when you finish," +
		"when done,when finished,you are done,youre done,final message,final response,final answer,next agent,next session," +
		"pr description,pull request description",
	memory: "to memory,from memory,agent memory,project memory,shared memory store,term memory,memory file,memory proposal," +
		"memory proposals,memory write,memory writes,memories,memorize,memorise,remember this,remember what,across sessions," +
		"between sessions,durable facts,propose facts,propose a fact,stigmem",
	boundary: "off limits,out of scope,is read only,are read only,as read only,stay within,stay inside,stay out,only edit,only modify,only touch,hands off",
	stale: "deprecated,outdated,out of date,obsolete,be stale,is stale,are stale,as of,for now,temporarily,at the moment,time of writing," +
		"may change,subject to change,last updated,being migrated,being phased out,will be removed,work in progress",
	policy:           "must,always,required,requires,mandatory,shall,ensure,make sure",
	policy | forbids: "never,do not,dont,must not,mustnt,may not,forbidden,prohibited,not allowed",
	forbids:          "should not,shouldnt,avoid,no",
	preference:       "prefer,prefers,preferred,preferably,favor,favour,avoid,should,ideally,try to,rather than,instead of,consider,recommended,where possible,when possible,if possible",
	edits:            "edit,edits,edited,editing,modify,modified,modifying,touch,touched,touching,change,changed,delete,overwrite,alter,write to",
	exposes:          "log,logs,print,commit,leak,expose,share,hardcode,hard code",
	token:            "token,tokens,env",
})

// titleCues count only in a heading, where a bare word names the subject.
var titleCues = index(map[signs]string{
	handoff:    "finishing,definition of done,wrapping up",
	memory:     "memory",
	boundary:   "boundaries,boundary,protected",
	stale:      "known issues,stale,temporary",
	policy:     "policy,policies,rules,requirements",
	preference: "style,preferences,conventions",
})

// programs are those whose name, at the start of a piece of code, marks a command.
var programs = strings.Fields("go gofmt golangci-lint make just task npm npx pnpm yarn bun deno node cargo python python3 pip uv poetry " +
	"pytest tox ruff mypy mvn gradle dotnet bundle rake composer cmake bazel docker kubectl terraform git gh bash sh cd craik")

func index(lists map[signs]string) map[string]signs {
	byPhrase := map[string]signs{}
	for sign, list := range lists {
		for phrase := range strings.SplitSeq(list, ",") {
			byPhrase[phrase] |= sign
		}
	}
	return byPhrase
}

// phrases calls found with the signs of each run of one to three words, and the
// number of its last word. Letter case, apostrophes and punctuation do not count.
func phrases(prose string, known map[string]signs, found func(at int, s signs)) {
	var flat []byte
	var starts []int
	inWord := false
	for _, r := range prose + " " {
		switch {
		case r == '\'' || r == '’':
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if !inWord {
				starts, inWord = append(starts, len(flat)), true
			}
			flat = append(flat, byte(min(unicode.ToLower(r), unicode.MaxASCII)))
		case inWord:
			for _, start := range starts[max(0, len(starts)-3):] {
				if s := known[string(flat[start:])]; s != 0 {
					found(len(starts), s)
				}
			}
			flat, inWord = append(flat, ' '), false
		}
	}
}

// textSigns reads an item. Code is looked at for commands only, so that a name
// such as secrets.go is not taken for a subject.
func textSigns(written string) signs {
	var all signs
	var prose strings.Builder
	for i, part := range splitCode(written) {
		if i%2 == 0 {
			prose.WriteString(part + " ")
			continue
		}
		before := prose.String()[max(0, prose.Len()-8):]
		if isCommand(part) || strings.HasSuffix(" "+strings.ToLower(strings.TrimRight(before, ": \n")), " run") {
			all |= command
		}
		if strings.HasPrefix(part, ".env") {
			all |= token
		}
	}

	const reach = 3
	forbidden := -reach - 1
	phrases(prose.String(), cues, func(at int, s signs) {
		if all |= s; s&forbids != 0 {
			forbidden = at
		} else if s&edits != 0 && at-forbidden <= reach {
			all |= boundary
		}
	})
	if pair := forbids | exposes | token; all&pair == pair {
		all |= security
	}
	// To forbid a command is a rule, and nothing to run.
	if pair := forbids | policy; all&pair == pair && !strings.Contains(written, "```") {
		all &^= command
	}
	return all
}

// splitCode returns prose at even places and code at odd ones.
func splitCode(written string) []string {
	return strings.Split(strings.NewReplacer("```", "`", "~~~", "`").Replace(written), "`")
}

func isCommand(code string) bool {
	for line := range strings.Lines(code) {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "$ "))
		switch {
		case len(words) == 0:
		case len(words) == 1 && line != code && !slices.Contains([]string{"sh", "bash", "shell", "console", "zsh", "powershell"}, words[0]):
			// This is the language of a block.
			return false
		case len(words) == 1 && line != code:
			return true
		default:
			return slices.Contains(programs, words[0]) && len(words) > 1 || strings.HasPrefix(words[0], "./") && (len(words) > 1 || strings.HasSuffix(words[0], ".sh"))
		}
	}
	return false
}

// headingSigns returns the signs of the nearest heading that has any.
func headingSigns(titles []string) signs {
	for _, title := range slices.Backward(titles) {
		all := textSigns(title)
		phrases(title, titleCues, func(_ int, s signs) { all |= s })
		if all != 0 {
			return all
		}
	}
	return 0
}

// categorise weighs an item's own signs against those of what stands above it.
func categorise(own, above signs) (Category, float64) {
	if above&forbids != 0 && own&edits != 0 {
		own |= boundary
	}
	own, above = own&labels, above&labels
	first := func(s signs) Category { return categories[bits.TrailingZeros16(uint16(s))] }
	switch {
	case own&(subjects|command) == 0 && above&subjects != 0, own == 0 && above != 0:
		return first(above), inherited
	case own == 0:
		return Instruction, unmarked
	case above != 0 && first(own) == first(above):
		return first(own), agreed
	case bits.OnesCount16(uint16(own&^(policy|preference))) > 1 || own == policy|preference:
		return first(own), contested
	}
	return first(own), marked
}
