package report

import (
	"cmp"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// causeCards splits each counter by cause, for the run and then for each group.
func causeCards(r *result.Result) []block {
	var overall, byGroup []block
	for _, name := range r.Metrics.Names() {
		m := r.Metrics[name]
		overall = append(overall, block{Title: name, Narrow: true, Bars: causeBars(m)})
		if len(r.Groups) < 2 || len(m.CausesByCount()) == 0 {
			continue
		}
		card := titled(groupCauses(r, m))
		if name == result.NameOf(metric.Corrections) {
			// The run's commonest cause is often not that of the group which suffers most.
			overall = slices.Insert(overall, 0, card)
		} else {
			card.Folded = true
			byGroup = append(byGroup, card)
		}
	}
	return append(overall, byGroup...)
}

// groupCauses lists the groups that have any of a counter, the highest rate first.
func groupCauses(r *result.Result, all *result.Metric) Table {
	causes, _ := firstOf(all.CausesByCount(), 8, false)
	t := Table{Head: append([]string{all.Name + " by group", "mostly", "per bot", "in all"}, each(causes, func(cause string) string { return causeWords(all, cause) })...), Labels: 2}
	rate := func(group string) float64 {
		rate, _ := r.Groups[group].Metrics[all.Name].Stat(result.Rate)
		return rate
	}
	for _, group := range slices.SortedStableFunc(slices.Values(r.Run.Groups), func(a, b string) int { return cmp.Compare(rate(b), rate(a)) }) {
		m := r.Groups[group].Metrics[all.Name]
		if m == nil || len(m.CausesByCount()) == 0 {
			continue
		}
		most := causeBars(m)[0]
		shares := each(causes, func(cause string) string { return causeBar(m, cause).Value })
		t.Rows = append(t.Rows, append([]string{group, most.Name + " " + most.Value, statText(m, result.Rate), whole(m.Count)}, shares...))
	}
	return t
}

// causeWords explains the causes whose names say little.
func causeWords(m *result.Metric, cause string) string {
	if m.Name != result.NameOf(metric.PacketsDropped) {
		return cause
	}
	return cmp.Or(map[string]string{metric.CauseModel: "by the simulated links (model)", metric.CauseMachine: "by this machine"}[cause], cause)
}

func causeBars(m *result.Metric) []bar {
	return each(m.CausesByCount(), func(cause string) bar { return causeBar(m, cause) })
}

func causeBar(m *result.Metric, cause string) bar {
	return shareBar(causeWords(m, cause), float64(m.Causes[cause])/float64(m.Count), whole(m.Causes[cause]))
}

func shareBar(name string, share float64, detail string) bar {
	return bar{Name: name, Value: result.Quantity(share, result.Share), Detail: detail, Share: share}
}
