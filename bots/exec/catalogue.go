package exec

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const maxCustomMetrics = 100

// measuredByTester lists what loadbot sees for itself, or works out.
var measuredByTester = []metric.ID{
	metric.CorrectionRate, metric.JoinTime, metric.BotLateness, metric.PluginCall,
	metric.BotsStarted, metric.BotsJoined, metric.BotsFailed, metric.BotsDropped,
	metric.BotFrames, metric.FramesLate, metric.Plans, metric.PlansLate,
	metric.PacketsUp, metric.PacketsDown, metric.BytesUp, metric.BytesDown, metric.PacketsDropped,
}

// samplesRejected is the first custom metric of every run.
var (
	samplesRejected           = metric.Custom(0)
	samplesRejectedDefinition = metric.Definition{
		Name: "samples_rejected", Kind: metric.Counter, Worse: metric.Higher,
		Causes: []string{causeMalformed, causeUndeclared, causeBadValue, causeBadView, causeOverflow},
		Help:   "samples and views that a program printed and that could not be used",
	}
)

// The causes of samplesRejected.
const (
	causeMalformed  = "malformed"
	causeUndeclared = "undeclared"
	causeBadValue   = "bad_value"
	causeBadView    = "bad_view"
	causeOverflow   = "overflow"
)

type customMetric struct {
	Kind  string `key:"kind" help:"counter or distribution"`
	Unit  string `key:"unit" help:"the unit of a distribution's samples, such as ms"`
	Base  string `key:"base" help:"the counter that this counter's ratio is a share of"`
	Worse string `key:"worse" help:"higher (the default), lower or neither"`
	Help  string `key:"help" help:"what one sample is"`
}

// A catalogue holds the metrics that a profile says its programs report.
type catalogue struct {
	set    metric.Set
	byName map[string]*declared
}

type declared struct {
	id       metric.ID
	kind     metric.Kind
	reported atomic.Bool
}

func newCatalogue(standard []string, custom map[string]customMetric) (*catalogue, error) {
	c := &catalogue{byName: map[string]*declared{}}
	c.set.Custom = []metric.Definition{samplesRejectedDefinition}
	definitions := metric.Standard()
	var standardNames []string
	for _, definition := range definitions {
		standardNames = append(standardNames, definition.Name)
	}

	for _, name := range standard {
		index := slices.Index(standardNames, name)
		switch id := metric.ID(index); {
		case index < 0:
			return nil, fmt.Errorf("options.metrics: %s is not a standard metric: declare it under options.custom_metrics%s",
				units.Quote(name), orNearest(name, standardNames))
		case slices.Contains(measuredByTester, id):
			return nil, fmt.Errorf("options.metrics: loadbot measures %s itself: leave it out", name)
		case c.byName[name] == nil:
			c.byName[name] = &declared{id: id, kind: definitions[id].Kind}
			c.set.Standard = append(c.set.Standard, id)
		}
	}
	c.set.OwnCauses = c.set.Standard

	if len(custom) > maxCustomMetrics {
		return nil, fmt.Errorf("options.custom_metrics: there are %d, and the limit is %d", len(custom), maxCustomMetrics)
	}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		definition, err := custom[name].define(name)
		if slices.Contains(standardNames, name) || name == samplesRejectedDefinition.Name {
			err = errors.New("loadbot has a metric of this name: list it under options.metrics, or choose another name")
		}
		if err != nil {
			return nil, fmt.Errorf("options.custom_metrics.%s: %w", units.Printable(name), err)
		}
		c.byName[name] = &declared{id: metric.Custom(len(c.set.Custom)), kind: definition.Kind}
		c.set.Custom = append(c.set.Custom, definition)
	}
	for _, definition := range c.set.Custom {
		if base := c.byName[definition.Base]; definition.Base != "" && (base == nil || base.kind != metric.Counter) {
			return nil, fmt.Errorf("options.custom_metrics.%s: its base, %s, must be a counter under options.metrics or options.custom_metrics",
				definition.Name, units.Quote(definition.Base))
		}
	}
	return c, nil
}

func orNearest(name string, known []string) string {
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

func (m customMetric) define(name string) (metric.Definition, error) {
	kind := metric.Kind(m.Kind)
	worse, known := directions[m.Worse]
	var problem string
	switch {
	case !metricNamePattern.MatchString(name):
		problem = "a name is a lower-case letter and up to 63 more, digits or underscores"
	case kind != metric.Counter && kind != metric.Distribution:
		problem = "kind must be counter or distribution"
	case !known:
		problem = "worse must be higher, lower or neither"
	case kind == metric.Counter && m.Unit != "":
		problem = "a counter has no unit"
	case kind == metric.Distribution && m.Base != "":
		problem = "a distribution has no base"
	case !unitPattern.MatchString(m.Unit):
		problem = "a unit is one short word, such as ms, m/s or frames"
	default:
		return metric.Definition{
			Name: name, Kind: kind, Unit: metric.Unit(m.Unit), Base: m.Base, Worse: worse,
			OpenCauses: kind == metric.Counter, Help: units.Printable(m.Help),
		}, nil
	}
	return metric.Definition{}, errors.New(problem)
}

// unreported names the metrics of which no program has printed a sample.
func (c *catalogue) unreported() []string {
	var names []string
	for name, m := range c.byName {
		if !m.reported.Load() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
