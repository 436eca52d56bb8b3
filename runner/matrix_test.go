package runner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/codex"
)

func TestTheMatrixSaysWhichGrantsARunnerCannotUse(t *testing.T) {
	write, shell := policy.Write("**"), policy.Shell("go test *")
	grants := []policy.Grant{policy.Read(".env"), write, shell}

	full := codex.Info().Profile("")
	assert.Equal(t, policy.TrustStandard, full.Trust)
	assert.Equal(t, []runner.Feature{runner.FeatureWeb, runner.FeatureBackgroundTasks}, full.Missing)
	assert.Empty(t, full.Blocked(grants))
	assert.Equal(t, []policy.Grant{shell}, codex.Info().Profile(policy.TrustLow).Blocked(grants))

	shellOnly := runner.Info{Mode: runner.ModeLive, Features: []runner.Feature{runner.FeatureShell}}
	assert.Equal(t, []policy.Grant{write}, shellOnly.Profile(policy.TrustFull).Blocked(grants))
}
