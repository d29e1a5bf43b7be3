package networks

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/netem"
)

// Warnings says where a run of the given duration will differ from what the
// user may expect. A duration of 0 is a run with no set end.
func (n *Network) Warnings(duration time.Duration) []string {
	warnings := slices.Concat(n.warnings, n.Recording.Warnings)
	if length := n.Recording.Length; duration > 0 && duration < length {
		seen := "each bot meets a different part of it, and none meets all"
		if n.config.Replay.Offset != nil {
			seen = "no bot meets the rest of it"
		}
		warnings = append(warnings, fmt.Sprintf("%s is %s long and the run only %s: %s",
			units.Printable(n.Recording.Files[0]), recording.Round(length), units.FormatDuration(duration), seen))
	}
	warnings = slices.Concat(warnings, n.idle, unkeptSettings(n.config))
	for _, e := range n.config.Events {
		if duration > 0 && e.From >= duration {
			warnings = append(warnings, fmt.Sprintf("the event %s begins at %s, but the run ends at %s",
				units.Quote(e.Label), units.FormatDuration(e.From), units.FormatDuration(duration)))
		}
	}
	return warnings
}

// needs lists the settings that do nothing unless another is on.
var needs = []struct{ key, other string }{
	{"distribution", "jitter"}, {"jitter_correlation", "jitter"},
	{"burst", "loss"}, {"burst_idle", "burst"},
	{"reorder", aDelay}, {"reorder_gap", "reorder"},
	{"overhead", "rate"}, {"bucket", "rate"}, {"queue", "rate"},
	{"slot_overlap", "slot"}, {"slot_jitter", "slot"},
}

const aDelay = "a delay to skip"

// idleSettings looks only at those of a network's own mapping, and not its base's.
func idleSettings(c netem.Config, own *config.Value) (warnings []string) {
	all := []netem.Conditions{c.Up, c.Down}
	for _, e := range c.Events {
		all = append(all, e.Changes)
	}
	on := map[string]bool{"delay": c.Replay.RoundTrips != nil, "rate": c.Replay.Capacity[0] != nil || c.Replay.Capacity[1] != nil}
	for _, conditions := range all {
		for _, f := range config.Declared(reflect.TypeOf(conditions)).Keys {
			if value := reflect.ValueOf(conditions).FieldByIndex(f.Go.Index); !value.IsNil() && !value.Elem().IsZero() {
				on[f.Name] = true
			}
		}
	}
	on[aDelay] = on["delay"] || on["extra_delay"] || on["jitter"] || on["slot"]
	for _, need := range needs {
		if on[need.key] && !on[need.other] && mentions(own, need.key) {
			warnings = append(warnings, need.key+" has no effect without "+need.other)
		}
	}
	return warnings
}

func mentions(v *config.Value, key string) bool {
	return v.Key == key || slices.ContainsFunc(v.Items, func(item *config.Value) bool { return mentions(item, key) })
}

// unkeptSettings finds the settings that others make impossible.
func unkeptSettings(network netem.Config) (warnings []string) {
	or0 := func(r *netem.Range) netem.Range { return *cmp.Or(r, new(netem.Range)) }
	for _, c := range []netem.Conditions{network.Up, network.Down} {
		if share := or0(c.Loss).High; c.Burst != nil && share < 1 && netem.ShortestBurst(share) > c.Burst.Low {
			warnings = append(warnings, fmt.Sprintf("a loss of %s needs bursts of %.3g packets at least, so they are longer than burst says",
				units.FormatShare(share), netem.ShortestBurst(share)))
		}
		if network.Replay.RoundTrips == nil && or0(c.Jitter).High > or0(c.Delay).Low+or0(c.ExtraDelay).Low {
			warnings = append(warnings, "jitter is more than the delay one way, and no packet arrives before it was sent: the mean delay is above the one set")
		}
	}
	slices.Sort(warnings)
	return slices.Compact(warnings)
}
