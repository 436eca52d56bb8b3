package redact_test

import (
	"fmt"

	"github.com/craik-sdk/craik-go/evidence/redact"
)

func Example() {
	password := "blue-" + "giraffe"
	r := redact.FromEnv([]string{"DB_PASSWORD=" + password, "HOME=/home/dev"})

	fmt.Println(r.String("login with " + password + " failed in /home/dev"))
	fmt.Println(r.String("token = cfg.Token"))
	fmt.Printf("%s\n", r.JSON([]byte(`{"url":"redis://:`+"letmein"+`@cache","input_tokens":512}`)))
	// Output:
	// login with [REDACTED] failed in /home/dev
	// token = cfg.Token
	// {"url":"redis://:[REDACTED]@cache","input_tokens":512}
}
