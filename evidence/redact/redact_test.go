package redact_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/evidence/redact"
)

const (
	Mark    = "[REDACTED]"
	digits  = "0123456789"
	hexes   = digits + "abcdef"
	capital = digits + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	base62  = capital + "abcdefghijklmnopqrstuvwxyz"
	urlSafe = base62 + "-_"
)

// builtIn is nil on purpose: a nil Redactor has the built-in rules.
var builtIn *redact.Redactor

type generator struct{ *rand.Rand }

func seeded() generator { return generator{rand.New(rand.NewPCG(1, 2))} }

func (g generator) text(alphabet string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(out)
}

func (g generator) jwt() string {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	return encode(`{"alg":"HS256"}`) + "." + encode(`{"sub":"42"}`) + "." + g.text(urlSafe, 43)
}

func (g generator) tokens() map[string][]string {
	return map[string][]string{
		"github-token":      {"ghp_" + g.text(base62, 36), "ghs_" + g.text(base62, 36), "github_pat_" + g.text(base62, 22) + "_" + g.text(base62, 59)},
		"gitlab-token":      {"glpat-" + g.text(urlSafe, 20)},
		"aws-access-key":    {"AKIA" + g.text(capital, 16), "ASIA" + g.text(capital, 16)},
		"google-api-key":    {"AIza" + g.text(urlSafe, 35)},
		"google-oauth":      {"ya29." + g.text(urlSafe, 90)},
		"anthropic-key":     {"sk-ant-api03-" + g.text(urlSafe, 93) + "AA"},
		"openai-key":        {"sk-" + g.text(base62, 48), "sk-proj-" + g.text(urlSafe, 156)},
		"huggingface-token": {"hf_" + g.text(base62, 34)},
		"stripe-key":        {"sk_live_" + g.text(base62, 24), "whsec_" + g.text(base62, 32)},
		"braintree-token":   {"access_token$production$" + g.text(hexes, 16) + "$" + g.text(hexes, 32)},
		"npm-token":         {"npm_" + g.text(base62, 36)},
		"pypi-token":        {"pypi-Ag" + g.text(urlSafe, 150)},
		"crates-token":      {"cio" + g.text(base62, 32)},
		"slack-token":       {"xoxb-" + g.text(digits, 12) + "-" + g.text(digits, 12) + "-" + g.text(base62, 24)},
		"sendgrid-key":      {"SG." + g.text(urlSafe, 22) + "." + g.text(urlSafe, 43)},
		"jwt":               {g.jwt()},
	}
}

func TestTokensAreFoundWhereverTheyStand(t *testing.T) {
	for rule, tokens := range seeded().tokens() {
		for _, token := range tokens {
			for _, place := range []string{
				"%s", "Use %s.", `"%s",`, "(%s)", "a\r\n%s\r\n", `one\n%s\n`, "q%%3D%s&x", "\x1b[1;31m%s\x1b[0m", `\u003e%s`, "密钥%s。", "\ufeff%s",
			} {
				text := fmt.Sprintf(place, token)
				assert.Equal(t, fmt.Sprintf(place, Mark), builtIn.String(text))
				if found := builtIn.Find(text); assert.Len(t, found, 1, text) {
					assert.Equal(t, rule, found[0].Rule)
				}
			}
		}
	}
}

// anyValue lists places that make a secret of whatever stands there.
var anyValue = []string{
	"DB_PASSWORD=%s", "export GITHUB_TOKEN=%s && make", "PGPASSWORD=%s psql", "SECRET_KEY_BASE=%s\r\n", "DB_PASS=%s",
	`password = "%s"`, "password: %s", "db:\n  password: %s # local", "+  password: %s", "password = %s", `"client_secret": "%s",`,
	`const apiKey: string = '%s';`, `var password string = "%s"`, `secret := []byte("%s")`, `:password => '%s'`,
	`os.environ["API_KEY"] = "%s"`, `char password[] = "%s";`, `{\"password\":\"%s\"}`, "<password>%s</password>",
	"spring.datasource.password=%s", "api.key=%s", "host=db password=%s dbname=app", "Server=db;Password=%s;Pooling=true",
	"aws configure set aws_secret_access_key %s", "npm config set _authToken %s", "ENV API_KEY %s",
	"login --password=%s -v", "login --password %s -v", "https://h.test/?access_token=%s&page=2",
	"postgres://app:%s@db:5432/app", "redis://:%s@cache", "curl -s -u admin:%s https://h.test",
	"Authorization: Bearer %s", `curl -H "authorization: token %s" x`, `h.Set("Authorization", "Basic %s")`, "Proxy-Authorization: Basic %s",
	"X-Api-Key: %s",
}

