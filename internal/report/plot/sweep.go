package plot

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// SweepCharts plots a sweep's trade-off, and then what each key does to the objective.
func SweepCharts(s *finding.Sweep) (charts []*chart.Chart) {
	if len(s.Candidates) == 0 {
		return nil
	}
	if len(s.Front) == 2 {
		charts = append(charts, tradeOff(s, columnOf(s, s.Front[0]), columnOf(s, s.Front[1])))
	}
	for _, axis := range s.Varied {
		if len(axis.Values) > 1 {
			charts = append(charts, effect(s, axis, columnOf(s, s.Objective.Figure)))
		}
	}
	return slices.DeleteFunc(charts, func(c *chart.Chart) bool { return len(c.Series) == 0 })
}

func columnOf(s *finding.Sweep, figure string) finding.Column {
	if i := slices.IndexFunc(s.Columns, func(c finding.Column) bool { return c.Figure == figure }); i >= 0 {
		return s.Columns[i]
	}
	return finding.Column{Figure: figure}
}

// A scatter gathers judged points, to draw those of each verdict alike.
type scatter map[result.Verdict][]chart.Point

const (
	// unconfirmed stands in a scatter for a candidate that passed, until it met fresh seeds.
	unconfirmed result.Verdict = "passed, then failed on fresh seeds"
	// mixed rings a point that has a worse verdict too.
	mixed result.Verdict = "some runs there passed"
)

func outcomeOf(c *finding.Candidate) result.Verdict {
	if c.Confirmation != nil && c.Confirmation.Verdict == result.Fail {
		return unconfirmed
	}
	return c.Last().Verdict
}

// addTo draws the failures last, so that no pass can hide one.
func (s scatter) addTo(c *chart.Chart) {
	c.Add(chart.Series{Name: string(mixed), Colour: chart.Green, Style: chart.Halo, Points: s[mixed]})
	c.Add(chart.Series{Name: string(unconfirmed), Colour: chart.Red, Style: chart.Halo, Points: s[unconfirmed]})
	for _, v := range []result.Verdict{result.Pass, result.Invalid, result.Fail} {
		c.Add(chart.Series{Name: string(v), Colour: ColourOf(v), Style: chart.Dots, Points: s[v]})
	}
	c.Add(chart.Series{Colour: chart.Red, Style: chart.Dots, Points: s[unconfirmed]})
}

// plottable lists the candidates that have both figures. Of very many, it keeps
// the front and the best of the rest.
func plottable(s *finding.Sweep, x, y finding.Column) (kept []*finding.Candidate) {
	const most = 1000
	for _, c := range s.Ranked() {
		if c.Figures[x.Figure].Runs > 0 && c.Figures[y.Figure].Runs > 0 && (c.Pareto || len(kept) < most) {
			kept = append(kept, c)
		}
	}
	return kept
}

