package redact_test

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/note"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/redact"
)

func TestJSON(t *testing.T) {
	token := "ghp_" + seeded().text(base62, 36)
	fill := strings.NewReplacer("TOKEN", token, "ESCAPED", `\u0067`+token[1:], "PLAIN", "sword"+"fish", "MARK", Mark)
	for _, c := range []struct{ doc, want string }{
		{`{"a":"x\nTOKEN\n","n":1e3}`, `{"a":"x\nMARK\n","n":1e3}`},
		{`["ESCAPED"]`, `["MARK"]`},
		{`{"TOKEN":null}`, `{"MARK":null}`},
		{`{"anchor":"TOKEN","id":"TOKEN","checkpoint":"TOKEN\n\n— a b"}`, `{"anchor":"MARK","id":"MARK","checkpoint":"MARK\n\n— a b"}`},
		{"{\r\n \"password\" : \"PLAIN\",\r\n \"user\": \"PLAIN\"\r\n}", "{\r\n \"password\" : \"MARK\",\r\n \"user\": \"PLAIN\"\r\n}"},
		{`{"pass\u0077ord":"PLAIN"}`, `{"pass\u0077ord":"MARK"}`},
		{`{"cmd":"login password=\"PLAIN\" \\"}`, `{"cmd":"login password=\"MARK\" \\"}`},
		{`{"Authorization":["Bearer PLAIN1"],"Accept":["PLAIN"]}`, `{"Authorization":["Bearer MARK"],"Accept":["PLAIN"]}`},
		{`{"argv":["--password","PLAIN","PLAIN"]}`, `{"argv":["--password","MARK","PLAIN"]}`},
		{`[{"name":"API_KEY","value":"PLAIN"},{"value":"PLAIN"}]`, `[{"name":"API_KEY","value":"MARK"},{"value":"PLAIN"}]`},
		{`{"a":[{"password":"PLAIN"},"PLAIN"]}`, `{"a":[{"password":"MARK"},"PLAIN"]}`},
		{`{"secret":{"type":"PLAIN"},"password":123456,"input_tokens":987654321,"secrets":[".env"]}`, ""},
		{`not JSON: TOKEN`, `not JSON: MARK`},
		{"\"TOKEN\nraw line end\"", "\"MARK\nraw line end\""},
		{`{"cut":"TOKEN`, `{"cut":"MARK`},
	} {
		if c.want == "" {
			c.want = c.doc
		}
		assert.Equal(t, fill.Replace(c.want), string(builtIn.JSON([]byte(fill.Replace(c.doc)))))
	}
}

// Every string of the record is also given as a known value, which is the
// hardest case: a host's secret that collides with one of Craik's own.
func TestJSONKeepsWhatHoldsRecordsTogether(t *testing.T) {
	g := seeded()
	for range 100 {
		private, public, err := note.GenerateKey(rand.Reader, "craik/token")
		require.NoError(t, err)
		signer, err := note.NewSigner(private)
		require.NoError(t, err)
		digest := evidence.Digest(g.text(base62, 8))
		hash := base64.StdEncoding.EncodeToString([]byte(g.text(base62, 32)))
		checkpoint, err := note.Sign(&note.Note{Text: "craik/token\n12\n" + hash + "\n"}, signer)
		require.NoError(t, err)

		record := map[string]string{
			"schema": "craik.capability_receipt", "id": journal.NewID("rcpt"), "task_id": journal.NewID("task"),
			"created_at": "2026-03-01T09:00:00.123456789Z", "output_digest": digest, "commit": g.text(hexes, 40), "previous_hash": hash,
			"anchor":     base64.StdEncoding.EncodeToString([]byte(`{"before":"` + g.text(base62, 300) + `"}`)),
			"public_key": public, "checkpoint": string(checkpoint),
		}
		doc, err := json.Marshal(record)
		require.NoError(t, err)
		values := []string{"task_id"}
		for _, v := range record {
			values = append(values, v[4:14])
		}
		for _, r := range []*redact.Redactor{nil, redact.New(values...)} {
			clean := r.JSON(doc)
			require.Equal(t, string(doc), string(clean))
			require.Same(t, &doc[0], &clean[0], "a clean document is not copied")
		}
		require.Equal(t, Mark, builtIn.String(private))
	}
}
