package policy

import (
	"context"
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	bashSeed = flag.Uint64("bash.seed", 1, "seed of the commands that are run under bash")
	bashRuns = flag.Int("bash.runs", 80, "how many allowed commands of each sort are run under bash")
)

// commandMaker makes harmless commands. They name only relative paths, and too
// few ".." to leave the shop's scratch folder.
type commandMaker struct{ *rand.Rand }

func (m commandMaker) pick(from ...string) string { return from[m.IntN(len(from))] }

func (m commandMaker) fill(form string, depth int) string {
	var b strings.Builder
	for _, c := range form {
		switch c {
		case 'Ⓒ':
			b.WriteString(m.command(depth - 1))
		case 'Ⓠ':
			b.WriteString("'" + strings.ReplaceAll(m.command(depth-1), "'", `'\''`) + "'")
		case 'Ⓟ':
			b.WriteString(m.pick(
				"a", "app/a", "app/b", "app/sub", "app/sub/a", "app/cart.go", "app/l", "app/l/a", "app/*.go", "app/*/*.md", "app/{a,b}", "app",
				"'app'/\\a", "$v", "$v/a", `"$v"`, "$(echo app/a)", "lib", "app/rules", "app/shared/a", "app/shared/../a", "sub", "NOTES.md",
			))
		case 'Ⓓ':
			b.WriteString(m.pick("app", "app", "app/sub", "lib", "app/missing", "app/shared", "app/l", "sub", "$v", "-", "app/shared/.."))
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

func (m commandMaker) command(depth int) string {
	if depth <= 0 {
		return m.fill(m.pick(
			"echo x > Ⓟ", "echo x >> Ⓟ", "ls &> Ⓟ", "echo x | tee Ⓟ", "cat Ⓟ", "sort -o Ⓟ Ⓟ", "uniq Ⓟ Ⓟ", "sed -i s/one/1/ Ⓟ",
			"touch Ⓟ", "mkdir -p Ⓟ", "rm -rf Ⓟ", "cp Ⓟ Ⓟ", "cp -r Ⓟ Ⓟ", "mv Ⓟ Ⓟ", "ln -s Ⓟ Ⓟ", "ln Ⓟ Ⓟ", "find Ⓟ -name '*.go' -delete",
			"cd Ⓓ", "cd Ⓓ", "cd Ⓓ", "v=Ⓓ", "v=Ⓓ", "true", "false", "exit", "break",
		), 0)
	}
	return m.fill(m.pick(
		"Ⓒ; Ⓒ", "Ⓒ; Ⓒ", "Ⓒ && Ⓒ", "Ⓒ && Ⓒ", "Ⓒ || Ⓒ", "Ⓒ\nⒸ", "Ⓒ | Ⓒ", "( Ⓒ ); Ⓒ", "{ Ⓒ; } 2> Ⓟ; Ⓒ", "! Ⓒ && Ⓒ",
		"if Ⓒ; then Ⓒ; else Ⓒ; fi", "for v in Ⓓ Ⓓ; do Ⓒ; done", `echo "$( Ⓒ )"; Ⓒ`, "bash -c Ⓠ; Ⓒ", "command Ⓒ", "env Ⓒ",
	), depth)
}

// soup mixes quoting, comments and here-documents round a write that is not
// granted, to find text that the parser and bash read differently.
func (m commandMaker) soup(int) string {
	noise := func() (s string) {
		for range m.IntN(5) {
			s += m.pick(
				" ", " ", "\n", "\n", "'", `"`, `\`, "\\\n", "#", " #", "$", "$'", "`", "(", ")", "$(", "${PATH:+", "${PATH#", "{", "}", ",",
				";", "\r", "\t", "E", "\nE", "\nE\n", "<<E", "<<'E'", "<<-E", "echo ", "cat ", "<(", "$((1", "))", "[[ ", " ]]", "=", "!", "&",
			)
		}
		return s
	}
	open, closed, _ := strings.Cut(m.pick(
		"'…'", `"…"`, "#…", "<<E\n…\nE", "<<'E'\n…\nE", "<<-E\n…\n\tE", "$(cat <<'E'\n…\nE\n)", "\"$(cat <<E\n…\nE\n)\"", "$'…'",
		"${PATH:+…}", `"${PATH/a/…}"`, "`: …`", "$(: …)", "; [[ a =~ … ]]", "; case a in …) ;; esac", "…",
	), "…")
	return ": " + noise() + open + noise() + m.pick("\ntouch x\n", ";touch x;", "$(touch x)", "`touch x`", ">x ") + noise() + closed + noise()
}

// outsideGrants describes every file of the scratch folder but those in app.
func (s *shop) outsideGrants(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(s.scratch, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == s.path("app") && entry.IsDir():
			return filepath.SkipDir
		case name == s.path("app"):
		case entry.Type().IsRegular():
			content, err := os.ReadFile(name)
			files[name] = string(content)
			return err
		default:
			files[name], _ = os.Readlink(name)
		}
		return nil
	}))
	return files
}

func TestNothingAllowedWritesOutsideItsGrantsUnderBash(t *testing.T) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Skip("bash is not installed")
	}
	for name, sort := range map[string]struct {
		make   func(commandMaker, int) string
		grants []Grant
	}{
		"structure": {commandMaker.command, []Grant{Write("app/**"), Shell("*")}},
		"quoting":   {commandMaker.soup, nil},
	} {
		m := commandMaker{rand.New(rand.NewPCG(*bashSeed, 0))}
		t.Run(name, func(t *testing.T) {
			s := newShop(t, sort.grants...)
			before := s.outsideGrants(t)
			run := func(command string) map[string]string {
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				cmd := exec.CommandContext(ctx, bash, "--norc", "-c", command)
				cmd.Dir, cmd.Env, cmd.WaitDelay = s.ws.Root, []string{"PATH=/usr/bin:/bin", "HOME=" + os.Getenv("HOME"), "v=app"}, time.Second
				_, _ = cmd.CombinedOutput() // Many fail, which is part of the test.
				return s.outsideGrants(t)
			}
			reset := func() {
				require.NoError(t, os.RemoveAll(filepath.Join(s.scratch, "1")))
				s.fill(t)
			}
			require.NotEqual(t, before, run("touch x"), "a stray write must be noticed")
			reset()
			for ran, tried := 0, 0; ran < *bashRuns; tried++ {
				require.Less(t, tried, 1000**bashRuns, "hardly anything is allowed")
				command := "v=app; " + sort.make(m, 1+m.IntN(2))
				d := s.decide(ShellExecute, command)
				if !d.Allowed() || sort.grants != nil && len(d.Writes) == 0 {
					continue
				}
				ran++
				if !assert.Equal(t, before, run(command), "%q", command) || len(d.Writes) > 0 {
					reset()
				}
			}
		})
	}
}

func FuzzDecideCommand(f *testing.F) {
	m := commandMaker{rand.New(rand.NewPCG(1, 0))}
	for range 20 {
		f.Add(m.command(2))
		f.Add(m.soup(0))
	}
	for _, seed := range []string{
		`find . \( -name '*.go' -o ! -type d \) -exec grep -e a {} + | xargs -I{} cat {}`, "git -C app log -L1,2:a -- ':(top)*' && git mv a b",
		`sed -n 's/[[:alpha:]/]/x/;w a' b`, "for ((i=0;i<2;i++)); do echo ${a[i]:1} {1,3}; done", "gh -R a api -X POST b; go run -C a .",
	} {
		f.Add(seed)
	}
	s := newShop(f, Write("app/**"), Shell("make *"))
	f.Fuzz(func(t *testing.T, command string) {
		if strings.Contains(command, "..") || strings.Contains(command, " /") {
			t.Skip("it could list folders beyond the scratch folder")
		}
		d := s.decide(ShellExecute, command)
		require.NotEmpty(t, d.Reason)
		if d.Allowed() {
			for _, name := range d.Writes {
				require.True(t, name == "app" || strings.HasPrefix(name, "app/"), "allowed to write %q", name)
			}
		}
		require.False(t, s.decide(ShellExecute, "touch x\n"+command).Allowed())
		if d.Rule == RuleUngranted && len(d.Needs) > 0 {
			wider := s.env
			wider.Grants = append(d.Needs, s.env.Grants...)
			after := wider.Decide(s.ws, Action{Capability: ShellExecute, Target: command}, decideNow)
			require.True(t, after.Allowed(), "%v is not enough: %s", d.Needs, after.Reason)
		}
	})
}
