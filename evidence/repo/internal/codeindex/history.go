package codeindex

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/craik-sdk/craik-go/internal/git"
	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
)

const (
	// maxCommits is how far back history is read.
	maxCommits = 3000
	// maxTouched is the size from which a commit is a sweep, whose message says
	// nothing about any one file.
	maxTouched = 40
	maxMessage = 2000
	// commitBatch is how many commits one git process reads.
	commitBatch = 250
)

// indexCommits fills in the corpus's history and returns the records it uses.
// The list of commits is a record too, since git is slow to walk them.
func (x *index) indexCommits(ctx context.Context, c *corpus, tip git.Head) (inventory, error) {
	if tip.Commit == "" {
		return nil, nil
	}
	list := inventoryLine{key: keyOf("history", []byte(tip.Commit))}
	known := x.find(list.key)
	if known != nil && !tip.Shallow {
		used := unpackKeys(known.links)
		if c.commits = x.findAll(used); len(c.commits) == len(used) {
			return append(used, list), nil
		}
	}
	// Files can be ranked without a history that git cannot read.
	used, records, err := x.walkHistory(ctx, tip.Commit)
	c.historyErr = err
	if err == nil && known == nil && !tip.Shallow {
		records = append(records, newRecord(list.key, 0, nil, 0, packKeys(used)))
	}
	for _, r := range records {
		if _, err := x.add(r); err != nil {
			return nil, err
		}
	}
	c.commits = x.findAll(used)
	return append(used, list), nil
}

func (x *index) findAll(lines inventory) (found []*entry) {
	for _, line := range lines {
		if e := x.find(line.key); e != nil {
			found = append(found, e)
		}
	}
	return found
}

func packKeys(lines inventory) (links []uint32) {
	for _, line := range lines {
		for part := range slices.Chunk(line.key[:], 4) {
			links = append(links, le.Uint32(part))
		}
	}
	return links
}

func unpackKeys(links []uint32) inventory {
	const perKey = len(key{}) / 4
	lines := make(inventory, len(links)/perKey)
	for i, link := range links {
		le.PutUint32(lines[i/perKey].key[i%perKey*4:], link)
	}
	return lines
}

// walkHistory lists the latest commits that have one parent, newest first, and
// makes the records that are missing. That leaves out merges, and the edge of a
// shallow clone, which seems to add every file.
func (x *index) walkHistory(ctx context.Context, from string) (used inventory, missing []record, err error) {
	out, err := git.Run(ctx, x.opts.Root, "rev-list", "--min-parents=1", "--max-parents=1", "--max-count="+strconv.Itoa(maxCommits), from, "--")
	if err != nil {
		return nil, nil, err
	}
	var todo []string
	for id := range strings.FieldsSeq(string(out)) {
		k := commitKey(id)
		if used = append(used, inventoryLine{key: k}); x.find(k) == nil {
			todo = append(todo, id)
		}
	}
	// A search that runs out of time keeps the batches that it has read.
	for batch := range slices.Chunk(todo, commitBatch) {
		records, err := readCommits(ctx, x.opts.Root, batch)
		if err != nil && ctx.Err() == nil {
			return nil, nil, err
		}
		if missing = append(missing, records...); err != nil {
			return used, missing, err
		}
	}
	return used, missing, nil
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
		message = withoutTrailers(message[:min(len(message), maxMessage)])
		length := lex.count(terms, message, inBody)
		lex.count(terms, scopeOf(message), isName)
		records = append(records, newRecord(commitKey(id), 0, terms, length, links))
	}
	return records, nil
}

var webLink = memo.Pattern(`https?://\S+`)

// withoutTrailers leaves out of a message its links, and lines such as Signed-off-by.
func withoutTrailers(message string) string {
	var kept strings.Builder
	for line := range strings.Lines(message) {
		label, _, labelled := strings.Cut(line, ":")
		if !labelled || strings.ContainsAny(label, " \t") || !lists.HasSuffix(strings.ToLower(label), "-by", "-id", "-on") {
			kept.WriteString(line)
		}
	}
	return webLink().ReplaceAllString(kept.String(), "")
}
