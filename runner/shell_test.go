package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
)

func TestACommandStartsWhereTheGateJudgedIt(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "sub"), 0o777))
	for dir, made := range map[string]string{"": "made", "sub": "sub/made", filepath.Join(root, "sub"): "sub/made"} {
		_, outcome := runner.Shell(t.Context(), &runner.Request{Dir: root}, policy.Action{Target: "touch made", Dir: dir})
		assert.False(t, outcome.Failed, outcome.Detail)
		assert.NoError(t, os.Remove(filepath.Join(root, made)), dir)
	}
}
