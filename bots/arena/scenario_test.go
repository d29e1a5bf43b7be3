package arena

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// calm is six bots, each at its own phase of the tick, on a clean link.
const calm = `
bots: 6
duration: 20s
behaviour: hold-keys
network: {rtt: 40ms}
server: {map: open}
`

const settling = 8

// bothPacers runs a scenario under each pacer that dilates.
func bothPacers(t *testing.T, scenario func(t tester, pacer string)) {
	t.Helper()
	for _, pacer := range []string{"decay", "adaptive"} {
		t.Run(pacer, func(t *testing.T) { scenario(t, "client.pacer="+pacer) })
	}
}

// settled checks every whole second of every bot, from one second until another.
func (r *rig) settled(t tester, from, until int, minBuffer float64) {
	t.Helper()
	for _, d := range r.diaries {
		if resyncs := d.totals[metric.Resyncs]; resyncs > 2 {
			t.Errorf("bot %d resynced %d times, want at most 2", d.bot, resyncs)
		}
		if at, why := d.unsettled(from, until, minBuffer); why != "" {
			t.Errorf("bot %d at %d s: %s", d.bot, at, why)
		}
	}
}

// unsettled returns the first second with a repeat, or with a mean depth over
// a tick from minBuffer, which may be NaN for any depth.
func (d *diary) unsettled(from, until int, minBuffer float64) (at int, why string) {
	for at = from; at < until; at++ {
		s := d.at(time.Duration(at) * time.Second)
		switch depth := float64(s.depths) / float64(s.ticks); {
		case s.ticks == 0:
			return at, "no ticks"
		case s.repeats > 0:
			return at, fmt.Sprint(s.repeats, " repeats")
		case math.Abs(depth-minBuffer) > 1:
			return at, fmt.Sprintf("a mean depth of %.2f", depth)
		}
	}
	return 0, ""
}

// wrappingSoon makes ticks and input numbers pass 2^16 within a run's first seconds.
func wrappingSoon(r *rig) *rig {
	r.onBot = func(config *driver.BotConfig) { config.Seed = config.Seed&^0xffff | 0xffff - 200 }
	r.onMatch = func(config *driver.MatchConfig) { config.Seed = 1<<16 - 4096 - 300 }
	return r
}

func TestTicksNumbersAndStampsWrap(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		var tick, seq int64
		r := wrappingSoon(&rig{wrapBot: watching(func(c *client) { tick, seq = c.inbound.tick, c.predictor.Newest() })})
		// Stamps wrap for the third time at 12,884.9 s.
		o := r.play(t, calm, pacer, "join.after=12880s", "duration=12895s").sound()
		r.settled(t, 12882, 12894, 1)
		o.within("rtt.max", 39.9, 40.1)
		o.is("corrections.count", 0)
		if tick < 1<<16 || tick > 1<<16+900 || seq < 1<<16 || seq > 1<<16+900 {
			t.Errorf("the run ended at tick %d and input %d, so it crossed no wrap", tick, seq)
		}
	})
}

func TestBotRecoversFromAPause(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		for _, pause := range []time.Duration{500 * time.Millisecond, 3 * time.Second} {
			r := new(rig)
			o := r.play(t, calm, pacer, fmt.Sprintf("client.pause={at: %v, for: %v}", 5*time.Second-pause, pause)).sound()
			o.is("resyncs.count", 6)
			r.settled(t, 5+settling, 19, 1)
		}
	})
}

func TestBotsRecoverFromAServerStall(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		r := &rig{stallFrom: 3 * time.Second, stallUntil: 4 * time.Second}
		r.play(t, calm, pacer).sound().within("snapshot_gap.max", 1000, 1100)
		r.settled(t, 4+settling, 19, 1)
	})
}

func TestSlowRendererNeverSpirals(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		r := new(rig)
		o := r.play(t, calm, pacer, "client.render_rate=10Hz", "client.min_buffer=6").sound()
		r.settled(t, 1+settling, 19, math.NaN())
		o.within("input_window.max", 6, 24)
	})
}

func TestRoundTripStepsUpAndBack(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		r := new(rig)
		o := r.play(t, calm, pacer, "duration=37s", "phases.after={from: 28s, until: 37s}", "phases.before={from: 2s, until: 4s}",
			"network={rtt: 40ms, events: [{from: 4s, until: 20s, rtt: 300ms}]}").sound()
		r.settled(t, 4+settling, 19, 1)
		r.settled(t, 20+settling, 36, 1)
		before := o.value("input_latency{phase=before}.mean")
		o.within("input_latency{phase=after}.mean", before-tickMs, before+tickMs)
	})
}

const hiccup = "client.pause={at: 3s, for: 50ms}"

func TestHiccupSettlesAtAnyUsualRoundTrip(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		for _, network := range []string{"network=perfect", "network={rtt: 500ms}"} {
			r := new(rig)
			r.play(t, calm, pacer, hiccup, network).sound().within("inputs_repeated.count", 1, math.Inf(1))
			r.settled(t, 3+settling, 19, 1)
		}
	})
}

