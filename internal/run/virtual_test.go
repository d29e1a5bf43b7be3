package run

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestTheLinksAreTheConfiguredOnes(t *testing.T) {
	res := ran(t, prepared(t, &echo{}, virtualEcho+`
duration: 10s
groups:
  near: {bots: 5, network: {rtt: 20ms}}
  far: {bots: 20, network: {rtt: 200ms, up: {loss: 10%}}}
`), Options{})
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "bots_joined.count == 25", "rtt{group=near}.min == 20ms", "rtt{group=near}.max == 20ms",
		"rtt{group=far}.mean == 200ms", "packets_dropped{group=near}.count == 0", "packets_dropped{cause=machine}.count == 0")
	lost := value(t, res, "packets_dropped{group=far,cause=model}.count") / value(t, res, "packets_up{group=far}.count")
	if lost < 0.09 || lost > 0.11 {
		t.Errorf("%.3f of the packets were lost, want 0.1", lost)
	}
}

func TestEveryPacketIsAccountedFor(t *testing.T) {
	for _, transport := range []string{"direct", "vnet"} {
		s := prepared(t, &echo{}, virtualEcho+"bots: 12\nduration: 3s\nnetwork: {rtt: 80ms, jitter: 30ms, loss: 10%, duplicate: 10%}",
			"transport="+transport).newSession(Options{})
		res, err := s.run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		expectVerdict(t, res, result.Pass, "")
		expect(t, res, "packets_up.count > 0", "packets_dropped{cause=machine}.count == 0")
		if faults := s.faults(engine.Outcome{Unbalanced: true}); len(faults) != 1 {
			t.Errorf("a packet that vanished gives the faults %q, want one", faults)
		}
	}
}

func TestWarmupAndPhasesCutTheFigures(t *testing.T) {
	res := ran(t, prepared(t, &echo{}, virtualEcho+`
bots: 10
duration: 10s
warmup: 4s
server: {tick: 20ms}
network: {rtt: 20ms, events: [{from: 2s, until: 3s, rtt: 300ms}, {from: 6s, until: 8s, rtt: 100ms}]}
phases:
  slow: {from: 6500ms, until: 7500ms}
`), Options{})
	expect(t, res, "inputs_sent.count == 3000", "inputs_sent.rate == 50", "inputs_sent{phase=slow}.count == 500",
		"rtt.max == 100ms", "rtt{phase=slow}.min == 100ms", "bots_joined.count == 10")
	if len(res.Events) != 2 {
		t.Errorf("the result shows the events %v, want two", res.Events)
	}
}

func TestBotsJoinStayAndRejoin(t *testing.T) {
	res := ran(t, prepared(t, &echo{}, virtualEcho+`
duration: 10s
network: {rtt: 10ms}
groups:
  ramp: {bots: 40, join: {after: 2s, over: 4s}}
  visit: {bots: 6, join: {over: 0s}, stay: 1s}
  churn: {bots: 6, join: {over: 0s}, stay: 3s, rejoin: true}
  never: {bots: 3, join: {after: 9s, over: 3s}}
`), Options{})
	expectVerdict(t, res, result.Pass, "")
	expect(t, res, "bots_joined{group=visit}.count == 6", "bots_joined{group=churn}.count == 24", "bots_started{group=never}.count == 1")
	for second, want := range []float64{12, 6, 11, 21, 31, 41, 46, 46, 46, 47} {
		if got := res.Timeline[second].Bots; got < want-1 || got > want+1 {
			t.Errorf("%.1f bots played in second %d, want about %v", got, second, want)
		}
	}
}

func TestLostBotsFailTheRun(t *testing.T) {
	const profile = virtualEcho + "bots: 3\nduration: 4s\n"
	for name, c := range map[string]struct {
		game            *echo
		network, reason string
	}{
		"never in":               {&echo{}, "{loss: 100%}", "3 of 3 bots failed to join: no answer"},
		"in the last second":     {&echo{}, "{events: [{from: 3500ms, loss: 100%}]}", "3 of 3 bots lost the connection: timed out"},
		"no join time-out":       {&echo{stubborn: true}, "{loss: 100%}", "failed to join: the driver ignored its time-out"},
		"no time-out on leaving": {&echo{stubborn: true}, "{events: [{from: 2s, loss: 100%}]}", "lost the connection: the driver ignored its time-out"},
	} {
		t.Run(name, func(t *testing.T) {
			expectVerdict(t, ran(t, prepared(t, c.game, profile+"network: "+c.network), Options{}), result.Fail, c.reason)
		})
	}
}

