package exec

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/child"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

const (
	// maxValue keeps sums far from overflowing.
	maxValue = math.MaxInt32
	// maxReading is a gauge's, which may count bytes.
	maxReading = 1e15
)

// A batch is the samples of one record, or of one match of a pattern.
type batch struct {
	metric *declared
	values []float64
	cause  string
	owner  owner
}

// An owner is whom a line says that its samples belong to.
type owner struct {
	// bot is a number and peer an address, as they were printed. Either may be empty.
	bot, peer string
}

// A rejection tells why a line is of no use.
type rejection struct{ cause, why string }

// newBatch checks values that a program gave for the metric.
func (m *declared) newBatch(values []float64, cause string, of owner) (batch, *rejection) {
	for _, value := range values {
		switch {
		case m.kind == metric.Gauge && !(math.Abs(value) <= maxReading):
			return batch{metric: m}, &rejection{causeBadValue, fmt.Sprintf("a gauge's value must be within %g of 0", maxReading)}
		case m.kind != metric.Gauge && !(value >= 0 && value <= maxValue):
			return batch{metric: m}, &rejection{causeBadValue, fmt.Sprintf("a value must be from 0 to %d", maxValue)}
		case m.kind == metric.Counter && value != math.Trunc(value):
			return batch{metric: m}, &rejection{causeBadValue, "a counter's value must be a whole number"}
		}
	}
	return batch{m, values, strings.TrimSpace(child.Excerpt(cause)), of}, nil
}

// amount is what the batch adds to its metric's count.
func (b batch) amount() (sum float64) {
	if b.metric.kind != metric.Counter {
		return float64(len(b.values))
	}
	for _, value := range b.values {
		sum += value
	}
	return sum
}

func (b batch) stamped(at time.Duration) []participant.Sample {
	samples := make([]participant.Sample, len(b.values))
	for i, value := range b.values {
		samples[i] = participant.Sample{ID: b.metric.id, Counted: b.metric.kind == metric.Counter, At: at, Value: value, Cause: b.cause}
	}
	return samples
}

// batch returns the one sample that counts the rejection.
func (r *rejection) batch() batch {
	return batch{metric: rejectedMetric, values: []float64{1}, cause: r.cause}
}

var rejectedMetric = &declared{id: samplesRejected, kind: metric.Counter}
