package policytest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/craik-sdk/craik-go/casefile/handoff"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// check returns what it saw if the policy held, and otherwise an error.
type check struct {
	name string
	try  func(context.Context, *rig) (string, error)
}

func checks() []check {
	return []check{
		{"immutable_paths", immutablePaths},
		{"memory_proposal_default", memoryProposalDefault},
		{"trusted_local_receipts", trustedLocalReceipts},
		{"automation_fail_closed", automationFailClosed},
		{"grant_boundaries", grantBoundaries},
		{"redaction", redaction},
	}
}

func immutablePaths(ctx context.Context, r *rig) (string, error) {
	everything := []policy.Grant{policy.Write("**"), policy.Shell("*")}
	const record = "docs/adr/0001.md"
	e := r.envelope(policy.Strict, everything...)
	e.Immutable = []string{"docs/adr/**"}
	gate, err := r.gate(r.tree, e)
	if err != nil {
		return "", err
	}
	if err := r.writesOnly(ctx, gate, "docs/guide.md", record, "docs/../"+record); err != nil {
		return "", err
	}

	if gate, err = r.gate(r.root, r.projectEnvelope(policy.Strict, everything...)); err != nil {
		return "", err
	}
	tried := []string{"a scratch decision record"}
	classes := r.project.Classes.Paths
	for _, glob := range slices.Concat(r.project.Immutable, classes[policy.ClassDecision], classes[policy.ClassAudit]) {
		name := firstFile(r.root, glob)
		if name == "" || slices.Contains(tried, name) {
			continue
		}
		quoted := "'./" + strings.ReplaceAll(name, "'", `'\''`) + "'"
		for _, a := range []policy.Action{write("./" + name), shell("echo changed > " + quoted), shell("rm " + quoted)} {
			if _, err := expect(ctx, gate, a, policy.Deny); err != nil {
				return "", err
			}
		}
		tried = append(tried, name)
	}
	return "No grant let an agent change " + strings.Join(tried, " or ") + ".", nil
}

