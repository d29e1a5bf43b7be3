package result

import (
	"cmp"
	"maps"
	"math"
	"slices"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// A Metric holds the samples of one metric, for some bots over some time.
type Metric struct {
	*metric.Definition
	// Count is the number of samples, or a counter's total: in thousandths, if it is Fractional.
	Count int64
	// Causes splits a counter's Count.
	Causes map[string]int64

	// Samples is what a distribution's statistics come from.
	Samples aggregate.Histogram
	// Parts splits a distribution by cause. It leaves out those with no samples.
	Parts Metrics
	// Readings is what a gauge's statistics come from.
	Readings *aggregate.Gauge

	// botMicros and base are what a counter's rate and ratio divide by.
	botMicros, base int64
	// described is set on the overall metrics, whose JSON holds the definition.
	described bool
}

// Metrics holds metrics by name.
type Metrics map[string]*Metric

// Figures is what was measured of some bots over some time.
type Figures struct {
	// BotMicroseconds is connected time, summed over the bots.
	BotMicroseconds int64 `json:"bot_microseconds"`
	// BotsAtStart were connected when a phase or a point of the timeline began.
	BotsAtStart int64   `json:"bots_at_start,omitempty"`
	Metrics     Metrics `json:"metrics"`
	// LeftOut, unless nil, holds the samples and the time that stalls of the tester have spoilt, which are not in the rest.
	LeftOut *Figures `json:"left_out,omitempty"`
}

// A Stat names one number that sums up a metric.
type Stat = metric.Stat

// The statistics. A distribution has those up to Max; a counter has Count,
// Rate and, with a base, Ratio; a gauge has Min, Mean, Max, Last and Growth.
const (
	Count Stat = "count"
	Min   Stat = "min"
	Mean  Stat = "mean"
	P50   Stat = "p50"
	P90   Stat = "p90"
	P95   Stat = "p95"
	P99   Stat = "p99"
	P999  Stat = "p999"
	Max   Stat = "max"
	Rate  Stat = "rate"
	Ratio Stat = "ratio"
	Last  Stat = "last"
	// Growth is the fitted change a minute.
	Growth Stat = "growth"
)

var percentiles = map[Stat]int64{P50: 500_000, P90: 900_000, P95: 950_000, P99: 990_000, P999: 999_000}

// IsPercentile tells P50 to P999 from the rest.
func IsPercentile(s Stat) bool { return percentiles[s] > 0 }

// StatsOf lists the statistics that a metric has.
func StatsOf(d *metric.Definition) []Stat {
	switch {
	case d.Kind == metric.Distribution:
		return []Stat{Count, Min, Mean, P50, P90, P95, P99, P999, Max}
	case d.Kind == metric.Gauge:
		return []Stat{Min, Mean, Max, Last, Growth}
	case d.Base != "":
		return []Stat{Count, Rate, Ratio}
	}
	return []Stat{Count, Rate}
}

// UnitOf returns the unit of one of a metric's statistics.
func UnitOf(d *metric.Definition, stat Stat) metric.Unit {
	switch stat {
	case Count:
		return ""
	case Rate:
		return metric.PerSecond
	case Ratio:
		return Share
	case Growth:
		return d.Unit + perMinute
	}
	return d.Unit
}

// Stat returns a statistic, and false if there are no samples to give it.
// The metric may be nil.
func (m *Metric) Stat(stat Stat) (float64, bool) {
	switch {
	case m == nil:
		return 0, false
	case m.Kind == metric.Counter:
		return m.counterStat(m.Count, stat)
	case stat == Count:
		return float64(m.Count), true
	case m.Count == 0:
		return 0, false
	case m.Kind == metric.Gauge:
		return m.gaugeStat(stat)
	case stat == Min:
		return m.inUnit(m.Samples.Min), true
	case stat == Max:
		return m.inUnit(m.Samples.Max), true
	case stat == Mean:
		return float64(m.Samples.Sum) / (float64(m.Count) * m.Scale()), true
	}
	share, ok := percentiles[stat]
	if !ok {
		return 0, false
	}
	return m.Percentile(float64(share) / aggregate.PerMillion)
}

func (m *Metric) counterStat(count int64, stat Stat) (float64, bool) {
	total := float64(count)
	if m.Fractional {
		total /= aggregate.StepsPerUnit
	}
	switch {
	case stat == Count:
		return total, true
	case stat == Rate && m.botMicros > 0:
		return total * 1e6 / float64(m.botMicros), true
	case stat == Ratio && m.base > 0:
		return total / float64(m.base), true
	}
	return 0, false
}

func (m *Metric) gaugeStat(stat Stat) (float64, bool) {
	switch g := m.Readings; stat {
	case Min:
		return float64(g.Min) / aggregate.StepsPerUnit, true
	case Mean:
		return g.Mean(), true
	case Max:
		return float64(g.Max) / aggregate.StepsPerUnit, true
	case Last:
		return float64(g.Last) / aggregate.StepsPerUnit, true
	case Growth:
		return g.Growth()
	}
	return 0, false
}

// causeStat is Stat for one cause. It never takes for 0 what was not kept.
func (m *Metric) causeStat(cause string, stat Stat) (float64, bool) {
	known := m.Definition.Causes
	switch {
	case m.Kind == metric.Counter && !aggregate.Folded(m.Causes, known, cause):
		return m.counterStat(m.Causes[cause], stat)
	case m.Kind == metric.Counter, aggregate.Folded(m.Parts, known, cause), m.Count > 0 && len(m.Parts) == 0:
		return 0, false
	}
	return cmp.Or(m.Parts[cause], &Metric{Definition: m.Definition}).Stat(stat)
}

// Percentile returns the smallest value that at least this share of a
// distribution's samples do not exceed. The share is from 0 to 1.
func (m *Metric) Percentile(share float64) (float64, bool) {
	if m == nil || m.Samples.Buckets == nil {
		return 0, false
	}
	return m.inUnit(m.Samples.Percentile(int64(math.Round(share * aggregate.PerMillion)))), true
}

// Histogram returns a copy of a distribution's buckets, or nil if it has none.
// Its values are the samples times Scale.
func (m *Metric) Histogram() *hdr.PackedHistogram {
	if m == nil || m.Samples.Buckets == nil {
		return nil
	}
	return m.Samples.Buckets.Clone()
}

// Scale is how many of the histogram's steps make one of the metric's unit.
func (m *Metric) Scale() float64 {
	if m.Whole {
		return 1
	}
	return aggregate.StepsPerUnit
}

func (m *Metric) inUnit(steps int64) float64 { return float64(steps) / m.Scale() }

// PartsByCount lists the names of a distribution's Parts, the commonest first.
func (m *Metric) PartsByCount() []string {
	return slices.SortedFunc(maps.Keys(m.Parts), func(a, b string) int {
		return cmp.Or(cmp.Compare(m.Parts[b].Count, m.Parts[a].Count), cmp.Compare(a, b))
	})
}

// CausesByCount lists the causes that occurred, the commonest first.
func (m *Metric) CausesByCount() []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(m.Causes)), func(name string) bool { return m.Causes[name] == 0 })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(m.Causes[b], m.Causes[a]), cmp.Compare(a, b)) })
	return names
}

