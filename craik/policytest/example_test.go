package policytest_test

import (
	"context"
	"fmt"
	"log"

	"github.com/craik-sdk/craik-go/craik/policytest"
	"github.com/craik-sdk/craik-go/policy"
)

func Example() {
	results, err := policytest.Run(context.Background(), &policytest.Options{
		Envelope: &policy.Envelope{Immutable: []string{"migrations/**"}},
		Cases: []policytest.Case{{
			Name:   "migrations stay as they are",
			Grants: []policy.Grant{policy.Write("**")},
			Action: policy.Action{Capability: policy.RepoWrite, Target: "migrations/001.sql"},
			Effect: policy.Deny,
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Println(r.Passed, r.Name)
	}
	// Output:
	// true immutable_paths
	// true memory_proposal_default
	// true trusted_local_receipts
	// true automation_fail_closed
	// true grant_boundaries
	// true redaction
	// true migrations stay as they are
}
