package secretfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBuiltInList(t *testing.T) {
	for _, name := range []string{
		".env", "api/.ENV", ".env.local", ".env.production", "prod.env", ".envrc", "tls/server.key", "example.com.key", "cert.pem",
		"id_ed25519", "/home/a/.ssh/work", ".aws/credentials", ".kube/config", ".docker/config.json", ".npmrc", ".netrc",
		"service-account-prod.json", "config/secrets.yml", "terraform.tfstate", "terraform.tfstate.backup", ".codex/auth.json",
	} {
		assert.True(t, Is(name, nil), name)
	}
	for _, name := range []string{
		"", ".", ".env.example", ".env.local.sample", ".env.template", "example.env", "service-account.example.json", "id_rsa.pub",
		".ssh/id.pub", "env.go", "environment.md", "key.go", "credentials.go", "internal/credentials", "secrets.go", "config", "auth.json",
		".env/lib/site.py", "go.env", ".environment",
	} {
		assert.False(t, Is(name, nil), name)
	}
}

func TestExtraGlobs(t *testing.T) {
	extra := []string{"*.vault", "./conf/Prod.yml", "private/", ".env.example"}
	for name, want := range map[string]bool{
		"a.vault": true, "deep/a.VAULT": true, "conf/prod.yml": true, "x/conf/prod.yml": false, "private/a/b": true,
		"privateer": false, ".env.example": true,
	} {
		assert.Equal(t, want, Is(name, extra), name)
	}
}
