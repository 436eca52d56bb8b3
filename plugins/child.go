package plugins

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/craik-sdk/craik-go/internal/proc"
)

// child is a plugin's program, in the shape that go-plugin drives. Its own launcher
// would hand over the host's input, and leave the program's children running.
type child struct {
	cmd    *exec.Cmd
	group  *proc.Group
	stdout *io.PipeReader
	stderr proc.Tail
}

func (c *child) launch(cmd *exec.Cmd) (err error) {
	// Nothing is written to this pipe. The system closes it however the host dies.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	var stdout *io.PipeWriter
	c.stdout, stdout = io.Pipe()
	c.cmd, cmd.Stdout, cmd.Stderr = cmd, stdout, &c.stderr
	if c.group, err = proc.Start(cmd); err != nil {
		return err
	}
	go func() {
		<-c.group.Done()
		stdout.Close()
	}()
	return nil
}

func (c *child) kill() {
	c.stdout.Close()
	c.group.Stop(0)
}

// lastWords tells how a program that has ended did so, as the end of a sentence.
func (c *child) lastWords() string {
	words := ""
	if err := c.group.Wait(); err != nil {
		words = " (" + err.Error() + ")"
	}
	lines := strings.Split(strings.TrimSpace(c.stderr.String()), "\n")
	if i := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	}); i >= 0 {
		lines = lines[i : i+1]
	}
	if said := strings.Join(lines[max(0, len(lines)-3):], " "); said != "" {
		words += ": " + said
	}
	return words
}

func (*child) Start(context.Context) error     { return nil }
func (*child) Diagnose(context.Context) string { return "" }
func (c *child) Stdout() io.ReadCloser         { return c.stdout }
func (*child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (c *child) Name() string                  { return c.cmd.Path }
func (c *child) ID() string                    { return strconv.Itoa(c.cmd.Process.Pid) }
func (c *child) Wait(context.Context) error    { return c.group.Wait() }

func (c *child) Kill(context.Context) error {
	c.kill()
	return nil
}

func (*child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (*child) PluginToHost(network, address string) (string, string, error) {
	if at, err := netip.ParseAddrPort(address); network != "unix" && (err != nil || !at.Addr().IsLoopback()) {
		return "", "", fmt.Errorf("it listens at %s, which is not on loopback", address)
	}
	return network, address, nil
}
