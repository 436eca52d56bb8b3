package craik_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/craik-sdk/craik-go/craik"
	"github.com/craik-sdk/craik-go/evidence/journal"
	"github.com/craik-sdk/craik-go/evidence/proof"
	"github.com/craik-sdk/craik-go/internal/testkit/testrepo"
	"github.com/craik-sdk/craik-go/internal/testkit/testserver"
	"github.com/craik-sdk/craik-go/policy"
	"github.com/craik-sdk/craik-go/runner"
	"github.com/craik-sdk/craik-go/runner/executor"
	"github.com/craik-sdk/craik-go/runner/script"
)

// walled is a scene whose person has a home with credentials in it.
type walled struct {
	*scene
	person string
}

func newWalled(t *testing.T) walled {
	t.Helper()
	bwrap, person := testserver.Bubblewrap(t), testrepo.New(t, nil)
	require.NoError(t, os.RemoveAll(person.Path(".git")))
	person.Write(".ssh/id_ed25519", "a private key\n")
	person.Write(".cache/built", "the person's\n")
	person.Write("tools/lib/answer", "42\n")
	person.Write("tools/bin/answer", "#!/bin/sh\ncat \"${0%/*}/../lib/answer\"\n")
	require.NoError(t, os.Chmod(person.Path("tools/bin/answer"), 0o755))
	s := stage(t, testrepo.New(t, testrepo.Files{
		"src/value": "old\n", "src/deps.lock": "1\n", "src/value_test.sh": "true\n", adr: "Decided.\n", "other": "kept\n", "package.json": "{}\n",
		"deploy/secrets.yaml": "tracked: hunter2\n", ".gitignore": ".env\nnode_modules/\nlocal/\n",
	}), func(o *craik.Options) {
		o.Executor = executor.Bubblewrap(bwrap)
		o.Environ = []string{"PATH=" + person.Path("tools/bin") + ":" + os.Getenv("PATH"), "HOME=" + person.Dir, "MY_SETTING=for people"}
	})
	s.Write(".env", "KEY=for-people\n")
	s.Write("local/prod.env", "KEY=for-people\n")
	return walled{s, person.Dir}
}

func confined(grants ...policy.Grant) craik.Task {
	return craik.Task{Request: "Set the value", Profile: policy.Confined, Grants: grants, Immutable: []string{"**/*.lock"}, Validate: []string{"true"}}
}

// shell returns a way to run commands in a task, past the gate, as a script that an agent wrote would.
func (s *scene) shell(task craik.Task) func(script string) (output string, ok bool) {
	e, err := s.rt.Executor(s.t.Context(), s.create(task), journal.Agent("own"))
	require.NoError(s.t, err)
	return func(script string) (string, bool) {
		var out strings.Builder
		status, err := e.Run(s.t.Context(), &executor.Command{Script: script, Stdout: &out, Stderr: &out})
		assert.NoError(s.t, err)
		return out.String(), status == 0
	}
}

func (s *scene) entries() []string {
	names, _ := filepath.Glob(s.Path("*"))
	return names
}

func TestOnlyTheGrantsAreWritable(t *testing.T) {
	s := newWalled(t)
	before := s.entries()
	sh := s.shell(confined(policy.Write("src/**"), policy.Write("gen/**")))
	for _, refused := range []string{"echo x > other", "echo x > new", "rm other", "echo x > src/deps.lock", "mv src/deps.lock src/moved", "echo x > local/more", "echo x > .git/refs/heads/mine"} {
		out, ok := sh(refused)
		assert.False(t, ok, refused)
		assert.Contains(t, out, "Craik: this command is confined", refused)
	}
	assert.Equal(t, before, s.entries(), "no placeholder is left")
	out, ok := sh("echo new > src/value && echo made > gen/file && mkdir node_modules/left && echo x > $HOME/.profile && echo poison > $HOME/.cache/built")
	assert.True(t, ok, out)
	assert.Equal(t, "new\nmade\n", s.Read("src/value")+s.Read("gen/file"))
	assert.DirExists(t, s.Path("node_modules/left"))
	assert.NoFileExists(t, filepath.Join(s.person, ".profile"))
	assert.Equal(t, "the person's\n", must(os.ReadFile(filepath.Join(s.person, ".cache/built"))))
}

