package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/report"

	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/repo"
)

// scanner implements [critic.Critic].
type scanner struct {
	detector func() (*detect.Detector, error)
}

func newScanner() scanner {
	return scanner{sync.OnceValues(func() (*detect.Detector, error) {
		d, err := detect.NewDetectorDefaultConfig()
		if err == nil {
			d.IgnoreGitleaksAllow, d.MaxDecodeDepth = true, 2
		}
		return d, err
	})}
}

func (scanner) Name() string { return "gitleaks" }

func (s scanner) Check(ctx context.Context, run *critic.Run) ([]evidence.Finding, error) {
	detector, err := s.detector()
	if err != nil {
		return nil, fmt.Errorf("load the rules of gitleaks: %w", err)
	}
	scan := func(path, text string) []report.Finding {
		return detector.DetectContext(ctx, detect.Fragment{FilePath: path, Raw: text}) //nolint:staticcheck // Version 8 takes no other type.
	}
	// A secret that was there before, even in another changed file, is not the run's.
	old := map[string]bool{}
	for _, c := range run.Changes {
		if c.Kind != repo.Added {
			for _, leak := range scan(c.Path, c.Before) {
				old[leak.RuleID+" "+leak.Secret] = true
			}
		}
	}
	var findings []evidence.Finding
	for _, c := range run.Changes {
		if c.Kind == repo.Deleted {
			continue
		}
		if c.Unread != "" {
			findings = append(findings, evidence.Finding{
				Kind: evidence.LeakedSecret, Severity: evidence.Info, Evidence: []string{c.Path},
				Message: fmt.Sprintf("gitleaks did not scan %s: %s.", c.Path, c.Unread), Remedy: "Check it before it is committed.",
			})
		}
		for _, leak := range scan(c.Path, c.After) {
			if old[leak.RuleID+" "+leak.Secret] {
				continue
			}
			// The secret itself stays out of the finding: Craik's redactor may not know it.
			where := fmt.Sprintf("%s:%d", c.Path, leak.StartLine+1)
			findings = append(findings, evidence.Finding{
				Kind: evidence.LeakedSecret, Severity: evidence.Blocking, Evidence: []string{where},
				Message: fmt.Sprintf("gitleaks finds a new secret at %s, by its rule %s.", where, leak.RuleID),
				Remedy:  "Take it out of the file, and revoke it if it is real.",
			})
		}
	}
	// A scan that is cut short finds nothing, which must not pass for clean.
	return findings, ctx.Err()
}
