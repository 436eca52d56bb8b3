package memory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

// largestImport bounds an import, which is stored in one batch.
const largestImport = 1 << 30

// Imported is what a proposal had been through when it was exported.
type Imported struct {
	By journal.Actor `json:"by"`
	belief.Lifecycle
	Decision *Decision `json:"decision,omitempty"`
}

// portable returns an empty record of each kind that is exported.
func portable() []journal.Entry {
	return []journal.Entry{
		new(Proposal), new(belief.Contradiction), new(belief.DeadEnd),
		new(belief.Assumption), new(belief.Unknown), new(belief.Request), new(belief.Note),
	}
}

// Export writes every proposal, in every state and with its history, and all of
// [Memory.Knowledge], as JSON Lines.
func (m *Memory) Export(ctx context.Context, w io.Writer) error {
	for _, kind := range portable() {
		for record, err := range m.journal.Walk(ctx, kind.Label().Schema, journal.Filter{}) {
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintf(w, "%s\n", record.Body); err != nil {
				return err
			}
		}
	}
	return nil
}

// Importation counts what an import did.
type Importation struct {
	// Facts were taken as they were. Proposals were facts, and now wait for a review.
	Facts     int `json:"facts"`
	Proposals int `json:"proposals"`
	Others    int `json:"others"`
	// Present were here already, and were left alone.
	Present int `json:"already_present"`
}

// incoming is one line of an import.
type incoming struct {
	header *journal.Header
	entry  journal.Entry
}

// Import reads what [Memory.Export] wrote, all or nothing. A fact stays a fact
// only if the gate, which may be nil, allows memory.write for its entity and no
// fact here has the same topic. Otherwise it becomes a proposal.
func (m *Memory) Import(ctx context.Context, r io.Reader, by journal.Actor, gate *policy.Gate) (Importation, error) {
	var counts Importation
	data, err := io.ReadAll(io.LimitReader(r, largestImport+1))
	if err != nil {
		return counts, err
	}
	if len(data) > largestImport {
		return counts, fmt.Errorf("the import is larger than %d MiB; split it at any line", largestImport>>20)
	}
	lines := text.Lines(text.Decode(data))
	granted := map[string]bool{}
	step := func() *receipt.Receipt {
		return receipt.Step(by, "memory.import", "", fmt.Sprintf("%d lines", len(lines)))
	}
	err = m.apply(ctx, step, func(c *change) error {
		counts = Importation{}
		records, err := parseImport(lines)
		if err != nil {
			return err
		}
		kept := map[string]bool{}
		for _, in := range records {
			present, err := m.journal.Records(ctx, in.header.Schema, journal.Filter{IDs: []string{in.header.ID}})
			if err != nil {
				return err
			}
			if len(present) > 0 {
				counts.Present++
				continue
			}
			in.header.Version = 0
			c.entries = append(c.entries, in.entry)
			p, isProposal := in.entry.(*Proposal)
			if !isProposal || !p.State.Remembered() {
				counts.Others++
				continue
			}
			if kept[p.ID], err = m.mayKeep(ctx, p, gate, granted); err != nil {
				return err
			}
			if kept[p.ID] {
				counts.Facts++
				continue
			}
			counts.Proposals++
			p.Imported = &Imported{By: by, Lifecycle: p.Lifecycle, Decision: p.Decision}
			p.Lifecycle, p.Decision, p.Proposers = belief.Lifecycle{}, nil, append(p.Proposers, by)
			if err := p.Move(belief.Proposed, c.receipt, m.journal.Now()); err != nil {
				return err
			}
			p.updateStatus()
		}
		for _, e := range c.entries {
			demote(e, by, kept, c.receipt)
		}
		return nil
	})
	return counts, err
}

func (m *Memory) mayKeep(ctx context.Context, p *Proposal, gate *policy.Gate, granted map[string]bool) (bool, error) {
	if gate == nil || len(p.support()) == 0 && p.Kind != KindCleanup {
		return false, nil
	}
	t, err := m.readTopic(ctx, p)
	if err != nil || slices.ContainsFunc(t.claims, (*Proposal).Remembered) {
		return false, err
	}
	if _, asked := granted[p.ID]; !asked {
		d, err := gate.Decide(ctx, policy.Action{Capability: policy.MemoryWrite, Target: p.Entity})
		if err != nil {
			return false, err
		}
		granted[p.ID] = d.Allowed()
	}
	return granted[p.ID], nil
}

// demote keeps imported knowledge from having more say than its importer.
func demote(e journal.Entry, by journal.Actor, kept map[string]bool, r *receipt.Receipt) {
	switch item := e.(type) {
	case *belief.DeadEnd:
		if item.Status == belief.Open && !by.IsUser() {
			item.Status = belief.Offered
		}
	case *belief.Contradiction:
		if item.Status == belief.Open && slices.ContainsFunc(item.Sides, func(s belief.Side) bool { return !kept[s.ProposalID] }) {
			item.Status = belief.Expired
			item.Closing = &belief.Closing{By: by, Text: "its facts were imported as proposals", At: item.CreatedAt, ReceiptID: r.ID}
		}
	}
}

func parseImport(lines []string) ([]incoming, error) {
	var records []incoming
	seen := map[string]int{}
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		in, err := parseLine(line)
		if err == nil && seen[in.header.ID] > 0 {
			err = fmt.Errorf("%s is also on line %d", in.header.ID, seen[in.header.ID])
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		seen[in.header.ID] = i + 1
		records = append(records, in)
	}
	return records, nil
}

func parseLine(line string) (incoming, error) {
	var header journal.Header
	if err := json.Unmarshal([]byte(line), &header); err != nil {
		return incoming{}, fmt.Errorf("not a JSON record: %w", err)
	}
	kinds := portable()
	i := slices.IndexFunc(kinds, func(e journal.Entry) bool { return e.Label().Schema == header.Schema })
	if i < 0 {
		return incoming{}, fmt.Errorf("the schema %q is not part of a memory export", header.Schema)
	}
	if header.ID == "" {
		return incoming{}, errors.New("the record has no id")
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(kinds[i]); err != nil {
		return incoming{}, err
	}
	in := incoming{entry: kinds[i], header: journal.HeaderOf(kinds[i])}
	switch record := in.entry.(type) {
	case *Proposal:
		if record.State != record.Latest().To || !validHistory(record.History) {
			return in, fmt.Errorf("the history of %s does not lead to the state %q", record.ID, record.State)
		}
		record.updateStatus()
		return in, record.check()
	case *belief.Contradiction:
		if len(record.Sides) < 2 {
			return in, fmt.Errorf("%s has fewer than two sides", record.ID)
		}
	}
	return in, nil
}

func validHistory(steps []belief.Step) bool {
	var state belief.State
	for _, step := range steps {
		if !state.CanMove(step.To) {
			return false
		}
		state = step.To
	}
	return state != ""
}
