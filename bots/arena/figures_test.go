package arena

import (
	"math"
	"testing"
)

const plain = `
bots: 12
duration: 10s
behaviour: hold-keys
server: {map: open}
`

const tickMs = 1000.0 / 60

func TestPerfectLinkRepeatsAndCorrectsNothing(t *testing.T) {
	for _, tick := range []string{"60Hz", "16ms", "7ms", "128Hz", "20Hz"} {
		o := new(rig).play(t, plain, "duration=4s", "network=perfect", "server.tick="+tick).sound()
		o.is("inputs_repeated.count", 0)
		o.is("corrections.count", 0)
		o.is("input_queue_depth.p50", 1)
		o.is("bots_joined.count", 12)
	}
}

func TestMinBufferAddsItsTicksToTheQueueDelay(t *testing.T) {
	median := func(buffer string) float64 {
		return new(rig).play(t, plain, "network=perfect", "client.min_buffer="+buffer).value("input_queue_delay.p50")
	}
	if added := median("4") - median("1"); math.Abs(added-3*tickMs) > 0.2 {
		t.Errorf("3 more buffered inputs added %.2f ms, want %.2f", added, 3*tickMs)
	}
}

func TestRoundTripIsTheLinks(t *testing.T) {
	o := new(rig).play(t, plain, "network={rtt: 80ms}")
	o.within("rtt.min", 79.9, 80.1)
	o.within("rtt.max", 79.9, 80.1)

	// Which datagram a snapshot echoes must not depend on how slow it was.
	jittery := new(rig).play(t, plain, "bots=48", "network={rtt: 250ms, jitter: 25ms, loss: 2%}")
	jittery.within("rtt.mean", 249.3, 250.7)
}

func TestWindowHidesTheLossThatSingleInputsShow(t *testing.T) {
	lossy := []string{"duration=20s", "network={rtt: 40ms, loss: 10%}"}
	single := new(rig).play(t, plain, append(lossy, "client.redundancy=1")...).sound()
	single.within("inputs_lost.ratio", 0.09, 0.11)
	single.is("input_window.p90", 1)
	sent := single.value("packets_up.count") + single.value("packets_down.count")
	if loss := single.value("packets_dropped.count") / sent; math.Abs(loss-0.1) > 0.005 {
		t.Errorf("%.3f of the packets were dropped, want 0.1", loss)
	}
	new(rig).play(t, plain, lossy...).sound().within("inputs_lost.ratio", 0, 0.001)
}

func TestInputRunsHalfARoundTripAndABufferedTickAfterItIsTaken(t *testing.T) {
	o := new(rig).play(t, plain, "bots=48", "warmup=3s", "server.tick=16ms", "network={rtt: 160ms}").sound()
	o.within("input_lead.min", 96, 113)
	o.within("input_lead.max", 96, 113)
	// With no jitter and no loss, an input takes 80 ms and then waits.
	o.within("input_queue_delay.min", 96-80, 113-80)
	o.within("input_queue_delay.max", 96-80, 113-80)
}

func TestSlowRendererRunsSeveralStepsAFrame(t *testing.T) {
	o := new(rig).play(t, plain, "network=perfect", "client.render_rate=30Hz", "client.min_buffer=2").sound()
	if perPacket := o.value("inputs_sent.count") / o.value("input_size.count"); math.Abs(perPacket-2) > 0.02 {
		t.Errorf("a frame made %.3f inputs, want 2", perPacket)
	}
	o.is("inputs_repeated.count", 0)
}

func TestMaxQueueBoundsTheQueue(t *testing.T) {
	o := new(rig).play(t, plain, "network=perfect", "client.pacer=fixed", "client.clock_drift=10000ppm", "server.max_queue=4").sound()
	o.is("input_queue_depth.max", 3)
	o.within("inputs_discarded.count", 1, math.Inf(1))
}

func TestCorruptDatagramsAreDroppedByBothSides(t *testing.T) {
	o := new(rig).play(t, plain, "behaviour=masher", "network={rtt: 40ms, corrupt: 10%}").sound()
	if share := o.value("packets_rejected{cause=corrupt}.count") / o.value("packets_down.count"); math.Abs(share-0.1) > 0.02 {
		t.Errorf("bots rejected %.3f of their packets, want 0.1", share)
	}
}

func TestLargeWindowFeedsOnItselfOnASlowUplink(t *testing.T) {
	const slow = `
bots: 2
duration: 30s
warmup: 20s
behaviour: masher
server: {map: open, starved: wait, max_queue: 1024}
client: {pacer: fixed}
network:
  rtt: 60ms
  up: {rate: 96kbit}
  events: [{from: 5s, for: 1s, direction: down, loss: 100%}]
`
	capped := new(rig).play(t, slow, "client.window=12")
	capped.within("input_latency.p99", 0, 250)
	capped.within("input_window.max", 1, 12)

	// The outage is 14 s past, and the link has not recovered.
	large := new(rig).play(t, slow, "client.window=1000")
	large.within("input_window.p50", 60, 1000)
	large.within("input_size.p50", 4*capped.value("input_size.p50"), 1200)
	large.within("input_latency.p50", 1000, math.Inf(1))
}

func TestSkirmishSnapshotsAreSmall(t *testing.T) {
	o := new(rig).play(t, "bots: 12\nduration: 30s").sound()
	o.within("snapshot_size.mean", 50, 250)
}

func TestLargeMatchesFitTheirDatagrams(t *testing.T) {
	for _, size := range []string{"64", "120"} {
		var held bool
		r := &rig{wrapBot: watching(func(c *client) { held = held || c.scene.newest().Held != [4]uint64{} })}
		o := r.play(t, "duration: 4s\nnetwork: bad", "bots="+size, "server.match_size="+size).sound()
		o.within("snapshot_size.max", 500, 1200)
		o.is("packets_rejected{cause=malformed}.count", 0)
		if size == "120" && !held {
			t.Error("a match of 120 held no entity over")
		}
	}
}
