package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A column is a figure by which groups and phases are set side by side.
type column struct {
	head string
	id   metric.ID
	stat result.Stat
}

func (c column) in(f *result.Figures) *result.Metric { return f.Metrics[standard[c.id].Name] }

// columns are in order of preference: the first that the run measured are shown.
var columns = []column{
	{"queue p99", metric.InputQueueDelay, result.P99},
	{"corrections", metric.Corrections, result.Rate},
	{"repeated", metric.InputsRepeated, result.Ratio},
	{"denied", metric.HitsDenied, result.Ratio},
	{"rtt p50", metric.RTT, result.P50},
	{"late", metric.InputsLate, result.Ratio},
	{"gap p99", metric.SnapshotGap, result.P99},
}

const (
	maxColumns = 5
	// maxRows keeps a summary of a thousand groups short.
	maxRows = 12
)

// breakdowns returns the tables that say to whom and when things happened.
func breakdowns(r *result.Result, verbose bool) []Table {
	tables := []Table{groupTable(r, verbose), phaseTable(r, verbose), targetTable(r, verbose), bendTable(r)}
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
			value, _ := shown[0].in(r.Groups[group]).Stat(shown[0].stat)
			return value
		}
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(value(b), value(a)) })
	}
	return sideBySide(r, []string{"Groups", "joined"}, names, verbose, func(name string) (string, *result.Figures) {
		return statText(r.Groups[name].Metrics[standard[metric.BotsJoined].Name], result.Count), r.Groups[name]
	})
}

func phaseTable(r *result.Result, verbose bool) Table {
	return sideBySide(r, []string{"Phases", "span"}, phasesInOrder(r), verbose, func(name string) (string, *result.Figures) {
		phase := r.Phases[name]
		return phase.From.String() + "–" + phase.Until.String(), &phase.Figures
	})
}

func phasesInOrder(r *result.Result) []string {
	return slices.SortedFunc(maps.Keys(r.Phases), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.Phases[a].From, r.Phases[b].From), cmp.Compare(r.Phases[a].Until, r.Phases[b].Until), cmp.Compare(a, b))
	})
}

func columnsOf(r *result.Result) []column {
	measured := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return statText(c.in(&r.Figures), c.stat) == "" })
	return measured[:min(len(measured), maxColumns)]
}

// sideBySide makes a row of each name, its detail and its figures.
func sideBySide(r *result.Result, head, names []string, verbose bool, find func(name string) (detail string, f *result.Figures)) Table {
	const absent = "–"
	t, shown := Table{Head: head}, columnsOf(r)
	for _, c := range shown {
		t.Head = append(t.Head, c.head)
	}
	names, more := firstOf(names, maxRows, verbose)
	for _, name := range names {
		detail, f := find(name)
		cells := []string{name, cmp.Or(detail, absent)}
		for _, c := range shown {
			cells = append(cells, cmp.Or(statText(c.in(f), c.stat), absent))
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
