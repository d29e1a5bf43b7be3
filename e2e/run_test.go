//go:build unix

package e2e

import (
	"bytes"
	"context"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	tinyRun = "run --clock virtual --bots 12 --duration 2s --behaviour hold-keys"

	exitError, exitBadInput, exitInterrupted = 1, 2, 130
)

func TestBrokenThresholdNamesTheRuleAndTheValue(t *testing.T) {
	run := start(t, tinyRun, "--network perfect --threshold bots_joined.count>20").wait(exitFail)
	run.says(`bots_joined.count>20 \D*12\n`)
}

func TestBadInputExitsBeforeAnythingRuns(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ profile, flags, want string }{
		{"seed: 2\nduraton: 5s", "", `p.yaml:2: .*"duration"`},
		{"duration: 30", "", `p.yaml:1: .*30s`},
		{"bots: -1", "", `p.yaml:1: .*write 0 or more`},
		{"thresholds:\n  - input_queue_dely.p99 < 1s", "", `p.yaml:2: .*"input_queue_delay"`},
		{"", "", `p.yaml: no such file: check`},
		{"bots: 1", "--shard 3/3", `--shard: .*the last is 2/3`},
		{"bots: 1", "--start-at 14:00", `--start-at: .*RFC 3339`},
		{"bots: 1", "--seeds 0", `--seeds: .*from 1 to`},
		{"bots: 1", "--seeds 2 --shard 0/2", `--shard .*--seeds`},
	} {
		path := filepath.Join(dir, "p.yaml")
		must(t, os.RemoveAll(path))
		if c.profile != "" {
			must(t, os.WriteFile(path, []byte(c.profile), 0o666))
		}
		run := start(t, "run --out out", path, c.flags).wait(exitBadInput)
		run.says(c.want)
		if left := folder(t, run.cmd.Dir); len(left) > 0 || run.stdout.String() != "" {
			t.Errorf("%q %s left %d files and printed %q", c.profile, c.flags, len(left), &run.stdout)
		}
	}
}

func TestSeedsImplyTheVirtualClock(t *testing.T) {
	var pool struct {
		Run   struct{ Clock, Command string }
		Seeds struct{ Values []int }
	}
	start(t, "run --bots 2 --duration 2s --json --seeds 3 --out out --no-thresholds --set seed=5").wait(0).decode(&pool)
	const again = ".test run --bots 2 --duration 2s --seeds 3 --no-thresholds --set seed=5"
	if pool.Run.Clock != "virtual" || len(pool.Seeds.Values) != 3 || pool.Seeds.Values[2] != 7 || !strings.HasSuffix(pool.Run.Command, again) {
		t.Errorf("the result says %+v", pool)
	}
}

// heedHangUps keeps children from inheriting an ignored SIGHUP, should the tests run under nohup.
func heedHangUps() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}

func TestASignalKeepsThePartialResult(t *testing.T) {
	heedHangUps()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: exitInterrupted, syscall.SIGTERM: exitTerminated, syscall.SIGHUP: exitTerminated} {
		run := start(t, "run --bots 4 --duration 1h --json --out out --metrics :0", unhurried)
		run.reaches("bots_playing", 4)
		run.signal(signal)
		var printed struct{ Partial bool }
		run.wait(code).decode(&printed)
		if saved := run.saved(); !printed.Partial || saved.Verdict != "invalid" || saved.Metrics["bots_joined"].Count != 4 {
			t.Errorf("after %v, partial is %t, and the saved result is %s with %v bots", signal, printed.Partial, saved.Verdict, saved.Metrics["bots_joined"].Count)
		}
	}
}

func TestAHangUpIsIgnoredUnderNohup(t *testing.T) {
	t.Parallel()
	run := startUnder(t, []string{"nohup"}, "run --bots 4 --duration 1h --metrics :0", unhurried)
	run.reaches("bots_playing", 4)
	run.signal(syscall.SIGHUP)
	run.playsOn(10)
	run.signal(syscall.SIGINT) // the first signal that is heeded decides the code
	run.wait(exitInterrupted)
}

func TestASecondHangUpDoesNotCostTheResult(t *testing.T) {
	t.Parallel()
	heedHangUps()
	// The goodbyes take a round trip, and the second signal comes meanwhile.
	run := start(t, "run --bots 4 --duration 1h --out out --metrics :0 --set network.rtt=400ms", unhurried)
	run.reaches("bots_playing", 4)
	run.signal(syscall.SIGHUP)
	time.Sleep(200 * time.Millisecond)
	_ = run.cmd.Process.Signal(syscall.SIGHUP) // on a busy machine it may have ended
	if joined := run.wait(exitTerminated).saved().Metrics["bots_joined"].Count; joined != 4 {
		t.Errorf("the saved result has %v bots", joined)
	}
}