func TestAStuckDriverEndsTheRun(t *testing.T) {
	res, err := prepared(t, &echo{stuck: true}, virtualEcho+"bots: 1").Run(t.Context(), Options{})
	expectError(t, err, "driver echo is stuck", "Deadline must move on")
	expectVerdict(t, res, result.Invalid, "is stuck")
}

func TestAStoppedVirtualRunKeepsItsFigures(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	game := &echo{frame: func(_ int, now time.Duration) {
		if now > 2500*time.Millisecond {
			stop()
		}
	}}
	res := ranUntil(ctx, t, prepared(t, game, virtualEcho+"bots: 12\nduration: 1h\nwarmup: 1s\nserver: {tick: 20ms}"), Options{})
	seconds := int(res.Run.Elapsed.Float()) // the end of a round, which a slow machine keeps shorter
	if seconds != 3 && seconds != 4 {
		t.Errorf("the run went on for %d s", seconds)
	}
	expectVerdict(t, res, result.Invalid, fmt.Sprintf("stopped after %ds", seconds))
	expect(t, res, fmt.Sprint("inputs_sent.count == ", 12*50*(seconds-1)), "inputs_sent.rate == 50", "bots_dropped.count == 0")
	if !res.Partial || game.openMatches.Load() != 0 {
		t.Errorf("partial is %t with %d matches open, want true and 0", res.Partial, game.openMatches.Load())
	}
}

func TestASteadyTickAllocatesNothing(t *testing.T) {
	allocations := func(duration string) float64 {
		// Runs this long have timelines of the same size, so only the ticks differ.
		test := prepared(t, &echo{}, virtualEcho+"bots: 12\nserver: {tick: 50ms}\nnetwork: {rtt: 200ms}\nduration: "+duration)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		ran(t, test, Options{Workers: 1})
		runtime.ReadMemStats(&after)
		return float64(after.Mallocs - before.Mallocs)
	}
	const extraTicks = 12 * 20 * 3 * 180
	if each := (allocations("720s") - allocations("180s")) / extraTicks; each > 0.01 {
		t.Errorf("a bot's tick makes %.3f allocations, want none", each)
	}
}

func TestPrepareRefusesWhatCannotRun(t *testing.T) {
	bare := func(game driver.Game) driver.Driver { return renamed{&echo{}, game} }
	for _, c := range []struct {
		driver        driver.Driver
		profile, want string
	}{
		{&echo{}, "driver: ecko", `1: unknown driver "ecko": did you mean "echo"?`},
		{&echo{}, virtualEcho + "thresholds: [rt.p99 < 1ms, bot_lateness.max < 1ms]", "rtt\nvirtual clock"},
		{&echo{}, "driver: echo\nbehaviour: hold-key", "hold-keys"},
		{bare(struct{ driver.Game }{&echo{}}), realEcho, "has no server to play on: name one with --target"},
		{&echo{}, virtualEcho + "transport: udp", "needs the real clock for the udp transport"},
	} {
		_, err := Prepare(load(t, c.profile), []driver.Driver{c.driver})
		expectError(t, err, strings.Split(c.want, "\n")...)
	}
}

// A renamed driver brings another game under echo's name.
type renamed struct {
	*echo
	game driver.Game
}

func (r renamed) Prepare(s driver.Settings) (driver.Game, error) {
	_, err := r.echo.Prepare(s)
	return r.game, err
}

func TestTheArenaDropsABotWhoseAddressChanges(t *testing.T) {
	for _, transport := range []string{"direct", "vnet"} {
		res := ran(t, prepared(t, arena(), "clock: virtual\nbots: 4\nduration: 8s\nnetwork: {rtt: 40ms, events: [{from: 1s, rebind: true}]}", "transport="+transport), Options{})
		expect(t, res, "bots_dropped.count == 4", "packets_dropped{cause=machine}.count == 0", "packets_dropped{cause=model}.count > 300")
		if told := strings.Join(res.Notes, "\n"); !strings.Contains(told, "address changed in a rebind") {
			t.Errorf("over %s, no hint names the rebind", transport)
		}
	}
}
