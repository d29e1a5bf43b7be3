package watch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A query chooses series of a page, in a small part of Prometheus's own language.
type query struct {
	// series has the name, and the labels that must match.
	series
	// sum lets several series match, and orZero none.
	sum, orZero bool
}

var (
	sumPattern    = regexp.MustCompile(`(?s)^sum\s*\((.*)\)$`)
	orZeroPattern = regexp.MustCompile(`(?s)^(.*\S)\s+or\s+vector\(0\)$`)
)

func parseQuery(text string) (query, error) {
	var q query
	inner := strings.TrimSpace(text)
	if found := orZeroPattern.FindStringSubmatch(inner); found != nil {
		inner, q.orZero = found[1], true
	}
	if found := sumPattern.FindStringSubmatch(inner); found != nil {
		inner, q.sum = strings.TrimSpace(found[1]), true
	}
	s, rest, ok := cutSeries(inner)
	if !ok || rest != "" {
		return query{}, fmt.Errorf(`%s is not a series: write NAME or NAME{LABEL="VALUE"}, alone or within sum(…)`, units.Quote(text))
	}
	q.series = s
	return q, nil
}

func (q query) String() string {
	if q.sum {
		return "sum(" + q.series.String() + ")"
	}
	return q.series.String()
}

// kindIn tells what the query's series are by the page's types, or else by their name.
func (q query) kindIn(p page) metric.Kind {
	switch p.types[q.name] {
	case "histogram":
		return metric.Distribution
	case "counter":
		return metric.Counter
	case "gauge", "gaugehistogram", "summary":
		return metric.Gauge
	}
	switch {
	case p.lines[q.name] == nil && p.lines[q.name+"_bucket"] != nil:
		return metric.Distribution
	case totalPattern.MatchString(q.name):
		return metric.Counter
	}
	return metric.Gauge
}

var totalPattern = regexp.MustCompile(`_(total|count|sum|bucket)$`)

// A reading is the state of one series, or of all the series of one histogram.
type reading struct {
	series
	// value is the sum of a histogram's samples.
	value float64
	// buckets ascend to +Inf, and each counts all samples up to its bound.
	buckets []bucket
}

type bucket struct{ bound, count float64 }

// readings returns all that have the query's name.
func (q query) readings(p page) ([]reading, error) {
	if q.kindIn(p) == metric.Distribution {
		return histograms(p, q.name)
	}
	samples, err := p.samples(q.name)
	if err == nil && samples == nil && p.types[q.name] == "counter" {
		samples, err = p.samples(q.name + "_total") // OpenMetrics names the type without it
	}
	var all []reading
	for _, s := range samples {
		all = append(all, reading{series: s.series, value: s.value})
	}
	return all, err
}

func histograms(p page, name string) (all []reading, _ error) {
	buckets, bucketErr := p.samples(name + "_bucket")
	counts, countErr := p.samples(name + "_count")
	sums, sumErr := p.samples(name + "_sum")
	if err := cmp.Or(bucketErr, countErr, sumErr); err != nil {
		return nil, err
	}
	byLabels := map[string]*reading{}
	histogramOf := func(s sample) *reading {
		delete(s.labels, "le")
		key := series{name, s.labels}.String()
		byLabels[key] = cmp.Or(byLabels[key], &reading{series: series{name, s.labels}})
		return byLabels[key]
	}
	for _, s := range buckets {
		bound, err := strconv.ParseFloat(s.labels["le"], 64)
		if err != nil || math.IsNaN(bound) {
			return nil, fmt.Errorf("the bucket %s has no number for le", units.Printable(s.String()))
		}
		h := histogramOf(s)
		h.buckets = append(h.buckets, bucket{bound, s.value})
	}
	for _, s := range counts { // in case there is no bucket for +Inf
		h := histogramOf(s)
		h.buckets = append(h.buckets, bucket{math.Inf(1), s.value})
	}
	for _, s := range sums {
		histogramOf(s).value = s.value
	}
	for _, key := range slices.Sorted(maps.Keys(byLabels)) {
		h := byLabels[key]
		slices.SortStableFunc(h.buckets, func(a, b bucket) int { return cmp.Compare(a.bound, b.bound) })
		h.buckets = slices.CompactFunc(h.buckets, func(a, b bucket) bool { return a.bound == b.bound })
		all = append(all, *h)
	}
	return all, nil
}

// find returns the readings that match, which may be none.
func (q query) find(p page) ([]reading, error) {
	all, err := q.readings(p)
	matched := slices.DeleteFunc(all, func(r reading) bool { return !q.matches(r.series) })
	if len(matched) > 1 && !q.sum {
		return nil, fmt.Errorf("%s matches %d series: choose %s, or write sum(%[1]s)", q, len(matched), someOf(matched))
	}
	return matched, err
}

func (q query) matches(s series) bool {
	for name, value := range q.labels {
		if s.labels[name] != value {
			return false
		}
	}
	return true
}

// absence tells what a page that lacks the query's series has instead.
func (q query) absence(p page) error {
	if named, _ := q.readings(p); len(named) > 0 {
		return fmt.Errorf("there is no series %s: choose %s", q.series, someOf(named))
	}
	if p.types[q.name] != "" {
		return fmt.Errorf("there is no series %s: the page gives its type, but no value", q.series)
	}
	return fmt.Errorf("there is no series %s: the nearest are %s", q.series, strings.Join(nearestNames(q.name, p), ", "))
}

const maxSuggestions = 5

func someOf(all []reading) string {
	var names []string
	for _, r := range all {
		names = append(names, units.Printable(r.String()))
	}
	slices.Sort(names)
	if len(names) > maxSuggestions {
		names = append(names[:maxSuggestions], "another")
	}
	return units.Or(names)
}

func nearestNames(name string, p page) []string {
	distances := map[string]int{}
	for _, other := range slices.AppendSeq(slices.Collect(maps.Keys(p.lines)), maps.Keys(p.types)) {
		other = strings.TrimSuffix(other, "_bucket")
		distances[units.Printable(other)] = levenshtein.ComputeDistance(name, other[:min(len(other), 2*len(name))])
	}
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return names[:min(len(names), 3)]
}
