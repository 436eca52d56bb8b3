package gemini_test

import (
	"testing"

	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/gemini"
	"github.com/craik-sdk/craik-go/runner/internal/rig"
)

var agent = rig.Agent{ID: "gemini", Model: "gemini-2.5-pro", New: func(o *gemini.Options) runner.Adapter { return gemini.New(o) }}

func TestMain(m *testing.M) {
	runner.Helper()
	m.Run()
}

func TestContract(t *testing.T)  { agent.Contract(t) }
func TestRealModel(t *testing.T) { agent.RealContract(t) }
