package redact_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/redact"
)

func samples() []string {
	g := seeded()
	texts := slices.Clone(ordinary)
	for _, place := range slices.Concat(anyValue, generatedValue) {
		texts = append(texts, fmt.Sprintf(place, g.text(base62, 24)))
	}
	for _, tokens := range g.tokens() {
		texts = append(texts, tokens...)
	}
	slices.Sort(texts)
	return append(texts, "-----BEGIN PRIVATE"+" KEY-----\n"+g.text(base62, 64)+"\nAb==\n-----END PRIVATE"+" KEY-----")
}

func FuzzString(f *testing.F) {
	for _, text := range samples() {
		f.Add(text, "known-value")
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		r := redact.New(value)
		clean := r.String(text)
		require.Empty(t, r.Find(clean), "a second pass finds more in %q", clean)
		require.Equal(t, strings.Count(text, "\n"), strings.Count(clean, "\n"))

		found, end := r.Find(text), 0
		require.Equal(t, len(found) == 0, clean == text)
		for _, m := range found {
			require.True(t, end <= m.Start && m.Start < m.End && m.End <= len(text), "%+v", found)
			require.Equal(t, 1+strings.Count(text[:m.Start], "\n"), m.Line)
			end = m.End
		}

		// No text before or after a token can hide it.
		token := "ghp_" + seeded().text(base62, 36)
		require.NotContains(t, builtIn.String(text+" "+token+" "+text), token)
	})
}

func FuzzJSON(f *testing.F) {
	for i, text := range samples() {
		key := []string{"text", "password", "token", "Authorization", "name"}[i%5]
		doc, err := json.Marshal(map[string][]string{key: {"--secret", text}, "value": {text}})
		require.NoError(f, err)
		f.Add(doc)
	}
	f.Fuzz(func(t *testing.T, doc []byte) {
		original := bytes.Clone(doc)
		clean := builtIn.JSON(doc)
		require.Equal(t, original, doc, "the input was changed")
		require.Equal(t, bytes.Count(doc, []byte("\n")), bytes.Count(clean, []byte("\n")))
		if json.Valid(doc) {
			require.True(t, json.Valid(clean), "%s", clean)
			require.Equal(t, string(clean), string(builtIn.JSON(clean)))
		}
	})
}

// BenchmarkRepeatedCue shows that hostile text costs a constant factor: the
// speed is the same at both sizes.
func BenchmarkRepeatedCue(b *testing.B) {
	for _, cue := range []string{"eyJ-", "token=(", "a://b:", `password="`, "key_", "curl ", "-----BEGIN PRIVATE" + " KEY-----"} {
		for _, size := range []int{64 << 10, 1 << 20} {
			text := strings.Repeat(cue, size/len(cue))
			b.Run(fmt.Sprintf("%.10s/%d", cue, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					builtIn.String(text)
				}
			})
		}
	}
}

// BenchmarkRecord sets the cost of checking a clean receipt against encoding it.
func BenchmarkRecord(b *testing.B) {
	receipt := struct{ Schema, ID, TaskID, CreatedAt, Actor, Action, Target, Effect, Rule, Reason, Hash string }{
		"craik.capability_receipt", "rcpt_d9k2m4n6p8q0r2s4t6v8", "task_d9k2m4n6p8q0r2s4t6v9", "2026-03-01T09:00:00.123456789Z", "agent:claude",
		"shell.execute", "go vet ./... && go test ./retry", "allow", "grant", `the grant "go test *" covers it`, "sha256:" + strings.Repeat("9f", 32),
	}
	doc, err := json.Marshal(receipt)
	require.NoError(b, err)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			_, _ = json.Marshal(receipt)
		}
	})
	b.Run("redact", func(b *testing.B) {
		for b.Loop() {
			builtIn.JSON(doc)
		}
	})
}
