// Gitleaks is a critic plugin that blocks a run which adds a secret to the work tree,
// by the default rules of gitleaks. It is a module of its own, so that Craik's
// users do not inherit gitleaks' dependencies.
//
//	go build -C plugins/gitleaks -o /tmp/gitleaks .
//	craik plugins add /tmp/gitleaks
//
// It obeys neither gitleaks:allow comments nor a repository's gitleaks settings,
// since the agent under review could have written them.
package main

import "github.com/craik-sdk/craik-go/plugins"

func main() { plugins.Serve(plugins.Set{Critic: newScanner()}) }
