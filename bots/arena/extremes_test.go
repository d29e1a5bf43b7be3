package arena

import (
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
