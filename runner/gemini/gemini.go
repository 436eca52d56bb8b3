// Package gemini drives Gemini CLI, and decides each of its tool calls before it
// happens.
//
// The gate is a hook, wrapped so that its failure denies the call, and a run
// stops if the program has not called the hook by the time that it starts work.
// The host must call [runner.Helper].
package gemini

import (
	"context"

	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/internal/live"
	"github.com/craik-sdk/craik-go/runner/internal/toolcall"
)

// Options configures an [Adapter].
type Options = runner.ProgramOptions

// Adapter runs Gemini CLI. It may run several requests at once.
type Adapter struct{ live *live.Adapter }

// Info describes the runner without looking for its program, as
// [runner.PromptHandoff] and [runner.Fixture] need.
func Info() runner.Info {
	return runner.Info{ID: "gemini", Adapter: "gemini-cli", Mode: runner.ModeLive, Features: []runner.Feature{
		runner.FeatureShell, runner.FeatureFilePatching, runner.FeatureWeb, runner.FeatureMCP, runner.FeatureImages,
		runner.FeatureStructuredOutput, runner.FeatureLongContext, runner.FeatureApprovals, runner.FeatureReliableTools,
	}}
}

// keyVariables may hold an API key.
var keyVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}

// New returns an adapter. The options may be nil.
func New(opts *Options) *Adapter {
	return &Adapter{live.New(live.Program{
		Info: Info(), Package: "@google/gemini-cli", Tested: "0.72.0",
		Dialect: toolcall.Gemini, HomeVar: "GEMINI_CLI_HOME", Hooked: true, Open: open,
		Credentials: keyVariables,
		Settings:    []string{"GOOGLE_GEMINI_BASE_URL", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "GOOGLE_APPLICATION_CREDENTIALS"},
	}, opts)}
}

// Describe implements [runner.Adapter].
func (a *Adapter) Describe(ctx context.Context) (runner.Info, error) { return a.live.Describe(ctx) }

// Run implements [runner.Adapter].
func (a *Adapter) Run(ctx context.Context, req *runner.Request) (*runner.Result, error) {
	return a.live.Run(ctx, req)
}
