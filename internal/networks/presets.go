package networks

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Preset is a network that ships with loadbot.
type Preset struct {
	Name, Summary string
	spec          string
}

// Presets lists the networks that ship.
func Presets() []Preset { return slices.Clone(presets) }

// PresetNamed finds a preset by its name, in any spelling.
func PresetNamed(name string) (Preset, bool) {
	for _, preset := range presets {
		if units.Fold(preset.Name) == units.Fold(name) {
			return preset, true
		}
	}
	return Preset{}, false
}

// The reasons for these values are in docs/reference/networks.md.
var presets = []Preset{
	{"perfect", "no delay and no loss", `{}`},
	{"lan", "a wired local network: 1 ms round trip, no loss",
		`{rtt: 1ms, jitter: 100us, keep_order: true}`},
	{"fibre", "fibre to a nearby server: 12 ms round trip, ± 1 ms, 0.05% loss",
		`{rtt: 12ms, jitter: 1ms, keep_order: true, loss: 0.05%}`},
	{"broadband", "an ordinary home line: 40 ms round trip, ± 5 ms, 0.5% loss",
		`{rtt: 40ms, jitter: 5ms, loss: 0.5%}`},
	{"wifi", "home Wi-Fi: 50 ms round trip with a long tail, 1% loss in bursts, a stall every 20 s",
		`{rtt: 50ms, jitter: 8ms, distribution: heavy, keep_order: true, loss: 1%, burst: 2,
		  events: [{every: 20s, for: 100ms, stagger: true, extra_delay: 80ms}]}`},
	{"congested", "a home line that others fill: 60 ms round trip, 2% loss in bursts, an upload every 10 s",
		`{rtt: 60ms, jitter: 12ms, distribution: paretonormal, jitter_correlation: 50%, keep_order: true, loss: 2%, burst: 3,
		  up: {rate: 512kbit, queue: 250ms}, down: {rate: 4Mbit, queue: 250ms},
		  events: [{every: 10s, for: 2s, stagger: true, direction: up, extra_delay: 120ms}]}`},
	{"4g", "a phone on 4G: 70 ms round trip with a long tail, 0.5% loss in bursts, a handover every 30 s",
		`{jitter: 8ms, distribution: heavy, keep_order: true, loss: 0.5%, burst: 3,
		  up: {delay: 40ms, rate: 5Mbit}, down: {delay: 30ms, rate: 20Mbit},
		  events: [{every: 30s, for: 60ms, stagger: true, extra_delay: 60ms}]}`},
	{"5g", "a phone on 5G: 30 ms round trip with a long tail, 0.2% loss in bursts",
		`{jitter: 4ms, distribution: heavy, keep_order: true, loss: 0.2%, burst: 2,
		  up: {delay: 18ms, rate: 20Mbit}, down: {delay: 12ms, rate: 100Mbit}}`},
	{"satellite", "low-orbit satellite: 50 ms round trip, 1% loss in bursts, a spike every 15 s",
		`{rtt: 50ms, jitter: 6ms, distribution: paretonormal, keep_order: true, loss: 1%, burst: 3,
		  events: [{every: 15s, for: 150ms, stagger: true, extra_delay: 40ms, loss: 20%}]}`},
	{"intercontinental", "a good line across an ocean: 160 ms round trip, ± 3 ms, 0.3% loss",
		`{rtt: 160ms, jitter: 3ms, distribution: normal, keep_order: true, loss: 0.3%}`},
	{"bad", "the worst that should still be playable: 200 ms round trip, ± 40 ms, 5% loss",
		`{rtt: 200ms, jitter: 40ms, loss: 5%}`},
}
