package exec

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

// samplesRejected is the first custom metric of every run.
var (
	samplesRejected           = metric.Custom(0)
	samplesRejectedDefinition = metric.Definition{
		Name: result.SamplesRejected, Kind: metric.Counter, Worse: metric.Higher,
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
	Kind  string `key:"kind" help:"counter, distribution or gauge"`
	Unit  string `key:"unit" help:"the unit of a distribution's or a gauge's samples, such as ms"`
	Base  string `key:"base" help:"the counter that this counter's ratio is a share of"`
	Worse string `key:"worse" help:"higher (the default), lower or neither"`
	Help  string `key:"help" help:"what one sample is"`
	Roles roles  `key:"roles" help:"where the metric stands out"`
}

// roles is metric.Roles as a profile spells it.
type roles struct {
	Headline  metric.Stat `key:"headline" help:"the statistic that heads the report, such as p99"`
	Gate      metric.Stat `key:"gate" help:"the statistic that compare fails on"`
	Compare   metric.Stat `key:"compare" help:"the statistic that compare only shows"`
	Symptom   metric.Stat `key:"symptom" help:"the statistic that ranks the worst targets, and is searched for bends"`
	Noise     float64     `key:"noise" help:"a rise of the symptom too small to mean anything"`
	RanksBots bool        `key:"ranks_bots" help:"choose the worst bots by it"`
	Order     int         `key:"order" help:"the lower comes first; the standard metrics start at 1"`
}

// A catalogue holds the metrics that a profile says its programs report.
type catalogue struct {
	set    metric.Set
	byName map[string]*declared
}

type declared struct {
	name string
	id   metric.ID
	kind metric.Kind
	unit metric.Unit
}

func newCatalogue() *catalogue {
	return &catalogue{set: metric.Set{Custom: []metric.Definition{samplesRejectedDefinition}}, byName: map[string]*declared{}}
}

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

// declare adds the metrics of the profile, or of a group.
func (c *catalogue) declare(standard []string, custom map[string]customMetric) error {
	for _, name := range standard {
		if err := c.declareStandard(name); err != nil {
			return fmt.Errorf("options.metrics: %w", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		if err := c.declareCustom(name, custom[name]); err != nil {
			return fmt.Errorf("options.custom_metrics.%s: %w", units.Printable(name), err)
		}
	}
	return nil
}

func (c *catalogue) declareStandard(name string) error {
	index := slices.Index(standardNames, name)
	switch id := metric.ID(index); {
	case index < 0 || name == "":
		return fmt.Errorf("%s is not a standard metric: declare it under options.custom_metrics%s", units.Quote(name), orNearest(name, standardNames))
	case slices.Contains(measuredByTester, id):
		return fmt.Errorf("loadbot measures %s itself: leave it out", name)
	case c.byName[name] == nil:
		c.byName[name] = &declared{name: name, id: id, kind: c.set.Definition(id).Kind, unit: c.set.Definition(id).Unit}
		c.set.Standard = append(c.set.Standard, id)
		c.set.OwnCauses = c.set.Standard
	}
	return nil
}

func (c *catalogue) declareCustom(name string, m customMetric) error {
	definition, err := m.define(name)
	switch known := c.byName[name]; {
	case slices.Contains(standardNames, name) || name == samplesRejectedDefinition.Name:
		return errors.New("loadbot has a metric of this name: list it under options.metrics, or choose another name")
	case err != nil:
		return err
	case known != nil && !reflect.DeepEqual(definition, c.set.Custom[known.id-metric.Custom(0)]):
		return errors.New("it is defined otherwise elsewhere: define it once, in the profile's own options")
	case known != nil:
		return nil
	case len(c.set.Custom) > maxCustomMetrics:
		return fmt.Errorf("there are too many custom metrics: the limit is %d", maxCustomMetrics)
	}
	c.byName[name] = &declared{name: name, id: metric.Custom(len(c.set.Custom)), kind: definition.Kind, unit: definition.Unit}
	c.set.Custom = append(c.set.Custom, definition)
	return nil
}

// checkBases comes once all metrics are declared.
func (c *catalogue) checkBases() error {
	for _, definition := range c.set.Custom {
		if base := c.byName[definition.Base]; definition.Base != "" && (base == nil || base.kind != metric.Counter) {
			return fmt.Errorf("options.custom_metrics.%s: its base, %s, must be a counter under options.metrics or options.custom_metrics",
				definition.Name, units.Quote(definition.Base))
		}
	}
	return nil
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