func TestToolsKeepTheirOwnFilesWithoutAGrant(t *testing.T) {
	s := newWalled(t)
	s.Write("pyproject.toml", "")
	s.Write("Cargo.toml", "")
	s.Write(".gitignore", ".env\nlocal/\nCargo.lock\n")
	s.Commit("Add manifests")
	settings := filepath.Join(s.person, ".cargo/config.toml")
	require.NoError(t, os.Mkdir(filepath.Dir(settings), 0o700))
	require.NoError(t, os.WriteFile(settings, []byte("mirror\n"), 0o600))
	before := s.entries()
	task := confined()
	task.Immutable = nil
	sh := s.shell(task)

	out, _ := sh("echo failed > .pytest_cache/last; git status --short; cat ~/.cargo/config.toml")
	assert.Equal(t, "mirror\n", out)
	assert.Equal(t, before, s.entries(), "no placeholder is left")

	require.NoError(t, os.WriteFile(settings, []byte("token = 'mine'\n"), 0o600))
	out, _ = sh("cat .pytest_cache/last ~/.cargo/config.toml; echo locked > Cargo.lock")
	assert.Equal(t, "failed\n", out)
	assert.Equal(t, "locked\n", s.Read("Cargo.lock"))
}

// interrupted lets a test see what a kill in the middle of a command would leave.
type interrupted struct {
	executor.Executor
	during func()
}

func (e interrupted) Run(context.Context, *executor.Command) (int, error) {
	e.during()
	return 0, nil
}

func TestPlaceholdersThatAKillLeftAreRemoved(t *testing.T) {
	s := newWalled(t)
	var list string
	var listed []byte
	s.opts.Executor = interrupted{s.opts.Executor, func() {
		lists, _ := filepath.Glob(filepath.Join(s.opts.Home, "cache/confine/trees/*/placeholders"))
		require.Len(t, lists, 1)
		list = lists[0]
		listed, _ = os.ReadFile(list)
	}}
	s.reopen()
	s.shell(confined(policy.Write("**")))("true")
	require.NoError(t, os.WriteFile(list, listed, 0o600))
	require.NoError(t, os.Mkdir(s.Path("craik.toml"), 0o755))
	s.reopen()
	assert.NoDirExists(t, s.Path("craik.toml"))
}

func TestAWallSaysWhatStillWorks(t *testing.T) {
	s := newWalled(t)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	s.Git("checkout", "-b", "side")
	s.Write("package.json", "[]\n")
	s.Commit("Change a file that is not granted")
	s.Git("checkout", "-")
	sh := s.shell(confined(policy.Write("other"), policy.Write("gen/**"), policy.Shell("git checkout *")))
	for _, step := range [][2]string{
		{"sed -i s/kept/new/ other", "other can be written in place"},
		{"exec 3<>/dev/tcp/" + strings.Replace(server.Listener.Addr().String(), ":", "/", 1), "Its loopback is its own"},
		{"git checkout side", "may no longer match HEAD"},
	} {
		out, ok := sh(step[0])
		assert.False(t, ok, step[0])
		assert.Contains(t, out, step[1])
	}
	out, _ := s.shell(confined(policy.Write("**")))("rmdir craik.toml")
	assert.Contains(t, out, "not removed, renamed or replaced")
}

func TestAGrantOfEverythingLeavesTheSealedPaths(t *testing.T) {
	s := newWalled(t)
	before := s.entries()
	task := confined(policy.Write("**"), policy.Shell("git *"))
	task.Immutable = append(task.Immutable, "not/yet/**")
	sh := s.shell(task)
	for _, refused := range []string{
		"echo x > " + adr, "mv docs elsewhere", "mv docs/adr docs/old", "mv src elsewhere", "echo x > craik.toml", "rmdir craik.toml", "echo x > .mcp.json",
		"mkdir -p .claude && echo x > .claude/settings.json", "mkdir -p not/yet && echo x > not/yet/file", "mv .git old", "mv .env plain",
		"git add -A; echo x > .git/hooks/pre-commit", "git add -A; echo x >> .git/config", "umount docs/adr",
	} {
		_, ok := sh(refused)
		assert.False(t, ok, refused)
	}
	out, ok := sh("echo new > other && git commit -qam Mine && echo /elsewhere > .git/commondir")
	assert.True(t, ok, out)
	assert.Equal(t, "other", s.Git("show", "--name-only", "--format="))
	assert.Equal(t, before, s.entries())
	assert.Empty(t, s.Git("status", "--porcelain"))
}

