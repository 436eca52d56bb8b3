package github

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/craik-sdk/craik-go/evidence"
)

// A repository's names are in lower case, since GitHub ignores their case.
type repository struct{ owner, name string }

func (r repository) String() string { return r.owner + "/" + r.name }

// parseRepository accepts only names that are safe in a URL's path.
func parseRepository(s string) (repository, bool) {
	owner, name, _ := strings.Cut(strings.ToLower(s), "/")
	valid := func(part string) bool {
		return strings.Trim(part, ".") != "" && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	}
	return repository{owner, name}, valid(owner) && valid(name)
}

// An address is the place of an issue or a pull request.
type address struct {
	repository
	number int
}

func (a address) String() string { return fmt.Sprintf("%s#%d", a.repository, a.number) }

// address resolves a number in a repository, which is the project's if it is empty.
func (s *Source) address(repo, number string) (address, bool) {
	at, ok := address{repository: s.home}, true
	if repo != "" {
		at.repository, ok = parseRepository(repo)
	}
	n, err := strconv.ParseUint(number, 10, 31)
	at.number = int(n)
	return at, ok && err == nil && n > 0
}

func (s *Source) parseLocator(locator string) (address, error) {
	scheme, rest, _ := strings.Cut(locator, ":")
	repo, number, _ := strings.Cut(rest, "#")
	at, ok := s.address(repo, number)
	if !ok || !strings.EqualFold(scheme, "github") {
		return address{}, fmt.Errorf("%w: write %q as github:#12 or github:owner/name#12", evidence.ErrUnresolved, locator)
	}
	return at, nil
}

// mentions returns the threads that a text names, in order and each once.
func (s *Source) mentions(text string) []address {
	// Links come first, so that "#12" at the end of another site's URL is no mention.
	pattern := regexp.MustCompile(`(?i)(?:https?://|\b` + regexp.QuoteMeta(s.host) + `/)[^\s<>()\[\]"',;]+` +
		`|(?:\b([\w.-]+/[\w.-]+)#|(?:^|[^\w&#])#|\b(?:gh-|(?:issue|pr|pull request) ?#?))(\d+)\b`)
	link := regexp.MustCompile(`(?i)^(?:https?://)?(?:www\.)?` + regexp.QuoteMeta(s.host) + `(?::\d+)?/([^/]+/[^/]+)/(?:issues|pull)/(\d+)\b`)

	var named []address
	for _, m := range pattern.FindAllStringSubmatch(text, -1) {
		if m[2] == "" {
			if m = link.FindStringSubmatch(m[0]); m == nil {
				continue
			}
		}
		if at, ok := s.address(m[1], m[2]); ok && !slices.Contains(named, at) {
			named = append(named, at)
		}
	}
	return named
}
