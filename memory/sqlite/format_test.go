package sqlite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/craik-sdk/craik-go/evidence"
)

func TestReleasedMigrationsNeverChange(t *testing.T) {
	for i, digest := range []string{"sha256:2eebe535d57db4845b7b3c6561aa2d49266b6fd7793c220629dbe6e9f8434af9"} {
		assert.Equal(t, digest, evidence.Digest(strings.Join(strings.Fields(migrations[i]), " ")), "add a migration instead")
	}
}