func TestTooFewFilesAreRaisedOrExplained(t *testing.T) {
	under := func(limit string) *process {
		return startUnder(t, []string{"sh", "-c", "ulimit " + limit + `; exec "$@"`, "sh"}, "run --json --transport udp --bots 24 --duration 300ms", unhurried)
	}
	if bots := under("-Sn 32").wait(0, exitInvalid).result().Metrics; bots["bots_started"].Count != 24 || bots["bots_failed"].Count > 0 {
		t.Errorf("%v bots started and %v failed, want 24 and none", bots["bots_started"].Count, bots["bots_failed"].Count)
	}
	under("-n 32").wait(exitBadInput).says("raise it with `ulimit -n ")
}

func TestAFullDiskLeavesEarlierResultsWhole(t *testing.T) {
	dir := start(t, tinyRun, "--out out").wait(0).cmd.Dir
	before := folder(t, filepath.Join(dir, "out"))
	// A limit on the size of files fails a write midway, as a full disk does.
	// The first limit is found before the run, and the second only after it.
	expectShell(t, shell(t, dir, `ulimit -f 1; exec "$0" `+tinyRun+" --out out"), exitBadInput, "cannot write in the folder")
	printed := expectShell(t, shell(t, dir, `ulimit -f 256; exec "$0" `+tinyRun+" --duration 1m --out out"), exitError, "result.json")
	if !strings.Contains(printed, "input_queue_delay") {
		t.Errorf("the figures were neither saved nor printed:\n%s", printed)
	}
	if !maps.Equal(before, folder(t, filepath.Join(dir, "out", "previous"))) {
		t.Error("the earlier results have changed")
	}
	must(t, os.RemoveAll(filepath.Join(dir, "out", "previous")))
	for name, text := range folder(t, filepath.Join(dir, "out")) {
		if name != "result.json" || !strings.Contains(text, `"interim": true`) {
			t.Errorf("the folder holds %s, want no more than a checkpoint", name)
		}
	}
	if _, err := os.Stat("/dev/full"); err == nil {
		expectShell(t, shell(t, dir, `exec "$0" `+tinyRun+" --json > /dev/full"), exitError, "no space left")
	}
}

func TestAClosedPipeKeepsTheVerdictAndTheFiles(t *testing.T) {
	reader, writer := pipe(t)
	reader.Close()
	run := shell(t, t.TempDir(), `exec "$0" `+tinyRun+" --out out --threshold shots.count==7")
	run.Stdout, run.Stderr = writer, writer
	_ = run.Run() // the exit code tells
	if code := run.ProcessState.ExitCode(); code != exitFail || !strings.Contains(folder(t, filepath.Join(run.Dir, "out"))["result.json"], `"fail"`) {
		t.Errorf("the run exited with %d, want %d and a saved result", code, exitFail)
	}
}

func TestASecondCtrlCEndsARunThatIsStuck(t *testing.T) {
	// Nobody reads this pipe and it is full, so the run can never print its summary.
	_, writer := pipe(t)
	must(t, writer.SetWriteDeadline(time.Now().Add(50*time.Millisecond)))
	_, _ = writer.Write(make([]byte, 4<<20))
	run := &process{t: t, cmd: shell(t, t.TempDir(), `exec "$0" run --clock virtual --bots 12 --duration 100h --out out --metrics :0`), ended: make(chan struct{})}
	run.cmd.Stdout, run.cmd.Stderr = writer, &run.stderr
	must(t, run.cmd.Start())
	go func() {
		defer close(run.ended)
		_ = run.cmd.Wait() // wait reads the exit code
	}()

	run.reaches("bots_playing", 12)
	run.signal(syscall.SIGINT)
	run.until("it had saved", func() bool {
		_, err := os.Stat(filepath.Join(run.cmd.Dir, "out/junit.xml"))
		return err == nil
	})
	time.Sleep(200 * time.Millisecond) // any sooner, it counts as the first one's echo
	run.signal(syscall.SIGINT)
	if saved := run.wait(exitInterrupted).saved(); saved.Metrics["bots_joined"].Count != 12 {
		t.Errorf("the saved result has %v bots, want 12", saved.Metrics["bots_joined"].Count)
	}
	for name := range folder(t, filepath.Join(run.cmd.Dir, "out")) {
		if strings.HasPrefix(name, ".") {
			t.Errorf("%s was left half made", name)
		}
	}
}

// shell prepares a script in which $0 is loadbot.
func shell(t *testing.T, dir, script string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script, self)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// expectShell runs a script, checks its exit code and its complaint, and returns its standard output.
func expectShell(t *testing.T, cmd *exec.Cmd, code int, complaint string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(stderr.String(), complaint) {
		t.Errorf("%s exited with %d, want %d and %q:\n%s%s", cmd.Args[2], got, code, complaint, &stderr, stdout)
	}
	return string(stdout)
}

func pipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() {
		reader.Close()
		writer.Close()
	})
	return reader, writer
}

// folder returns the text of each file in dir, by name.
func folder(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
