//go:build long && linux

package exec

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
)

const (
	pingProfile  = "testdata/virtual/profile.yaml"
	godotProfile = "../../examples/godot/profile.yaml"
)

func runVirtual(tb testing.TB, profile string, settings ...string) drivertest.Result {
	tb.Helper()
	r := drivertest.Run(tb, Driver, profile, append(settings, "clock=virtual")...)
	if r.Verdict == result.Invalid || r.Has(result.LostBots) {
		tb.Fatalf("the verdict is %s: %v %q", r.Verdict, r.Reasons, r.Run.Faults)
	}
	return r
}

func TestPythonAndNodeMeasureTheRoundTrip(t *testing.T) {
	for _, client := range []string{"python3 ping.py select", "python3 ping.py threads", "python3 ping.py asyncio", "node ping.js main", "node ping.js worker"} {
		for _, protocol := range []string{"udp", "tcp"} {
			t.Run(client+" "+protocol, func(t *testing.T) {
				words := strings.Fields(client)
				testenv.Program(t, "python3")
				testenv.Program(t, words[0])
				r := runVirtual(t, pingProfile, "bots=1", "options.protocol="+protocol,
					fmt.Sprintf(`options.command=[%s, %s, "{port}", %s, %s]`, words[0], words[1], protocol, words[2]),
					fmt.Sprintf(`options.server=[python3, echo.py, "{port}", %s]`, protocol))
				r.Want("rtt.count", 19, 21)
				r.Want("rtt.min", 79, 81)
				r.Want("rtt.max", 79, 81)
			})
		}
	}
}

func TestRunsWhoseServerHasAFixedPortGoOneAtATime(t *testing.T) {
	testenv.Program(t, "python3")
	at, err := tryBinding([]string{"udp"}, "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := runVirtual(t, pingProfile, "bots=1", "target="+at.String(),
				`options.command=[python3, ping.py, "{port}", udp, select]`, fmt.Sprintf("options.server=[python3, echo.py, %d, udp]", at.Port()))
			r.Want("rtt.count", 19, 21)
		})
	}
}

// whileBusy keeps every core at work meanwhile.
func whileBusy(work func()) {
	ctx, stop := context.WithCancel(context.Background())
	var busy sync.WaitGroup
	defer busy.Wait()
	defer stop()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2 * runtime.NumCPU()))
	for range runtime.NumCPU() {
		busy.Go(func() {
			for ctx.Err() == nil {
				runtime.Gosched()
			}
		})
	}
	work()
}

// wantOneDigest plays three times, the last on a busy machine.
func wantOneDigest(t *testing.T, play func() drivertest.Result) drivertest.Result {
	t.Helper()
	runs := []drivertest.Result{play(), play()}
	whileBusy(func() { runs = append(runs, play()) })
	if a, b, c := runs[0].Digest, runs[1].Digest, runs[2].Digest; a == "" || a != b || a != c {
		t.Errorf("the digests are %s, %s and, on a busy machine, %s", a, b, c)
	}
	return runs[0]
}

func TestProgramsRepeatOnTheVirtualClock(t *testing.T) {
	t.Run("C, with plans and rejoins", func(t *testing.T) {
		profile := buildC(t)
		settings := []string{
			`options.command=[./client, "{host}", "{port}", "{seed}", --plans]`, "options.plans=true", "behaviour=strafe",
			"network={rtt: 60ms, loss: 5%}", "bots=4", "duration=3s", "stay=1s", "rejoin=true",
		}
		r := wantOneDigest(t, func() drivertest.Result { return runVirtual(t, profile, settings...) })
		r.Want("bots_joined.count", 8, 12)
		r.Want("corrections{cause=lost_input}.rate", 1, 4)
		r.Want("input_latency.min", 60, 77)
		if _, err := rule.Value(r.Result, "tick_time.count"); err == nil {
			t.Error("tick_time was measured")
		}
		if runVirtual(t, profile, append(settings, "seed=2")...).Digest == r.Digest {
			t.Error("another seed gave the same digest")
		}
	})
	t.Run("Python, with threads", func(t *testing.T) {
		testenv.Program(t, "python3")
		wantOneDigest(t, func() drivertest.Result {
			return runVirtual(t, pingProfile, "bots=1", `options.command=[python3, ping.py, "{port}", udp, threads]`, "network={rtt: 80ms, jitter: 20ms}")
		}).Want("snapshots{group=default}.count", 18, 22)
	})
	t.Run("Godot", func(t *testing.T) {
		testenv.Program(t, "godot3-server")
		wantOneDigest(t, func() drivertest.Result { return runVirtual(t, godotProfile, "bots=3", "duration=5s") }).
			Want("input_queue_delay.mean", 10, 100)
	})
}

