//go:build unix

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot"
)

// TestMain lets the test binary stand in for loadbot, with one more driver. It
// goes by the arguments, since loadbot starts itself as a plugin with a bare environment.
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "parrot" {
		parrot(os.Args[2], os.Args[3], os.Args[4:])
	}
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		loadbot.Main(hobbled{})
	}
	// The tests mostly wait, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}

const (
	// testTimeout only runs out when a test is about to fail.
	testTimeout = 2 * time.Minute

	exitInvalid, exitFail, exitTerminated = 3, 99, 143
)

// A process is a loadbot with a folder of its own. It ends with its test.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// start splits its arguments at spaces, so a rule is written without any.
func start(tb testing.TB, args ...string) *process {
	tb.Helper()
	return startUnder(tb, nil, args...)
}

// startUnder starts loadbot through a wrapper that replaces itself with it.
func startUnder(tb testing.TB, wrapper []string, args ...string) *process {
	tb.Helper()
	self, err := os.Executable()
	if err != nil {
		tb.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(tb.Context(), testTimeout)
	words := slices.Concat(wrapper, []string{self}, strings.Fields(strings.Join(args, " ")))
	p := &process{t: tb, cmd: exec.CommandContext(ctx, words[0], words[1:]...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = tb.TempDir(), &p.stdout, &p.stderr
	p.cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	if err := p.cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		defer cancel()
		_ = p.cmd.Wait() // wait reads the exit code
	}()
	tb.Cleanup(func() {
		<-p.ended
		if strings.Contains(p.stderr.String(), "DATA RACE") {
			panic("a process had a data race, which no further attempt may hide:\n" + p.stderr.String())
		}
		if tb.Failed() {
			tb.Logf("loadbot %s\n%s%.3000s", strings.Join(p.cmd.Args[1:], " "), &p.stderr, &p.stdout)
		}
	})
	return p
}

// wait wants the process to end with one of the codes.
func (p *process) wait(codes ...int) *process {
	p.t.Helper()
	<-p.ended
	if code := p.cmd.ProcessState.ExitCode(); !slices.Contains(codes, code) {
		p.t.Fatalf("%s exited with %d, want one of %v", p.cmd.Args[1], code, codes)
	}
	return p
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) stop() *process {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	return p.wait(exitTerminated)
}

// freeze stops the process for a while.
func (p *process) freeze(length time.Duration) {
	p.t.Helper()
	p.signal(syscall.SIGSTOP)
	time.Sleep(length)
	p.signal(syscall.SIGCONT)
}

// until polls for as long as the process lives.
func (p *process) until(what string, done func() bool) {
	p.t.Helper()
	for !done() {
		select {
		case <-time.After(40 * time.Millisecond):
		case <-p.ended:
			if !done() {
				p.t.Fatalf("%s ended before %s", p.cmd.Args[1], what)
			}
		}
	}
}

// says waits for the process to print a pattern, and returns its last group.
func (p *process) says(pattern string) string {
	p.t.Helper()
	var match []string
	re := regexp.MustCompile(pattern)
	p.until("it said "+pattern, func() bool {
		match = re.FindStringSubmatch(p.stderr.String() + p.stdout.String())
		return match != nil
	})
	return match[len(match)-1]
}

func (p *process) decode(into any) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), into); err != nil {
		p.t.Fatalf("standard output is not one JSON document: %v", err)
	}
}

// Compressing each scrape would take the CPU from the processes under test.
var plainHTTP = &http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: testTimeout}

// fetch returns a page, or nothing if there is no answer.
func fetch(url string) string {
	response, err := plainHTTP.Get(url)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	return string(page)
}

func (p *process) scrape() string {
	p.t.Helper()
	return fetch(p.says(`metrics at (\S+)\n`))
}

// live sums the series of a process with --metrics whose lines match the pattern.
func (p *process) live(series string) (sum float64) {
	p.t.Helper()
	for _, match := range regexp.MustCompile(`(?m)^loadbot_`+series+`(?:{.*})? (\S+)$`).FindAllStringSubmatch(p.scrape(), -1) {
		value, _ := strconv.ParseFloat(match[1], 64)
		sum += value
	}
	return sum
}

func (p *process) reaches(series string, least float64) {
	p.t.Helper()
	p.until(series+" had risen", func() bool { return p.live(series) >= least })
}

// playsOn waits for a run with --metrics to learn of so many more inputs.
func (p *process) playsOn(inputs float64) {
	p.t.Helper()
	p.reaches("inputs_run_total", p.live("inputs_run_total")+inputs)
}

// A served is a "loadbot serve" on a free port.
type served struct {
	*process
	address string
}

func serve(tb testing.TB, args ...string) served {
	tb.Helper()
	p := start(tb, append([]string{"serve --listen :0 --metrics :0"}, args...)...)
	return served{p, p.says(`listening on (\S+)\n`)}
}

// unhurried keeps a busy machine from deciding a run's verdict.
const unhurried = "--no-thresholds --set late_frames_allowed=100% --set join.over=100ms"

// play runs bots against the server. Without a --duration they play until they
// are dropped, so that a test goes by what has happened and not by the clock.
func (s served) play(args ...string) *process {
	s.t.Helper()
	return start(s.t, append([]string{"run --json --duration 1h --target", s.address, unhurried}, args...)...)
}
