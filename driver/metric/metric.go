// Package metric defines what a load test measures, and the recorder that
// bots and servers write their samples to.
package metric

import (
	"slices"
	"time"
)

// An ID stands for a metric while a run lasts. Results know metrics by name.
type ID uint16

// Custom returns the ID of the i'th metric in a driver's Set.Custom.
func Custom(i int) ID { return standardCount + ID(i) }

// Kind tells how a metric's samples are summed up.
type Kind string

// The kinds of metric.
const (
	// Distribution samples go into an HDR histogram.
	Distribution Kind = "distribution"
	// Counter samples are added up.
	Counter Kind = "counter"
	// Gauge samples are readings of a level, such as memory in use. They may be negative.
	Gauge Kind = "gauge"
)

// Direction tells which way a figure moves when things get worse.
type Direction string

// The directions in which a figure can be worse. The zero value is neither.
const (
	Higher Direction = "higher"
	Lower  Direction = "lower"
)

// Unit is the unit of a distribution's or a gauge's samples. A driver may use its own.
type Unit string

// The units of the standard distributions.
const (
	Milliseconds Unit = "ms"
	Metres       Unit = "m"
	Percent      Unit = "%"
	PerSecond    Unit = "/s"
	Inputs       Unit = "inputs"
	Ticks        Unit = "ticks"
	Bytes        Unit = "B"
)

// A Definition describes one metric.
type Definition struct {
	// Name is what users type in rules: lower case, with underscores.
	Name string
	Kind Kind
	// Unit is empty for a counter.
	Unit Unit
	// Whole says that a distribution's samples are whole numbers. Other
	// samples are kept to a thousandth of the unit.
	Whole bool
	// Fractional says that a counter is recorded in thousandths.
	Fractional bool
	// Base names the counter that this counter's ratio is a share of.
	Base  string
	Worse Direction
	// Causes lists what a counter or a distribution is split by, so that those
	// that never occur are reported as 0 and a misspelt one is refused in a rule.
	Causes []string
	// OpenCauses says that further causes appear at run time, such as a
	// server's own words for a refusal.
	OpenCauses bool
	// RealClock marks a figure of this machine's speed. It is absent from a
	// virtual run and from the digest.
	RealClock bool
	// Help says in one line what a sample is.
	Help string
	// Label is the selector by which rules choose among Causes, if it is not "cause".
	Label string
	Roles Roles
}

// A Set is what a driver can measure, beside what the tester measures for
// every driver. Metrics outside it are absent from the result, never 0.
type Set struct {
	Standard []ID
	// Custom[i] is recorded under the ID Custom(i).
	Custom []Definition
	// OwnCauses lists the counters in Standard whose causes the driver names
	// at run time, if at all, in place of the catalogue's.
	OwnCauses []ID
}

// Definition describes a standard metric as the set measures it.
func (s Set) Definition(id ID) Definition {
	d := standard[id]
	d.Causes, d.Roles = slices.Clone(d.Causes), standardRoles[id]
	if slices.Contains(s.OwnCauses, id) || id == CorrectionDistance && slices.Contains(s.OwnCauses, Corrections) {
		d.Causes, d.OpenCauses = nil, d.Kind == Counter || d.OpenCauses || len(d.Causes) > 0
	}
	return d
}

// A Recorder takes the samples of one bot or one match, from one goroutine at
// a time. Each is stamped with when it happened or was due, counted from the
// start of the run; stamps need not be in order.
type Recorder interface {
	// Observe adds a sample, in the metric's unit, to a distribution or a gauge.
	Observe(id ID, at time.Duration, value float64)
	// ObserveCause adds a sample to a distribution and to one of its causes.
	ObserveCause(id ID, at time.Duration, cause string, value float64)
	// Count adds n to a counter.
	Count(id ID, at time.Duration, n int)
	// CountCause adds n to a counter and to one of its causes.
	CountCause(id ID, at time.Duration, cause string, n int)
}

// ObserveCause calls r.ObserveCause.
func ObserveCause(r Recorder, id ID, at time.Duration, cause string, value float64) {
	r.ObserveCause(id, at, cause, value)
}

// Discard is a Recorder that keeps nothing.
type Discard struct{}

// Observe does nothing.
func (Discard) Observe(ID, time.Duration, float64) {}

// ObserveCause does nothing.
func (Discard) ObserveCause(ID, time.Duration, string, float64) {}

// Count does nothing.
func (Discard) Count(ID, time.Duration, int) {}

// CountCause does nothing.
func (Discard) CountCause(ID, time.Duration, string, int) {}

// Ms converts a duration to a sample in Milliseconds.
func Ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
