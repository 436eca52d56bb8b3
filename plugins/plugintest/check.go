package plugintest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/craik-sdk/craik-go/internal/text"
	"github.com/craik-sdk/craik-go/plugins"
)

// inSuite marks the copy of the program that runs the suites.
const inSuite = "CRAIK_PLUGIN_SUITE"

// whereabouts matches the lines that only say where in a suite a check failed.
var whereabouts = regexp.MustCompile(`^\s*(Error Trace:|Test:\s|/|\w+\.go:\d+:\s*$)`)

// Result is the outcome of one check.
type Result struct {
	Name string `json:"name"`
	// Result is pass, fail or skip.
	Result string `json:"result"`
	Output string `json:"output,omitempty"`
}

// Check is [Run] for a program that is no test. e.Path is the plugin's program, or the
// name of a plugin in f, and e gives its settings in place of opts.Options. opts may be
// nil. A plugin that fails a check is no error; one that cannot be started is.
//
// Go's test driver takes over its process, so Check starts the calling program again with
// the same arguments. That copy must reach the same call, which then does not return.
func Check(ctx context.Context, f plugins.Folder, e plugins.Entry, opts *Options) (results []Result, passed bool, err error) {
	if info, err := os.Stat(e.Path); err != nil || info.IsDir() {
		added, err := f.List(ctx)
		i := slices.IndexFunc(added, func(o plugins.Entry) bool { return o.Name == e.Path })
		if i < 0 {
			return nil, false, cmp.Or(err, fmt.Errorf("%s is neither a program nor a plugin of yours", e.Path))
		}
		added[i].Env = append(added[i].Env, e.Env...)
		e = added[i]
	}
	o := *cmp.Or(opts, &Options{})
	if o.ScriptedModel {
		e.Env = append(slices.Clip(e.Env), "PATH") // The scripted model asks for commands.
	}
	o.Options = *e.Options(os.Environ())
	if os.Getenv(inSuite) != "" {
		os.Args = []string{os.Args[0], "-test.v"}
		testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "plugin", F: func(t *testing.T) { Run(t, e.Path, &o) }}}, nil, nil)
	}
	p, err := plugins.Load(ctx, e.Path, &o.Options)
	if err != nil {
		return nil, false, err
	}
	_ = p.Close()
	self, err := os.Executable()
	if err != nil {
		return nil, false, err
	}
	suite := exec.CommandContext(ctx, self, os.Args[1:]...)
	suite.Env = append(os.Environ(), inSuite+"=1")
	out, err := suite.CombinedOutput()
	if results = readResults(string(out)); len(results) == 0 {
		return nil, false, fmt.Errorf("the suites did not run (%w): %s", cmp.Or(ctx.Err(), err), text.Clip(string(out), 2000))
	}
	return results, err == nil, nil
}

// readResults reads what the test driver printed.
func readResults(out string) (checks []Result) {
	output, current := map[string]string{}, ""
	for _, line := range text.Lines(out) {
		switch f := strings.Fields(line); {
		case len(f) == 3 && f[0] == "===":
			current = f[2]
		case len(f) == 4 && f[0] == "---":
			// A test's line comes before those of its parts, which say more.
			if last := len(checks) - 1; last >= 0 && checks[last].Output == "" && strings.HasPrefix(f[2]+"/", "plugin/"+checks[last].Name) {
				checks = checks[:last]
			}
			name := strings.TrimPrefix(f[2]+"/", "plugin/")
			checks, current = append(checks, Result{Name: name, Result: strings.ToLower(strings.TrimSuffix(f[1], ":")), Output: output[f[2]]}), ""
		case !whereabouts.MatchString(line):
			output[current] += strings.TrimSpace(line) + "\n"
		}
	}
	for i, c := range checks {
		checks[i].Name = strings.TrimSuffix(c.Name, "/")
	}
	return checks
}
