//go:build long

package teeworlds_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/bots/exec"
	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/bots/teeworlds"
	"github.com/loadbot-project/loadbot/internal/dev/testenv"
	"github.com/loadbot-project/loadbot/internal/result"
)

func play(tb testing.TB, target string, settings ...string) drivertest.Result {
	tb.Helper()
	return drivertest.Run(tb, teeworlds.Driver, "", append(settings, "target="+target)...)
}

// wantCleanPlay checks that every bot got in, stayed and understood all that it was sent.
func wantCleanPlay(t *testing.T, r drivertest.Result, bots float64) {
	t.Helper()
	r.Want("bots_joined.count", bots, bots)
	r.Want("bots_dropped.count", 0, 0)
	r.Want("bots_spectating.count", 0, 0)
	r.Want("snapshots_rejected.count", 0, 0)
	r.Want("snapshots.rate", 5, 26)
}

func TestSixteenBotsPlayAMatch(t *testing.T) {
	t.Parallel()
	s := startTeeworlds(t)
	r := play(t, s.address, "bots=16", "duration=10s", "network=wifi")
	wantCleanPlay(t, r, 16)
	r.Want("packets_rejected.count", 0, 0)
	if r.Metrics["corrections"] != nil {
		t.Error("corrections is in the result, though nothing was predicted")
	}

	s.await(`player has entered the game`, 16)
	s.await(`leave player='\d+:loadbot \d+'`, 16)
	kills := slices.DeleteFunc(s.await(`kill killer='[-\d:]+(loadbot \d+)' victim='[-\d:]+(loadbot \d+)'`, 1),
		func(names []string) bool { return names[1] == names[2] })
	if len(kills) == 0 {
		t.Fatal("no bot killed another")
	}
	// The bots stop counting before they leave.
	r.Want("kills.count", 1, float64(len(kills)))
	t.Logf("the server logged %d kills", len(kills))
}

func TestInputMarginSetsTheQueueDelay(t *testing.T) {
	t.Parallel()
	s := startTeeworlds(t)
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		delay := func(settings ...string) float64 {
			return play(t, s.address, append(settings, "bots=4", "duration=3s", "warmup=1s", "join.over=0s")...).Figure("input_queue_delay.p50")
		}
		if usual, raised := delay(), delay("options.input_margin=50ms"); raised-usual < 32 || raised-usual > 48 {
			t.Errorf("the median went from %v ms to %v ms", usual, raised)
		}
	})
}

func TestAllJoinThroughHeavyLoss(t *testing.T) {
	t.Parallel()
	s := startTeeworlds(t, "password sesame")
	wantCleanPlay(t, play(t, s.address, "bots=16", "duration=7s", "network={rtt: 40ms, loss: 20%}", "options.password=sesame"), 16)
	s.await(`leave player=`, 16)
}

func TestRefusalsAreCountedInTheServersWords(t *testing.T) {
	t.Parallel()
	full, strict, locked := startTeeworlds(t, "sv_max_clients 2"), startTeeworlds(t, "sv_max_clients_per_ip 1"), startTeeworlds(t, "password sesame")
	small := startTeeworlds(t, "sv_player_slots 3")
	targets := fmt.Sprintf("[%q, %q, %q, %q]", full.address, strict.address, locked.address, small.address)
	r := play(t, targets, "bots=16", "bots_per_target=4", "duration=2s", "join.over=200ms")

	r.Want("bots_failed{cause=This server is full}.count", 2, 2)
	r.Want("bots_failed{cause=Only 1 players with the same IP are allowed}.count", 3, 3)
	r.Want("bots_failed{cause=Wrong password}.count", 4, 4)
	r.Want("bots_spectating.count", 1, 1)
	for _, hint := range []string{"raise sv_max_clients,", "raise sv_max_clients_per_ip", "set options.password", "raise sv_player_slots"} {
		r.WantNote(hint)
	}
	if !r.Has(result.LostBots) {
		t.Errorf("the verdict is %s: %v", r.Verdict, r.Reasons)
	}
}

