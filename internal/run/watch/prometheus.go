package watch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
	"github.com/loadbot-project/loadbot/internal/result/record"
)

// A Metric is a Prometheus series under a name of ours.
type Metric struct {
	name  string
	query query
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

// NewMetric reads a selector, such as game_players{region="eu"} or sum(game_players).
func NewMetric(name, selector string) (Metric, error) {
	q, err := parseQuery(selector)
	m := Metric{name: name, query: q, scale: 1}
	if base, ok := baseUnits[q.name[strings.LastIndex(q.name, "_")+1:]]; ok {
		m.unit, m.scale = base.unit, base.scale
	}
	return m, err
}

// UsualKind is what Prometheus's conventions make of the series' name.
func (m Metric) UsualKind() metric.Kind { return m.query.kindIn(page{}) }

// As defines the metric, if its series is of this kind.
func (m Metric) As(kind metric.Kind) metric.Definition {
	d := metric.Definition{Name: m.name, Kind: kind, Unit: m.unit, Worse: metric.Higher, RealClock: true, Help: "the server's " + m.query.String()}
	switch kind {
	case metric.Counter:
		d.Unit, d.Fractional, d.Roles.Compare = "", true, result.Count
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

	url string
	// mu lets Absence be called during a Read.
	mu      sync.Mutex
	watched []watched
}

// watched is a metric with what the scrapes so far have shown of it.
type watched struct {
	Metric
	kind metric.Kind
	// last holds the latest reading of each series that there has been. It is nil
	// until the first Read, which was at lastAt.
	last   map[string]reading
	lastAt time.Duration
	// absence is why no scrape has had a series for it, or nil once one has.
	absence error
	// hadNumber says that a gauge has had a level.
	hadNumber bool
}

// NewScraper scrapes once, to see that each series is there and of what kind.
// For a server that has only just started, it tries for up to timeToOpen.
func NewScraper(ctx context.Context, url string, metrics []Metric, timeToOpen time.Duration) (*Scraper, error) {
	s := &Scraper{url: url}
	return s, retry(ctx, timeToOpen, func() error {
		p, err := s.scrape(ctx)
		if err != nil {
			return err
		}
		s.Definitions, s.Notes, s.watched = nil, nil, nil
		for _, m := range metrics {
			if failure := s.add(m, p); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", m.name, failure))
			}
		}
		return err
	})
}

func (s *Scraper) add(m Metric, p page) error {
	w := watched{Metric: m, kind: m.query.kindIn(p), absence: m.query.absence(p)}
	found, err := w.find(p)
	s.watched, s.Definitions = append(s.watched, w), append(s.Definitions, m.As(w.kind))
	if w.kind == metric.Distribution {
		s.Notes = append(s.Notes, m.coarseness(found))
	}
	return err
}

func (m Metric) coarseness(found []reading) string {
	bounds := "its buckets' bounds"
	if len(found) > 0 && len(found[0].buckets) > 1 {
		var numbers []string
		for _, b := range found[0].buckets[:len(found[0].buckets)-1] {
			numbers = append(numbers, units.Number(b.bound*m.scale))
		}
		bounds = strings.TrimSpace(units.Or(numbers) + " " + string(m.unit))
	}
	return fmt.Sprintf("%s is as coarse as the server's histogram: its mean is exact, and its other figures are rounded up to %s", m.name, bounds)
}

func (s *Scraper) scrape(ctx context.Context) (page, error) {
	text, err := get(ctx, s.url, replyTimeout)
	if err != nil {
		return page{}, err
	}
	p, err := parsePage(string(text))
	if err != nil {
		return page{}, fmt.Errorf("%s: %w", s.url, err)
	}
	return p, nil
}

// find lets a counter or a histogram be absent until its first event, as most
// libraries have it for one with labels.
func (w *watched) find(p page) ([]reading, error) {
	found, err := w.query.find(p)
	switch kind := w.query.kindIn(p); {
	case err != nil:
		return nil, err
	case len(found) > 0 && kind != w.kind:
		return nil, fmt.Errorf("%s has become a %s", w.query, kind)
	case len(found) > 0 || w.query.orZero:
		w.absence = nil
	case w.kind == metric.Gauge || w.absence == nil:
		return nil, w.query.absence(p)
	}
	return found, nil
}

// Absence tells why a metric's series was in no scrape, or is nil. Such a
// counter reads 0, but so would one that is misspelt.
func (s *Scraper) Absence(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watched {
		if w.name == name && w.absence != nil {
			return fmt.Errorf(`%w; if it appears only with its first event, write "%s or vector(0)"`, w.absence, w.query)
		}
	}
	return nil
}

// Read stamps a reading with the middle of the interval that it ends.
func (s *Scraper) Read(ctx context.Context, now func() time.Duration) error {
	p, err := s.scrape(ctx)
	if err != nil {
		return err
	}
	return s.take(p, now())
}

func (s *Scraper) take(p page, at time.Duration) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.watched {
		w := &s.watched[i]
		found, failure := w.find(p)
		if failure == nil {
			failure = w.checkNumbers(found)
		}
		if failure != nil {
			err = errors.Join(err, failure)
			continue
		}
		if w.last == nil {
			w.last = map[string]reading{}
		} else {
			w.record(s.Recorder, s.First+metric.ID(i), (w.lastAt+at)/2, found)
		}
		for _, r := range found {
			w.last[r.String()] = r
		}
		w.lastAt = at
	}
	return err
}

