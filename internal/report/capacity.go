package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// Capacity words the outcome of a search for the most bots.
func Capacity(r *finding.Capacity) *Document {
	d := &Document{Command: "capacity", Verdict: r.Verdict, Data: r, records: capacityRecords(r)}
	steps := slices.SortedFunc(slices.Values(r.Steps), func(a, b finding.Step) int { return cmp.Compare(a.Bots, b.Bots) })

	found := units.Plural(r.MaxBots, "bot")
	switch {
	case r.Unjudged != "":
		found = "not known"
	case r.MaxBots == 0:
		found = "no count passed"
	case r.Partial || r.LimitedBy != finding.ByThresholds:
		found = "at least " + found
	}
	d.Headline = []string{"capacity of " + r.Name + ": " + found}

	var remarks []remark
	switch {
	case r.Unjudged != "":
		remarks = append(remarks, judged(result.Invalid, "the counts that passed prove nothing, since "+r.Unjudged))
	case r.Partial:
		remarks = append(remarks, judged(result.Invalid, "the search did not finish, so this is only what it had"))
	case r.LimitedBy == finding.ByThresholds:
		d.Headline = append(d.Headline, "limited by the thresholds")
	case r.LimitedBy == finding.ByTester:
		d.Headline = append(d.Headline, "the tester gave out first")
		remarks = append(remarks, warning("the server may carry more: give the bots a machine of their own, or several with `loadbot run --shard`"))
	default:
		d.Headline = append(d.Headline, "nothing gave out")
		remarks = append(remarks, warning("the search went no higher: see --max-bots"))
	}
	var reasons []remark
	if i := slices.IndexFunc(steps, func(s finding.Step) bool { return s.Verdict != result.Pass }); i >= 0 {
		for _, reason := range steps[i].Reasons {
			reasons = append(reasons, judged(steps[i].Verdict, "with "+units.Plural(steps[i].Bots, "bot")+", "+reason))
		}
	}
	d.add("", block{Remarks: slices.Concat(reasons, remarks, each(r.Notes, note))})
	if r.PerPlayer != nil {
		d.add("Cost of a player", perPlayerTable(r.PerPlayer))
	}
	d.draw("Charts", nil, plot.CapacityCharts(r, steps)...)
	if p := r.ServerProfile; p != nil {
		d.attached = profileFiles(&p.ServerProfile)
		for _, t := range profileTables(&p.ServerProfile, false) {
			t.Head[0] += ", with " + units.Plural(p.Bots, "bot")
			d.add("", block{Table: t, Compact: true})
		}
	}
	d.add(figures, stepTable(r, steps), profileCard(r.Profile))
	return d
}

func perPlayerTable(p *finding.PerPlayer) block {
	b := block{Table: Table{Head: []string{"Estimate", "value", "95% interval"}}}
	addFill := func(what string, fill *finding.Fill) {
		if fill != nil {
			b.Table.Rows = append(b.Table.Rows, []string{"players that would fill " + what, units.Number(fill.Estimate), units.Number(fill.Interval.Low) + " to " + units.Number(fill.Interval.High)})
		}
	}
	addCost := func(what, whole string, c *finding.PlayerCost) {
		quantity := func(value float64) string { return result.Quantity(value, c.Unit) }
		value, interval := quantity(c.Estimate), quantity(c.Interval.Low)+" to "+quantity(c.Interval.High)
		if c.Interval.Low <= 0 {
			value, interval = "not clear", "up to "+quantity(max(c.Interval.High, 0))
		}
		b.Table.Rows = append(b.Table.Rows, []string{what + " per player", value, interval})
		addFill("one core", c.FillsCore)
		addFill(whole, c.FillsMachine)
	}
	if c := p.ServerCPU; c != nil {
		addCost("server_cpu", "this machine's "+units.Plural(int(c.Available/100), "core"), c)
	}
	if c := p.ServerMemory; c != nil {
		addCost("server_memory", "this machine's "+result.Quantity(c.Available, c.Unit), c)
	}
	b.Remarks = []remark{note("these are estimates, which take each further player to cost the same; in a game where all see each other, each costs more than the last")}
	return b
}

func stepTable(r *finding.Capacity, steps []finding.Step) block {
	b := block{Table: Table{Head: []string{"Bots", "runs"}, Labels: 2}}
	for _, column := range r.Columns {
		b.Table.Head = append(b.Table.Head, column.Figure)
	}
	for _, step := range steps {
		runs := ""
		for _, a := range step.Runs() {
			runs += markOf(a.Verdict)
		}
		row := []string{markOf(step.Verdict) + " " + whole(step.Bots), runs}
		for _, column := range r.Columns {
			cell := "no samples"
			if value, ok := step.Figures[column.Figure]; ok {
				cell = result.Quantity(value, column.Unit)
			}
			row = append(row, cell)
		}
		b.Table.Rows = append(b.Table.Rows, row)
	}
	for _, v := range []result.Verdict{result.Pass, result.Fail, result.Invalid} {
		b.Legend = append(b.Legend, markOf(v)+" "+string(v))
	}
	return b
}

// Attempt tells of one run of a search, as it ends.
func Attempt(bots int, a finding.Attempt, theme Theme) string {
	s := &screen{Theme: theme}
	lead := fmt.Sprintf("%s %s  ", s.in(plot.ColourOf(a.Verdict), markOf(a.Verdict)), padLeft(units.Plural(bots, "bot"), len("10,000 bots")))
	s.hang(lead, each(append([]string{string(a.Verdict)}, a.Reasons[:min(len(a.Reasons), 1)]...), units.Printable))
	return strings.TrimSuffix(s.out.String(), "\n")
}

// capacityRecords has a row for every step, in the order tried.
func capacityRecords(r *finding.Capacity) Table {
	t := Table{Head: []string{"bots", "verdict", "runs"}}
	for _, column := range r.Columns {
		t.Head = append(t.Head, column.Figure)
	}
	t.Head = append(t.Head, "reasons")
	for _, step := range r.Steps {
		row := []string{strconv.Itoa(step.Bots), string(step.Verdict), strconv.Itoa(len(step.Runs()))}
		for _, column := range r.Columns {
			cell := ""
			if value, ok := step.Figures[column.Figure]; ok {
				cell = units.FormatFloat(value)
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, append(row, strings.Join(step.Reasons, joint)))
	}
	return t
}
