package result

import (
	"cmp"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
)

// Headlines lists the figures that head a report, the most telling first.
func (r *Result) Headlines() []Figure {
	figures := r.Metrics.inRole(func(roles metric.Roles) Stat { return roles.Headline })
	return slices.DeleteFunc(figures, func(f Figure) bool { return r.Run.Lacks(f) != "" || r.doubtSpread(f) != "" })
}

// Gated lists the figures that a comparison of the results fails on unless it
// is given others: what went wrong, and then what it cost. The standard ones
// are among them even if no result has them.
func Gated(results ...*Result) []Figure {
	all := metricsOf(results)
	figures := all.inRole(func(roles metric.Roles) Stat { return roles.Gate })
	slices.SortStableFunc(figures, func(a, b Figure) int { return cmp.Compare(all[a.Metric].Kind, all[b.Metric].Kind) })
	var gated []Figure
	for _, f := range figures {
		gated = append(gated, unspread(f, results)...)
	}
	return gated
}

// unspread gives a figure for each group that has it, if that of the whole is spread over others too.
func unspread(f Figure, results []*Result) (figures []Figure) {
	i := slices.IndexFunc(results, func(r *Result) bool {
		return r.Metrics[f.Metric] != nil && r.Run.Lacks(f) == "" && r.doubtSpread(f) != ""
	})
	if i < 0 {
		return []Figure{f}
	}
	for _, f.Group = range results[i].Run.Groups {
		if results[i].Run.Lacks(f) == "" {
			figures = append(figures, f)
		}
	}
	return figures
}

// Compared lists, in the same way, the figures that are shown beside the gated ones.
func Compared(results ...*Result) []Figure {
	return metricsOf(results).inRole(func(roles metric.Roles) Stat { return roles.Compare })
}

// metricsOf holds the standard metrics and the results' own. Of two with one name, the later
// counts. A result from a release that gated less is gated as a new one is.
func metricsOf(results []*Result) Metrics {
	all := Metrics{}
	for _, r := range results {
		maps.Copy(all, r.Metrics)
	}
	for i := range standard {
		if m := all[standard[i].Name]; m == nil || !IsOwn(m.Definition) && (m.Base != standard[i].Base || m.Roles.Gate == "" && standard[i].Roles.Gate != "") {
			all[standard[i].Name] = &Metric{Definition: &standard[i]}
		}
	}
	return all
}

// ServerFigures lists the first few figures that tell how loaded the server was.
func (r *Result) ServerFigures() []Figure {
	const most = 5
	figures := slices.DeleteFunc(Compared(r), func(f Figure) bool { return r.Metrics[f.Metric] == nil || !r.Metrics[f.Metric].RealClock })
	return figures[:min(len(figures), most)]
}

func (r *Result) symptoms() []Figure {
	return r.Metrics.inRole(func(roles metric.Roles) Stat { return roles.Symptom })
}

// noiseOf returns a rise of a symptom that is too small to mean anything.
func (r *Result) noiseOf(symptom Figure) float64 {
	return max(rolesOf(r.Metrics[symptom.Metric].Definition).Noise, 1.0/aggregate.StepsPerUnit)
}

// inRole lists, in their order, the figures that a role names and the metrics have.
func (ms Metrics) inRole(role func(metric.Roles) Stat) (figures []Figure) {
	for _, name := range ms.Names() {
		d := ms[name].Definition
		if stat := role(rolesOf(d)); slices.Contains(StatsOf(d), stat) {
			figures = append(figures, Figure{Metric: name, Stat: stat, Unit: UnitOf(d, stat), Worse: d.Worse})
		}
	}
	slices.SortStableFunc(figures, func(a, b Figure) int {
		return cmp.Compare(rolesOf(ms[a.Metric].Definition).Order, rolesOf(ms[b.Metric].Definition).Order)
	})
	return figures
}
