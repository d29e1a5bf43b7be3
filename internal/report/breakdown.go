package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// maxRows keeps a summary of a thousand groups short.
const maxRows = 12

// absent stands for a figure with no samples.
const absent = "–"

// breakdowns returns the tables that say to whom and when things happened.
func breakdowns(r *result.Result, verbose bool) []Table {
	tables := []Table{groupTable(r, verbose), phaseTable(r, verbose), serverTable(r, verbose), targetTable(r, verbose), bendTable(r)}
	tables = append(tables, profileTables(r.ServerProfile, verbose)...)
	return slices.DeleteFunc(tables, func(t Table) bool { return len(t.Rows) == 0 })
}

func groupTable(r *result.Result, verbose bool) Table {
	if len(r.Groups) < 2 {
		return Table{}
	}
	names := slices.Clone(r.Run.Groups)
	if shown := columnsOf(r); len(names) > maxRows && len(shown) > 0 {
		// Those that are left out should be the ones that fared best.
		value := func(group string) float64 {
			value, _ := r.Groups[group].Metrics[shown[0].Metric].Stat(shown[0].Stat)
			return value
		}
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(value(b), value(a)) })
	}
	return sideBySide([]string{"Groups", "joined"}, columnsOf(r), names, verbose, func(name string) (string, *result.Figures) {
		reported := maps.Clone(r.Groups[name].Metrics)
		maps.DeleteFunc(reported, func(metric string, _ *result.Metric) bool { return lacks(r, metric, name) })
		return statText(reported[result.NameOf(metric.BotsJoined)], result.Count), &result.Figures{Metrics: reported}
	})
}

func phaseTable(r *result.Result, verbose bool) Table {
	return sideBySide([]string{"Phases", "span"}, columnsOf(r), phasesInOrder(r), verbose, spanAndFigures(r))
}

func spanAndFigures(r *result.Result) func(phase string) (string, *result.Figures) {
	return func(name string) (string, *result.Figures) {
		phase := r.Phases[name]
		return phase.From.String() + "–" + phase.Until.String(), &phase.Figures
	}
}

func phasesInOrder(r *result.Result) []string {
	return slices.SortedFunc(maps.Keys(r.Phases), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Phases[a].From, r.Phases[b].From), cmp.Compare(r.Phases[a].Until, r.Phases[b].Until), cmp.Compare(a, b))
	})
}

// sideBySide makes a row of each name, its detail and its figures.
func sideBySide(head []string, shown []result.Figure, names []string, verbose bool, find func(name string) (detail string, f *result.Figures)) Table {
	t := Table{Head: head}
	for _, c := range shown {
		t.Head = append(t.Head, cmp.Or(titles[c.String()].column, c.String()))
	}
	names, more := firstOf(names, maxRows, verbose)
	for _, name := range names {
		detail, f := find(name)
		cells := []string{name, cmp.Or(detail, absent)}
		for _, c := range shown {
			cells = append(cells, cmp.Or(statText(f.Metrics[c.Metric], c.Stat), absent))
		}
		t.Rows = append(t.Rows, cells)
	}
	if more > 0 {
		t.Rows = append(t.Rows, append([]string{"and " + whole(more) + " more"}, make([]string, len(t.Head)-1)...))
	}
	return t
}

func targetTable(r *result.Result, verbose bool) Table {
	t := Table{Head: []string{"Worst targets", "stands out in", "value", "typical"}, Labels: 2}
	targets, _ := firstOf(r.WorstTargets, 5, verbose)
	for _, target := range targets {
		if target.Excess > 0 {
			write := writerOf(r, target.Figure)
			t.Rows = append(t.Rows, []string{target.Target, target.Figure, write(target.Value), write(target.Typical)})
		}
	}
	return t
}

func bendTable(r *result.Result) Table {
	t := Table{Head: []string{"Began to bend", "at bots", "at time", "from", "to"}}
	for _, bend := range r.Bends {
		write := writerOf(r, bend.Figure)
		t.Rows = append(t.Rows, []string{bend.Figure, whole(int(bend.Bots + 0.5)), bend.At.String(), write(bend.Level), write(bend.Peak)})
	}
	return t
}

// writerOf returns what writes a figure's values with their unit.
func writerOf(r *result.Result, figure string) func(float64) string {
	f, _ := rule.For(r).ParseFigure(figure) // One that a later version added is written without a unit.
	return func(value float64) string { return result.Quantity(value, f.Unit) }
}
