//go:build unix

package e2e

import (
	"fmt"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

func TestNothingListeningNamesTheAddress(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t)
		s.stop()
		s.play("--bots 2 --set join.timeout=500ms").wait(1).says("error: .*" + s.address)
	})
}

func TestKilledServerDropsTheBotsAndKeepsTheFigures(t *testing.T) {
	t.Parallel()
	s := serve(t)
	bots := s.play("--bots 12 --set client.timeout=2s --out out --metrics :0")
	bots.reaches("bots_joined_total", 12)
	bots.playsOn(100)
	s.signal(syscall.SIGKILL)
	saved := bots.wait(exitFail, exitInvalid).saved()
	if dropped, samples := saved.Metrics["bots_dropped"].Count, saved.Metrics["input_queue_delay"].Count; dropped != 12 || samples < 100 {
		t.Errorf("saved %v dropped bots and %v samples, want 12 and at least 100", dropped, samples)
	}
}

func TestCollapseInTheLastSecondIsNoticed(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t, "--driver hobbled --set options.collapse_after=1400ms")
		// The run ends long before the silence has lasted for the bots' timeout.
		bots := s.play("--bots 12 --duration 2s --set client.timeout=1500ms").wait(exitFail, exitInvalid).result()
		if dropped := bots.Metrics["bots_dropped"].Count; dropped != 12 {
			t.Errorf("%v bots were dropped, want 12", dropped)
		}
	})
}

func TestAnotherProtocolVersionSaysSo(t *testing.T) {
	t.Parallel()
	const theirs = wire.Version + 41
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go func() {
		for buffer := make([]byte, wire.DatagramMax); ; {
			n, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			var hello wire.Hello
			if kind, body, _ := wire.Open(buffer[:n]); kind == wire.KindHello && wire.Read(body, &hello) {
				_, _ = conn.WriteTo(wire.Write(nil, wire.KindRefusal, &wire.Refusal{Nonce: hello.Nonce, Reason: wire.WrongVersion, Version: theirs}), from)
			}
		}
	}()
	start(t, "run --bots 2 --duration 1s --target", conn.LocalAddr().String()).wait(exitInvalid).says(fmt.Sprintf(`version\D+%d`, theirs))
}

func TestStoppedServerShowsInGapsAndLateness(t *testing.T) {
	t.Parallel()
	s := serve(t)
	bots := s.play("--bots 12 --metrics :0")
	bots.playsOn(100)
	s.freeze(time.Second)
	bots.playsOn(300)
	s.stop()
	seen := bots.wait(exitFail, exitInvalid).result()
	for _, name := range []string{"snapshot_gap", "tick_lateness"} {
		longest := seen.Metrics[name].Max
		t.Logf("%s.max: %v ms", name, longest)
		if longest < 950 {
			t.Errorf("%s.max is %v ms after a stop of 1 s", name, longest)
		}
	}
}

func TestOverloadedTesterIsInvalid(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for name, rule := range map[string]string{"rule that holds": "bots_joined.count>0", "broken rule": "input_latency.max<1ms"} {
		t.Run(name, func(t *testing.T) {
			bots := start(t, "run --json --driver hobbled --set options.bot_delay=5ms --bots 12 --duration 1s --set join.over=0",
				"--target", s.address, "--threshold", rule).wait(exitInvalid).result()
			if reasons := strings.Join(bots.Reasons, "\n"); !strings.Contains(reasons, "fell behind") {
				t.Errorf("the reasons do not blame the tester:\n%s", reasons)
			}
		})
	}
}

func TestStoppedTesterDoesNotBlameTheServer(t *testing.T) {
	t.Parallel()
	s := serve(t)
	bots := s.play("--bots 12 --threshold inputs_repeated.count<100 --metrics :0")
	bots.playsOn(100)
	bots.freeze(500 * time.Millisecond)
	bots.playsOn(300)
	s.stop()
	bots.wait(exitInvalid).says("the tester may be to blame")
}

func TestSlowServerHeadsTheWorstTargets(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		fleet := []served{serve(t), serve(t), serve(t), serve(t, "--driver hobbled --set options.delay=30ms"), serve(t)}
		args := []string{"--bots 10 --duration 2s"}
		for _, s := range fleet[1:] {
			args = append(args, "--target", s.address)
		}
		worst := fleet[0].play(args...).wait(exitFail, exitInvalid).result().Worst
		if len(worst) == 0 || worst[0].Target != fleet[3].address {
			t.Errorf("the worst targets are %v, want %s first", worst, fleet[3].address)
		}
	})
}
func TestATesterThatOutlastsTheServersTimeOutDoesNotBlameIt(t *testing.T) {
	t.Parallel()
	s := serve(t, "--set server.timeout=500ms")
	bots := s.play("--bots 12 --metrics :0")
	bots.playsOn(100)
	bots.freeze(1500 * time.Millisecond)
	bots.wait(exitInvalid).says("the tester may be to blame")
	if late := bots.result().Metrics["frames_late"].Count; late < 12*80 {
		t.Errorf("%v frames count as late, want 90 for each of 12 bots", late)
	}
	s.stop()
}
