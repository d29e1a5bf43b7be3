package exec

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

// slack is how many ms short a round trip may read on the real clock: a packet
// leaves up to one early, in the nearest slot, and the clients round down.
const slack = 2

// brief is a short run of two bots against a server that echoes. It lasts until
// they have stayed a while, however slowly their programs start.
func brief(settings ...string) []string {
	usual := []string{
		script("server", "serve {address}"), "options.metrics=[rtt]", "options.env=[GORACE=atexit_sleep_ms=0]",
		"bots=2", "duration=25s", "stay=500ms", "join.timeout=20s", "join.over=0s", "network=perfect", "behaviour=idle",
	}
	return append(usual, settings...)
}

func runBrief(t *testing.T, settings ...string) drivertest.Result {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("these servers are found ready by their port, which needs Linux")
	}
	t.Parallel()
	return drivertest.Run(t, Driver, "", brief(settings...)...)
}

func TestSamplesOfClientsAndServerFeedTheResult(t *testing.T) {
	r := runBrief(t,
		script("command", `say [info] {"metric": "corrections", "value": 2, "cause": "ragdoll"}`, `warn {"metric": "frame_time", "value": 7.5}`,
			`say {"metric": "corrections", "value": "two"}`, "join", "wait"),
		script("server", `say {"metric": "tick_time", "value": 3}`, `say {"metric": "drift", "values": [-3e9, 1]}`, "serve {address}"),
		"options.metrics=[rtt, corrections, tick_time]", "options.custom_metrics.frame_time={kind: distribution, unit: ms}",
		"options.custom_metrics.drift={kind: gauge, roles: {headline: min}}",
		"network={rtt: 100ms}", "stay=1500ms", "thresholds=[corrections.count < 4]")
	r.Want("drift.min", -3e9, -3e9)
	r.Want("server_memory.min", 1e6, 1e10)
	if first := r.Headlines()[0].String(); first != "drift.min" {
		t.Errorf("the first headline is %s", first)
	}
	r.Want("bots_joined.count", 2, 2)
	r.Want("bots_dropped.count", 0, 0)
	r.Want("corrections{cause=ragdoll}.count", 4, 4)
	r.Want("corrections.count", 4, 4)
	r.Want("frame_time.mean", 7.5, 7.5)
	r.Want("tick_time.count", 1, 1)
	r.Want("rtt.min", 100-slack, 2000)
	r.Want("samples_rejected{cause=bad_value}.count", 2, 2)
	r.WantNote(`"value": "two"`)
	// Without these, a tester that held datagrams up would not know it.
	r.Want("bot_frames.count", 20, 1000)
	if !r.Has(result.BrokenRule) {
		t.Errorf("the threshold held: %+v", r.Thresholds)
	}
}

func TestARuleOnACounterThatIsNotPrintedDuringTheRunProvesNothing(t *testing.T) {
	r := runBrief(t, script("command", `say {"metric": "resyncs", "value": 0}`, "join", "linger", `say {"metric": "corrections", "value": 100}`),
		"options.metrics=[rtt, resyncs, corrections]", "thresholds=[resyncs.count < 1, corrections.count < 1]")
	if r.Verdict != result.Invalid || !r.Thresholds[0].Pass || !strings.Contains(r.Thresholds[1].Doubt, "nothing reported corrections") {
		t.Errorf("the verdict is %s, for %q", r.Verdict, r.Reasons)
	}
}

func TestProgramsPrintToARawTerminalAndTheServersLogIsRead(t *testing.T) {
	log := filepath.Join(t.TempDir(), "server.log")
	r := runBrief(t, script("command", "if-terminal miss", "join", "wait"), script("server", "write "+log+" late input", "serve {address}"),
		"options.server_log="+log, "options.patterns=[{match: '^miss dumb$', metric: corrections}, {match: late input, metric: late}]")
	r.Want("corrections.count", 2, 2)
	r.Want("late.count", 1, 1)
}

func TestAClientThatExitsEarlyIsDroppedWithItsLastLines(t *testing.T) {
	r := runBrief(t, script("command", "join", "say loading the level", "warn out of memory", "exit"), "stay=20s")
	r.Want("bots_dropped{cause=client exited (exit status 3)}.count", 2, 2)
	r.WantNote("loading the level")
	r.WantNote("out of memory")
	if !r.Has(result.LostBots) {
		t.Error("the run did not fail")
	}
}

func TestAClientThatNeverJoinsIsToldWhy(t *testing.T) {
	for reason, settings := range map[string][]string{
		"client sent nothing":           {script("command", "wait"), "join.timeout=300ms"},
		"client never joined":           {script("command", "join", "wait"), "options.joined_when=in the game", "join.timeout=2s"},
		"client exited (exit status 3)": {script("command", "exit")},
	} {
		t.Run(reason, func(t *testing.T) {
			r := runBrief(t, append(settings, "bots=1")...)
			r.Want("bots_failed{cause="+reason+"}.count", 1, 1)
			r.WantNote("bot 0: " + reason)
		})
	}
}

