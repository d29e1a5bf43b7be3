package report

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

var shownStats = []result.Stat{result.Mean, result.P50, result.P90, result.P99, result.Max}

// An outline gathers the topics of a summary. It leaves out whatever the run
// did not measure, so that every driver and `serve` can share it.
type outline struct {
	r      *result.Result
	topics []topic
	// verbose shows every metric and every slow tick.
	verbose bool
	// shown holds the metrics that have a row of their own.
	shown map[*result.Metric]bool
}

func (o *outline) begin(title string) { o.topics = append(o.topics, topic{title: title}) }

func (o *outline) add(r row) {
	last := &o.topics[len(o.topics)-1]
	last.rows = append(last.rows, r)
}

// lacks reports whether no program reported a metric, in this group or at all. Its 0 would mislead.
func lacks(r *result.Result, metric, group string) bool {
	return r.Run.Lacks(result.Figure{Metric: metric, Group: group}) != ""
}

// metric is nil too for one that the run lacks, or has replaced with its own.
func (o *outline) metric(id metric.ID) *result.Metric {
	if m := o.r.Metrics[result.NameOf(id)]; m != nil && !lacks(o.r, m.Name, "") && !result.IsOwn(m.Definition) {
		return m
	}
	return nil
}

func (o *outline) distributions(ids ...metric.ID) {
	for _, id := range ids {
		if m := o.metric(id); m != nil {
			o.distribution(m)
		}
	}
}

func (o *outline) distribution(m *result.Metric) {
	o.shown[m] = true
	if m.Count == 0 {
		o.add(row{label: m.Name, facts: []fact{{after: "no samples"}}})
		return
	}
	o.stats(m.Name, m)
	if len(m.Parts) > 1 {
		causes, _ := firstOf(m.PartsByCount(), 8, o.verbose)
		for _, cause := range causes {
			o.stats(indent+cause, m.Parts[cause])
		}
	}
}

func (o *outline) stats(label string, m *result.Metric) {
	r := row{label: label, unit: string(m.Unit)}
	for _, stat := range shownStats {
		value, _ := m.Stat(stat)
		r.stats = append(r.stats, units.Number(value))
	}
	o.add(r)
}

// facts adds a row of those facts that have a figure, if any has.
func (o *outline) facts(label string, facts ...fact) {
	if facts = slices.DeleteFunc(facts, func(f fact) bool { return f.figure == "" }); len(facts) > 0 {
		o.add(row{label: label, facts: facts})
	}
}

func (o *outline) count(id metric.ID, words string) fact {
	return statFact(o.metric(id), result.Count, words)
}

func (o *outline) rate(id metric.ID, words string) fact {
	return statFact(o.metric(id), result.Rate, words)
}

func (o *outline) ratio(id metric.ID, words string) fact {
	return statFact(o.metric(id), result.Ratio, words)
}

// ifAny gives a fact that is worth its space only when the counter is above 0.
func (o *outline) ifAny(id metric.ID, of func(metric.ID, string) fact, words string) fact {
	if m := o.metric(id); m == nil || m.Count == 0 {
		return fact{}
	}
	return of(id, words)
}

func statFact(m *result.Metric, stat result.Stat, words string) fact {
	return fact{figure: statText(m, stat), after: words}
}

// statText writes a statistic with its unit, or nothing if it has no samples.
func statText(m *result.Metric, stat result.Stat) string {
	value, ok := m.Stat(stat)
	if !ok {
		return ""
	}
	unit := result.UnitOf(m.Definition, stat)
	if m.Name == result.NameOf(metric.BytesUp) || m.Name == result.NameOf(metric.BytesDown) {
		unit = metric.Bytes + unit
	}
	return result.Quantity(value, unit)
}

// causes lists a counter's commonest causes.
func (o *outline) causes(m *result.Metric) []fact {
	if m == nil {
		return nil
	}
	names, more := firstOf(m.CausesByCount(), 7, o.verbose)
	var facts []fact
	for _, name := range names {
		words := causeWords(m, name)
		if m.OpenCauses {
			words = `"` + name + `"`
		}
		facts = append(facts, fact{figure: whole(m.Causes[name]), after: " " + words})
	}
	if more > 0 {
		facts = append(facts, fact{before: "and ", figure: whole(more), after: " more causes"})
	}
	return facts
}

func (o *outline) causeBars(m *result.Metric) {
	if m == nil {
		return
	}
	for _, b := range causeBars(m) {
		o.add(row{label: indent + b.Name, share: &b.Share, facts: []fact{{figure: b.Value}, {figure: b.Detail}}})
	}
}

func whole[T int | int64](n T) string { return units.Number(float64(n)) }
