//go:build linux && long

package install

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

const (
	// distVariable names a folder of archives that are built already.
	distVariable = "LOADBOT_TEST_DIST"
	// testTimeout only runs out when a test is about to fail.
	testTimeout = 2 * time.Minute

	exitTerminated = 143
)

var checkout string

func TestMain(m *testing.M) {
	var err error
	if checkout, err = filepath.Abs("../.."); err != nil {
		panic(err)
	}
	m.Run()
}

var buildHere = sync.OnceValues(func() ([]byte, error) {
	release := exec.Command(filepath.Join(checkout, ".ci", "release"))
	release.Env = append(os.Environ(), "TARGETS=linux_"+runtime.GOARCH)
	return release.CombinedOutput()
})

// dist gives a folder with the release archive of this machine, if not of all.
func dist(t *testing.T) string {
	t.Helper()
	if dir := os.Getenv(distVariable); dir != "" {
		return dir
	}
	testenv.Program(t, "goreleaser")
	if output, err := buildHere(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(checkout, "dist")
}

// unpack takes loadbot out of its archive, alone, and gives its path.
func unpack(t *testing.T, into string) string {
	t.Helper()
	must(t, os.MkdirAll(into, 0o755))
	run(t, "tar", "-xzf", archiveFor(t, "linux_"+runtime.GOARCH+".tar.gz"), "-C", into, "loadbot")
	return filepath.Join(into, "loadbot")
}

func archiveFor(t *testing.T, ending string) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(dist(t), "loadbot_*_"+ending))
	if len(found) != 1 {
		t.Fatalf("want one archive that ends in %s, found %q", ending, found)
	}
	return found[0]
}

// isolate leaves all that the test starts with no network but a loopback of
// its own. It holds for this goroutine, and so not for subtests.
func isolate(t *testing.T) {
	t.Helper()
	runtime.LockOSThread() // for good, so that the thread ends with the test
	if err := syscall.Unshare(syscall.CLONE_NEWNET); err != nil {
		testenv.Missing(t, "the right to make a network namespace")
	}
	run(t, "ip", "link", "set", "lo", "up")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
}

// A process is a program that ends with its test, if not before.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr string // files, so that they can be read while it runs
}

// command prepares a program to run in an empty folder.
func command(t *testing.T, program string, args ...string) *process {
	t.Helper()
	logs := t.TempDir()
	p := &process{exec.CommandContext(t.Context(), testenv.Program(t, program), args...), t, filepath.Join(logs, "out"), filepath.Join(logs, "err")}
	p.Dir = t.TempDir()
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return p
}

// run gives the output of a program that must succeed.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return command(t, program, args...).start().wait(0)
}

func (p *process) in(dir string) *process {
	p.Dir = dir
	return p
}

func (p *process) with(variables ...string) *process {
	p.Env = append(p.Environ(), variables...)
	return p
}

func (p *process) reading(text string) *process {
	p.Stdin = strings.NewReader(text)
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	stdout, err := os.Create(p.stdout)
	must(p.t, err)
	defer stdout.Close()
	stderr, err := os.Create(p.stderr)
	must(p.t, err)
	defer stderr.Close()
	p.Stdout, p.Stderr = stdout, stderr
	must(p.t, p.Start())
	p.t.Cleanup(func() {
		if p.ProcessState == nil {
			_ = p.Wait()
			if p.t.Failed() { // the test's context has killed it
				log := p.log()
				p.t.Logf("%s:\n%s", p.Args[0], log[max(0, len(log)-2000):])
			}
		}
	})
	return p
}

// ended waits for the exit code.
func (p *process) ended() int {
	_ = p.Wait() // the code says the same
	return p.ProcessState.ExitCode()
}

// wait wants the process to end with code, and gives its standard output.
func (p *process) wait(code int) string {
	p.t.Helper()
	if got := p.ended(); got != code {
		p.t.Fatalf("%q exited with %d, want %d\n%.4000s", p.Args, got, code, p.log())
	}
	return p.read(p.stdout)
}

func (p *process) log() string { return p.read(p.stderr) + p.read(p.stdout) }

func (p *process) read(path string) string {
	p.t.Helper()
	data, err := os.ReadFile(path)
	must(p.t, err)
	return string(data)
}

func (p *process) says(text string) *process {
	p.t.Helper()
	until(p.t, p.Args[0]+" says "+text, func() bool { return strings.Contains(p.log(), text) })
	return p
}

func until(t *testing.T, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func decode[T any](t *testing.T, text string) (document T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%v in:\n%.2000s", err, text)
	}
	return document
}

// A result is as much of one as these tests read.
type result struct {
	Verdict, Version, Digest string
	Partial                  bool
	Metrics                  map[string]struct{ Count int }
}

// wantPlayed wants a pass by so many bots, with their plans from a plugin process.
func wantPlayed(t *testing.T, text string, bots int) {
	t.Helper()
	r := decode[result](t, text)
	if joined := r.Metrics["bots_joined"].Count; r.Verdict != "pass" || joined != bots {
		t.Errorf("the verdict is %s with %d bots joined, want a pass with %d", r.Verdict, joined, bots)
	}
	for _, name := range []string{"inputs_run", "plugin_call"} {
		if r.Metrics[name].Count == 0 {
			t.Errorf("%s is 0", name)
		}
	}
}
