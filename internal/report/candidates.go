package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

const (
	winnerMark = "★"
	tiedMark   = "≈"
	paretoMark = "◆"
)

// candidateTable lists a sweep's candidates, the best first.
func candidateTable(s *finding.Sweep, verbose bool) block {
	const listed = 30
	candidates, more := firstOf(s.Ranked(), listed, verbose)
	t := Table{Head: append([]string{""}, shortKeys(s.Varied)...), Labels: 1 + len(s.Varied)}
	used := map[string]bool{}
	for _, c := range candidates {
		marks := markOfCandidate(s, c)
		used[marks] = true
		if c.Pareto {
			marks, used[paretoMark] = marks+" "+paretoMark, true
		}
		t.Rows = append(t.Rows, append([]string{marks}, c.Settings.Values(s.Varied)...))
	}
	for _, column := range s.Columns {
		estimates := each(candidates, func(c *finding.Candidate) finding.Estimate { return c.Figures[column.Figure] })
		t.Head = append(t.Head, column.Figure)
		for i, cell := range estimateCells(estimates, column.Unit) {
			t.Rows[i] = append(t.Rows[i], cell)
		}
	}

	var legend []string
	if more > 0 {
		legend = append(legend, fmt.Sprintf("%s more with --verbose", whole(more)))
	}
	if len(s.Varied) > 2 && len(t.Rows) > 0 && slices.ContainsFunc(t.split(), Table.tooWide) {
		legend = append(legend, "values are of "+strings.Join(t.Head[1:t.Labels], ", "))
		t = withOneColumnOfValues(t)
	}
	for _, key := range [][2]string{
		{winnerMark, "best"}, {tiedMark, "too close to tell"}, {markOf(result.Pass), "passes"}, {markOf(result.Fail), "fails"},
		{markOf(result.Invalid), "invalid"}, {paretoMark, "Pareto front of " + strings.Join(s.Front, " and ")},
	} {
		if used[key[0]] {
			legend = append(legend, key[0]+" "+key[1])
		}
	}
	if s.Seeds.Count > 1 {
		legend = slices.Insert(legend, 0, "mean ± 95% interval")
	}
	return block{Table: t, Legend: legend}
}

func markOfCandidate(s *finding.Sweep, c *finding.Candidate) string {
	switch {
	case maps.Equal(c.Settings, s.Recommended):
		return winnerMark
	case c.Tied:
		return tiedMark
	}
	return markOf(c.Last().Verdict)
}

// shortKeys names each key by as few of its last parts as tell it from the others.
func shortKeys(axes []finding.Axis) []string {
	names := make([]string, len(axes))
	for i, axis := range axes {
		parts := strings.Split(axis.Key, ".")
		for from := range slices.Backward(parts) {
			names[i] = strings.Join(parts[from:], ".")
			shared := func(other finding.Axis) bool {
				return other.Key != axis.Key && strings.HasSuffix("."+other.Key, "."+names[i])
			}
			if !slices.ContainsFunc(axes, shared) {
				break
			}
		}
	}
	return names
}

// withOneColumnOfValues makes room, when the keys' names alone would fill a line.
func withOneColumnOfValues(t Table) Table {
	narrow := Table{Head: append([]string{"", "values"}, t.Head[t.Labels:]...), Labels: 2}
	for _, row := range t.Rows {
		narrow.Rows = append(narrow.Rows, append([]string{row[0], strings.Join(row[1:t.Labels], ", ")}, row[t.Labels:]...))
	}
	return narrow
}

// estimateCells writes a column of "41.7 ± 0.3 ms", with the points in line.
func estimateCells(estimates []finding.Estimate, unit metric.Unit) []string {
	scale, suffix := 1.0, strings.TrimPrefix(result.Quantity(0, unit), "0")
	if unit == result.Share {
		scale = 100
	}
	// The largest mean has three digits, and the smallest at least two.
	least, most := math.Inf(1), 0.0
	for _, e := range estimates {
		if e.Mean > 0 {
			least, most = min(least, e.Mean*scale), max(most, e.Mean*scale)
		}
	}
	decimals := 0
	if most > 0 {
		decimals = int(max(2-math.Floor(math.Log10(most)), 1-math.Floor(math.Log10(least)), 0))
	}
	digits := func(value float64) string { return strconv.FormatFloat(value*scale, 'f', decimals, 64) }

	margins, widest := make([]string, len(estimates)), 0
	for i, e := range estimates {
		if e.High != nil {
			margins[i] = digits(*e.High - e.Mean)
			widest = max(widest, len(margins[i]))
		}
	}
	cells := make([]string, len(estimates))
	for i, e := range estimates {
		switch {
		case e.Runs == 0:
			cells[i] = "no samples"
		case e.High == nil:
			cells[i] = digits(e.Mean) + suffix
		default:
			cells[i] = digits(e.Mean) + " ± " + padLeft(margins[i], widest) + suffix
		}
	}
	return cells
}

// sweepRecords has a row for every candidate, in the order of the grid.
func sweepRecords(s *finding.Sweep) Table {
	var t Table
	for _, axis := range s.Varied {
		t.Head = append(t.Head, axis.Key)
	}
	t.Head = append(t.Head, "pass", "pareto", "recommended", "tied")
	for _, column := range s.Columns {
		t.Head = append(t.Head, column.Figure, column.Figure+" low", column.Figure+" high")
	}
	for _, c := range s.Candidates {
		row := c.Settings.Values(s.Varied)
		for _, is := range []bool{c.Pass, c.Pareto, maps.Equal(c.Settings, s.Recommended), c.Tied} {
			row = append(row, strconv.FormatBool(is))
		}
		for _, column := range s.Columns {
			switch e := c.Figures[column.Figure]; {
			case e.Runs == 0:
				row = append(row, "", "", "")
			case e.Low == nil:
				row = append(row, units.FormatFloat(e.Mean), "", "")
			default:
				row = append(row, units.FormatFloat(e.Mean), units.FormatFloat(*e.Low), units.FormatFloat(*e.High))
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
