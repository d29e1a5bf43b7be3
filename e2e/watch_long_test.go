//go:build linux && long

package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"syscall"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

type serverProfile struct {
	Bots      int
	CPU, Heap []struct{ Name string }
}

// leads wants the planted functions to head the lists, and the saved files to hold them.
func (s serverProfile) leads(p *process) {
	p.t.Helper()
	if len(s.CPU) == 0 || !strings.HasSuffix(s.CPU[0].Name, ".spin") || len(s.Heap) == 0 || !strings.HasSuffix(s.Heap[0].Name, ".leak") {
		p.t.Errorf("the top functions are %+v", s)
	}
	for name, function := range map[string]string{"out/server-cpu.pprof": ".spin", "out/server-heap.pprof": ".leak"} {
		if saved, err := profile.ParseData(p.file(name)); err != nil || !strings.Contains(saved.String(), function) {
			p.t.Errorf("%s lacks %s: %v", name, function, err)
		}
	}
	if !strings.Contains(p.stdout.String(), "(*hobbledProbe).spin") {
		p.t.Error("the summary lacks the hot function")
	}
}

// planted starts a server that leaks 18 MB a second in each match, and gives the flags that watch it.
func planted(tb testing.TB) (s served, flags string) {
	tb.Helper()
	s = serve(tb, "--pprof :0 --driver hobbled --set options.spin=3000000 --set options.leak=300000")
	return s, fmt.Sprint("--target ", s.address, " ", unhurried, " --out out --set watch.pid=", s.cmd.Process.Pid,
		" --set watch.pprof.url=", s.says(`(http\S+/debug/pprof/)`),
		" --set watch.prometheus.url=", s.says(`metrics at (\S+)\n`), " --set watch.prometheus.metrics.players=loadbot_players")
}

func TestWatchFindsAPlantedLeakAndAHotFunction(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		const seconds = 10
		server, watching := planted(t)
		run := start(t, "run --bots 2 --duration", fmt.Sprint(seconds, "s"), watching, "--threshold server_memory.growth<1MB/min").wait(exitFail, exitInvalid)
		var got struct {
			document
			Profile serverProfile `json:"server_profile"`
		}
		if err := json.Unmarshal(run.file("out/result.json"), &got); err != nil {
			t.Fatal(err)
		}
		got.Profile.leads(run)
		if !strings.Contains(strings.Join(got.Reasons, "\n"), "server_memory.growth<1MB/min was broken") || got.Metrics["players"].Max != 2 {
			t.Errorf("the reasons are %q, with %v players", got.Reasons, got.Metrics["players"].Max)
		}

		// The kernel's account covers the server's whole life, nearly all of whose work was in the run.
		server.signal(syscall.SIGKILL)
		<-server.ended
		state := server.cmd.ProcessState
		for what, values := range map[string][2]float64{
			"CPU seconds": {got.Metrics["server_cpu"].Mean / 100 * seconds, (state.UserTime() + state.SystemTime()).Seconds()},
			"peak bytes":  {got.Metrics["server_memory"].Max, float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024},
		} {
			t.Logf("%s: %.4g, and by the kernel %.4g", what, values[0], values[1])
			if math.Abs(values[0]/values[1]-1) > 0.05 && got.Verdict == "fail" {
				t.Errorf("%s differ by over 5%%", what)
			}
		}
	})
}

func TestCapacityGivesTheLimitAndItsCause(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		server, watching := planted(t)
		defer server.signal(syscall.SIGKILL)
		search := start(t, "capacity --bots 1 --max-bots 2 --duration 3s", watching, "--threshold players.max<=1").wait(0, exitInvalid)
		var got struct {
			LimitedBy string        `json:"limited_by"`
			Profile   serverProfile `json:"server_profile"`
		}
		if err := json.Unmarshal(search.file("out/capacity.json"), &got); err != nil {
			t.Fatal(err)
		}
		if got.LimitedBy != "thresholds" {
			t.Fatalf("it is limited by %s", got.LimitedBy)
		}
		got.Profile.leads(search)
		if got.Profile.Bots != 2 || !strings.Contains(search.stdout.String(), "server_memory.max") {
			t.Errorf("the profiles are of %d bots", got.Profile.Bots)
		}
	})
}

func TestAbortOnFailStopsAnHourEarly(t *testing.T) {
	t.Parallel()
	run := start(t, "run --bots 1 --duration 1h --out out --abort-on-fail --threshold inputs_sent.count<30", unhurried).wait(exitFail, exitInvalid)
	if reasons := run.saved().Reasons; len(reasons) == 0 || !strings.Contains(reasons[0], "inputs_sent.count<30 was broken") {
		t.Errorf("the reasons are %q", reasons)
	}
}
