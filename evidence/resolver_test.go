package evidence_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence"
)

// unruly is a source that breaks its contract in the ways that a test chooses.
type unruly struct {
	wiki
	probe func([]evidence.Ref) ([]evidence.Probe, error)
}

func (u unruly) Probe(_ context.Context, req evidence.ProbeRequest) ([]evidence.Probe, error) {
	return u.probe(req.Refs)
}

func (u unruly) Gather(context.Context, evidence.GatherRequest) (evidence.Gathered, error) {
	return evidence.Gathered{Excerpts: []evidence.Excerpt{{}}}, evidence.ErrUnavailable
}

type blog struct{ wiki }

func (blog) Describe() evidence.SourceInfo { return evidence.SourceInfo{Name: "blog"} }

func pin(t *testing.T, r *evidence.Resolver, locator string) evidence.Ref {
	t.Helper()
	ref, err := r.Pin(t.Context(), evidence.PinRequest{Locator: locator})
	require.NoError(t, err)
	return ref
}

func probe(t *testing.T, r *evidence.Resolver, ref evidence.Ref) evidence.Probe {
	return r.Probe(t.Context(), evidence.ProbeRequest{Refs: []evidence.Ref{ref}})[0]
}

func TestPinNeedsASourceAndContent(t *testing.T) {
	r := evidence.NewResolver(nil, wiki{"wiki:a": "one"})
	ref := pin(t, r, "wiki:a")
	assert.Equal(t, "wiki", ref.Source)
	assert.Equal(t, ref.ID, pin(t, r, "wiki:a").ID)
	for _, locator := range []string{"wiki:b", "a.go:1", ""} {
		_, err := r.PinAll(t.Context(), "", []string{"wiki:a", locator})
		assert.ErrorIs(t, err, evidence.ErrUnresolved, locator)
	}
}

func TestWhateverGoesWrongIsUnknown(t *testing.T) {
	ref := pin(t, evidence.NewResolver(nil, wiki{"wiki:a": "one"}), "wiki:a")
	fresh := evidence.Probe{Freshness: evidence.Fresh}
	for name, answer := range map[string]func([]evidence.Ref) ([]evidence.Probe, error){
		"an error":         func([]evidence.Ref) ([]evidence.Probe, error) { return []evidence.Probe{fresh}, errors.New("down") },
		"too few answers":  func([]evidence.Ref) ([]evidence.Probe, error) { return nil, nil },
		"too many answers": func([]evidence.Ref) ([]evidence.Probe, error) { return []evidence.Probe{fresh, fresh}, nil },
		"a made-up degree": func([]evidence.Ref) ([]evidence.Probe, error) { return []evidence.Probe{{Freshness: "fine"}}, nil },
	} {
		assert.Equal(t, evidence.Unknown, probe(t, evidence.NewResolver(nil, unruly{probe: answer}), ref).Freshness, name)
	}
	assert.Equal(t, evidence.Probe{Freshness: evidence.Unknown, Reason: `the source "wiki" is not connected`}, probe(t, evidence.NewResolver(nil), ref))
}

func TestShelfLives(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	resolver := func(lives map[evidence.Kind]time.Duration) *evidence.Resolver {
		return evidence.NewResolver(&evidence.ResolverOptions{Now: func() time.Time { return now }, ShelfLives: lives}, wiki{"wiki:a": "one"})
	}
	ref := pin(t, resolver(nil), "wiki:a")
	now = now.Add(30 * day)
	assert.Equal(t, evidence.Fresh, probe(t, resolver(nil), ref).Freshness)
	assert.True(t, probe(t, resolver(map[evidence.Kind]time.Duration{evidence.KindWeb: day}), ref).Expired)
	now = now.Add(time.Second)
	assert.Equal(t, evidence.Probe{
		Freshness: evidence.Stale, Expired: true, Locator: "wiki:a",
		Reason: "it was read on 2030-01-01, and web evidence has a shelf life of 30 days",
	}, probe(t, resolver(nil), ref))
	assert.Equal(t, evidence.Fresh, probe(t, resolver(map[evidence.Kind]time.Duration{evidence.KindWeb: 0}), ref).Freshness)
}

func TestGatherAsksEachNameOnce(t *testing.T) {
	r := evidence.NewResolver(nil, unruly{}).With(wiki{}, blog{})
	offers := r.Gather(t.Context(), evidence.GatherRequest{})
	require.Len(t, offers, 2)
	assert.ErrorIs(t, offers[0].Err, evidence.ErrUnavailable)
	assert.Empty(t, offers[0].Excerpts, "a source that fails gives nothing")
	assert.Equal(t, []evidence.Offer{{Source: "blog"}}, r.Only("blog").Gather(t.Context(), evidence.GatherRequest{}))
}

func TestOnlyObservedResultsHold(t *testing.T) {
	assert.True(t, evidence.Attestation{Basis: evidence.RuntimeObserved, Tree: "a"}.Holds("a"))
	assert.False(t, evidence.Attestation{Basis: evidence.RuntimeObserved, Tree: "a"}.Holds("b"))
	assert.False(t, evidence.Attestation{Basis: evidence.RunnerReported, Tree: "a"}.Holds("a"))
}
