// Package declare reads what a profile says of bots that are not Go: their
// metrics, their schema, and the views that they show in its names.
package declare

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

const maxCustomMetrics = 100

// measuredByTester lists what loadbot sees for itself, or works out.
var measuredByTester = []metric.ID{
	metric.CorrectionRate, metric.JoinTime, metric.BotLateness, metric.PluginCall,
	metric.BotsStarted, metric.BotsJoined, metric.BotsFailed, metric.BotsDropped,
	metric.BotFrames, metric.FramesLate, metric.Plans, metric.PlansLate,
	metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped, metric.TicksMissing,
	metric.Retransmissions, metric.StreamDelay,
	metric.ServerCPU, metric.ServerMemory,
}

// A Custom is an entry of options.custom_metrics.
type Custom struct {
	Kind  string `key:"kind" help:"whether it is a counter, a distribution or a gauge"`
	Unit  string `key:"unit" help:"the unit of a distribution's or a gauge's samples, such as ms"`
	Base  string `key:"base" help:"the counter that this counter's ratio is a share of"`
	Worse string `key:"worse" help:"which way is worse: higher, which is the default, lower or neither"`
	Help  string `key:"help" help:"what one sample is"`
	Roles roles  `key:"roles" help:"where the metric stands out"`
}

// roles is metric.Roles as a profile spells it.
type roles struct {
	Headline  metric.Stat `key:"headline" help:"the statistic that heads the report, such as p99"`
	Gate      metric.Stat `key:"gate" help:"the statistic that compare fails on"`
	Compare   metric.Stat `key:"compare" help:"the statistic that compare only shows"`
	Symptom   metric.Stat `key:"symptom" help:"the statistic that rises when a server is overloaded. It ranks the worst targets"`
	Noise     float64     `key:"noise" help:"a rise of the symptom too small to mean anything"`
	RanksBots bool        `key:"ranks_bots" help:"with true, the worst bots are chosen by this metric"`
	Order     int         `key:"order" help:"its place where there is room for only a few metrics. The lower comes first, and the standard ones start at 1"`
}

// Metrics are those that bots may report.
type Metrics struct {
	Set metric.Set
	IDs map[string]metric.ID
}

// NewMetrics begins with what the driver records by itself. Its custom ones are not the bots' to report.
func NewMetrics(set metric.Set) *Metrics {
	c := &Metrics{Set: set, IDs: map[string]metric.ID{}}
	for _, id := range set.Standard {
		c.IDs[standardNames[id]] = id
	}
	return c
}

// Definition describes one of them.
func (c *Metrics) Definition(id metric.ID) metric.Definition {
	if id >= metric.Custom(0) {
		return c.Set.Custom[id-metric.Custom(0)]
	}
	return c.Set.Definition(id)
}

// IsStandard reports whether a name is taken by a standard metric.
func IsStandard(name string) bool { return slices.Contains(standardNames, name) }

// standardNames is indexed by metric.ID. It leaves the names of metric.Wire free for the programs' own.
var standardNames = func() (names []string) {
	for _, definition := range metric.Standard() {
		names = append(names, definition.Name)
	}
	for _, id := range metric.Wire {
		names[id] = ""
	}
	return names
}()

// Add adds the metrics of the profile, or of a group.
func (c *Metrics) Add(standard []string, custom map[string]Custom) error {
	for _, name := range standard {
		if err := c.AddStandard(name); err != nil {
			return fmt.Errorf("options.metrics: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		if err := c.AddCustom(name, custom[name]); err != nil {
			return fmt.Errorf("options.custom_metrics.%s: %w", units.Printable(name), err)
		}
	}
	return nil
}

// AddStandard adds one by its name.
func (c *Metrics) AddStandard(name string) error {
	index := slices.Index(standardNames, name)
	switch id := metric.ID(index); {
	case index < 0 || name == "":
		return fmt.Errorf("%s is not a standard metric: declare it under options.custom_metrics%s", units.Quote(name), OrNearest(name, standardNames))
	case slices.Contains(measuredByTester, id):
		return fmt.Errorf("loadbot measures %s itself: leave it out", name)
	case !slices.Contains(c.Set.Standard, id):
		c.IDs[name] = id
		c.Set.Standard, c.Set.OwnCauses = append(c.Set.Standard, id), append(c.Set.OwnCauses, id)
	}
	return nil
}

// AddCustom adds one, unless it is there already.
func (c *Metrics) AddCustom(name string, m Custom) error {
	definition, err := m.define(name)
	switch id, known := c.IDs[name]; {
	case IsStandard(name) || name == result.SamplesRejected:
		return errors.New("loadbot has a metric of this name: list it under options.metrics, or choose another name")
	case err != nil:
		return err
	case known && !reflect.DeepEqual(definition, c.Definition(id)):
		return errors.New("it is defined otherwise elsewhere: define it once, in the profile's own options")
	case known:
		return nil
	case len(c.Set.Custom) > maxCustomMetrics:
		return fmt.Errorf("there are too many custom metrics: the limit is %d", maxCustomMetrics)
	}
	c.IDs[name] = metric.Custom(len(c.Set.Custom))
	c.Set.Custom = append(c.Set.Custom, definition)
	return nil
}

// CheckBases comes once all metrics are declared.
func (c *Metrics) CheckBases() error {
	for _, definition := range c.Set.Custom {
		if base, known := c.IDs[definition.Base]; definition.Base != "" && (!known || c.Definition(base).Kind != metric.Counter) {
			return fmt.Errorf("options.custom_metrics.%s: its base, %s, must be a counter under options.metrics or options.custom_metrics",
				definition.Name, units.Quote(definition.Base))
		}
	}
	return nil
}

// OrNearest reads on from a remedy, if a known name is much like this one.
func OrNearest(name string, known []string) string {
	if nearest, ok := units.Nearest(name, known); ok {
		return fmt.Sprintf(", or did you mean %q?", nearest)
	}
	return ""
}

var (
	metricNamePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
	unitPattern       = regexp.MustCompile(`^[\pL%/°]{0,16}$`)
	directions        = map[string]metric.Direction{"": metric.Higher, "higher": metric.Higher, "lower": metric.Lower, "neither": ""}
)

func (m Custom) define(name string) (metric.Definition, error) {
	kind := metric.Kind(m.Kind)
	worse, known := directions[m.Worse]
	var problem string
	switch {
	case !metricNamePattern.MatchString(name):
		problem = "a name is a lower-case letter and up to 63 more, digits or underscores"
	case kind != metric.Counter && kind != metric.Distribution && kind != metric.Gauge:
		problem = "kind must be counter, distribution or gauge"
	case !known:
		problem = "worse must be higher, lower or neither"
	case kind == metric.Counter && m.Unit != "":
		problem = "a counter has no unit"
	case kind != metric.Counter && m.Base != "":
		problem = "a " + m.Kind + " has no base"
	case !unitPattern.MatchString(m.Unit):
		problem = "a unit is one short word, such as ms, m/s or frames"
	default:
		return metric.Definition{
			Name: name, Kind: kind, Unit: metric.Unit(m.Unit), Base: m.Base, Worse: worse,
			OpenCauses: kind != metric.Gauge, Roles: metric.Roles(m.Roles), Help: units.Printable(m.Help),
		}, nil
	}
	return metric.Definition{}, errors.New(problem)
}
