//go:build unix

package manual

import (
	"cmp"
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
)

const (
	// blockTimeout only runs out when a test is about to fail.
	blockTimeout = 4 * time.Minute
	pollEvery    = 50 * time.Millisecond
)

// A Shell runs blocks as a reader would.
type Shell struct {
	Dir string
	Env []string
	// Meanwhile, if set, is called again and again while a block runs, on the caller's goroutine.
	Meanwhile func()
}

// Follow saves a page's files and runs its sh blocks, in order, and checks the output that it quotes.
func (s Shell) Follow(tb testing.TB, p Page) {
	tb.Helper()
	printed := ""
	for _, b := range p.Blocks {
		if name, ok := b.Options["file"]; ok {
			b.save(tb, filepath.Join(s.Dir, name))
		} else if b.Language == "sh" {
			printed = s.Run(tb, b)
		} else if b.Options["from"] == "sh" {
			b.quotes(tb, printed)
		}
	}
}

// Run runs one block, which must end with the code that its fence gives.
func (s Shell) Run(tb testing.TB, b Block) (printed string) {
	tb.Helper()
	if b.Options["in"] == "clone" {
		s, b.Text = s.asNewUser(tb), "cd \"$LOADBOT_SRC\"\n"+b.Text
	}
	ctx, cancel := context.WithTimeout(tb.Context(), blockTimeout)
	defer cancel()
	output, err := os.Create(filepath.Join(tb.TempDir(), "output"))
	must(tb, err)
	defer output.Close()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-c", b.Text)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, s.Env, output, output
	// A block may leave a server running for the next, but not beyond its page.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(tb, cmd.Start())
	tb.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) })
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	cue := b.Options["ctrl-c-after"]
	for len(ended) == 0 {
		if cue != "" && strings.Contains(read(tb, output.Name()), cue) {
			must(tb, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
			cue = ""
		}
		if s.Meanwhile != nil {
			s.Meanwhile()
		}
		time.Sleep(pollEvery)
	}
	<-ended // the exit code tells
	printed = read(tb, output.Name())
	want, _ := strconv.Atoi(b.Options["exit"])
	if got := cmd.ProcessState.ExitCode(); got != want {
		tb.Fatalf("the block at line %d exited with %d, want %d:\n%s\n%s", b.Line, got, want, b.Text, printed)
	}
	return printed
}

// asNewUser gives the shell an empty home. Go and Git keep their settings and caches, and Go may download nothing.
func (s Shell) asNewUser(tb testing.TB) Shell {
	tb.Helper()
	home := tb.TempDir()
	s.Env = slices.Concat(s.Env, []string{
		"HOME=" + home, "GOBIN=" + filepath.Join(home, "go", "bin"), "GOPROXY=off",
		"GIT_CONFIG_GLOBAL=" + cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(os.Getenv("HOME"), ".gitconfig")),
	})
	for _, name := range []string{"GOENV", "GOCACHE", "GOMODCACHE"} {
		value, err := exec.Command("go", "env", name).Output()
		must(tb, err)
		s.Env = append(s.Env, name+"="+strings.TrimSpace(string(value)))
	}
	return s
}

func (b Block) save(tb testing.TB, path string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(tb, os.WriteFile(path, []byte(b.Text), 0o644))
}

func (b Block) quotes(tb testing.TB, printed string) {
	tb.Helper()
	for line := range strings.Lines(b.Text) {
		if !strings.Contains(line, "…") && !strings.Contains(printed, line) {
			tb.Errorf("the block at line %d has\n%swhich was not printed:\n%s", b.Line, line, printed)
			return
		}
	}
}

func read(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	must(tb, err)
	return string(text)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
