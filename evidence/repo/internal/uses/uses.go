// Package uses finds the constants and functions that some lines of code name.
//
// It knows no types. A name is matched with the declarations that its scope, its qualifier
// and the file's imports allow, and where several fit alike it is not followed.
package uses

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/internal/lists"
	"github.com/craik-sdk/craik-go/internal/memo"
	"github.com/craik-sdk/craik-go/internal/testcode"
)

const (
	// mostFiles bounds the files that are searched for one file's names. The nearest come first.
	mostFiles = 2000
	// mostAlike is how many declarations one name may stand for, as with overloads.
	mostAlike = 4
	// mostFollowed bounds the constants whose own constants are followed.
	mostFollowed = 32
	// largestFile is the size beyond which code is taken to be generated.
	largestFile = 2 << 20
)

// Tree is a work tree's code. It reads and takes apart each file once at most, and is not
// safe for concurrent use.
type Tree struct {
	list    func() []string
	read    func(name string) string
	sources map[string]string
	files   map[string]*file
	reaches map[string]*reach
}

// NewTree returns a tree over two functions. read returns nothing for what cannot be read.
// list may be called often.
func NewTree(list func() []string, read func(name string) string) *Tree {
	return &Tree{list: list, read: read, sources: map[string]string{}, files: map[string]*file{}, reaches: map[string]*reach{}}
}

func (t *Tree) source(name string) string {
	source, known := t.sources[name]
	if !known {
		if source = t.read(name); len(source) > largestFile {
			source = ""
		}
		t.sources[name] = source
	}
	return source
}

func (t *Tree) file(name string) *file {
	if t.files[name] == nil {
		t.files[name] = parse(name, t.source(name))
	}
	return t.files[name]
}

// Declared returns the symbols that a file has under a name, whatever their owners.
func (t *Tree) Declared(in, name string) []*Symbol {
	if !Reads(in) || !holdsWord(t.source(in), name) {
		return nil
	}
	return t.file(in).symbols[name]
}

func holdsWord(source, word string) bool {
	for at := 0; word != ""; at++ {
		n := strings.Index(source[at:], word)
		if n < 0 {
			break
		}
		if at += n; wordLength(source[at:]) == len(word) && (at == 0 || wordLength(source[at-1:at]) == 0) {
			return true
		}
	}
	return false
}

// Beside returns the symbols of some name in the files of a file's folder and language.
func (t *Tree) Beside(file, name string) (found []*Symbol) {
	for _, other := range t.list() {
		if path.Dir(other) == path.Dir(file) && languageOf(other) == languageOf(file) {
			found = append(found, t.Declared(other, name)...)
		}
	}
	return found
}

// Used returns what some lines of a file name and do not themselves declare, constants first.
// A constant of one line brings those that it is made of. If only is not empty, no other name is followed.
func (t *Tree) Used(name string, first, last int, only string) []*Symbol {
	if !Reads(name) {
		return nil
	}
	used := t.named(t.file(name), first, last, only)
	functions := lists.Filter(used, func(s *Symbol) bool { return s.isFunction })
	used = slices.DeleteFunc(used, func(s *Symbol) bool { return s.isFunction })
	for i := 0; i < min(len(used), mostFollowed) && only == ""; i++ {
		if s := used[i]; s.body[0].line == s.body[len(s.body)-1].line {
			// Others on its line may name constants too.
			used = lists.AddOnce(used, lists.Filter(t.named(s.file, s.Line, s.Line, ""), func(o *Symbol) bool { return !o.isFunction && s.body.index(o.Name) >= 0 })...)
		}
	}
	return append(used, functions...)
}

func (t *Tree) named(f *file, first, last int, only string) (used []*Symbol) {
	for _, u := range f.usesIn(first, last) {
		if only != "" && u.name != only {
			continue
		}
		for _, s := range t.resolve(u) {
			if s.file != f || int(s.body[0].line) > last || int(s.body[len(s.body)-1].line) < first {
				used = lists.AddOnce(used, s)
			}
		}
	}
	// Of a table, only the members that are named matter.
	owners := lists.Set(lists.Map(used, func(s *Symbol) string { return s.Path() + ":" + s.Owner }))
	return slices.DeleteFunc(used, func(s *Symbol) bool { return !s.isFunction && owners[s.Path()+":"+s.Name] })
}

func (t *Tree) resolve(u use) (best []*Symbol) {
	bestFit := 0
	weigh := func(names ...string) {
		for _, name := range names {
			for _, s := range t.Declared(name, u.name) {
				if fit := u.fit(s); fit > bestFit {
					best, bestFit = []*Symbol{s}, fit
				} else if fit == bestFit && fit > 0 || fit/10*10 == guess && bestFit < possible {
					best = append(best, s)
				}
			}
		}
	}
	if weigh(u.file.path); bestFit < stated {
		r := t.reach(u)
		if weigh(r.near...); bestFit < possible && u.mayBeFar() {
			weigh(r.far...)
		}
	}
	if fitting := lists.Filter(best, func(s *Symbol) bool { return s.parameters() == u.arguments }); len(fitting) > 0 && bestFit >= possible {
		best = fitting
	}
	if len(best) > mostAlike || bestFit < likely && slices.ContainsFunc(best, func(s *Symbol) bool { return s.file != best[0].file || s.Owner != best[0].Owner }) {
		return nil
	}
	return best
}

func (s *Symbol) parameters() int {
	if at := s.body.index(s.Name); s.isFunction && s.body.is(at+1, "(") {
		return len(s.body.items(at+1, ","))
	}
	return -1
}

// reach is the other files that a file's names may come from.
type reach struct{ near, far []string }

var (
	supportPath = memo.Pattern(`(^|/)(testing|testdata)/`)
	vendorPath  = memo.Pattern(`(^|/)(vendor|node_modules|third_party)/`)
)

func servesTests(name string) bool {
	return testcode.AmongTests(name) || supportPath().MatchString(name)
}

func (t *Tree) reach(u use) *reach {
	own := u.file.path
	if r := t.reaches[own]; r != nil {
		return r
	}
	others := lists.Filter(t.list(), func(name string) bool { return name != own && languageOf(name) == u.file.language })
	slices.SortStableFunc(others, func(a, b string) int { return cmp.Compare(sharedStart(b, own), sharedStart(a, own)) })
	r, isTest := &reach{}, servesTests(own)
	for _, name := range others {
		list, near := &r.far, u.nearness(name)
		if near > 0 {
			list = &r.near
		} else if u.file.language == golang {
			continue
		}
		if len(*list) < mostFiles && (isTest || near > 1 || !servesTests(name)) && vendorPath().MatchString(name) == vendorPath().MatchString(own) {
			*list = append(*list, name)
		}
	}
	r.far = r.far[:min(len(r.far), mostFiles-len(r.near))]
	t.reaches[own] = r
	return r
}

func sharedStart(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
