// Package claude drives Claude Code, and decides each of its tool calls before
// it happens.
//
// The adapter speaks the program's control protocol on its standard streams, so
// it works without [runner.Helper]. With it, the agent's commands also end when
// the host is killed.
package claude

import (
	"context"

	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/internal/live"
	"github.com/craik-sdk/craik-go/runner/internal/toolcall"
)

// Options configures an [Adapter].
type Options = runner.ProgramOptions

// Adapter runs Claude Code. It may run several requests at once.
type Adapter struct{ live *live.Adapter }

// Info describes the runner without looking for its program, as
// [runner.PromptHandoff] and [runner.Fixture] need.
func Info() runner.Info {
	return runner.Info{ID: "claude", Adapter: "claude-code", Mode: runner.ModeLive, Features: []runner.Feature{
		runner.FeatureShell, runner.FeatureFilePatching, runner.FeatureWeb, runner.FeatureMCP, runner.FeatureImages,
		runner.FeatureStructuredOutput, runner.FeatureLongContext, runner.FeatureApprovals, runner.FeatureReliableTools,
	}}
}

// keyVariables may hold a key or a token.
var keyVariables = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}

// New returns an adapter. The options may be nil.
func New(opts *Options) *Adapter {
	return &Adapter{live.New(live.Program{
		Info: Info(), Package: "@anthropic-ai/claude-code", Tested: "2.1.358",
		Dialect: toolcall.Claude, HomeVar: "CLAUDE_CONFIG_DIR", Open: open,
		Credentials: keyVariables,
		Settings:    []string{"ANTHROPIC_BASE_URL", "CLAUDE_CODE_GIT_BASH_PATH"},
	}, opts)}
}

// Describe implements [runner.Adapter].
func (a *Adapter) Describe(ctx context.Context) (runner.Info, error) { return a.live.Describe(ctx) }

// Run implements [runner.Adapter].
func (a *Adapter) Run(ctx context.Context, req *runner.Request) (*runner.Result, error) {
	return a.live.Run(ctx, req)
}
