//go:build unix

package e2e

import (
	"math"
	"net"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

const lossy = "--set network.rtt=40ms --set network.jitter=5ms --set network.loss=10%"

func TestBotsAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t, "--json")
		bots := s.play("--bots 24", lossy)
		// Ending it from the server's side leaves out only the last few ticks, which are like any others.
		s.reaches("inputs_run_total", 3000)
		own := s.stop().result()
		wantAgreement(t, bots.wait(exitFail, exitInvalid).result(), own, 0.1, 10)
	})
}

// wantAgreement compares what the journal told the bots with what the server
// saw. The server's last ticks reach no bot, which may make for a difference of
// the given share, or of so many repeats.
func wantAgreement(tb testing.TB, bots, server document, share, unseenRepeats float64) {
	tb.Helper()
	const delay, repeats = "input_queue_delay", "inputs_repeated"
	b, s := bots.Metrics, server.Metrics
	for _, figure := range []struct {
		name                string
		bots, server, least float64
	}{
		{delay + ".count", b[delay].Count, s[delay].Count, 0},
		{delay + ".mean", b[delay].Mean, s[delay].Mean, 0},
		{delay + ".p50", b[delay].P50, s[delay].P50, 1},
		{delay + ".p90", b[delay].P90, s[delay].P90, 1},
		{delay + ".p99", b[delay].P99, s[delay].P99, 1},
		{repeats + ".count", b[repeats].Count, s[repeats].Count, unseenRepeats},
		{"inputs_late.count", b["inputs_late"].Count, s["inputs_late"].Count, 10},
	} {
		tb.Logf("%s: bots %v, server %v", figure.name, figure.bots, figure.server)
		if figure.bots == 0 || math.Abs(figure.bots-figure.server) > max(share*figure.server, figure.least) {
			tb.Errorf("%s is %v by the bots and %v by the server", figure.name, figure.bots, figure.server)
		}
	}
}

func TestSIGTERMSaysGoodbyeAndPrintsTheFigures(t *testing.T) {
	t.Parallel()
	s := serve(t, "--out out")
	bots := s.play("--bots 13 --metrics :0")
	bots.reaches("bots_playing", 13)
	if matches := s.live("matches"); matches != 2 {
		t.Errorf("13 players are in %v matches, want 2", matches)
	}
	s.stop().says(`tick_time +\d`)
	if own := s.saved(); own.Verdict != "unjudged" || own.Metrics["bots_joined"].Count != 13 {
		t.Errorf("the server saved the verdict %s and %v players", own.Verdict, own.Metrics["bots_joined"].Count)
	}
	dropped := bots.wait(exitFail, exitInvalid).result().Metrics["bots_dropped"]
	if dropped.Count != 13 || dropped.Causes["timed out"] > 0 {
		t.Errorf("the bots were dropped for %v, want 13 that heard a goodbye", dropped.Causes)
	}
}

func TestFullServerSaysSoAndFreesItsSeats(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t, "--set server.max_players=4 --set server.match_size=2")
		bots := s.play("--bots 6 --duration 1500ms").wait(exitFail, exitInvalid).result()
		if joined, failed := bots.Metrics["bots_joined"].Count, bots.Metrics["bots_failed"].Count; joined != 4 || failed != 2 {
			t.Errorf("%v bots joined and %v failed, want 4 and 2", joined, failed)
		}
		if reasons := strings.Join(bots.Reasons, "\n"); !strings.Contains(reasons, "full") {
			t.Errorf("the reasons do not say that the server was full:\n%s", reasons)
		}
		if players, matches := s.live("players"), s.live("matches"); players != 0 || matches != 0 {
			t.Errorf("%v players and %v matches are left", players, matches)
		}
		if n := s.live(rejected("no_seat")); n > 0 {
			t.Errorf("%v copies of goodbyes were rejected", n)
		}
	})
}

func TestServeJudgesItsOwnFigures(t *testing.T) {
	t.Parallel()
	// The profile is for the virtual clock and has rules of its own, and neither matters.
	if warnings := start(t, "serve storm --listen :0 --duration 100ms").wait(0).stderr.String(); warnings != "" {
		t.Errorf("serve warns: %s", warnings)
	}
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		s := serve(t, "--duration 2s --set server.timeout=200ms --threshold bots_joined.count==0")
		s.join()
		s.wait(exitFail).says("1 of 1 bots lost the connection: timed out")
		s.says("✗ bots_joined.count")
	})
}

func TestServeRefusesBadInput(t *testing.T) {
	t.Parallel()
	for flags, message := range map[string]string{
		"--threshold rtt.p99<1ms":  "--threshold: .*rtt",
		"--duration 30":            "--duration 30: .*30s",
		"--listen localhost":       "--listen: .*no port",
		"--driver teeworlds":       "teeworlds brings no server",
		"--set server.map=nowhere": "server.map",
	} {
		start(t, "serve --listen :0", flags).wait(2).says(message)
	}
}

func TestPortInUseSaysSo(t *testing.T) {
	t.Parallel()
	s := serve(t)
	metrics := s.says(`metrics at http://(\S+)/`)
	for flags, address := range map[string]string{
		"--listen " + s.address:            s.address,
		"--listen :0 --metrics " + metrics: metrics,
		"--listen :0 --pprof " + metrics:   metrics,
	} {
		start(t, "serve", flags).wait(1).says(address + ": the port is in use")
	}
}

func TestTargetsByNameAndIPv6(t *testing.T) {
	t.Parallel()
	testenv.Undisturbed(t, func(t *testenv.Attempt) {
		conn, err := net.ListenPacket("udp", "[::1]:0")
		if err != nil {
			t.Skip("this machine has no IPv6 loopback")
		}
		conn.Close()
		byAddress, byName := serve(t, "--listen [::1]:0"), serve(t)
		byAddress.play("--bots 2 --duration 1s --target", strings.Replace(byName.address, "127.0.0.1", "localhost", 1)).wait(0, exitInvalid)
		for _, s := range []served{byAddress, byName} {
			if joined := s.live("bots_joined_total"); joined != 1 {
				t.Errorf("%v bots joined %s, want 1", joined, s.address)
			}
		}
	})
}
