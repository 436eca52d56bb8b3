package stigmem

import (
	"context"

	"github.com/craik-sdk/craik-go/belief"
	"github.com/craik-sdk/craik-go/memory"
)

// Put implements [memory.Store]. For each fact it writes the citations, the claim
// that derives from them, and last the event that makes a Craik see it. Repeating
// it writes only what the node lacks.
func (s *Store) Put(ctx context.Context, req memory.PutRequest) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, f := range req.Facts {
		if err := s.put(ctx, placeOf(req.Project), f); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) put(ctx context.Context, p place, f memory.Fact) error {
	var from []link
	if f.State != belief.Invalidated {
		for _, ref := range f.Evidence {
			citation, err := s.state(ctx, p.citation(ref))
			if err != nil {
				return err
			}
			from = append(from, citation)
		}
		claim, err := s.state(ctx, p.claim(f, from))
		if err != nil {
			return err
		}
		from = []link{claim}
	}
	event, err := p.event(f, from...)
	if err == nil {
		_, err = s.state(ctx, event)
	}
	return err
}