func tradeOff(s *finding.Sweep, x, y finding.Column) *chart.Chart {
	var keys []string
	for _, axis := range s.Varied {
		keys = append(keys, axis.Key)
	}
	c := &chart.Chart{Title: "The trade-off", Note: "down and to the left is better; labels give " + strings.Join(keys, ", "), Scatter: true, Tall: true}
	var whiskers, front, winner []chart.Point
	dots := scatter{}
	for _, candidate := range plottable(s, x, y) {
		ex, ey := candidate.Figures[x.Figure], candidate.Figures[y.Figure]
		at, won := chart.Point{X: ex.Mean, Y: ey.Mean}, maps.Equal(candidate.Settings, s.Recommended)
		if ex.Low != nil {
			whiskers = append(whiskers, chart.Point{X: *ex.Low, Y: at.Y}, chart.Point{X: *ex.High, Y: at.Y}, chart.Gap)
		}
		whiskers = append(whiskers, whisker(at.X, ey)...)
		dots[outcomeOf(candidate)] = append(dots[outcomeOf(candidate)], at)
		if candidate.Pareto {
			front = append(front, at)
		}
		if won {
			winner = append(winner, at)
		}
		if won || candidate.Pareto {
			c.Labels = append(c.Labels, chart.Label{Point: at, Text: strings.Join(candidate.Settings.Values(s.Varied), ", "), Minor: !won})
		}
		c.Stops = append(c.Stops, candidateStop(s, candidate, at))
	}
	slices.SortFunc(front, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	slices.SortStableFunc(c.Stops, func(a, b chart.Stop) int { return cmp.Compare(a.X, b.X) })
	c.Add(chart.Series{Name: "95% interval", Colour: chart.Grey, Style: chart.Hairline, Points: whiskers})
	c.Add(chart.Series{Name: "Pareto front", Colour: chart.Blue, Style: chart.Line, Points: front})
	c.Add(chart.Series{Name: "recommended", Colour: chart.Blue, Style: chart.Halo, Points: winner})
	dots.addTo(c)
	for _, t := range s.Candidates[0].Thresholds {
		if t.Figure == x.Figure || t.Figure == y.Figure {
			level := limitOf(t.Threshold)
			level.Upright = t.Figure == x.Figure
			c.Levels = append(c.Levels, level)
		}
	}
	xs, _ := c.Extent()
	fitY(c, 6, y.Unit)
	c.X = axisOf(xs, 7, x.Unit)
	c.X.Title, c.Y.Title = withUnit(x.Figure, x.Unit), withUnit(y.Figure, y.Unit)
	return c
}

// whisker draws an estimate's interval upright.
func whisker(x float64, e finding.Estimate) []chart.Point {
	if e.Low == nil {
		return nil
	}
	return []chart.Point{{X: x, Y: *e.Low}, {X: x, Y: *e.High}, chart.Gap}
}

func candidateStop(s *finding.Sweep, c *finding.Candidate, at chart.Point) chart.Stop {
	stop := chart.Stop{Point: at, Title: strings.Join(c.Settings.Assignments(s.Varied), " ") + " · " + string(outcomeOf(c))}
	for _, column := range s.Columns {
		e := c.Figures[column.Figure]
		r := reading(column.Figure, "", e.Mean, e.Runs > 0, column.Unit)
		if e.High != nil {
			r.Value += " ± " + result.Quantity(*e.High-e.Mean, column.Unit)
		}
		stop.Readings = append(stop.Readings, r)
	}
	return stop
}

// effect moves one key, and holds the others where the best candidate has them.
func effect(s *finding.Sweep, axis finding.Axis, objective finding.Column) *chart.Chart {
	c := &chart.Chart{Title: "By " + axis.Key, Note: withUnit(objective.Figure, objective.Unit)}
	if len(s.Varied) > 1 {
		c.Note += ", the rest held"
	}
	settings, dots := maps.Clone(s.Ranked()[0].Settings), scatter{}
	var names []string
	var line, whiskers []chart.Point
	for i, value := range axis.Values {
		names, settings[axis.Key] = append(names, string(value)), value
		candidate := s.Find(settings)
		if candidate == nil || candidate.Figures[objective.Figure].Runs == 0 {
			continue
		}
		e := candidate.Figures[objective.Figure]
		at := chart.Point{X: float64(i), Y: e.Mean}
		line, whiskers = append(line, at), append(whiskers, whisker(at.X, e)...)
		dots[outcomeOf(candidate)] = append(dots[outcomeOf(candidate)], at)
		c.Stops = append(c.Stops, candidateStop(s, candidate, at))
	}
	c.Add(chart.Series{Colour: chart.Grey, Style: chart.Hairline, Points: whiskers})
	c.Add(chart.Series{Colour: chart.Grey, Style: chart.Dashed, Points: line})
	dots.addTo(c)
	c.X = chart.Categories(names...)
	fitY(c, 4, objective.Unit)
	return c
}
