package plugintest_test

import (
	"testing"

	"github.com/craik-sdk/craik-go/plugins/plugintest"
)

func ExampleRun() {
	// In a _test.go file, this is func TestPlugin(t *testing.T).
	_ = func(t *testing.T) {
		plugintest.Run(t, "bin/wiki", &plugintest.Options{Locator: "wiki:Home"})
	}
}
