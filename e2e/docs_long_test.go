//go:build unix && long

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// TestDocsExamplesRun runs each page's sh blocks in order, in an empty folder.
// A block fenced with file=NAME is written there, and one with exit=N must end so.
// One with from=sh quotes what the last sh block printed, but for lines with an ellipsis.
func TestDocsExamplesRun(t *testing.T) {
	testenv.UseNodeWithTypes(t)
	checkout, _ := filepath.Abs("..")
	env, pages := docsEnv(t, checkout), readPages(t, "..")
	if !slices.ContainsFunc(pages, func(p page) bool { return p.script() != "" }) {
		t.Error("no page has an example")
	}
	for _, p := range pages {
		t.Run(strings.TrimPrefix(p.path, "../"), func(t *testing.T) { p.run(t, env) })
	}
}

// docsEnv has today's loadbot on its path, and names the folder that the docs call a checkout.
func docsEnv(t *testing.T, checkout string) []string {
	t.Helper()
	bin := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", bin, "../cmd/loadbot").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "LOADBOT_SRC="+checkout)
}

func (p page) run(t *testing.T, env []string) {
	t.Helper()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		dir, printed := t.TempDir(), ""
		for _, b := range p.blocks {
			if name, ok := b.options["file"]; ok {
				b.save(t, filepath.Join(dir, name))
			} else if b.language == "sh" {
				printed = b.run(t, dir, env)
			} else if b.options["from"] == "sh" {
				b.quotes(t, printed)
			}
		}
	})
}

func (b block) save(tb testing.TB, path string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(b.text), 0o644); err != nil {
		tb.Fatal(err)
	}
}

func (b block) run(tb testing.TB, dir string, env []string) (printed string) {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 2*testTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-c", b.text)
	var output strings.Builder
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &output, &output
	// A block may leave a server running for the next, but not beyond its page.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	_ = cmd.Wait() // the exit code tells
	want, _ := strconv.Atoi(b.options["exit"])
	if got := cmd.ProcessState.ExitCode(); got != want {
		tb.Fatalf("the block at line %d exited with %d, want %d:\n%s\n%s", b.line, got, want, b.text, &output)
	}
	return output.String()
}

func (b block) quotes(tb testing.TB, printed string) {
	tb.Helper()
	for line := range strings.Lines(b.text) {
		if !strings.Contains(line, "…") && !strings.Contains(printed, line) {
			tb.Errorf("the block at line %d has\n%swhich was not printed:\n%s", b.line, line, printed)
			return
		}
	}
}
