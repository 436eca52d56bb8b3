package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/craik-sdk/craik-go/internal/testkit/fakeagent"
	"github.com/craik-sdk/craik-go/runner"
)

func TestMain(m *testing.M) {
	runner.Helper()
	fakeagent.Main()
	testscript.Main(m, map[string]func(){"craik": main})
}

// TestScenarios plays each file in testdata. Its files under repo/ are a git
// repository's first commit, and the script starts there.
func TestScenarios(t *testing.T) {
	commands := maps.Clone(commands)
	commands["stigmem"] = stigmemCommand(t)
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setup, Cmds: commands, RequireExplicitExec: true})
}

var commands = map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "field": field, "await": await, "follow": follow}

func setup(env *testscript.Env) error {
	env.Cd = filepath.Join(env.WorkDir, "repo")
	env.Vars = append(env.Vars, "CRAIK_HOME="+filepath.Join(env.WorkDir, "home"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir), "GORACE=atexit_sleep_ms=0")
	if err := os.MkdirAll(env.Cd, 0o777); err != nil {
		return err
	}
	for _, args := range []string{"init -q -b main", "config user.name ada", "config user.email ada@example.com", "add -A", "commit -q --allow-empty -m Start"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir, git.Env = env.Cd, env.Vars
		if out, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("git %s: %w: %s", args, err, out)
		}
	}
	return nil
}

// exits STATUS PROGRAM ARGS... runs a program that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if exit := new(exec.ExitError); errors.As(ts.Exec(args[1], args[2:]...), &exit) {
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, not %s", status, args[0])
	}
}

// follow STATUS PATTERN pastes into a shell the command that was offered last and starts so.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	line := regexp.MustCompile(`(?m)^  ` + args[1] + `.*`).FindString(ts.ReadFile("stdout"))
	if line == "" {
		ts.Fatalf("no such command was offered")
	}
	if strings.Contains(line, " #") {
		ts.Fatalf("an interactive zsh would take the comment for arguments: %s", line)
	}
	exits(ts, false, []string{args[0], "sh", "-c", line})
}

// field PATH VALUE checks a field of the JSON that was printed last, and
// field PATH -> NAME puts it in a variable. A path is such as facts.0.value.
func field(ts *testscript.TestScript, _ bool, args []string) {
	value := json.RawMessage(ts.ReadFile("stdout"))
	for key := range strings.SplitSeq(args[0], ".") {
		if i, err := strconv.Atoi(key); err == nil {
			var list []json.RawMessage
			if ts.Check(json.Unmarshal(value, &list)); i >= len(list) {
				ts.Fatalf("%s: the list has %d entries", args[0], len(list))
			}
			value = list[i]
			continue
		}
		var object map[string]json.RawMessage
		if ts.Check(json.Unmarshal(value, &object)); object[key] == nil {
			ts.Fatalf("%s: there is no %q", args[0], key)
		}
		value = object[key]
	}
	got := string(value)
	_ = json.Unmarshal(value, &got) // Anything but a string is compared as JSON.
	if len(args) == 3 {
		ts.Setenv(args[2], got)
	} else if got != args[1] {
		ts.Fatalf("%s is %s, not %s", args[0], got, args[1])
	}
}

// await FILE waits for a program in the background to make a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never came", args[0])
}