func TestClientsThatNeverJoinAreNotBlamedForTheirSilence(t *testing.T) {
	r := runBrief(t, script("command", "exit"), "thresholds=[rtt.max < 1s]")
	if !r.Has(result.LostBots) || r.Has(result.Fault) || strings.Contains(strings.Join(r.Notes, ""), "sample") {
		t.Errorf("the reasons are %+v, with the notes %q", r.Reasons, r.Notes)
	}
}

func TestAServerThatExitsDropsItsBots(t *testing.T) {
	r := runBrief(t, script("command", "join", "send stop", "wait"), script("server", "serve {address}", "warn assertion failed", "exit"),
		"bots=1", "client.timeout=1s", "stay=20s")
	r.Want("bots_dropped{cause=server exited}.count", 1, 1)
	r.WantNote("assertion failed")
	r.WantNote("bot 0: server exited. Its client")
	if !r.Run.ServerCrashed {
		t.Error("the result does not say that the server crashed")
	}
}

func TestAServerThatIsNeverReadyEndsTheRun(t *testing.T) {
	for want, settings := range map[string][]string{
		`(?s)exited before it was ready \(exit status 3\)\n.*    no licence`: {script("server", "say no licence", "exit")},
		`did not print "ready"`: {script("server", "wait"), "options.ready_timeout=100ms"},
	} {
		test, err := drivertest.Prepare(Driver, "", brief(append(settings, script("command", "wait"), "options.ready_when=ready")...)...)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := test.Run(t.Context(), run.Options{}); err == nil || !regexp.MustCompile(want).MatchString(err.Error()) || strings.Contains(err.Error(), "sample") {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestAViewIsAnsweredWithAPlan(t *testing.T) {
	r := runBrief(t, "options.plans=true", "options.schema.buttons=[fire]", "behaviour=sniper", "bots=1", "stay=20s",
		script("command", "join", `say {"view": {"self": {"id": 1}, "others": [{"id": 7, "position": [3, 4]}]}}`, "echo", "exit"))
	r.Want("plans.count", 1, 1)
	r.WantNote(`{"plan":{"steps":[{"ticks":`)
	r.WantNote(`"aim":{"target":7`)
}

// signatures returns what the programs that signed in dir saved, by process number.
func signatures(t *testing.T, dir string, want int) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) != want {
		t.Fatalf("%d programs signed, want %d", len(files), want)
	}
	signed := map[string]string{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		signed[filepath.Base(file)] = string(text)
	}
	return signed
}

func TestEachClientGetsItsOwnNumberSeedAndAddress(t *testing.T) {
	dir := t.TempDir()
	runBrief(t, script("command", "sign "+dir, "join", "say {bot} {seed} {address} {{bot}}", "wait"), "options.env=[MODE=headless]")
	seen := map[string]bool{}
	for _, signature := range signatures(t, dir, 2) {
		var arguments []string
		for _, name := range []string{"BOT", "BOT_SEED", "ADDRESS"} {
			variable := regexp.MustCompile(`(?m)^LOADBOT_` + name + `=(.+)$`).FindStringSubmatch(signature)
			if variable == nil || seen[variable[0]] {
				t.Fatalf("LOADBOT_%s is missing or shared:\n%s", name, signature)
			}
			seen[variable[0]], arguments = true, append(arguments, variable[1])
		}
		// The test's own PWD stands for the secrets that must stay behind.
		if !strings.Contains(signature, "say "+strings.Join(arguments, " ")+" {bot}\n") ||
			!strings.Contains(signature, "MODE=headless\n") || strings.Contains(signature, "PWD=") {
			t.Errorf("the client got:\n%s", signature)
		}
	}
	if !seen["LOADBOT_BOT=0"] || !seen["LOADBOT_BOT=1"] {
		t.Errorf("the bots are not 0 and 1: %v", seen)
	}
}

func TestNothingOutlivesTheRun(t *testing.T) {
	dir := t.TempDir()
	stubborn := []string{"ignore-signals", "sign " + dir, "spawn " + dir}
	r := runBrief(t, script("command", append(stubborn, "join", "wait")...), script("server", append(stubborn, "serve {address}")...),
		"options.stop_timeout=100ms")
	r.Want("bots_dropped.count", 0, 0)
	for pid := range signatures(t, dir, 6) {
		for giveUp := time.Now().Add(5 * time.Second); isRunning(pid); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(giveUp) {
				t.Fatalf("process %s is still running", pid)
			}
		}
	}
}

// isRunning takes a zombie, which has no command line, to have ended.
func isRunning(pid string) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%s/cmdline", pid))
	return strings.Contains(string(command), actFlag)
}
