package netem

import (
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// Warnings says where a run of the given duration will differ from what the
// user may expect. A duration of 0 is a run with no set end.
func (n *Network) Warnings(duration time.Duration) []string {
	warnings := slices.Concat(n.warnings, n.recordingWarnings(duration), n.idleSettings(), n.unkeptSettings())
	for _, e := range n.events {
		if duration > 0 && e.from >= duration {
			warnings = append(warnings, fmt.Sprintf("the event %s begins at %s, but the run ends at %s",
				units.Quote(e.label), units.FormatDuration(e.from), units.FormatDuration(duration)))
		}
	}
	return warnings
}

// needs lists the settings that do nothing unless one of some others is on.
var needs = []struct {
	key   string
	param param
	anyOf []param
	named string
}{
	{"distribution", shape, []param{jitter}, "jitter"},
	{"jitter_correlation", jitterCorrelation, []param{jitter}, "jitter"},
	{"burst", burst, []param{loss}, "loss"},
	{"reorder", reorder, []param{delay, extraDelay, jitter, slot}, "a delay to skip"},
	{"reorder_gap", reorderGap, []param{reorder}, "reorder"},
	{"overhead", overhead, []param{rate}, "rate"},
	{"bucket", bucket, []param{rate}, "rate"},
	{"queue", queueTime, []param{rate}, "rate"},
	{"slot_overlap", slotOverlap, []param{slot}, "slot"},
	{"slot_jitter", slotJitter, []param{slot}, "slot"},
}

func (n *Network) idleSettings() []string {
	var on [paramCount]bool
	note := func(c *conditions) {
		for p := range paramCount {
			on[p] = on[p] || c.most(p) != 0
		}
	}
	for d := range n.paths {
		p := &n.paths[d]
		note(&p.usual)
		for i := range p.events {
			note(&p.events[i].changes)
		}
		on[delay] = on[delay] || p.trips != nil
		on[rate] = on[rate] || p.capacity != nil
	}
	var warnings []string
	for _, need := range needs {
		e, _ := find(n.entries, need.key)
		if !e.inherited && on[need.param] && !slices.ContainsFunc(need.anyOf, func(p param) bool { return on[p] }) {
			warnings = append(warnings, need.key+" has no effect without "+need.named)
		}
	}
	return warnings
}

// unkeptSettings finds the settings that others make impossible.
func (n *Network) unkeptSettings() []string {
	var warnings []string
	for d := range n.paths {
		c := &n.paths[d].usual
		if share := c.most(loss); c.has(burst) && share < 1 && shortestBurst(share) > c.values[burst].low {
			warnings = append(warnings, fmt.Sprintf("a loss of %s needs bursts of %.3g packets at least, so they are longer than burst says",
				units.FormatShare(share), shortestBurst(share)))
		}
		if n.paths[d].trips == nil && c.most(jitter) > c.values[delay].low+c.values[extraDelay].low {
			warnings = append(warnings, "jitter is more than the delay one way, and no packet arrives before it was sent: the mean delay is above the one set")
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
