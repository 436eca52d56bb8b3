package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/craik-sdk/craik-go/evidence"
	"github.com/craik-sdk/craik-go/evidence/web"
)

func Example() {
	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<h1>Limits</h1><p>A job gets <b>ten retries</b> and then fails.</p>")
	}))
	defer docs.Close()

	source := web.New(&web.Options{Allow: func(_ context.Context, _ string, u *url.URL) error {
		if u.Host != docs.Listener.Addr().String() {
			return fmt.Errorf("%s is not the documentation server", u.Host)
		}
		return nil
	}})
	ref, err := source.Pin(context.Background(), evidence.PinRequest{Locator: docs.URL + "/limits#:~:text=a%20job,retries"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ref.Text)
	// Output: A job gets ten retries
}
