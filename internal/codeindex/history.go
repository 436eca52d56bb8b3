package codeindex

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/craik-sdk/craik-go/internal/git"
)

const (
	// maxCommits is how far back history is read.
	maxCommits = 3000
	// maxTouched is the size from which a commit is a sweep, whose message says
	// nothing about any one file.
	maxTouched = 40
	maxMessage = 2000
)

// recentCommits lists the latest commits that have one parent, newest first.
// That leaves out merges, and the edge of a shallow clone, which seems to add
// every file.
func recentCommits(ctx context.Context, root string) ([]string, error) {
	out, err := git.Run(ctx, root, "rev-list", "--min-parents=1", "--max-parents=1",
		"--max-count="+strconv.Itoa(maxCommits), "--ignore-missing", "HEAD", "--")
	return strings.Fields(string(out)), err
}

// linkTo is how a commit's record names a path.
func linkTo(name string) uint32 { return uint32(hash(name)) }

func commitKey(id string) key { return keyOf("commit", []byte(id)) }

// readCommits makes a record of each commit: its message and the paths that it
// touched. It asks plumbing, whose output no setting changes.
func readCommits(ctx context.Context, root string, ids []string) ([]record, error) {
	out, err := git.Feed(ctx, root, strings.Join(ids, "\n")+"\n", "diff-tree", "--stdin", "--always", "-r", "-z",
		"--name-only", "--no-renames", "--encoding=UTF-8", "--format=%x00%x00%H %B")
	if err != nil {
		return nil, err
	}
	var records []record
	lex := new(lexer)
	trailer := regexp.MustCompile(`(?im)^[\w-]+-(by|id|on):.*$|https?://\S+`)
	for commit := range strings.SplitSeq(string(out), "\x00\x00") {
		head, paths, _ := strings.Cut(strings.Trim(commit, "\x00"), "\x00")
		id, message, ok := strings.Cut(head, " ")
		if !ok {
			continue
		}
		var links []uint32
		if touched := git.Fields([]byte(strings.TrimPrefix(paths, "\n"))); len(touched) <= maxTouched {
			for _, p := range touched {
				links = append(links, linkTo(p))
			}
		}
		terms := bag{}
		message = trailer.ReplaceAllString(message[:min(len(message), maxMessage)], "")
		length := lex.count(terms, message, inBody)
		lex.count(terms, scopeOf(message), isName)
		records = append(records, newRecord(commitKey(id), 0, terms, length, links))
	}
	return records, nil
}
