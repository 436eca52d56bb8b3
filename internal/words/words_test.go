package words

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Indexes on disk hold these words. If a row must change, so must their formats.
func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "",
		" ... __ 🙂 \xff":         "",
		"The cat, the HAT!":      "the cat the hat",
		"\ufeffone\r\ntwo":       "one two",
		"maxRetries":             "max retri maxretri",
		"MAX_RETRIES":            "max retri maxretri",
		"__init__":               "init",
		"HTTPServer":             "http server httpserver",
		"parseURLs userIDs":      "pars url parseurl user id userid",
		"IPv6 sha256Sum UTF8":    "ipv6 sha256 sum sha256sum utf8",
		"os.ReadFile a/b-c":      "os read file readfil a b c",
		"Straße STRASSE":         "strass strass",
		"Café cafe\u0301":        "cafe cafe",
		"ＡＰＩ２":                   "api2",
		"ΟΔΌΣ οδος":              "οδοσ οδοσ",
		"новыйФайл":              "новый файл новыйфайл",
		"हिन्दी भाषा":            "हिन्दी भाषा",
		"“quoted”—dash":          "quot dash",
		"数据库":                    "数 数据 据 据库 库",
		"用Redis缓存，快":             "用 redi 缓 缓存 存 快",
		"ﾃﾞｰﾀ":                   "デ デー ー ータ タ",
		"한국":                     "한 한국 국",
		strings.Repeat("7", 100): strings.Repeat("7", maxWord),
	} {
		assert.Equal(t, want, strings.Join(Split(text), " "), text)
	}
}

func TestFormsOfAWordMeet(t *testing.T) {
	seen := map[string]string{}
	for _, forms := range []string{
		"retry retries retried retrying", "cache caches cached caching", "run runs running", "test tests tested testing",
		"use uses used using", "us", "note notes noted", "not", "stop stops stopped", "add adds added adding",
		"class classes", "status statuses", "index indexes indexed", "call calls called", "key keys", "try tries tried trying",
		"validate validates validated validation validations", "connect connected connection", "cancel cancelled canceled",
		"embed embeds embedded embedding", "file files filed", "fill filled", "string strings", "speed speeds", "diff diffs diffed",
		"queue queues queued", "setting settings set", "log logs logging", "id ids",
	} {
		stems := Set(forms)
		require.Len(t, stems, 1, forms)
		assert.Empty(t, seen[stems[0]], "meets %s", forms)
		seen[stems[0]] = forms
	}
}

func TestCommon(t *testing.T) {
	for _, word := range Split("The this WAS does being because 的") {
		assert.True(t, Common(word), word)
	}
	for _, word := range append(Split("go notes used x é"), "数据", "") {
		assert.False(t, Common(word), word)
	}
}

func TestQuery(t *testing.T) {
	for text, want := range map[string]string{
		"Why does the retry fail? Retries!": "fail retri",
		"to be or not to be":                "be not or to",
		"数据库":                               "据库 数据",
		"lock 锁":                            "lock 锁",
		"猫が好き":                              "が好 好 好き 猫 猫が",
	} {
		assert.Equal(t, want, strings.Join(Query(text), " "), text)
	}
}

func TestScore(t *testing.T) {
	rare, frequent, universal := Weight(1, 1e6), Weight(1e5, 1e6), Weight(1e6, 1e6)
	assert.Greater(t, Score(rare, 20), Score(3*frequent, 20))
	assert.Greater(t, Score(2*frequent, 40), Score(frequent, 5))
	assert.Greater(t, Score(frequent, 5), Score(frequent, 6))
	assert.Positive(t, Score(universal, 1000))
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"parseHTTPServers_v2", "数据库İẞ\u0301", strings.Repeat("Éß𐐀", 40), "a\xffb\x00\"", "ŉ℀ȺȾ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set := Set(text)
		for _, word := range set {
			require.True(t, word != "" && utf8.ValidString(word) && len(word) <= maxWord+utf8.UTFMax, "%q", word)
			for _, c := range []byte(word) {
				require.NotZero(t, classes[c]&(lower|digit|wide), "%q", word)
			}
		}
		// A text finds itself.
		query := Query(text)
		require.Equal(t, len(set) == 0, len(query) == 0)
		for _, word := range query {
			require.True(t, slices.Contains(set, word), "%q", word)
		}
	})
}

func BenchmarkEach(b *testing.B) {
	source, err := os.ReadFile("words.go")
	require.NoError(b, err)
	text := string(source)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		Each(text, func([]byte) {})
	}
}