func TestALinkThatACommandMakesOpensNothing(t *testing.T) {
	s := newWalled(t)
	require.NoError(t, os.Symlink(filepath.Join(s.person, ".ssh"), s.Path("keys")))
	out, ok := s.shell(confined(policy.Write("keys/**")))("cat keys/id_ed25519 || echo x > keys/planted")
	assert.False(t, ok, out)
	assert.NoFileExists(t, filepath.Join(s.person, ".ssh/planted"))
}

func TestAGrantOfOneFileOpensNoOther(t *testing.T) {
	s := newWalled(t)
	sh := s.shell(confined(policy.Write("other"), policy.Write("deploy/new.txt")))
	out, ok := sh("echo new > other && echo new > deploy/new.txt")
	assert.True(t, ok, out)
	_, ok = sh("echo x > package.json || rm deploy/secrets.yaml")
	assert.False(t, ok)
}

func TestSecretsAreOutOfSightAndToolsAreNot(t *testing.T) {
	s := newWalled(t)
	s.Git("worktree", "add", "-q", filepath.Join(s.person, "linked"))
	sh := s.shell(confined())
	out, _ := sh(fmt.Sprintf("cat .env local/prod.env deploy/secrets.yaml ~/.ssh/*; ls %s; env", s.opts.Home))
	for _, secret := range []string{"for-people", "for people", "hunter2", "a private key", "craik.db"} {
		assert.NotContains(t, out, secret)
	}
	out, _ = s.shell(confined(policy.Read(".env")))("cat .env")
	assert.Contains(t, out, "for-people")

	const ordinary = "answer && git status --porcelain && git diff && git stash list && git log --format=%s"
	out, _ = sh(ordinary)
	assert.Equal(t, "42\nStart\n", out)
	s.rt = s.open(filepath.Join(s.person, "linked"))
	out, _ = s.shell(confined())(ordinary)
	assert.Equal(t, "42\nStart\n", out, "in a linked worktree")
	out, ok := s.shell(confined(policy.Write("**")))("echo x >> other && git commit -qam Mine")
	assert.True(t, ok, out)
}

func TestTheTemporaryFolderLastsAndProcessesDoNot(t *testing.T) {
	s := newWalled(t)
	out := s.run(confined(policy.Write("src/**")), plays(
		script.Step{Shell: "echo kept > $TMPDIR/note; mkfifo src/pipe; setsid sleep 1000 3<>src/pipe >/dev/null 2>&1 & sleep 0.1"},
		script.Step{Shell: `for f in $(ls $TMPDIR/note); do cp "$f" src/value; done`}))
	assert.Equal(t, "kept\n", s.Read("src/value"))
	assert.Empty(t, filesWith(t, filepath.Join(s.opts.Home, "cache", "confine", "runs"), "kept"))
	// A pipe that anybody still holds open for reading would take a writer.
	assert.Error(t, exec.Command("dd", "if=/dev/null", "of="+s.Path("src/pipe"), "oflag=nonblock").Run())
	for _, r := range s.replay(out.RunID).Receipts {
		if r.Action == string(policy.ShellExecute) || r.Action == "proof.experiment" {
			assert.Equal(t, "bubblewrap", r.Confined, r.Target)
		}
	}
}

func TestCommandsAtOnceKeepEachOthersPlaceholders(t *testing.T) {
	s := newWalled(t)
	sh := s.shell(confined(policy.Write("**")))
	var slow sync.WaitGroup
	slow.Go(func() {
		_, ok := sh("touch started; until test -e go; do sleep 0.02; done; echo x > craik.toml")
		assert.False(t, ok)
	})
	require.Eventually(t, func() bool { _, err := os.Stat(s.Path("started")); return err == nil }, time.Minute, 10*time.Millisecond)
	sh("true")
	s.reopen()
	s.Write("go", "")
	slow.Wait()
	assert.NoDirExists(t, s.Path("craik.toml"))
}

