package watch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A Metric is a Prometheus series under a name of ours.
type Metric struct {
	name     string
	selector series
	// unit is ours for the series', whose values scale converts.
	unit  metric.Unit
	scale float64
}

// baseUnits holds our units for the endings of Prometheus's names.
var baseUnits = map[string]struct {
	unit  metric.Unit
	scale float64
}{
	"seconds": {metric.Milliseconds, 1000}, "milliseconds": {metric.Milliseconds, 1}, "ms": {metric.Milliseconds, 1},
	"bytes": {metric.Bytes, 1}, "ratio": {metric.Percent, 100}, "percent": {metric.Percent, 1},
}

// NewMetric reads a selector, such as game_players{region="eu"}.
func NewMetric(name, selector string) (Metric, error) {
	s, err := parseSelector(selector)
	m := Metric{name: name, selector: s, scale: 1}
	if base, ok := baseUnits[s.name[strings.LastIndex(s.name, "_")+1:]]; ok {
		m.unit, m.scale = base.unit, base.scale
	}
	return m, err
}

// UsualKind is what Prometheus's conventions make of the series' name.
func (m Metric) UsualKind() metric.Kind { return m.selector.kind }

// As defines the metric, if its series is of this kind.
func (m Metric) As(kind metric.Kind) metric.Definition {
	d := metric.Definition{Name: m.name, Kind: kind, Unit: m.unit, Worse: metric.Higher, RealClock: true, Help: "the server's " + m.selector.String()}
	switch kind {
	case metric.Counter:
		d.Unit, d.Roles.Compare = "", result.Count
	case metric.Gauge:
		d.Roles.Compare = result.Mean
	case metric.Distribution:
		d.Whole, d.Roles.Compare = m.unit == metric.Bytes, result.Mean
	}
	d.Roles.Order = math.MaxInt16 // after what players feel
	return d
}

// A Scraper is the Source of metrics that a server offers to Prometheus.
type Scraper struct {
	// Recorder takes Definitions[i] under the ID First+i.
	Recorder    *record.Recorder
	First       metric.ID
	Definitions []metric.Definition
	// Notes say how coarse each histogram is.
	Notes []string

	url     string
	metrics []Metric
	// last holds each metric's latest series, read at lastAt, or nil.
	last   []*series
	lastAt []time.Duration
}

// NewScraper scrapes once, to see that each series is there and of what kind.
// For a server that has only just started, it tries for up to timeToOpen.
func NewScraper(ctx context.Context, url string, metrics []Metric, timeToOpen time.Duration) (*Scraper, error) {
	s := &Scraper{url: url, metrics: metrics, last: make([]*series, len(metrics)), lastAt: make([]time.Duration, len(metrics))}
	return s, retry(ctx, timeToOpen, func() error {
		all, err := s.scrape(ctx)
		if err != nil {
			return err
		}
		s.Definitions, s.Notes = nil, nil
		for _, m := range metrics {
			found, failure := find(m.selector, all)
			if failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", m.name, failure))
			}
			if s.Definitions = append(s.Definitions, m.As(found.kind)); found.kind == metric.Distribution {
				s.Notes = append(s.Notes, m.coarseness(found.buckets))
			}
		}
		return err
	})
}

func (m Metric) coarseness(buckets []bucket) string {
	var bounds []string
	for _, b := range buckets[:len(buckets)-1] {
		bounds = append(bounds, units.Number(b.bound*m.scale))
	}
	return fmt.Sprintf("%s is as coarse as the server's histogram: its mean is exact, and its other figures are rounded up to %s",
		m.name, strings.TrimSpace(units.Or(bounds)+" "+string(m.unit)))
}

func (s *Scraper) scrape(ctx context.Context) ([]series, error) {
	text, err := get(ctx, s.url, replyTimeout)
	if err != nil {
		return nil, err
	}
	all, err := parseScrape(text)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer in Prometheus's text format (%s)", s.url, units.Printable(err.Error()))
	}
	return all, nil
}

// Read stamps a reading with the middle of the interval that it ends.
func (s *Scraper) Read(ctx context.Context, now func() time.Duration) error {
	all, err := s.scrape(ctx)
	if err != nil {
		return err
	}
	at := now()
	for i, m := range s.metrics {
		found, failure := find(m.selector, all)
		if failure == nil && found.kind != s.Definitions[i].Kind {
			failure = fmt.Errorf("%s has become a %s", m.selector, found.kind)
		}
		if err = errors.Join(err, failure); failure != nil {
			continue
		}
		if before := s.last[i]; before != nil {
			s.record(i, (s.lastAt[i]+at)/2, *before, found)
		}
		s.last[i], s.lastAt[i] = &found, at
	}
	return err
}

// record takes a total that has fallen for one that began again at 0.
func (s *Scraper) record(i int, at time.Duration, before, now series) {
	id, scale := s.First+metric.ID(i), s.metrics[i].scale
	switch now.kind {
	case metric.Gauge:
		s.Recorder.Observe(id, at, now.value*scale)
	case metric.Counter:
		if now.value < before.value {
			before.value = 0
		}
		s.Recorder.Count(id, at, count(now.value)-count(before.value))
	case metric.Distribution:
		grew := slices.EqualFunc(before.buckets, now.buckets, func(a, b bucket) bool { return a.bound == b.bound && a.count <= b.count })
		if !grew {
			before = series{buckets: make([]bucket, len(now.buckets))}
		}
		var added []record.Bucket
		below := 0
		for i, b := range now.buckets {
			upTo := max(count(b.count)-count(before.buckets[i].count), below)
			added, below = append(added, record.Bucket{Bound: b.bound * scale, Count: int64(upTo - below)}), upTo
		}
		s.Recorder.ObserveBuckets(id, at, added, (now.value-before.value)*scale)
	}
}

// count gives the whole part of a total, within bounds that keep sums from overflowing.
func count(total float64) int {
	if !(total > 0) {
		return 0
	}
	return int(min(total, 1<<53))
}