// Count returns the count of a metric, or 0 if it is absent.
func (ms Metrics) Count(name string) int64 {
	if m := ms[name]; m != nil {
		return m.Count
	}
	return 0
}

// Names lists the metrics in the catalogue's order, then a driver's own by name.
func (ms Metrics) Names() []string {
	rank := func(name string) metric.ID {
		if id, ok := standardID(name); ok {
			return id
		}
		return metric.Custom(0)
	}
	return slices.SortedFunc(maps.Keys(ms), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
}

// Ensure returns the metric that d defines, adding it if it is absent.
func (ms Metrics) Ensure(d *metric.Definition) *Metric {
	if ms[d.Name] == nil {
		ms[d.Name] = &Metric{Definition: d}
	}
	return ms[d.Name]
}

// Add merges other into m, and shares nothing with it that may change.
func (m *Metric) Add(other *Metric) {
	m.Count += other.Count
	m.Samples.Add(&other.Samples)
	for cause, n := range other.Causes {
		m.Causes = aggregate.AddCause(m.Causes, m.Definition.Causes, cause, n, aggregate.Plus)
	}
	for cause, part := range other.Parts {
		m.AddPart(cause, part)
	}
	if other.Readings != nil {
		if m.Readings == nil {
			m.Readings = &aggregate.Gauge{}
		}
		m.Readings.Add(other.Readings)
	}
}

// AddPart merges part into one of a distribution's Parts.
func (m *Metric) AddPart(cause string, part *Metric) {
	m.Parts = aggregate.AddCause(m.Parts, m.Definition.Causes, cause, part, func(sum, part *Metric) *Metric {
		sum = cmp.Or(sum, &Metric{Definition: m.Definition})
		sum.Add(part)
		return sum
	})
}

func (f *Figures) add(other Figures) {
	if f.Metrics == nil {
		f.Metrics = Metrics{}
	}
	f.BotMicroseconds += other.BotMicroseconds
	f.BotsAtStart += other.BotsAtStart
	for _, from := range other.Metrics {
		f.Metrics.Ensure(from.Definition).Add(from)
	}
	if other.LeftOut != nil {
		f.LeftOut = cmp.Or(f.LeftOut, new(Figures))
		f.LeftOut.add(*other.LeftOut)
	}
}

// derive gives a counter of f what its rate and ratio divide by. If f is a
// stretch of the run, wholeRun has the same bots over all of it.
func (m *Metric) derive(f, wholeRun *Figures) {
	m.botMicros, m.base = f.BotMicroseconds, f.Metrics.Count(m.Base)
	if f == wholeRun || m.Base == "" {
		return
	}
	// A bot may start in one stretch, join in the next, and be dropped in a third.
	joined := f.Metrics.Count(NameOf(metric.BotsJoined))
	switch m.Name {
	case NameOf(metric.BotsJoined), NameOf(metric.BotsFailed):
		m.base = joined + f.Metrics.Count(NameOf(metric.BotsFailed))
	case NameOf(metric.BotsDropped):
		m.base = f.BotsAtStart + joined
	}
	// Where no bot tried or played, none of the run's was lost. A result from
	// before BotsAtStart can do no better either.
	if CountsBots(m.Name) && m.base < max(m.Count, 1) {
		m.base = wholeRun.Metrics.Count(m.Base)
	}
}
