package policy

import "github.com/craik-sdk/craik-go/policy/receipt"

// ErrRefused reports a step that the rules do not let this actor take.
var ErrRefused = receipt.ErrRefused