// The figures are those of docs/arena/pacers.md.
func TestSettlingAtLongRoundTrips(t *testing.T) {
	const (
		never  = -1
		slowed = "network={rtt: 900ms, events: [{from: 3s, direction: up, extra_delay: 50ms}]}"
	)
	secondsToSettle := func(settings ...string) (seconds int) {
		r := new(rig)
		r.play(t, calm, append(settings, "bots=2", "duration=120s")...).sound()
		for _, d := range r.diaries {
			for at, why := d.unsettled(3, 119, 1); why != ""; at, why = d.unsettled(at+1, 119, 1) {
				seconds = max(seconds, at+1-3)
			}
		}
		if seconds > 100 {
			return never
		}
		r.settled(t, 3+seconds, 119, 1)
		return seconds
	}
	for pacer, want := range map[string][2]int{
		"client.max_dilation=5%": {never, never},
		"client.max_dilation=2%": {1, 8},
		"client.max_dilation=1%": {1, 4},
		"client.pacer=adaptive":  {1, 2},
	} {
		if got := [2]int{secondsToSettle(pacer, "network={rtt: 900ms}", hiccup), secondsToSettle(pacer, slowed)}; got != want {
			t.Errorf("with %s, a hiccup and a slower uplink settle in %v s, want %v", pacer, got, want)
		}
	}
	if at600, at700 := secondsToSettle("network={rtt: 600ms}", hiccup), secondsToSettle("network={rtt: 700ms}", hiccup); at600 == never || at700 != never {
		t.Errorf("decay settles in %d s at 600 ms and in %d s at 700 ms, but should oscillate only from 700 ms", at600, at700)
	}
}

// driftFor runs a fast and a slow clock, and checks the bots' idea of the server's.
func driftFor(t *testing.T, seconds int, drift string) {
	t.Helper()
	bothPacers(t, func(t tester, pacer string) {
		for _, sign := range []string{"", "-"} {
			r := new(rig)
			var worst, origin time.Duration
			r.wrapBot = watching(func(c *client) {
				// The link takes 20 ms, so the first snapshot tells when tick 0 was.
				if origin == 0 {
					origin = c.inbound.arrived - 20*time.Millisecond - time.Duration(c.inbound.tick)*c.rules.Tick
				}
				worst = max(worst, (c.clock.Now(c.inbound.arrived) - (c.inbound.arrived - origin)).Abs())
			})
			o := r.play(t, calm, pacer, "bots=1", fmt.Sprintf("duration=%ds", seconds), "client.clock_drift="+sign+drift).sound()
			o.is("resyncs.count", 0)
			o.within("dilation.max", 0.1, 5)
			r.settled(t, settling, seconds-1, 1)
			if worst > time.Second/60 {
				t.Errorf("the bot's estimate of the server's time was out by %v", worst)
			}
		}
	})
}

func TestClocksDriftForMinutes(t *testing.T) { driftFor(t, 200, "200ppm") }

func TestPerfectLinkNeverStarvesAtAnyPhase(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		// Frames fall at random in the tick, so each bot has another phase.
		r := new(rig)
		o := r.play(t, calm, pacer, "bots=96", "duration=4s", "network=perfect").sound()
		o.is("inputs_repeated.count", 0)
		o.within("input_queue_delay.min", tickMs, tickMs+1)
		o.within("input_queue_delay.max", 2*tickMs-1, 2*tickMs+0.1)

		// Frames on the very nanosecond of the tick, and on either side, are the edge.
		for offset := time.Duration(-1); offset <= 1; offset++ {
			aligned := &rig{wrapBot: func(b *bot) driver.Bot { return &inStep{bot: b, offset: offset} }}
			aligned.onMatch = func(config *driver.MatchConfig) { config.Start = 0 }
			o := aligned.play(t, calm, pacer, "bots=1", "duration=4s", "network=perfect", "server.tick=16ms").sound()
			o.is("inputs_repeated.count", 0)
		}
	})
}

// inStep is a bot whose frames are put off until the server's next tick, give or take.
type inStep struct {
	*bot
	offset time.Duration
}

func (b *inStep) Deadline() time.Duration {
	const tick = 16 * time.Millisecond
	return (b.bot.Deadline()+tick)/tick*tick + b.offset
}

func TestDreadfulLinkDropsNobody(t *testing.T) {
	bothPacers(t, func(t tester, pacer string) {
		o := new(rig).play(t, "bots: 12\nduration: 30s\njoin: {timeout: 20s}", pacer,
			"network={delay: 1s, jitter: 100ms, loss: 25%, duplicate: 25%}").sound()
		o.is("bots_joined.count", 12)
		o.within("corrections.count", 1, math.Inf(1))
	})
}
