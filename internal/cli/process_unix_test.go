//go:build unix

package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// runInto runs loadbot with its standard output going to out.
func runInto(t *testing.T, out *os.File, args ...string) (code int, stderr string) {
	t.Helper()
	var said bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "loadbot", args...)
	cmd.Stdout, cmd.Stderr = out, &said
	err := cmd.Run()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), said.String()
}

func TestAClosedPipeChangesNeitherTheExitCodeNorTheFiles(t *testing.T) {
	reader, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	reader.Close()
	for _, args := range []string{"check", "check --json", "list metrics", "schema", "init -", "completion bash", "--help"} {
		if code, stderr := runInto(t, pipe, strings.Fields(args)...); code != 0 || stderr != "" {
			t.Errorf("%s: exit code %d, and %q", args, code, stderr)
		}
	}
	out := t.TempDir()
	code, stderr := runInto(t, pipe, "run", "--clock=virtual", "--bots=2", "--duration=2s", "--threshold=rtt.p50<1ms", "--out", out)
	if _, err := os.Stat(filepath.Join(out, "result.json")); code != 99 || err != nil {
		t.Errorf("run: exit code %d, %v, and %q", code, err, stderr)
	}
}

func TestAFullDiskIsAnError(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	defer full.Close()
	for _, args := range []string{"check", "list profiles", "--help"} {
		if code, stderr := runInto(t, full, strings.Fields(args)...); code != 1 || strings.Count(stderr, "no space left") != 1 {
			t.Errorf("%s: exit code %d, and %q", args, code, stderr)
		}
	}
}

func TestOneSignalEndsTheWaitForAProfile(t *testing.T) {
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		fifo := filepath.Join(t.TempDir(), "p.yaml")
		if err := syscall.Mkfifo(fifo, 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), "loadbot", "check", fifo)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// This returns once loadbot has opened the other end.
		writer, err := os.OpenFile(fifo, os.O_WRONLY, 0)
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		err = cmd.Wait()
		if cmd.ProcessState.ExitCode() != want {
			t.Errorf("%v: got %v, want %d", signal, err, want)
		}
		writer.Close()
	}
}