func TestOnlyGrantedHostsAreReached(t *testing.T) {
	s := newWalled(t)
	serve := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") }))
		t.Cleanup(server.Close)
		return server.Listener.Addr().String()
	}
	granted, other := serve(), serve()
	_, port, _ := net.SplitHostPort(granted)
	s.Write("get.sh", `proxy=${HTTP_PROXY#http://}; exec 3<>/dev/tcp/${proxy/:/\/}; printf "$1" >&3; test -z "$2" || { read -r <&3; read -r <&3; printf "$2" >&3; }; cat <&3`)
	get := func(address string) string { return `bash get.sh 'GET http://` + address + `/ HTTP/1.0\r\n\r\n'` }

	_, ok := s.shell(confined())("exec 3<>/dev/tcp/127.0.0.1/" + port)
	assert.False(t, ok, "the network is closed")
	out, _ := s.shell(confined(policy.Network("*")))(get(granted))
	assert.NotContains(t, out, "served", "a wildcard opens nothing on this machine")

	task := confined(policy.Network(granted), policy.Write("src/**"))
	sh := s.shell(task)
	out, _ = sh(`bash get.sh 'CONNECT ` + granted + ` HTTP/1.0\r\n\r\n' 'GET / HTTP/1.0\r\n\r\n'`)
	assert.Contains(t, out, "served")
	out, _ = sh(get(other) + " | grep served")
	assert.Contains(t, out, "It may not reach 127.0.0.1")

	done := s.run(task, plays(script.Step{Shell: get(granted) + " > src/value"}, script.Step{Shell: get(granted)}, script.Step{Shell: get(other)}))
	assert.Contains(t, s.Read("src/value"), "served")
	assert.Equal(t, []string{"allow " + granted, "deny " + other}, s.decisions(done, policy.NetworkAccess))
}

func TestTheGateStillDecidesGitAndWhatIsForbidden(t *testing.T) {
	s := newWalled(t)
	gate, err := s.rt.Gate(t.Context(), s.create(confined()), journal.Agent("own"))
	require.NoError(t, err)
	for command, want := range map[string]policy.Effect{
		"pip install x && eval $(make env)": policy.Allow, "echo x > other": policy.Allow, "git log $(cat other)": policy.Allow,
		"make && git commit -am x": policy.Ask, "git push": policy.Ask, "gh pr merge 1": policy.Ask,
		"echo x > " + adr: policy.Deny, "craik memory approve x": policy.Deny,
	} {
		d, err := gate.Preview(t.Context(), policy.Action{Capability: policy.ShellExecute, Target: command})
		require.NoError(t, err)
		assert.Equal(t, want, d.Effect, command)
	}
	d, err := gate.Preview(t.Context(), policy.Action{Capability: policy.RepoWrite, Target: "other"})
	require.NoError(t, err)
	assert.Equal(t, policy.Ask, d.Effect)
}

func TestValidationAndExperimentsAreConfinedAtTheTreesOwnPath(t *testing.T) {
	s := newWalled(t)
	task := craik.Task{Request: "Set the value", ConfineValidation: true, Grants: []policy.Grant{policy.Write("src/**")}}
	task.Validate = []string{fmt.Sprintf("touch %s/escaped; git log -1 && grep -q new %s", s.person, s.Path("src/value"))}
	out := s.run(task, plays(script.Step{Write: "src/value", Content: "new\n"}))
	assert.Equal(t, proof.Demonstrated, out.Proof.Level, out.Findings)
	assert.NoFileExists(t, filepath.Join(s.person, "escaped"))
}

func TestTheValidationDoesNotUseTheAgentsCaches(t *testing.T) {
	s := newWalled(t)
	task := confined(policy.Write("src/**"))
	task.Validate = []string{"test ! -e ~/.cache/result"}
	out := s.run(task, plays(script.Step{Shell: "echo passed > ~/.cache/result"}, script.Step{Shell: "cp ~/.cache/result src/value"}))
	assert.Equal(t, "passed\n", s.Read("src/value"))
	assert.Equal(t, proof.Preserved, out.Proof.Level, out.Findings)
}

func TestAWidenedGrantIsLeftToTheComparison(t *testing.T) {
	s := newWalled(t)
	task := confined(policy.Write("src/**/*_test.sh"))
	_, e, err := policy.ReadLock(t.Context(), s.rt.Journal(), s.create(task))
	require.NoError(t, err)
	assert.Equal(t, []policy.Widening{{Glob: "src/**/*_test.sh", Path: "src"}}, e.Walls(time.Now()).Widened)
	out := s.run(task, plays(script.Step{Shell: `sh -c "$(echo 'echo new > src/value')"`}))
	assert.Equal(t, []string{"src/value"}, evidenceOf(out, "policy_violation"))
}

