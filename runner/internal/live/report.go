package live

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/craik-sdk/craik-go/internal/schema"
	"github.com/craik-sdk/craik-go/runner"
)

// obtainReport gives the agent the prompt, and one more turn if its report is
// not valid.
func (s *Session) obtainReport(ctx context.Context, turn Turn) (runner.Report, error) {
	format := s.Request.ReportSchema
	if len(format) == 0 {
		format = schema.Report()
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, format); err != nil {
		return runner.Report{}, fmt.Errorf("the request's report schema: %w", err)
	}
	demand := "Your last message must be your report alone: one JSON object that fits this schema.\n" + compact.String()
	prompt := s.Request.Prompt
	if !strings.Contains(prompt, compact.String()) && !strings.Contains(prompt, string(bytes.TrimSpace(format))) {
		prompt += "\n\n" + demand
	}
	first, err := turn(ctx, prompt)
	if err != nil {
		return runner.Report{}, err
	}
	report, fault := s.parseReport(first)
	if fault == nil {
		return report, nil
	}
	s.Note("The agent was asked to repair its report: %v.", fault)
	second, err := turn(ctx, fmt.Sprintf("Craik could not accept that: %v. Do no more work. %s", fault, demand))
	if err != nil {
		return runner.Report{}, err
	}
	if report, fault = s.parseReport(second); fault == nil {
		return report, nil
	}
	s.Note("The repaired report was not valid either: %v.", fault)
	return runner.Report{Status: runner.Partial, Summary: s.brief(first), BlockedReason: "the agent gave no valid report"}, nil
}

func (s *Session) parseReport(words string) (runner.Report, error) {
	found := schema.FindReport(words)
	if json.Valid(found) {
		found = s.redactor.JSON(found)
	}
	return schema.ParseReport(found)
}
