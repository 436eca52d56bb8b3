package plugins

import (
	"github.com/craik-sdk/craik-go/craik/critic"
	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/memory"
	"github.com/craik-sdk/craik-go/runner"
)

// Set is what a plugin offers. What it does not offer is nil.
type Set struct {
	Store  memory.Store
	Runner runner.Adapter
	Source evidence.Source
	Critic critic.Critic
}

// Serve is the whole of a plugin's main.
func Serve(Set) {}
