package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/child"
)

// A runner is how go-plugin starts a plugin: through package child, and
// with its output and handshake in our hands.
type runner struct {
	// starting ends when the plugin has had its time to shake hands.
	starting context.Context
	cmd      *exec.Cmd
	output   *output

	process   *child.Process // nil until started
	exited    chan struct{}  // closed when the process is done and its output is kept
	handshake string
}

// Start returns once the plugin has shaken hands, or has been killed.
func (r *runner) Start(context.Context) (err error) {
	stdout, stderr := r.output.stdout(), r.output.stderr()
	r.cmd.Stdout, r.cmd.Stderr = stdout, stderr
	if r.process, err = child.Start(r.cmd); err != nil {
		return cannotStart(r.cmd, err)
	}
	r.exited = make(chan struct{})
	go func() {
		<-r.process.Done()
		stdout.Flush()
		stderr.Flush()
		close(r.exited)
	}()

	if r.handshake, err = r.awaitHandshake(); err != nil {
		r.process.Kill()
		<-r.exited
	}
	return err
}

func (r *runner) awaitHandshake() (string, error) {
	select {
	case line := <-r.output.handshake:
		return checkHandshake(line)
	case <-r.starting.Done():
		return "", context.Cause(r.starting)
	case <-r.exited:
	}
	select {
	case line := <-r.output.handshake:
		return checkHandshake(line)
	default:
		return "", fmt.Errorf("is not a loadbot plugin, or failed to start: it ended (%s) before its handshake", r.exitStatus())
	}
}

// exitStatus tells how the process ended.
func (r *runner) exitStatus() string {
	if err := r.process.Err(); err != nil {
		return err.Error()
	}
	return "exit status 0"
}

func cannotStart(cmd *exec.Cmd, err error) error {
	program := cmd.Args[0]
	folder, _ := filepath.Abs(cmd.Dir)
	notOnPath := errors.Is(err, exec.ErrNotFound) || errors.Is(err, exec.ErrDot)
	switch missing := notOnPath || errors.Is(err, fs.ErrNotExist); {
	case missing && strings.Contains(program, " "):
		return fmt.Errorf("is missing: %q was taken as one program; list its arguments apart, as in [python3, my-plugin.py]", program)
	case notOnPath:
		return fmt.Errorf("is missing: %[1]q is not on the PATH; for a file in %[2]s, write ./%[1]s", program, folder)
	case missing:
		return fmt.Errorf("is missing, or its interpreter is: %w (looked for from %s)", err, folder)
	}
	return fmt.Errorf("cannot be run: %w; make it executable, or name its interpreter first", err)
}

func (r *runner) Wait(context.Context) error { return r.process.Err() }

func (r *runner) Kill(context.Context) error {
	r.process.Kill()
	return nil
}

func (r *runner) ID() string {
	if r.process == nil {
		return ""
	}
	return strconv.Itoa(r.process.PID())
}

func (r *runner) Name() string                  { return r.output.name }
func (*runner) Diagnose(context.Context) string { return "" }
func (r *runner) Stdout() io.ReadCloser         { return io.NopCloser(strings.NewReader(r.handshake)) }
func (*runner) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }

func (*runner) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*runner) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