// The kernel's TCP would cut these up, and hold parts back, by its own clock.
func TestBurstsOnAStreamRepeatOnTheVirtualClock(t *testing.T) {
	testenv.Program(t, "python3")
	play := func(count, size int, network string) drivertest.Result {
		return runVirtual(t, pingProfile, "bots=1", "duration=2s", "network="+network, "options.protocol=tcp", `options.server=[python3, echo.py, "{port}", tcp]`,
			fmt.Sprintf(`options.command=[python3, burst.py, "{port}", "%d", "%d"]`, count, size))
	}
	small := play(60, 8, "{rtt: 80ms}")
	small.Want("rtt.max", 80, 80.1)
	small.Want("stream_delay{direction=up}.count", 9, 11)
	large, again := play(1, 200_000, "{rtt: 40ms, loss: 1%}"), play(1, 200_000, "{rtt: 40ms, loss: 1%}")
	large.Want("rtt.count", 2, 20)
	if large.Digest != again.Digest {
		t.Errorf("the digests are %s and %s", large.Digest, again.Digest)
	}
}

func TestManyBotsShareAProcessOnTheVirtualClock(t *testing.T) {
	testenv.Program(t, "godot3-server")
	r := runVirtual(t, godotProfile, "bots=6", "duration=5s", "options.bots_per_process=3")
	r.Want("bots_joined.count", 6, 6)
	r.Want("input_queue_delay.mean", 10, 100)
}

func TestAFleetGivesOneDigestOnAnyCoresAndShards(t *testing.T) {
	test, err := drivertest.Prepare(Driver, buildC(t), "clock=virtual", "bots=6", "options.bots_per_server=2", "duration=2s", "network=4g")
	if err != nil {
		t.Fatal(err)
	}
	play := func(options run.Options) *result.Result {
		r, err := test.Run(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	merged, err := result.Merge([]*result.Result{
		play(run.Options{Shard: result.Shard{Index: 0, Count: 2}}), play(run.Options{Shard: result.Shard{Index: 1, Count: 2}}),
	}, rule.Judge)
	if err != nil {
		t.Fatal(err)
	}
	if one, three := play(run.Options{Workers: 1}).Digest, play(run.Options{Workers: 3}).Digest; one != three || one != merged.Digest {
		t.Errorf("one worker gave %s, three gave %s, and two shards %s", one, three, merged.Digest)
	}
}

func TestAProgramThatEscapesTheVirtualClockMakesTheRunInvalid(t *testing.T) {
	testenv.Program(t, "python3")
	other, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	for want, code := range map[string]string{
		"bot 0 (python3) sets a timer with alarm": "import signal; signal.alarm(5)",
		"bot 0 (python3) stopped answering":       "import itertools; all(itertools.count(1))",
		"which is not its own server":             fmt.Sprintf(`print('{"connect": "%s"}', flush=True); import time; time.sleep(9)`, other.LocalAddr()),
	} {
		t.Run(want, func(t *testing.T) { wantInvalid(t, code, want) })
	}
}

func TestAFloodOfOutputIsNotKept(t *testing.T) {
	testenv.Program(t, "python3")
	r := drivertest.Run(t, Driver, pingProfile, "bots=1", `options.log="{home}/log"`,
		`options.command=[python3, -c, "import sys, time; open(sys.argv[1], 'w').truncate(65 << 20); time.sleep(9)", "{home}/log"]`)
	if r.Verdict != result.Invalid || !strings.Contains(fmt.Sprint(r.Run.Faults), "printed more than 64 MiB") {
		t.Errorf("the verdict is %s, with the faults %q", r.Verdict, r.Run.Faults)
	}
}

// wantInvalid runs Python code as the client.
func wantInvalid(t *testing.T, code, fault string) {
	t.Helper()
	settings := []string{"bots=1", fmt.Sprintf("options.command=[python3, -c, %q]", code)}
	if strings.Contains(fault, "stopped answering") {
		settings = append(settings, "options.ready_timeout=5s")
	}
	r := drivertest.Run(t, Driver, pingProfile, settings...)
	if r.Verdict != result.Invalid || !slices.ContainsFunc(r.Run.Faults, func(f string) bool { return strings.Contains(f, fault) }) {
		t.Errorf("the verdict is %s, with the faults %q", r.Verdict, r.Run.Faults)
	}
}

func TestOpenArenaRepeatsOnTheVirtualClock(t *testing.T) {
	testenv.Program(t, "/usr/lib/ioquake3/ioquake3")
	if !isolated(t) {
		return
	}
	wantOneDigest(t, func() drivertest.Result {
		dir := t.TempDir() // since the game reads the settings that it saved last time
		if err := os.CopyFS(dir, os.DirFS("../../examples/openarena")); err != nil {
			t.Fatal(err)
		}
		return runVirtual(t, filepath.Join(dir, "profile.yaml"), "bots=1", "duration=5s", "options.ready_timeout=2m",
			"network={rtt: 100ms, events: [{from: 2s, until: 5s, loss: 30%}]}", "thresholds=[]")
	}).Want("packets_up.count", 50, 300)
}

func TestAConnectionBeyondLoopbackMakesAVirtualRunInvalid(t *testing.T) {
	testenv.Program(t, "python3")
	if !isolated(t) {
		return
	}
	if output, err := exec.Command("ip", "address", "add", "192.0.2.1/32", "dev", "lo").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	service, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer service.Close()
	wantInvalid(t, "import socket; socket.create_connection(('192.0.2.1', 80))", "connects to an address beyond loopback")
}