// generatedValue lists places that do so only for a value that looks generated.
var generatedValue = []string{
	`token = "%s"`, "token: %s", "got token: %s from the server", "//registry.test/:_authToken=%s", `"auth": "%s"`,
	`os.Setenv("API_KEY", "%s")`, `client.setToken("%s")`, "send Bearer %s with it", "Authorization: %s", `token = "%s`,
	"https://%s@git.test/a/b.git", "https://%s:x-oauth-basic@git.test/a/b.git",
	"Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature=%s",
}

func TestSecretsAreFoundByTheirPlace(t *testing.T) {
	g := seeded()
	check := func(places []string, secrets ...string) {
		for _, place := range places {
			for _, secret := range secrets {
				assert.Equal(t, fmt.Sprintf(place, Mark), builtIn.String(fmt.Sprintf(place, secret)))
			}
		}
	}
	check(anyValue, "hunter"+"2", "Tr0ub4dor"+"-3x")
	for range 50 {
		uuid := g.text(hexes, 8) + "-" + g.text(hexes, 4) + "-" + g.text(hexes, 4) + "-" + g.text(hexes, 4) + "-" + g.text(hexes, 12)
		check(append(generatedValue, anyValue...), g.text(base62, 32), g.text(hexes, 40), uuid)
		check([]string{"aws_secret_access_key = %s", "AWS_SECRET_ACCESS_KEY=%s", "AccountName=a;AccountKey=%s;x=y"}, g.text(base62+"+/", 40))
	}
	check([]string{"PASSWORD=%s", `password = "%s"`, "password: %s", "mysql://root:%s@db/app"}, "swordfish", "p@ss"+"w0rd!", "a#b/c"+"$9z", "пароль"+"123", "k(Xq,7{z"+"R]m;T$e}")
	check([]string{`passphrase = "%s"`}, "correct horse "+"battery staple", `with\"`+"quote1")
	check([]string{"API_TOKEN=%s", `token: "%s"`, "Authorization: Bearer %s"}, g.text(base62, 3000))
}

var ordinary = []string{
	"token = cfg.Token", "Document Bearer authentication", "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
	"id = 123e4567-e89b-12d3-a456-426614174000", "Authorization: Bearer <token>", "Authorization: Bearer $TOKEN",
	"Authorization: Bearer YOUR_TOKEN", "Authorization: Bearer tokens are checked first", "Authorization: required",
	`h.Set("Authorization", "Bearer "+token)`, "authorization = base64Encode(x)", "Authorization: `Bearer ${token}`",
	"password = os.Getenv(\"DB_PASSWORD\")", "password=password,", "connect(password=secret)", "password = password2",
	"Password: req.Password,", "password: str", "password: Optional[str] = None", "password: string;", "secret: Uint8Array;", "private_key: PKCS7PrivateKeyTypes,",

	`password = ""`, `fmt.Print("Password: ")`, `dsn := "password=" + pw + "&x=1"`, `log("password:", n, "tries")`,
	`password: "Enter your password"`, `const HeaderAPIKey = "X-Api-Key"`, `PASSWORD = "password"`, `secretEnv = "APP_SECRET"`,
	`if password == "" {`, "PASSWORD=${PASSWORD}", "TOKEN=$(cat token.txt)", "token: ${{ secrets.GITHUB_TOKEN }}", "id-token: write",
	"API_KEY=your-key-here", "PASSWORD=********", "PWD=/home/dev/app", "private_key = ~/.ssh/id_ed25519", "secret: true",
	"--- PASS: TestRetry/sha256_case_12 (0.01s)", "max_tokens = 4096", "input_tokens: 123456789", `token = "IDENT"`, "next_page_token=CiAKGjBpNDd2Nmp2",
	"token = lexer.next()", "privateKey = testKey1024", "key: ed25519.PrivateKey", "a.password=b,c=d2", "ADD_ENCRYPTION_KEY = 0xc0506617",
	"bin/make-secret:10-24", "certs/private.key:3:text", "use --password to set it",
	"arn:aws:secretsmanager:eu-west-1:1:secret:app-1a2b3c", "bypass=abc123def456", `monkey = "abc123def456"`,
	"https://example.com:8080/a@b", "ssh://git@example.com/a.git", "postgres://%s:%s@%s/db", "http://[::1]:80/@x", "mailto:a@b.test",
	"postgres://app:${PGPASSWORD}@db", "task-abcdefghijklmnopqrstuvwxyz", "sk-learn-is-a-library-for-models", "npm_config_registry_setting_for_this_project",
	"const begin = \"-----BEGIN RSA PRIVATE KEY-----\"\nconst end = \"-----END RSA PRIVATE KEY-----\"",
	"-----BEGIN CERTIFICATE-----\n" + strings.Repeat("MIIB", 16) + "\n-----END CERTIFICATE-----",
	"golang.org/x/oauth2 v0.30.0 h1:dnDm7JmhM45NNpd8FDDeLhK6FwqbOf4MLCM9zb1BOHI=",
}

func TestOrdinaryTextIsUnharmed(t *testing.T) {
	for _, text := range ordinary {
		assert.Equal(t, text, builtIn.String(text))
	}
}

