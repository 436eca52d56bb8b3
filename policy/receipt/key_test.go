package receipt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/redact"
	"github.com/craik-sdk/craik-go/policy/receipt"
)

func TestADamagedKeyNeitherSignsNorEncrypts(t *testing.T) {
	const secret = "billing-service"
	ctx, b := t.Context(), newBook(t, 0)
	b.add("run", "echo purge-me-please")
	for i := range b.key.Private {
		private := []byte(b.key.Private)
		private[i] ^= 1
		key := receipt.Key{Private: string(private), Public: b.key.Public}
		j := journal.New(b.rows, "project", &journal.Options{Redactor: redact.New(secret)})
		require.ErrorContains(t, key.Check(), "private key", "byte %d", i)
		_, err := receipt.NewLedger(j, &receipt.Options{Key: key})
		require.ErrorContains(t, err, "private key")

		late, err := receipt.NewLedger(j, &receipt.Options{Key: key, CheckKeyLate: true})
		require.NoError(t, err)
		require.NoError(t, late.Append(ctx, receipt.Step(ada, "note", "", "")))
		require.ErrorContains(t, j.Append(ctx, &rule{Header: journal.Header{ID: "r"}, Path: secret + "/**"}), "private key")
		_, err = late.Checkpoint(ctx)
		require.ErrorContains(t, err, "private key")
		_, _, err = late.Purge(ctx, ada, "purge-me-please", "it leaked")
		require.ErrorContains(t, err, "private key")
	}
	assert.Equal(t, receipt.Verification{OK: true, Leaves: int64(1 + len(b.key.Private))}, b.verify())

	_, err := receipt.NewLedger(b.Journal(), &receipt.Options{Key: receipt.Key{Private: b.key.Private, Public: b.key.Public[1:]}, CheckKeyLate: true})
	assert.ErrorContains(t, err, "public key")
}
