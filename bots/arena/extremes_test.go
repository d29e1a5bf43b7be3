package arena

import (
	"math"
	"testing"
	"time"
)

// In these links a datagram may be overtaken by a hundred others.
func TestOvertakenDatagramsDoNotFlatterTheRoundTrip(t *testing.T) {
	fast := []string{"bots=2", "duration=4s", "warmup=1s", "server.tick=1ms", "client.window=400"}
	o := new(rig).play(t, plain, append(fast, "network={rtt: 300ms, jitter: 100ms}")...)
	o.within("rtt.mean", 290, 310)

	twice := new(rig).play(t, plain, append(fast, "network={rtt: 300ms, jitter: 100ms, down: {duplicate: 100%}}")...)
	twice.within("rtt.count", 1000, 2*3000/3*1.03)
}

func TestOvertakenSnapshotsDoNotHurryTheServersClock(t *testing.T) {
	var sum, samples time.Duration
	r := &rig{wrapBot: watching(func(c *client) {
		sum, samples = sum+c.clock.Now(c.inbound.arrived)-c.inbound.arrived, samples+1
	})}
	offset := func(network string) time.Duration {
		sum, samples = 0, 0
		r.play(t, plain, "bots=1", "duration=20s", "server.snapshot_every=1", network)
		return sum / samples
	}
	// The jitter begins after the join, so that the match starts at the same time.
	exact, jittery := offset("network={rtt: 200ms}"), offset("network={rtt: 200ms, events: [{from: 1s, jitter: 80ms}]}")
	if out := (jittery - exact).Abs(); out > time.Second/120 {
		t.Errorf("jitter put the estimate of the server's time out by %v", out)
	}
}

func TestRedundancyIsAsLargeAsAskedFor(t *testing.T) {
	new(rig).play(t, plain, "bots=1", "warmup=3s", "client.redundancy=100").is("input_window.min", 100)
}

func TestBotThatMayMakeNoMoreInputsStillSendsItsLast(t *testing.T) {
	o := new(rig).play(t, plain, "bots=1", "behaviour=idle", "duration=14s", "server.tick=1ms", "server.timeout=11s", "server.starved=wait",
		"phases.after={from: 13s, until: 14s}", "network={rtt: 10ms, events: [{from: 1s, until: 10s, direction: up, loss: 100%}]}").sound()
	o.within("inputs_run{phase=after}.count", 900, math.Inf(1))
}

func TestBotThatIsTurnedOutBeforeItsFirstSnapshotNeverJoined(t *testing.T) {
	o := new(rig).play(t, plain, "bots=1", "duration=2s", "server.timeout=10ms", "server.snapshot_every=128")
	o.is("bots_failed.count", 1)
	o.is("bots_joined.count", 0)
	o.is("bots_dropped.count", 0)
}

func TestDeniedHitCountsWhenItWasFired(t *testing.T) {
	o := (&rig{scripts: map[int]script{0: firing, 1: pressing("shield")}}).play(t, duel, "server.damage=false",
		"phases.dark={from: 8s, until: 10s}", "phases.after={from: 10s, until: 12s}",
		"network={rtt: 40ms, events: [{from: 8s, until: 10s, direction: down, loss: 100%}]}").sound()
	// The second shield goes up within the outage, and the bot hears of it afterwards.
	o.within("hits_denied{phase=dark,cause=mitigated}.count", 1, o.value("hits_predicted{phase=dark}.count"))
	o.is("hits_denied{phase=after}.count", 0)
}