func TestPrivateKeys(t *testing.T) {
	g := seeded()
	body := []string{g.text(base62+"+/", 64), g.text(base62+"+/", 64), g.text(base62, 10) + "=="}
	armour := func(edge, kind string) string { return "-----" + edge + " " + kind + "-----" }
	key := func(kind, between string, lines ...string) string {
		return armour("BEGIN", kind) + between + strings.Join(lines, between) + between + armour("END", kind)
	}
	const rsa = "RSA PRIVATE" + " KEY"
	assert.Equal(t, key(rsa, "\r\n  ", Mark, Mark, Mark), builtIn.String(key(rsa, "\r\n  ", body...)))

	for name, text := range map[string]string{
		"plain":        key("OPENSSH PRIVATE"+" KEY", "\n", body...),
		"in a string":  `"private_key": "` + key(rsa, `\n`, body...) + `\n"`,
		"on one line":  key(rsa, " ", body...),
		"concatenated": key(rsa, "\\n\" +\n\t\"", body...),
		"in a diff":    key(rsa, "\n+", body...),
		"numbered":     key(rsa, "\n    12\t", body...),
		"encrypted":    key(rsa, "\n", append([]string{"Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + g.text(hexes, 32), ""}, body...)...),
		"PGP":          key("PGP PRIVATE"+" KEY BLOCK", "\n", append(body, "=AbCd")...),
		"no end":       armour("BEGIN", rsa) + "\n" + body[0] + "\n" + body[1],
		"no beginning": strings.Join(body, "\n") + "\n" + armour("END", rsa),
	} {
		text = "before\n" + text + "\nafter"
		clean := builtIn.String(text)
		for _, line := range body {
			assert.NotContains(t, clean, line, name)
		}
		assert.Equal(t, strings.Count(text, "\n"), strings.Count(clean, "\n"), name)
		assert.True(t, strings.HasPrefix(clean, "before\n") && strings.HasSuffix(clean, "\nafter"), "%s: %s", name, clean)
		assert.Len(t, builtIn.Find(text), 1, name)
	}
}

func TestFindGivesLinesAndOffsets(t *testing.T) {
	token := "ghp_" + seeded().text(base62, 36)
	text := "é\nTOKEN=" + token + "\n\nurl: ftp://u:pw@h"
	assert.Equal(t, []redact.Match{
		{Rule: "github-token", Line: 2, Start: 9, End: 49},
		{Rule: "url-password", Line: 4, Start: 64, End: 66},
	}, builtIn.Find(text))
}

func TestKnownValues(t *testing.T) {
	r := redact.New("", " ", "open sesame/9", "RED", "one\ntwo", `a"b<c`)
	for text, want := range map[string]string{
		"say open sesame/9!":      "say " + Mark + "!",
		"?q=open+sesame%2F9":      "?q=" + Mark,
		`{"v":"a\"b\u003cc"}`:     `{"v":"` + Mark + `"}`,
		"one\ntwo":                Mark + "\n" + Mark,
		"RED and " + Mark:         Mark + " and " + Mark,
		"nothing to see here, no": "nothing to see here, no",
	} {
		assert.Equal(t, want, r.String(text))
	}
}

func TestFromEnv(t *testing.T) {
	g := seeded()
	secrets := []string{g.text(base62, 20), g.text(hexes, 32), "blue-" + "giraffe", g.text(base62, 24), "tiger" + "1234"}
	r := redact.FromEnv([]string{
		"DEPLOY_TOKEN=" + secrets[0], "MAPS_KEY=" + secrets[1], "db_password=" + secrets[2] + "\r", "TOKEN_FOR_CI=" + secrets[3],
		"DATABASE_URL=postgres://app:" + secrets[4] + "@db/app",
		"PWD=/home/dev/app", "SSH_AUTH_SOCK=/run/agent.sock", "TOKENIZERS_PARALLELISM=false", "USE_AUTH=disabled", "POSTGRES_PASSWORD=postgres",
		"MAX_TOKENS=10000000", "GIT_AUTHOR_NAME=Developer-One", "GOOGLE_APPLICATION_CREDENTIALS=keys/sa.json", "PIN_SECRET=1234",
		"GPG_KEY=A035C8C19219BA821ECEA86B64E628F8D684696D", "malformed", `=C:=C:\dev`,
	})
	for _, secret := range secrets {
		require.Equal(t, "saw "+secret, builtIn.String("saw "+secret))
		assert.Equal(t, "saw "+Mark, r.String("saw "+secret))
	}
	harmless := "/home/dev/app /run/agent.sock false disabled postgres 10000000 Developer-One keys/sa.json 1234 A035C8C19219BA821ECEA86B64E628F8D684696D"
	assert.Equal(t, harmless, r.String(harmless))
	assert.Equal(t, "pin "+Mark, redact.FromEnv(nil, "1234").String("pin 1234"))
}
