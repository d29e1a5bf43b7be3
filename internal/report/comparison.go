package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/report/plot"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/compare"
)

// Comparison words how two results differ. Unless verbose, it lists only the
// first of very many settings.
func Comparison(c *compare.Comparison, verbose bool) *Document {
	d := &Document{Command: "compare", Verdict: c.Verdict, Data: c, records: comparisonRecords(c)}
	d.Headline = []string{"from " + c.Old.Name + " to " + c.New.Name, runsOf(c), "tolerance " + result.Quantity(c.Tolerance, result.Share)}

	var regressions, remarks []remark
	for _, change := range c.Changes {
		switch r, ok := changeRemark(change); {
		case change.Regression:
			regressions = append(regressions, r)
		case ok:
			remarks = append(remarks, r)
		}
	}
	remarks = append(regressions, remarks...)
	if c.Old.Digest != "" && c.Old.Digest == c.New.Digest {
		remarks = append(remarks, note("the digests are the same, so every simulated figure is"))
	}
	d.add("", block{Remarks: append(remarks, each(c.Warnings, warning)...)})
	d.add("", block{Table: labelTable(c.Old.Labels, c.New.Labels)})
	d.draw("Charts", nil, plot.ComparisonCharts(c)...)

	const listed = 20
	settings, more := firstOf(c.Settings, listed, verbose)
	b := block{Table: Table{Head: []string{"Settings that differ", "old", "new"}, Labels: 3}}
	for _, s := range settings {
		b.Table.Rows = append(b.Table.Rows, []string{s.Key, cmp.Or(s.Old, "(none)"), cmp.Or(s.New, "(none)")})
	}
	if more > 0 {
		b.Legend = []string{whole(more) + " more with --verbose"}
	}
	d.add(figures, block{Table: changeTable("Gated", c.Changes, true)}, block{Table: changeTable("Not gated", c.Others, false)}, b)
	return d
}

func labelTable(old, current result.Labels) Table {
	all := result.Labels{}
	maps.Copy(all, old)
	maps.Copy(all, current)
	rows := each(all.Names(), func(name string) []string {
		return []string{name, cmp.Or(old[name], "(none)"), cmp.Or(current[name], "(none)")}
	})
	return Table{Head: []string{"Labels", "old", "new"}, Rows: rows, Labels: 3}
}

func runsOf(c *compare.Comparison) string {
	switch {
	case c.Old.Runs != c.New.Runs:
		return units.Plural(c.Old.Runs, "run") + " against " + whole(c.New.Runs)
	case c.Changes[0].Paired:
		return units.Plural(c.Old.Runs, "seed") + ", paired"
	}
	return units.Plural(c.Old.Runs, "run") + " a side"
}

func changeRemark(c compare.Change) (r remark, ok bool) {
	moved := c.Figure + " rose by "
	if c.New < c.Old {
		moved = c.Figure + " fell by "
	}
	moved += differenceText(c, math.Abs(c.New-c.Old))
	switch {
	case c.Outcome == compare.Noise:
		return tied(moved + ", which may be noise"), true
	case c.Outcome == compare.Better:
		return judged(result.Pass, moved+", for the better"), true
	case c.Regression && c.Interval != nil:
		return judged(result.Fail, moved+", beyond the tolerance and the noise"), true
	}
	return judged(result.Fail, moved+", beyond the tolerance"), c.Regression
}

// differenceText writes a difference as a share of the old value, unless that is 0.
func differenceText(c compare.Change, difference float64) string {
	if c.Old == 0 {
		return result.Quantity(difference, c.Unit)
	}
	const tenthsOfPercent = 1000
	return result.Quantity(math.Round(difference/c.Old*tenthsOfPercent)/tenthsOfPercent, result.Share)
}

func changeTable(title string, changes []compare.Change, gated bool) Table {
	t := Table{Head: []string{title, "old", "new", "change"}}
	noisy := slices.ContainsFunc(changes, func(c compare.Change) bool { return c.Interval != nil })
	if noisy {
		t.Head = append(t.Head, "95% interval")
	}
	for _, c := range changes {
		signed := func(difference float64) string {
			text := differenceText(c, difference)
			if strings.HasPrefix(text, "-") || text == differenceText(c, 0) {
				return text
			}
			return "+" + text
		}
		mark := markOf(result.Pass)
		switch {
		case !gated:
			mark = " "
		case c.Regression:
			mark = markOf(result.Fail)
		case c.Outcome == compare.Noise:
			mark = tiedMark
		}
		row := []string{mark + " " + c.Figure, result.Quantity(c.Old, c.Unit), result.Quantity(c.New, c.Unit), signed(c.New - c.Old)}
		if c.Interval != nil {
			row = append(row, signed(c.Interval.Low)+" to "+signed(c.Interval.High))
		} else if noisy {
			row = append(row, "")
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func comparisonRecords(c *compare.Comparison) Table {
	t := Table{Head: []string{"figure", "unit", "old", "new", "difference low", "difference high", "outcome", "gated", "regression"}}
	for i, change := range slices.Concat(c.Changes, c.Others) {
		var low, high string
		if change.Interval != nil {
			low, high = units.FormatFloat(change.Interval.Low), units.FormatFloat(change.Interval.High)
		}
		t.Rows = append(t.Rows, []string{
			change.Figure, string(change.Unit), units.FormatFloat(change.Old), units.FormatFloat(change.New), low, high,
			string(change.Outcome), strconv.FormatBool(i < len(c.Changes)), strconv.FormatBool(change.Regression),
		})
	}
	return t
}