// checkNumbers fails on NaN, which would hide what happens meanwhile. It is only
// "nothing yet" in a gauge that has had no level, and in a quantile with no recent samples.
func (w *watched) checkNumbers(found []reading) error {
	i := slices.IndexFunc(found, func(r reading) bool { return math.IsNaN(r.value) && r.labels["quantile"] == "" })
	switch {
	case i < 0:
		w.hadNumber = w.hadNumber || len(found) > 0
	case w.kind == metric.Counter, w.kind == metric.Gauge && w.hadNumber:
		return fmt.Errorf("%s is NaN", units.Printable(found[i].String()))
	}
	return nil
}

// record takes each series by itself, so that one which begins again at 0 hides no other's rise.
func (w *watched) record(to *record.Recorder, id metric.ID, at time.Duration, found []reading) {
	level := 0.0
	for _, now := range found {
		switch before := w.last[now.String()]; w.kind {
		case metric.Gauge:
			level += now.value
		case metric.Counter:
			to.Count(id, at, rise(before.value, now.value))
		case metric.Distribution:
			added, sum := growth(before, now, w.scale)
			to.ObserveBuckets(id, at, added, sum)
		}
	}
	if w.kind == metric.Gauge {
		to.Observe(id, at, level*w.scale)
	}
}

// rise is in thousandths. A total that has fallen began again at 0.
func rise(before, now float64) int {
	if now < before {
		before = 0
	}
	return count(now*aggregate.StepsPerUnit) - count(before*aggregate.StepsPerUnit)
}

// growth gives the samples that a histogram has gained, and their sum.
func growth(before, now reading, scale float64) (added []record.Bucket, sum float64) {
	grew := slices.EqualFunc(before.buckets, now.buckets, func(a, b bucket) bool { return a.bound == b.bound && a.count <= b.count })
	if !grew {
		before = reading{buckets: make([]bucket, len(now.buckets))}
	}
	below := 0
	for i, b := range now.buckets {
		upTo := max(count(b.count)-count(before.buckets[i].count), below)
		added, below = append(added, record.Bucket{Bound: b.bound * scale, Count: int64(upTo - below)}), upTo
	}
	return added, (now.value - before.value) * scale
}

// count rounds a total, within bounds that keep sums from overflowing.
func count(total float64) int {
	if !(total > 0) {
		return 0
	}
	return int(math.Round(min(total, 1<<60)))
}
