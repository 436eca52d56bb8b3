package postgres

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/craik-sdk/craik-go/evidence"
)

func TestReleasedMigrationsNeverChange(t *testing.T) {
	for i, digest := range []string{"sha256:dd6cdbe9f3553baf53db7e852c03aaa9bc7cd8fe3559d22f78c66724a1f3a374"} {
		assert.Equal(t, digest, evidence.Digest(strings.Join(strings.Fields(migrations[i]), " ")), "add a migration instead")
	}
}
