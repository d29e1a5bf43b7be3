package hunt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/networks"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

const maxKeys = 12

// A scenario is one run of a hunt. With only a seed, it is the profile as it is.
type scenario struct {
	// settings follows the hunt's keys.
	settings [maxKeys]setting
	// perfect takes out the profile's own networks.
	perfect bool
	// bots and duration, above 0, replace the profile's.
	bots     int
	duration time.Duration
	seed     uint64
}

// A setting is a level on a key's ladder and, for an event, its place.
type setting struct {
	level     int
	from      time.Duration
	direction direction
}

type direction uint8

const (
	both direction = iota
	up
	down
	directions
)

func (d direction) String() string { return [...]string{"both", "up", "down"}[d] }

func (s scenario) with(k int, to setting) scenario {
	s.settings[k] = to
	return s
}

func (s scenario) at(k, level int) scenario {
	s.settings[k].level = level
	return s
}

// varied lists the keys that s sets.
func (s scenario) varied() (keys []int) {
	for k, setting := range s.settings {
		if setting.level > 0 {
			keys = append(keys, k)
		}
	}
	return keys
}

// A space is a profile, and the keys that vary in it.
type space struct {
	base *profiles.Profile
	keys []*key
}

// joined is when all bots should have started.
func (sp space) joined() (last time.Duration) {
	for _, g := range sp.base.Groups {
		last = max(last, g.Join.After+g.Join.Over)
	}
	return min(last, sp.base.Duration/2)
}

// steady is how much of the run is measured with all bots in play.
func (sp space) steady() time.Duration {
	return sp.base.Duration - max(sp.joined(), sp.base.Warmup)
}

// alone sets one key. An event comes in the middle of steady play, both ways.
func (sp space) alone(k, level int, seed uint64) scenario {
	to := setting{level: level}
	if key := sp.keys[k]; key.isEvent() {
		to.from = (sp.base.Duration - (sp.steady()+key.length(key.top()))/2).Truncate(100 * time.Millisecond)
	}
	return scenario{seed: seed}.with(k, to)
}

// milder orders scenarios by how many keys they need, and then by how harsh those are.
func (sp space) milder(a, b scenario) int {
	harshness := func(s scenario) (sum float64) {
		for k, key := range sp.keys {
			sum += key.ladder[s.settings[k].level].harshness
		}
		return sum
	}
	return cmp.Or(cmp.Compare(len(a.varied()), len(b.varied())), cmp.Compare(harshness(a), harshness(b)))
}

// describe gives a scenario's values, and the places of its events.
func (sp space) describe(s scenario) (finding.Settings, map[string]finding.Event) {
	settings, events := finding.Settings{}, map[string]finding.Event{}
	for _, k := range s.varied() {
		key, at := sp.keys[k], s.settings[k]
		settings[key.name] = key.ladder[at.level].value
		if key.isEvent() {
			events[key.name] = finding.Event{From: units.FormatDuration(at.from), Direction: at.direction.String()}
		}
	}
	return settings, events
}

func (sp space) trial(s scenario) trial.Trial {
	var link, events, others []string
	for _, k := range s.varied() {
		key, at := sp.keys[k], s.settings[k]
		switch value := string(key.ladder[at.level].value); {
		case !key.isNetwork():
			others = append(others, key.name+"="+value)
		case !key.isEvent():
			link = append(link, key.name+": "+value)
		case key.length(at.level) > 0:
			events = append(events, key.event(at))
		}
	}
	if events != nil {
		link = append(link, "events: ["+strings.Join(events, ", ")+"]")
	}
	if s.bots > 0 {
		others = append(others, fmt.Sprint("bots=", s.bots))
	}
	if s.duration > 0 {
		others = append(others, "duration="+units.FormatDuration(s.duration))
	}
	return trial.Trial{Settings: append(sp.networks(link, s.perfect), others...), Seed: s.seed}
}

func (k *key) event(at setting) string {
	effect := "loss: 100%"
	if k.name == spike {
		effect = "extra_delay: " + string(k.ladder[at.level].value)
	}
	if at.direction != both {
		effect = fmt.Sprintf("direction: %s, %s", at.direction, effect)
	}
	return fmt.Sprintf("{from: %s, for: %s, %s}", units.FormatDuration(at.from), units.FormatDuration(k.length(at.level)), effect)
}

// networks lays a link's settings over each group's network.
func (sp space) networks(link []string, perfect bool) []string {
	over := func(base *networks.Network) string {
		all := link
		if !perfect && !base.IsPerfect() {
			all = slices.Insert(slices.Clone(link), 0, fmt.Sprintf("base: %q", base))
		}
		return "{" + strings.Join(all, ", ") + "}"
	}
	if link == nil && !perfect {
		return nil
	}
	first := over(sp.base.Groups[0].Network)
	settings := []string{"network=" + first}
	for _, g := range sp.base.Groups {
		if own := over(g.Network); own != first {
			settings = append(settings, "groups."+g.Name+".network="+own)
		}
	}
	return settings
}
