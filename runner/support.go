package runner

import (
	"slices"

	"github.com/craik-sdk/craik-go/policy"
)

// Unsupported lists the capabilities for which the runner lacks the feature. The
// gate denies them. A runner that has no gate supports whatever its agent does.
func (i Info) Unsupported() []policy.Capability {
	lacking := []policy.Capability{}
	if i.Mode != ModeLive && i.Mode != ModeScripted {
		return lacking
	}
	for _, need := range []struct {
		capability policy.Capability
		feature    Feature
	}{{policy.RepoWrite, FeatureFilePatching}, {policy.ShellExecute, FeatureShell}} {
		if !slices.Contains(i.Features, need.feature) {
			lacking = append(lacking, need.capability)
		}
	}
	// A command can reach the network as well as a web tool can.
	if !slices.Contains(i.Features, FeatureWeb) && !slices.Contains(i.Features, FeatureShell) {
		lacking = append(lacking, policy.NetworkAccess)
	}
	return lacking
}
