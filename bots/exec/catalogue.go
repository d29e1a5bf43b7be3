package exec

import (
	"github.com/loadbot-project/loadbot/bots/internal/declare"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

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

// A catalogue holds the metrics that a profile says its programs report.
type catalogue struct {
	*declare.Metrics
	byName map[string]*declared
}

type declared struct {
	name string
	id   metric.ID
	kind metric.Kind
	unit metric.Unit
}

func newCatalogue() *catalogue {
	return &catalogue{declare.NewMetrics(metric.Set{Custom: []metric.Definition{samplesRejectedDefinition}}), map[string]*declared{}}
}

// wireNamesakes stand for a program's own metrics of those names, if it forgets to declare them. A rule that
// was meant for one must not pass on the figure from the wire.
var wireNamesakes = func() map[string]*declared {
	byName := map[string]*declared{}
	for _, id := range metric.Wire {
		name := metric.Standard()[id].Name
		byName[name] = &declared{name: name, id: id}
	}
	return byName
}()

// declare adds the metrics of the profile, or of a group.
func (c *catalogue) declare(standard []string, custom map[string]declare.Custom) error {
	defer c.index()
	return c.Add(standard, custom)
}

// index enters the metrics that have been added in byName.
func (c *catalogue) index() {
	for name, id := range c.IDs {
		if c.byName[name] == nil {
			c.byName[name] = &declared{name: name, id: id, kind: c.Definition(id).Kind, unit: c.Definition(id).Unit}
		}
	}
}