func TestARunThatCannotBeConfinedDoesNotStart(t *testing.T) {
	for _, e := range []executor.Executor{executor.Bubblewrap(filepath.Join(t.TempDir(), "bwrap")), executor.Direct(), executor.Prefix("false")} {
		s := newScene(t, func(o *craik.Options) { o.Executor = e })
		_, err := s.rt.Run(t.Context(), confined(), plays(script.Step{Shell: "touch ran"}))
		require.ErrorIs(t, err, executor.ErrUnavailable)
		assert.NoFileExists(t, s.Path("ran"))
		tasks, err := journal.List[craik.Task](t.Context(), s.rt.Journal(), journal.Filter{})
		require.NoError(t, err)
		assert.Empty(t, tasks)
	}
	_, err := newScene(t).rt.Run(t.Context(), confined(), adapterFunc{"own", func(context.Context, *runner.Request) (*runner.Result, error) { return nil, nil }})
	assert.ErrorContains(t, err, "cannot confine its commands")
}

func TestAHostsPrefixRunsEveryCommand(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	s := newScene(t, func(o *craik.Options) {
		o.Executor = executor.Prefix("sh", "-c", `echo "$*" >> `+log+`; exec "$@"`, "sh")
	})
	task := confined(policy.Write("retry/**"))
	task.Validate = []string{passing}
	out := s.run(task, plays(script.Step{Shell: "echo 'attempts: 5' > " + limits}))
	assert.Equal(t, proof.Demonstrated, out.Proof.Level, out.Findings)
	assert.Equal(t, 4, strings.Count(must(os.ReadFile(log)), "attempts: 5"), "the command, the validation, one experiment and its control")
}

// recording is bubblewrap that remembers its last command.
type recording struct {
	executor.Executor
	last executor.Command
}

func (r *recording) Run(ctx context.Context, c *executor.Command) (int, error) {
	r.last = *c
	return r.Executor.Run(ctx, c)
}

// BenchmarkConfinedStart reports a confined command's start against bwrap alone with the same mounts.
func BenchmarkConfinedStart(b *testing.B) {
	for _, size := range []int{10, 20_000} {
		b.Run(fmt.Sprint(size, "_files"), func(b *testing.B) {
			files := testrepo.Files{"src/value": "old\n"}
			for i := range size {
				files[fmt.Sprintf("part%d/%d.txt", i%100, i)] = ""
			}
			bwrap := testserver.Bubblewrap(b)
			seen := &recording{Executor: executor.Bubblewrap(bwrap)}
			rt, err := craik.Open(b.Context(), testrepo.New(b, files).Dir, &craik.Options{Home: b.TempDir(), Actor: ada, Executor: seen})
			require.NoError(b, err)
			defer rt.Close()
			task, err := rt.CreateTask(b.Context(), confined(policy.Write("src/**")))
			require.NoError(b, err)
			e, err := rt.Executor(b.Context(), task.ID, journal.Agent("own"))
			require.NoError(b, err)
			run := func() {
				status, err := e.Run(b.Context(), &executor.Command{Script: "true"})
				require.NoError(b, err)
				require.Zero(b, status)
			}
			run()
			args := strings.Fields("--unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc")
			for _, m := range seen.last.Mounts {
				if m.Source == "" {
					args = append(args, "--tmpfs", m.Path)
				} else {
					args = append(args, map[bool]string{true: "--bind", false: "--ro-bind"}[m.Writable], m.Source, m.Path)
				}
			}
			var whole, bare time.Duration
			for b.Loop() {
				start := time.Now()
				run()
				whole += time.Since(start)
				start = time.Now()
				require.NoError(b, exec.Command(bwrap, append(args, "/bin/bash", "--norc", "-c", "true")...).Run())
				bare += time.Since(start)
			}
			b.ReportMetric(float64(whole)/float64(bare), "x-bwrap")
			b.ReportMetric(float64(whole.Microseconds())/1000/float64(b.N), "ms/start")
		})
	}
}
