package netem_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestNoPacketIsQuickerThanTheLeastDelay(t *testing.T) {
	recording := writeFile(t, t.TempDir(), "rtt.csv", "rtt_ms\n90\n24\n150\n")
	for spec, want := range map[string]time.Duration{
		"perfect":                     0,
		"{delay: 40ms}":               40 * ms,
		"{delay: 40ms, jitter: 10ms}": 30 * ms,
		"{delay: 5ms, jitter: 10ms}":  0,
		"{delay: 40ms, reorder: 1%}":  0,
		"{delay: 40ms, extra_delay: 5ms, jitter: 5ms, distribution: normal}":                                 25 * ms,
		"{delay: 40ms, jitter: 6ms, distribution: heavy}":                                                    36 * ms,
		"{delay: 40ms, events: [{from: 1s, until: 9s, delay: 20ms}, {from: 5s, until: 12s, jitter: 8ms}]}":   12 * ms,
		"{delay: 40ms, jitter: 5ms, events: [{every: 2s, for: 1s, distribution: normal, extra_delay: 1ms}]}": 20 * ms,
		fmt.Sprintf("{recording: %q, delay: 3ms}", recording):                                                15 * ms,
	} {
		link := uplink(t, spec)
		least := millis(link.LeastDelay())
		near(t, spec+": the least delay", least, millis(want), 0.001)
		if quickest := slices.Min(send(link, 2000, 32, tick).delays()); quickest < least {
			t.Errorf("%s: a packet took %v ms, and the least delay is %v ms", spec, quickest, least)
		}
	}
}
