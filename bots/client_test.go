package bots_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loadbot-project/loadbot/bots/internal/drivertest"
	"github.com/loadbot-project/loadbot/bots/internal/skate"
)

func skateFor(t *testing.T, settings ...string) drivertest.Result {
	t.Helper()
	usual := []string{"clock=virtual", "bots=4", "join.over=0s", "warmup=0s", "duration=10s", "behaviour=hold-keys", "network=perfect"}
	return drivertest.Run(t, skate.Driver{}, "", append(usual, settings...)...)
}

// servers has one that runs on when it starves, and one that waits.
var servers = []string{"options.waits=false", "options.waits=true"}

func TestRoundingIsNoCorrection(t *testing.T) {
	for _, server := range servers {
		for _, bare := range []string{"options.bare=false", "options.bare=true"} {
			r := skateFor(t, server, bare)
			r.Want("corrections.count", 0, 0)
			r.Want("resyncs.count", 0, 0)
			r.Want("snapshots.rate", 19, 21)
		}
		skateFor(t, server, "client.tolerance=0").Want("corrections.ratio", 0.5, 1)
	}
}

func TestRepeatsEndSoonAfterAPause(t *testing.T) {
	for _, server := range servers {
		for _, pacer := range []string{"fixed", "decay", "adaptive"} {
			for _, rtt := range []int{0, 40, 250} {
				t.Run(fmt.Sprintf("%s %s %dms", server, pacer, rtt), func(t *testing.T) {
					r := skateFor(t, server, "client.pacer="+pacer, fmt.Sprintf("network={rtt: %dms}", rtt),
						"client.pause={at: 4s, for: 1s}", "phases={pause: {from: 4s, until: 5s}, after: {from: 6s, until: 10s}}")
					r.Want("inputs_repeated{phase=pause}.ratio", 0.6, 1)
					r.Want("inputs_repeated{phase=after}.count", 0, 0)
					r.Want("corrections{phase=after}.count", 0, 0)
					r.Want("input_queue_delay{phase=after}.max", 0, 120)
					r.Want("corrections{cause=unexplained}.count", 0, 0)
					r.Want("resyncs.count", 4, 4)
				})
			}
		}
	}
}

func TestTheQueueIsShortAgainAfterAnOutage(t *testing.T) {
	for _, server := range servers {
		r := skateFor(t, server, "network={rtt: 60ms, events: [{from: 3s, until: 3.9s, loss: 100%}]}", "phases={after: {from: 6s, until: 10s}}")
		r.Want("corrections{cause=repeated_input}.count", 1, 200)
		r.Want("inputs_repeated{phase=after}.count", 0, 0)
		r.Want("input_queue_delay{phase=after}.max", 0, 150)
	}
}

func TestALongLinkIsFedFromTheStart(t *testing.T) {
	for _, server := range servers {
		r := skateFor(t, server, "network={rtt: 90ms}", "warmup=500ms")
		r.Want("inputs_repeated.count", 0, 0)
		r.Want("rtt.p50", 89, 92)
		r.Want("input_latency.p50", 100, 170)
	}
}

func TestAMissHasTheServersCauseOrNone(t *testing.T) {
	skateFor(t, "options.shove=300", "options.tells=true").Want("corrections{cause=shove}.count", 4, 4)
	r := skateFor(t, "options.shove=300")
	r.Want("corrections{cause=unexplained}.count", 4, 4)
	r.Want("corrections.count", 4, 4)
}

func TestABotGivesUpOnSilence(t *testing.T) {
	skateFor(t, "network={loss: 100%}", "join.timeout=1s").Want(`bots_failed.count`, 4, 4)
	skateFor(t, "network={events: [{from: 2s, until: 9s, loss: 100%}]}").Want(`bots_dropped.count`, 4, 4)
}

func TestKeysThatNeedAMissingFieldAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"client.buffer_decay=4":     "client.buffer_decay: it needs the field queued",
		"client.pacer=adaptive":     "client.pacer: it needs the field queued",
		"client.interpolation=50ms": "client.interpolation: it needs",
		"client.pacer=fixed":        "<nil>",
		"client.window=8":           "<nil>",
	} {
		_, err := drivertest.Prepare(skate.Driver{}, "", "options.bare=true", setting)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", setting, err, want)
		}
	}
}

func TestAStoryHasPositionsFromLook(t *testing.T) {
	drivertest.WantSnaps(t, drivertest.Tell(t, skate.Driver{}, "", "clock=virtual", "bots=2", "join.over=0s", "duration=5s", "behaviour=hold-keys",
		"network={rtt: 60ms, events: [{from: 2s, until: 2.9s, loss: 100%}]}"))
}
