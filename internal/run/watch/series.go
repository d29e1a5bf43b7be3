package watch

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A series is one line of a scrape, or all the lines of one histogram.
type series struct {
	name   string
	labels map[string]string
	kind   metric.Kind
	// value is the sum of a histogram's samples.
	value float64
	// buckets ascend to +Inf, and each counts all samples up to its bound.
	buckets []bucket
}

type bucket struct{ bound, count float64 }

func (s series) String() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(s.labels)) {
		labels = append(labels, name+"="+strconv.Quote(s.labels[name]))
	}
	if labels == nil {
		return s.name
	}
	return s.name + "{" + strings.Join(labels, ",") + "}"
}

// parseScrape reads Prometheus's text format.
func parseScrape(text []byte) (all []series, err error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(append(text, '\n')))
	for name, family := range families {
		for _, m := range family.GetMetric() {
			all = append(all, seriesOf(name, m)...)
		}
	}
	return all, err
}

func seriesOf(name string, m *dto.Metric) (all []series) {
	labels := map[string]string{}
	for _, pair := range m.GetLabel() {
		labels[pair.GetName()] = pair.GetValue()
	}
	one := func(suffix string, kind metric.Kind, value float64) series {
		return series{name: name + suffix, labels: maps.Clone(labels), kind: kind, value: value}
	}
	switch {
	case m.Histogram != nil:
		h := m.GetHistogram()
		s, count := one("", metric.Distribution, h.GetSampleSum()), cmp.Or(h.GetSampleCountFloat(), float64(h.GetSampleCount()))
		for _, b := range h.GetBucket() {
			if !math.IsInf(b.GetUpperBound(), 1) {
				s.buckets = append(s.buckets, bucket{b.GetUpperBound(), cmp.Or(b.GetCumulativeCountFloat(), float64(b.GetCumulativeCount()))})
			}
		}
		slices.SortFunc(s.buckets, func(a, b bucket) int { return cmp.Compare(a.bound, b.bound) })
		s.buckets = append(s.buckets, bucket{math.Inf(1), count})
		return []series{s, one("_count", metric.Counter, count)}
	case m.Summary != nil:
		// Quantiles cannot be merged, so each is a level of its own.
		for _, q := range m.GetSummary().GetQuantile() {
			s := one("", metric.Gauge, q.GetValue())
			s.labels[model.QuantileLabel] = units.FormatFloat(q.GetQuantile())
			all = append(all, s)
		}
		return append(all, one("_count", metric.Counter, float64(m.GetSummary().GetSampleCount())))
	case m.Counter != nil:
		return []series{one("", metric.Counter, m.GetCounter().GetValue())}
	case m.Gauge != nil:
		return []series{one("", metric.Gauge, m.GetGauge().GetValue())}
	case strings.HasSuffix(name, "_total"), strings.HasSuffix(name, "_count"):
		return []series{one("", metric.Counter, m.GetUntyped().GetValue())}
	}
	return []series{one("", metric.Gauge, m.GetUntyped().GetValue())}
}

// parseSelector reads a name with some of its labels, which is how a line of a scrape begins.
func parseSelector(text string) (series, error) {
	all, err := parseScrape([]byte(strings.TrimSpace(text) + " 0"))
	if err != nil || len(all) != 1 || all[0].value != 0 || strings.ContainsAny(text, "\r\n") {
		return series{}, fmt.Errorf(`%s is not a series: write NAME or NAME{LABEL="VALUE"}`, units.Quote(text))
	}
	return all[0], nil
}

// find returns the only series that has the selector's name and labels.
func find(selector series, all []series) (series, error) {
	var named, matched []series
	for _, s := range all {
		if s.name != selector.name {
			continue
		}
		named = append(named, s)
		merged := maps.Clone(s.labels)
		if maps.Copy(merged, selector.labels); maps.Equal(merged, s.labels) {
			matched = append(matched, s)
		}
	}
	switch {
	case len(matched) == 1:
		return matched[0], nil
	case len(matched) > 1:
		return series{}, fmt.Errorf("%s matches %d series: choose %s", selector, len(matched), someOf(matched))
	case len(named) > 0:
		return series{}, fmt.Errorf("there is no series %s: choose %s", selector, someOf(named))
	case len(all) == 0:
		return series{}, fmt.Errorf("there is no series %s, nor any other", selector)
	}
	return series{}, fmt.Errorf("there is no series %s: the nearest are %s", selector, strings.Join(nearestNames(selector.name, all), ", "))
}

const maxSuggestions = 5

func someOf(all []series) string {
	var names []string
	for _, s := range all {
		names = append(names, units.Printable(s.String()))
	}
	if slices.Sort(names); len(names) > maxSuggestions {
		names = append(names[:maxSuggestions], "another")
	}
	return units.Or(names)
}

func nearestNames(name string, all []series) []string {
	distances := map[string]int{}
	for _, s := range all {
		distances[units.Printable(s.name)] = levenshtein.ComputeDistance(name, s.name[:min(len(s.name), 2*len(name))])
	}
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return names[:min(len(names), 3)]
}
