package exec

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// maxValue keeps sums far from overflowing.
const maxValue = math.MaxInt32

// A record is a JSON object in a program's output. Other keys are allowed,
// since loggers add their own.
type record struct {
	Metric *string         `json:"metric"`
	Value  json.RawMessage `json:"value"`
	Cause  string          `json:"cause"`
	View   json.RawMessage `json:"view"`
}

// A sample is a checked record, on its way to a recorder.
type sample struct {
	id    metric.ID
	kind  metric.Kind
	at    time.Duration
	value float64
	cause string
}

func (s sample) record(to metric.Recorder) {
	switch {
	case s.kind == metric.Distribution:
		to.Observe(s.id, s.at, s.value)
	case s.value == 0:
	case s.cause == "":
		to.Count(s.id, s.at, int(s.value))
	default:
		to.CountCause(s.id, s.at, s.cause, int(s.value))
	}
}

// A rejection tells why a record is of no use.
type rejection struct{ cause, why string }

func (c *catalogue) sample(r record) (sample, *rejection) {
	m := c.byName[*r.Metric]
	if m == nil {
		return sample{}, &rejection{causeUndeclared,
			fmt.Sprintf("%s is under neither options.metrics nor options.custom_metrics", units.Quote(*r.Metric))}
	}
	var value *float64
	switch err := json.Unmarshal(r.Value, &value); {
	case err != nil || value == nil:
		return sample{}, &rejection{causeBadValue, `it needs a "value" that is a number, without quotes`}
	case *value < 0 || *value > maxValue:
		return sample{}, &rejection{causeBadValue, fmt.Sprintf("a value must be from 0 to %d", maxValue)}
	case m.kind == metric.Counter && *value != math.Trunc(*value):
		return sample{}, &rejection{causeBadValue, "a counter's value must be a whole number"}
	}
	m.reported.Store(true)
	return sample{id: m.id, kind: m.kind, value: *value, cause: strings.TrimSpace(child.Excerpt(r.Cause))}, nil
}
