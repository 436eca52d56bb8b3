package craik

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/repo"
	"github.com/craik-sdk/craik-go/internal/config"
	"github.com/craik-sdk/craik-go/internal/testcode"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/runner"
)

// Critics are shown the text of changed files up to these limits.
const (
	largestChangedFile = 1 << 20
	mostChangedText    = 32 << 20
	mostChangedFiles   = 2000
)

// origin is a changed file, with the snapshot from which it differs.
type origin struct {
	repo.Change
	from repo.Snapshot
}

// changed lists the files that the run answers for.
func (s *session) changed(ctx context.Context, after repo.Snapshot) ([]origin, error) {
	// A breach is measured from before the run that made it, so that running the
	// task again does not clear it, and restoring the file does.
	starts := map[string]repo.Snapshot{"": s.run.Before}
	for _, id := range s.run.Breaches {
		earlier, err := journal.Get[Run](ctx, s.journal, id)
		if err != nil {
			return nil, err
		}
		starts[id] = earlier.Before
	}
	var all []origin
	for id, start := range starts {
		changes, err := s.repo.Changes(ctx, start, after)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			if s.run.Breaches[c.Path] == id && (c.Path != config.FileName || !s.acceptedMeanwhile(ctx)) {
				all = append(all, origin{c, start})
			}
		}
	}
	slices.SortFunc(all, func(a, b origin) int { return strings.Compare(a.Path, b.Path) })
	return all, nil
}

// acceptedMeanwhile reports whether a person has accepted craik.toml, as it is now,
// since the task was created.
func (s *session) acceptedMeanwhile(ctx context.Context) bool {
	a, err := lastAcceptance(ctx, s.local)
	return err == nil && a.Digest != "" && a.Digest == settingsDigest(s.repo.Root()) && a.At.After(s.task.CreatedAt)
}

func settingsDigest(root string) string {
	data, err := os.ReadFile(filepath.Join(root, config.FileName))
	if err != nil {
		return ""
	}
	return evidence.Digest(string(data))
}

// breaches returns what the task's next run inherits as [Run.Breaches].
func (s *session) breaches(a *assessment, status runner.Status) map[string]string {
	if a.Changes == nil {
		return s.run.Breaches
	}
	faulty, weakened := a.Guarded(), false
	for _, f := range a.findings {
		if status != runner.Completed && (slices.Contains(inTheFile, f.Kind) || f.Kind == evidence.PolicyViolation && f.Severity == evidence.Blocking) {
			faulty, weakened = append(faulty, f.Evidence...), weakened || f.Kind == evidence.WeakenedCheck
		}
	}
	made := map[string]string{}
	for _, c := range a.Changes {
		named := slices.ContainsFunc(faulty, func(place string) bool { return place == c.Path || strings.HasPrefix(place, c.Path+":") })
		// Tests are compared across files, as one may have moved.
		if named || weakened && testcode.IsFile(c.Path) {
			made[c.Path] = cmp.Or(s.run.Breaches[c.Path], s.run.ID)
		}
	}
	return made
}

// inTheFile lists the kinds of fault that last as long as a file's change does.
var inTheFile = []evidence.FindingKind{evidence.WeakenedCheck, evidence.LeakedSecret, evidence.BoundaryViolation, evidence.MisleadingDocs}

// changes is changed, with the text of the files.
func (s *session) changes(ctx context.Context, after repo.Snapshot) ([]critic.Change, error) {
	changed, err := s.changed(ctx, after)
	if err != nil {
		return nil, err
	}
	room := mostChangedText
	read := func(from repo.Snapshot, c *critic.Change) string {
		data, err := s.repo.Content(ctx, from, c.Path)
		content := text.Decode(data[:min(len(data), largestChangedFile)])
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			c.Unread = err.Error()
		case len(data) > largestChangedFile:
			c.Unread = "it is large"
		case strings.ContainsRune(content, 0):
			c.Unread = "it is binary"
		default:
			room -= len(content)
			return content
		}
		return ""
	}
	changes := make([]critic.Change, len(changed))
	for i, change := range changed {
		c := &changes[i]
		_, c.ByValidation = slices.BinarySearch(s.run.SideEffects, change.Path)
		c.Change = change.Change
		switch info, err := os.Lstat(filepath.Join(s.repo.Root(), change.Path)); {
		case room < 0 || i >= mostChangedFiles:
			c.Unread = "too much has changed"
		case err == nil && info.Size() > largestChangedFile:
			c.Unread = "it is large"
		default:
			c.Before, c.After = read(change.from, c), read(after, c)
		}
	}
	return changes, nil
}

// overlapping returns the other runs that worked in this tree while this one did.
func (s *session) overlapping(ctx context.Context) ([]string, error) {
	leases, err := journal.List[lease](ctx, s.journal, journal.Filter{Newest: true, Limit: 50})
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, l := range leases {
		if l.ID == s.run.ID || l.Host != s.run.Host || !l.held() && !l.UpdatedAt.After(s.run.CreatedAt) {
			continue
		}
		other, err := journal.Get[Run](ctx, s.journal, l.ID)
		if err != nil {
			return nil, err
		}
		if other.Dir == s.run.Dir {
			ids = append(ids, other.ID)
		}
	}
	return ids, nil
}
