// Package live shows a running process over HTTP: its figures as Prometheus
// metrics, and Go's profiles for pprof.
package live

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

const (
	namespace = "loadbot"
	// maxCauses bounds the series of one counter in one group, because a
	// cause may be a server's own words. Further ones count as otherCause.
	maxCauses  = 32
	otherCause = "other"
)

// Metrics holds the samples so far, for Prometheus to scrape. It is a host.Monitor.
type Metrics struct {
	registry *prometheus.Registry
	rules    *rules

	mu       sync.Mutex
	families map[metric.ID]family
	groups   map[string][]series
}

// A family is one metric, over all groups.
type family struct {
	definition metric.Definition
	histograms *prometheus.HistogramVec
	counters   *prometheus.CounterVec
	gauges     *prometheus.GaugeVec
}

// A series is one metric of one group. It is zero for an undeclared metric.
type series struct {
	// observer takes the samples of a distribution or a gauge.
	observer prometheus.Observer
	// scale converts a sample to Prometheus's base unit.
	scale   float64
	counter prometheus.Counter
	causes  *causes
}

// NewMetrics returns Metrics that hold only those of the Go runtime and the process.
func NewMetrics() *Metrics {
	registry, rules := prometheus.NewRegistry(), new(rules)
	registry.MustRegister(rules, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Metrics{registry: registry, rules: rules, families: map[metric.ID]family{}, groups: map[string][]series{}}
}

// Declare says what will be measured. It comes before the first Tee. Samples of
// other metrics are ignored, so that what cannot be measured never shows as 0.
func (m *Metrics) Declare(set metric.Set) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, id := range set.Standard {
		m.declare(id, set.Definition(id))
	}
	for i, definition := range set.Custom {
		m.declare(metric.Custom(i), definition)
	}
}

func (m *Metrics) declare(id metric.ID, d metric.Definition) {
	f := family{definition: d}
	help, labels := d.Help, []string{"group"}
	if help == "" {
		help = d.Name
	}
	var collector prometheus.Collector
	switch unit := unitOf(d.Unit); d.Kind {
	case metric.Gauge:
		f.gauges = prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: namespace, Name: withSuffix(d.Name, unit.suffix), Help: help}, labels)
		collector = f.gauges
	case metric.Distribution:
		f.histograms = prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: namespace, Name: withSuffix(d.Name, unit.suffix), Help: help, Buckets: unit.buckets,
		}, labels)
		collector = f.histograms
	default:
		if hasCauses(d) {
			labels = append(labels, "cause")
		}
		f.counters = prometheus.NewCounterVec(prometheus.CounterOpts{
			Namespace: namespace, Name: withSuffix(d.Name, "_total"), Help: help,
		}, labels)
		collector = f.counters
	}
	// A driver's own metric may come to a name that is taken. It then stays
	// out of Prometheus, and is still in the result.
	if m.registry.Register(collector) == nil {
		m.families[id] = f
	}
}

// Gauge adds a metric whose value is read at each scrape, from any goroutine.
func (m *Metrics) Gauge(name, help string, value func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}, value))
}

// Tee returns a recorder that writes to next and to the metrics of a group.
// A server's own figures have the group "".
func (m *Metrics) Tee(next metric.Recorder, group string) metric.Recorder {
	m.mu.Lock()
	defer m.mu.Unlock()
	all, ok := m.groups[group]
	if !ok {
		for id, f := range m.families {
			all = append(all, make([]series, max(int(id)+1-len(all), 0))...)
			all[id] = f.series(labelValue(group))
		}
		m.groups[group] = all
	}
	return record.Tee{next, recorder(all)}
}

func (m *Metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// series starts each known series at 0, so that its first rise shows as a rate.
func (f family) series(group string) series {
	switch {
	case f.gauges != nil:
		// A gauge that nobody has read must not show as 0.
		set := func(value float64) { f.gauges.WithLabelValues(group).Set(value) }
		return series{observer: prometheus.ObserverFunc(set), scale: unitOf(f.definition.Unit).scale}
	case f.histograms != nil:
		return series{observer: f.histograms.WithLabelValues(group), scale: unitOf(f.definition.Unit).scale}
	case !hasCauses(f.definition):
		return series{counter: f.counters.WithLabelValues(group)}
	}
	c := &causes{vec: f.counters, group: group, known: map[string]prometheus.Counter{}}
	for _, cause := range f.definition.Causes {
		c.known[cause] = f.counters.WithLabelValues(group, labelValue(cause))
	}
	if len(c.known) == 0 {
		c.counter("")
	}
	return series{causes: c}
}

// causes holds the series of a counter that is split by cause.
type causes struct {
	vec   *prometheus.CounterVec
	group string

	mu    sync.Mutex
	known map[string]prometheus.Counter
}

func (c *causes) counter(cause string) prometheus.Counter {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.known[cause]; !ok && len(c.known) >= maxCauses {
		cause = otherCause
	}
	counter, ok := c.known[cause]
	if !ok {
		counter = c.vec.WithLabelValues(c.group, labelValue(cause))
		c.known[cause] = counter
	}
	return counter
}

// A recorder holds one group's series, by metric.ID.
type recorder []series

func (r recorder) Observe(id metric.ID, _ time.Duration, value float64) {
	if int(id) < len(r) && r[id].observer != nil {
		r[id].observer.Observe(value * r[id].scale)
	}
}

func (r recorder) ObserveCause(id metric.ID, at time.Duration, _ string, value float64) {
	r.Observe(id, at, value)
}

func (r recorder) Count(id metric.ID, at time.Duration, n int) {
	r.CountCause(id, at, "", n)
}

func (r recorder) CountCause(id metric.ID, _ time.Duration, cause string, n int) {
	if int(id) >= len(r) || n <= 0 {
		return
	}
	switch s := r[id]; {
	case s.counter != nil:
		s.counter.Add(float64(n))
	case s.causes != nil:
		s.causes.counter(cause).Add(float64(n))
	}
}

func hasCauses(d metric.Definition) bool { return len(d.Causes) > 0 || d.OpenCauses }

func withSuffix(name, suffix string) string { return strings.TrimSuffix(name, suffix) + suffix }

// labelValue mends text that is not UTF-8, on which the Prometheus client panics.
func labelValue(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
