package netem_test

import (
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

func TestOutageRepeatsInItsDirectionAndTime(t *testing.T) {
	up, down := parse(t, "{events: [{from: 5s, until: 15s, every: 500ms, for: 4 ticks, direction: up, loss: 100%}]}").Links(1)
	for i, fate := range send(&up, 20_000, 32, ms).fates {
		if want := i >= 5000 && i < 15_000 && i%500 <= 66; (fate.Drop == netem.Outage) != want {
			t.Fatalf("at %d ms: %+v", i, fate)
		}
	}
	near(t, "loss on the downlink", send(&down, 20_000, 32, ms).share(dropped), 0, 0)
}

func TestSpikesAddUpAndOtherSettingsReplace(t *testing.T) {
	link := uplink(t, `{delay: 10ms, events: [{from: 1s, until: 3s, extra_delay: 100ms},
		{from: 2s, for: 2s, extra_delay: 5ms}, {from: 3s, for: 2s, rtt: 80ms}]}`)
	if got, want := send(link, 6, 32, time.Second).delays(), []float64{10, 110, 115, 45, 40, 10}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnEventLeavesTheWeatherAfterItAlone(t *testing.T) {
	calm := send(uplink(t, "{loss: 20%, burst: 30}"), 3000, 32, ms)
	stormy := send(uplink(t, "{loss: 20%, burst: 30, events: [{every: 100ms, for: 50ms, loss: 70%}]}"), 3000, 32, ms)
	for i := range calm.fates {
		if i%100 >= 50 && calm.fates[i] != stormy.fates[i] {
			t.Fatalf("packet %d differs", i)
		}
	}
}

func TestStaggeredEventsHitClientsAtTheirOwnMoments(t *testing.T) {
	const clients = 2000
	n := parse(t, "{events: [{every: 1s, for: 100ms, stagger: true, loss: 100%}]}")
	hitFirst := 0.0
	for seed := range uint64(clients) {
		up, down := n.Links(seed)
		s := send(&up, 100, 32, 10*ms)
		if s.share(dropped) != 0.1 || !slices.Equal(s.fates, send(&down, 100, 32, 10*ms).fates) {
			t.Fatalf("client %d must lose a tenth, at the same time each way", seed)
		}
		if dropped(s.fates[0]) {
			hitFirst++
		}
	}
	near(t, "clients hit at the start", hitFirst/clients, 0.1, binomial(0.1, clients))
}

func TestSpansListEventsInOrder(t *testing.T) {
	n := parse(t, `{events: [{from: 4s, every: 3s, for: 1s, direction: up, loss: 100%}, {from: 5s, extra_delay: 40ms},
		{every: 2ms, for: 1ms, jitter: 1ms}, {every: 1s, for: 1ms, stagger: true, loss: 1%}, {from: 1m, loss: 2%}]}`)
	want := []netem.Span{
		{From: 0, Until: 7500 * ms, Label: "jitter 1ms, every 2ms"},
		{From: 4000 * ms, Until: 5000 * ms, Label: "up: loss 100%"},
		{From: 5000 * ms, Until: 7500 * ms, Label: "extra_delay 40ms"},
		{From: 7000 * ms, Until: 7500 * ms, Label: "up: loss 100%"},
	}
	if got := n.Spans(7500 * ms); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	mentions(t, n.Warnings(7500*ms), `"loss 2%" begins at 1m, but the run ends at 7.5s`)
}

func TestRebindsComeAtEachBeginning(t *testing.T) {
	rebinds := func(link netem.Link) (times []time.Duration) {
		for at := link.NextRebind(0); at < time.Hour; at = link.NextRebind(at + 1) {
			times = append(times, at/time.Second)
		}
		return times
	}
	n := parse(t, "{events: [{from: 3s, for: 1s, loss: 100%, rebind: true}, {from: 10s, every: 5s, until: 20s, rebind: true}]}")
	if up, _ := n.Links(1); !slices.Equal(rebinds(up), []time.Duration{3, 10, 15}) {
		t.Errorf("rebinds at %d", rebinds(up))
	}
	if up, _ := n.Postponed(time.Minute).Links(1); !slices.Equal(rebinds(up), []time.Duration{63, 70, 75}) || dropped(up.Send(3*time.Second, 32)) {
		t.Errorf("a minute later, rebinds at %d", rebinds(up))
	}
	firsts := map[time.Duration]bool{}
	for seed := range uint64(100) {
		up, _ := parse(t, "{events: [{every: 5s, until: 10s, stagger: true, rebind: true}]}").Links(seed)
		times := rebinds(up)
		firsts[times[0]] = true
		if len(times) != 2 || times[1] != times[0]+5 {
			t.Fatalf("client %d rebinds at %d", seed, times)
		}
	}
	if len(firsts) != 5 {
		t.Errorf("staggered rebinds fall in the seconds %v", firsts)
	}
	refused(t, "{events: [{every: 1ms, rebind: true}]}", "100ms apart at least")
	refused(t, "{rebind: true}", "belongs in an item of events")
}
