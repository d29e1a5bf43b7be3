package networks

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
	"github.com/loadbot-project/loadbot/internal/networks/recording"
	"github.com/loadbot-project/loadbot/netem"
)

// A Mapping declares the keys of a network.
type Mapping struct {
	Base string `key:"base" example:"wifi" help:"any network to start from, in place of 'perfect'. Its events are kept"`
	bothWays
	Seed uint64 `key:"seed" form:"salt" example:"7" help:"a number that is mixed into the run's seed. It changes which packets this network delays and loses, and no other random draw"`

	Recording string `key:"recording" example:"ping.txt" help:"a file that describes a network, such as the output of ping or mtr, a table or a tc script. Its path is relative to the profile that names it"`
	recording.Options
	Offset *time.Duration `key:"offset" form:"time" example:"0s" help:"the time into the recording at which every bot starts. Without it, each bot draws its own"`

	Up   netem.Conditions `key:"up" help:"settings from the bot to the server alone"`
	Down netem.Conditions `key:"down" help:"settings from the server to the bot alone"`
	// Each packet looks at every event.
	Events []Event `key:"events" most:"1000" help:"settings that hold for a while"`
}

// An Event declares the keys of an item of events.
type Event struct {
	netem.Event
	bothWays
}

// bothWays has the settings that apply to each direction.
type bothWays struct {
	RTT *netem.Range `key:"rtt" form:"delay" example:"80ms" help:"the round trip, half each way. It cannot stand under 'up' or 'down'"`
	netem.Conditions
}

// each gives the conditions of one direction.
func (b bothWays) each() netem.Conditions {
	if b.RTT != nil {
		b.Delay = &netem.Range{Low: b.RTT.Low / 2, High: b.RTT.High / 2}
	}
	return b.Conditions
}

var (
	mappingKeys = config.Declared(reflect.TypeFor[Mapping]()).Names
	eventKeys   = config.Declared(reflect.TypeFor[Event]()).Names
	changeKeys  = config.Declared(reflect.TypeFor[bothWays]()).Names
	allKeys     = slices.Concat(mappingKeys, config.Declared(reflect.TypeFor[netem.Event]()).Names)
	// readingKeys decide what is read from a recording.
	readingKeys = append([]string{"recording"}, config.Declared(reflect.TypeFor[recording.Options]()).Names...)
	// parts are the keys that hold others, in the order that they are written.
	parts = []string{"up", "down", "events"}
	// rivals names the key that each key cannot be given with, and so replaces in a base.
	rivals = map[string]string{"rtt": "delay", "delay": "rtt", "loss": "loss_model", "loss_model": "loss"}
)

// misplaced has the remedy for a word that is not a key where it stands.
var misplaced = map[string]string{
	"rtt":       "one direction has no round trip: write delay, for the time one way",
	"latency":   "write rtt for the round trip, or delay for the time one way",
	"ping":      "write rtt for the round trip, or recording for a file of ping's output",
	"bandwidth": `did you mean "rate"?`,
}

func remedyForKey(key string, _ []string) string {
	switch remedy := misplaced[units.Fold(key)]; {
	case remedy != "":
		return remedy
	case config.Index(mappingKeys, key) >= 0:
		return "it belongs at the top of the network"
	case config.Index(eventKeys, key) >= 0:
		return "it belongs in an item of events"
	}
	return ""
}

// spacedUnit matches "80 ms".
var spacedUnit = regexp.MustCompile(`^([\d.]+)\p{Zs}+(%|[mu]?s|[kMG]?bit)$`)

// canonical spells a mapping so that equal networks are written alike.
func canonical(v *config.Value) *config.Value {
	c := &config.Value{Kind: v.Kind, Key: v.Key, Text: strings.TrimSpace(v.Text), Pos: v.Pos}
	if i := config.Index(allKeys, v.Key); i >= 0 {
		c.Key = allKeys[i]
	}
	if !slices.Contains([]string{"recording", "column", "host"}, c.Key) {
		c.Text = spacedUnit.ReplaceAllString(c.Text, "$1$2")
	}
	for _, item := range v.Items {
		item = canonical(item)
		if item.Kind == config.Scalar || len(item.Items) > 0 {
			c.Items = append(c.Items, item)
		}
	}
	if c.Key == "events" && c.Kind == config.Map && len(c.Items) > 0 {
		return &config.Value{Kind: config.List, Key: c.Key, Items: []*config.Value{c.As("")}, Pos: c.Pos}
	}
	return c
}

// inherit lays a canonical mapping over its base. A key at the top replaces the base's
// in both directions, and events come after the base's.
func inherit(base, own *config.Value) *config.Value {
	var replaced []string
	for _, key := range own.Keys() {
		if !slices.Contains(parts, key) {
			replaced = append(replaced, key, rivals[key])
		}
	}
	merged := without(base, replaced...)
	for _, item := range own.Items {
		switch old := merged.Item(item.Key); {
		case old != nil && item.Key == "events":
			item = &config.Value{Kind: config.List, Key: item.Key, Items: slices.Concat(old.Items, item.Items)}
		case old != nil:
			item = inherit(old, item)
		}
		merged = merged.With(item)
	}
	slices.SortStableFunc(merged.Items, func(a, b *config.Value) int { return slices.Index(parts, a.Key) - slices.Index(parts, b.Key) })
	return merged
}

// without copies a mapping, but for some keys at its top and in its directions.
func without(v *config.Value, keys ...string) *config.Value {
	kept := config.Block().As(v.Key)
	for _, item := range v.Items {
		if item.Kind == config.Map {
			item = without(item, keys...)
		}
		if !slices.Contains(keys, item.Key) && (item.Kind != config.Map || len(item.Items) > 0) {
			kept.Items = append(kept.Items, item)
		}
	}
	return kept
}
