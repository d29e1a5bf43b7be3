//go:build unix && long

package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

// It is long because the first line of progress takes seconds to come.
func TestInterruptedTunePrintsWhatItHas(t *testing.T) {
	t.Parallel()
	p := start(t, "tune storm --vary client.min_buffer=1,2 --seeds 20000 --json --out o")
	p.says(`of 80,000 runs, .* left`)
	p.signal(syscall.SIGINT)
	var s sweepDocument
	p.wait(130).decode(&s)
	if !s.Partial || len(s.Candidates) != 2 || p.fileText("o/tune.json") != p.stdout.String() {
		t.Errorf("got %+v", s)
	}
}

func TestInterruptedHuntKeepsItsFailure(t *testing.T) {
	t.Parallel()
	p := start(t, "hunt", shortHunt, "--runs 10000 --duration 5m --json --out o")
	p.says(`broke: inputs_lost`)
	p.signal(syscall.SIGINT)
	var h huntDocument
	p.wait(exitInterrupted).decode(&h)
	if !h.Partial || h.Found == nil || !strings.Contains(p.fileText("o/found.yaml"), "loss: 100%") {
		t.Errorf("got %+v", h)
	}
}

// A busy machine may spoil a run twice, so any verdict will do.
func TestManyRunsAgainstATarget(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		flags := "--json --bots 2 --duration 1s --behaviour idle --target " + serve(t).address + " " + unhurried
		var pool struct {
			Run   struct{ Clock string }
			Seeds struct{ Values []int }
		}
		p := start(t, "run --seeds 2", flags).wait(0, exitFail, exitInvalid)
		p.says("2 runs, one at a time on the real clock, will take about 2s")
		p.decode(&pool)
		if pool.Run.Clock != "real" || len(pool.Seeds.Values) != 2 {
			t.Errorf("the pool is %+v", pool)
		}

		var s sweepDocument
		start(t, "tune --seeds 1 --vary network.rtt=0ms,200ms --minimise rtt.min", flags).wait(0, exitFail, exitInvalid).decode(&s)
		if s.Partial || len(s.Candidates) != 2 || s.Candidates[1].Figures["rtt.min"].Mean < 198 {
			t.Errorf("the sweep is %+v", s)
		}
	})
}
