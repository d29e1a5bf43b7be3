//go:build linux

package vclock

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// build compiles C source, and returns the path of the program.
func build(tb testing.TB, arguments ...string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "program")
	cmd := exec.Command(testenv.Program(tb, "cc"), slices.Concat([]string{"-D_GNU_SOURCE", "-pthread", "-o", path}, arguments)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("%v: %s", err, output)
	}
	return path
}

func writeFile(tb testing.TB, name, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// A subject is a program under test, with what it printed and when it last did.
type subject struct {
	*Program
	on             *Core
	now, printedAt time.Duration
	output         strings.Builder
}

func (s *subject) Write(p []byte) (int, error) {
	s.printedAt = s.now
	return s.output.Write(p)
}

func start(tb testing.TB, config Config, command ...string) *subject {
	tb.Helper()
	s := &subject{}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = child.Env("LD_PRELOAD"), s, s
	config.Stdin = true
	if config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	var err error
	if s.Program, err = Start(cmd, config); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Kill)
	return s
}

// runUntil moves the clock from deadline to deadline.
func (s *subject) runUntil(end time.Duration) error {
	for s.Deadline() <= end {
		s.now = max(s.now, s.Deadline())
		if err := s.Run(s.now, s.on); err != nil {
			return err
		}
	}
	s.now = end
	return nil
}

func (s *subject) mustRunUntil(tb testing.TB, end time.Duration) {
	tb.Helper()
	if err := s.runUntil(end); err != nil {
		tb.Fatalf("%v, having printed %q", err, s.output.String())
	}
}