func TestBotsFollowAMapChangeAndReportAKick(t *testing.T) {
	t.Parallel()
	s, command := startWithConsole(t)
	var administrator sync.WaitGroup
	defer administrator.Wait()
	administrator.Go(func() {
		for i, line := range []string{"sv_map ctf2", "kick 0 for a test"} {
			if s.watch(`player has entered the game`, 4*(i+1)) {
				time.Sleep(500 * time.Millisecond) // for the first snapshots
				command(line)
			}
		}
	})
	r := play(t, s.address, "bots=4", "duration=5s", "join.over=0s", "phases.last={from: 4s, until: 5s}")
	r.Want("snapshots_rejected{cause=checksum}.count", 0, 0)
	r.Want("snapshots{phase=last}.rate", 5, 30)
	if causes := r.Metrics["bots_dropped"].CausesByCount(); len(causes) != 1 || !strings.Contains(causes[0], "for a test") {
		t.Errorf("bots were dropped because of %q", causes)
	}
	r.Want("bots_dropped.count", 1, 1)
}

func TestDDNetHoldsSixtyFourBots(t *testing.T) {
	s := startDDNet(t)
	r := play(t, s.address, "bots=64", "duration=6s", "join.over=2s", "network=wifi")
	wantCleanPlay(t, r, 64)
	r.Want("snapshot_parts.max", 2, 64)
	r.Want("input_queue_delay.count", 64, 64*6*50)
	s.await(`player has entered the game`, 64)
	s.await(`leave player=`, 64)
}

func TestAStartedServerIsPlayedOnTheVirtualClockAndRepeats(t *testing.T) {
	t.Parallel()
	program := testenv.Program(t, "teeworlds-server", "/usr/games/teeworlds-server")
	var digests []string
	for range 2 {
		r := drivertest.Run(t, drivertest.WithStarter{Driver: teeworlds.Driver, Starter: exec.Driver}, "",
			"clock=virtual", "bots=16", "duration=10s", "network=wifi", "options.env=[HOME=.]", "dir="+t.TempDir(),
			fmt.Sprintf(`options.server=[%q, sv_register 0, bindaddr 127.0.0.1, "sv_port {port}", sv_map dm1, `+
				`sv_max_clients 64, sv_max_clients_per_ip 64, sv_player_slots 16]`, program))
		wantCleanPlay(t, r, 16)
		digests = append(digests, r.Digest)
	}
	if digests[0] == "" || digests[0] != digests[1] {
		t.Errorf("the digests are %q", digests)
	}
}

func TestPositionsAreCarriedForward(t *testing.T) {
	const swing = "behaviour={name: sequence, params: {steps: [{hold: [right, hook], for: 300ms..900ms}, {hold: [left, jump], for: 300ms..900ms}, {wait: 400ms}]}}"
	t.Parallel()
	var misses teeworlds.Misses
	drivertest.Run(t, misses.Driver(), "", "target="+startTeeworlds(t, "sv_map dm3").address, swing, "bots=12", "duration=6s", "network=broadband")
	if len(misses.Sent) < 100 {
		t.Fatalf("only %d states were sent", len(misses.Sent))
	}
	at := func(values []float64, percent int) float64 {
		return slices.Sorted(slices.Values(values))[len(values)*percent/100]
	}
	t.Logf("of %d states, the median and p90 are %.2f and %.2f tiles off as sent, and %.2f and %.2f carried forward",
		len(misses.Sent), at(misses.Sent, 50), at(misses.Sent, 90), at(misses.Reckoned, 50), at(misses.Reckoned, 90))
	// The server sends a state because something has changed, so a tick's worth of that is in each miss.
	if at(misses.Sent, 90) < 3 || at(misses.Reckoned, 90) > 1 {
		t.Error("want p90 over 3 tiles as sent, and within 1 carried forward")
	}
}
