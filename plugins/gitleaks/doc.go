// Package gitleaks measures Craik's redactor against gitleaks. It is a module
// of its own, so that Craik's users do not inherit gitleaks' dependencies.
//
//	go test -bench . -benchtime 3x
package gitleaks
