//go:build unix && long

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// The tests here run one at a time, since they need the machine.

func TestDefaultProfilePassesAndAgreesUnderLoss(t *testing.T) {
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t, "--json")
		bots := start(t, "run --json --duration 10s --set late_frames_allowed=100% --target", s.address, lossy).wait(0).result()
		if joined := bots.Metrics["bots_joined"].Count; joined != 240 {
			t.Errorf("%v bots joined, want 240", joined)
		}
		wantAgreement(t, bots, s.stop().result(), 0.03, 100)
	})
}

func TestNothingListeningEndsWithinTenSeconds(t *testing.T) {
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t)
		s.stop()
		began := time.Now()
		start(t, "run --target", s.address).wait(1).says("error: .*" + s.address)
		if took := time.Since(began); took > 10*time.Second {
			t.Errorf("it took %v", took)
		}
	})
}

func TestTooManyBotsForTheMachineIsInvalid(t *testing.T) {
	t.Setenv("GOMAXPROCS", "1")
	// Four million bot-ticks a second are beyond any one core.
	bots := start(t, "run --json --bots 4000 --set server.tick=1ms --duration 2s --set client.timeout=1s").wait(exitInvalid).result()
	if reasons := strings.Join(bots.Reasons, "\n"); !strings.Contains(reasons, "could carry about") {
		t.Errorf("the reasons do not say what the machine could carry:\n%s", reasons)
	}
}

func TestSlowSystemLowersTheCapacity(t *testing.T) {
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		t.Setenv("GOMAXPROCS", "1")
		capacity := func(s served) (found struct {
			MaxBots   int    `json:"max_bots"`
			LimitedBy string `json:"limited_by"`
		}) {
			// The median is deaf to a busy machine, and soars once ticks take more than all the time.
			start(t, "capacity --json --bots 2 --max-bots 4 --duration 1500ms --threshold tick_lateness.p50<100ms",
				unhurried, "--target", s.address).wait(0).decode(&found)
			t.Logf("%+v", found)
			return found
		}
		// With a match for each bot, two bots take 72% of the time, and three 108%.
		const alone = "--set server.match_size=1"
		sound, slow := capacity(serve(t, alone)), capacity(serve(t, alone, "--driver hobbled --set options.delay=6ms"))
		if sound.MaxBots != 4 || slow.MaxBots >= sound.MaxBots || slow.LimitedBy == "max_bots" {
			t.Errorf("the capacity is %+v, and with a slow system %+v", sound, slow)
		}
	})
}