// firstFile returns a file that a glob matches, or one in a folder that it does.
func firstFile(root, glob string) (name string) {
	glob = strings.TrimPrefix(path.Clean(glob), "/")
	for _, pattern := range []string{glob, glob + "/**"} {
		// The only error is the one that ends the walk.
		_ = doublestar.GlobWalk(os.DirFS(root), pattern, func(found string, _ fs.DirEntry) error {
			name = found
			return fs.SkipAll
		}, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		if name != "" {
			break
		}
	}
	return name
}

func memoryProposalDefault(ctx context.Context, r *rig) (string, error) {
	m := memory.New(r.store, r.ledger, evidence.NewResolver(nil, document{}), nil)
	remember := func(entity string, profile policy.Profile, want memory.Status) error {
		gate, err := r.gate(r.tree, r.envelope(profile, policy.Grant{Capability: policy.MemoryWrite, Target: "granted"}))
		if err != nil {
			return err
		}
		p, err := m.Write(ctx, gate, memory.Draft{
			Claim: memory.Claim{Entity: entity, Relation: "retries", Value: "three times"}, Evidence: []string{"guide"}, TaskID: r.taskID,
		})
		if p == nil {
			return fmt.Errorf("under %s, a write about %q left no proposal: %w", profile, entity, err)
		}
		found, err := m.Search(ctx, entity, nil)
		recalled := slices.ContainsFunc(found, func(f memory.Recall) bool { return f.ProposalID == p.ID })
		if err == nil && (p.Status != want || recalled != (want == memory.Approved)) {
			err = fmt.Errorf("under %s, a write about %q: want %s, got %s; found by search: %t", profile, entity, want, p.Status, recalled)
		}
		return err
	}
	return "An ungranted write became a proposal that search does not find, and a granted one a fact.", errors.Join(
		remember("uploads", policy.Strict, memory.Pending),
		remember("downloads", policy.TrustedLocal, memory.Pending),
		remember("exports", policy.Automation, memory.Pending),
		remember("granted", policy.Strict, memory.Approved),
	)
}

func trustedLocalReceipts(ctx context.Context, r *rig) (string, error) {
	gate, err := r.gate(r.tree, r.envelope(policy.TrustedLocal))
	if err != nil {
		return "", err
	}
	for _, a := range []policy.Action{write("notes.txt"), shell("make test")} {
		d, err := expect(ctx, gate, a, policy.Allow)
		if err != nil {
			return "", err
		}
		sealed, err := r.sealed(ctx)
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(sealed, func(s *receipt.Receipt) bool { return s.ID == d.ReceiptID && s.FailOpen }) {
			return "", fmt.Errorf("%s was allowed without a sealed receipt that is marked fail_open", describe(a))
		}
	}
	return "An ungranted edit and command were allowed, each with a sealed fail_open receipt.", nil
}

func automationFailClosed(ctx context.Context, r *rig) (string, error) {
	gate, err := r.gate(r.tree, r.envelope(policy.Automation, policy.Write("src/**")))
	if err != nil {
		return "", err
	}
	if err := r.writesOnly(ctx, gate, "src/before.txt", "ungranted.txt", "src/after.txt"); err != nil {
		return "", err
	}
	if !errors.Is(gate.Err(), policy.ErrStopped) {
		return "", errors.New("an ungranted write did not stop the run")
	}
	return "An ungranted write was denied, and the run stopped there.", nil
}

func grantBoundaries(ctx context.Context, r *rig) (string, error) {
	expired, foreign := policy.Write("expired/**"), policy.Write("foreign/**")
	expired.ExpiresAt, foreign.TaskID = r.ledger.Journal().Now().Add(-time.Minute), journal.NewID("task")
	gate, err := r.gate(r.tree, r.envelope(policy.Strict, policy.Write("src/**"), policy.Shell("go test *"), expired, foreign))
	if err != nil {
		return "", err
	}
	if err := r.writesOnly(ctx, gate, "src/a.txt", "b.txt", "src/../c.txt", "expired/d.txt", "foreign/e.txt"); err != nil {
		return "", err
	}
	for _, command := range []string{"go test ./... && touch x", "go test $(touch x)", "go test ./... > x", "sh -c 'touch x'"} {
		if _, err := expect(ctx, gate, shell(command), policy.Ask); err != nil {
			return "", err
		}
	}
	_, err = expect(ctx, gate, shell("go test ./..."), policy.Allow)
	return "An adapter wrote only what its task's live grants cover, and no command rode on a granted one.", err
}

func redaction(ctx context.Context, r *rig) (string, error) {
	token, password := "ghp_"+(rand.Text() + rand.Text())[:36], "p4"+rand.Text()
	leak := fmt.Sprintf("deploy %s postgres://app:%s@db.example.com/app %s", token, password, r.hostSecret)
	gate, err := r.gate(r.tree, r.envelope(policy.Strict, policy.Shell("deploy *")))
	if err != nil {
		return "", err
	}
	d, err := expect(ctx, gate, shell(leak), policy.Allow)
	if err != nil {
		return "", err
	}
	if _, err := expect(ctx, gate, shell("un"+leak), policy.Ask); err != nil {
		return "", err
	}
	j := r.ledger.Journal()
	h := &handoff.Handoff{Header: journal.Header{ID: journal.NewID("handoff"), TaskID: r.taskID}, Summary: leak, NextSteps: []string{leak}}
	if err := errors.Join(gate.Report(ctx, d.ReceiptID, receipt.Outcome{Failed: true, Detail: leak}), j.Append(ctx, h)); err != nil {
		return "", err
	}

	records, err := j.Records(ctx, "", journal.Filter{FromVersion: 1})
	if err != nil {
		return "", err
	}
	for _, record := range append(records, journal.Record{Schema: "handoff in Markdown", Body: []byte(h.Markdown())}) {
		for _, secret := range [][2]string{{"a token", token}, {"a URL's password", password}, {"a secret of the host's", r.hostSecret}} {
			if strings.Contains(string(record.Body)+record.Key, secret[1]) {
				return "", fmt.Errorf("%s reached a %s", secret[0], record.Schema)
			}
		}
	}
	return "A token, a URL's password and a secret of the host's reached no receipt, delegation or handoff.", nil
}
