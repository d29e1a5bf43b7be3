package plot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
)

// A shading is what lies behind a timeline's charts.
type shading struct {
	warmup, phases, events []chart.Band
	// spells are the events, with those that come in quick succession joined.
	spells []chart.Band
	// changes each last from one steering to the next, so that their names cannot overlap.
	changes []chart.Band
}

func shadingOf(r *result.Result) shading {
	var phases []result.Span
	for name, phase := range r.Phases {
		phases = append(phases, result.Span{Name: name, From: time.Duration(phase.From), Until: time.Duration(phase.Until)})
	}
	s := newShading(max(r.Run.Warmup, r.Run.PlayingFrom), phases, r.Events, r.Run.Elapsed.Float())
	s.changes = changesOf(r)
	return s
}

// changesOf marks as one those changes that are too close to be told apart, and names the last of them.
func changesOf(r *result.Result) (bands []chart.Band) {
	end := r.Run.Elapsed.Float()
	for _, change := range r.Steering {
		at, last := change.At.Float(), len(bands)-1
		if last >= 0 && at-bands[last].From < end/200 {
			bands[last].Name = "… " + change.String()
			continue
		}
		if last >= 0 {
			bands[last].Until = at
		}
		bands = append(bands, chart.Band{Name: change.String(), Colour: chart.Teal, From: at, Until: r.Run.Duration.Float()})
	}
	return bands
}

// newShading shades a timeline of so many seconds.
func newShading(warmup result.Seconds, phases, events []result.Span, length float64) shading {
	s := shading{phases: bandsOf(phases, chart.Purple), events: bandsOf(events, chart.Orange)}
	if warmup > 0 {
		s.warmup = []chart.Band{{Name: "warm-up", Colour: chart.Grey, Until: warmup.Float()}}
	}
	s.spells = joined(s.events, length/40, chart.Amber)
	return s
}

func bandsOf(spans []result.Span, colour chart.Colour) (bands []chart.Band) {
	for _, span := range spans {
		bands = append(bands, chart.Band{Name: span.Name, Colour: colour, From: span.From.Seconds(), Until: span.Until.Seconds()})
	}
	slices.SortFunc(bands, func(a, b chart.Band) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Name, b.Name)) })
	return bands
}

// joined makes one nameless band of sorted bands that are within gap of each other.
func joined(bands []chart.Band, gap float64, colour chart.Colour) (all []chart.Band) {
	for _, band := range bands {
		if last := len(all) - 1; last >= 0 && band.From <= all[last].Until+gap {
			all[last].Until = max(all[last].Until, band.Until)
		} else {
			all = append(all, chart.Band{Colour: colour, From: band.From, Until: band.Until})
		}
	}
	return all
}

// namesIn lists the first few names of the bands that overlap a stretch.
func namesIn(bands []chart.Band, from, until float64) (names []string) {
	const most = 4
	for _, band := range bands {
		if band.From < until && band.Until > from && !slices.Contains(names, band.Name) {
			if len(names) == most {
				return append(names, "…")
			}
			names = append(names, band.Name)
		}
	}
	return names
}

// during says what a stretch overlaps, to follow its times.
func (s shading) during(from, until float64) (text string) {
	for _, bands := range [][]chart.Band{s.warmup, s.phases, s.events} {
		for _, name := range namesIn(bands, from, until) {
			text += " · " + name
		}
	}
	for _, change := range s.changes {
		if from <= change.From && change.From < until {
			text += " · " + change.Name
		}
	}
	return text
}

// over makes a timeline of charts. Only the first names the phases and the changes.
func (s shading) over(charts []*chart.Chart, axis chart.Axis) *chart.Timeline {
	t := &chart.Timeline{Charts: charts}
	if names := namesIn(s.events, axis.Min, axis.Max); names != nil {
		t.Key = append(t.Key, chart.Band{Name: "link events (" + strings.Join(names, "; ") + ")", Colour: chart.Amber})
	}
	if namesIn(s.phases, axis.Min, axis.Max) != nil {
		t.Key = append(t.Key, chart.Band{Name: "phases", Colour: chart.Purple})
	}
	if s.changes != nil {
		t.Key = append(t.Key, chart.Band{Name: "steering", Colour: chart.Teal})
	}
	if namesIn(s.warmup, axis.Min, axis.Max) != nil {
		t.Key = append(t.Key, chart.Band{Name: "warm-up, which the figures leave out", Colour: chart.Grey})
	}
	// Events closer than a pixel cannot be told apart, and a long run may have thousands.
	pulses := joined(s.events, (axis.Max-axis.Min)/1000, chart.Orange)
	for i, c := range charts {
		c.X, c.Bands = axis, slices.Concat(s.spells, joined(s.warmup, 0, chart.Grey), joined(s.phases, -1e-9, chart.Purple), joined(s.changes, -1e-9, chart.Teal))
		if i == 0 {
			c.Bands = slices.Concat(s.spells, s.warmup, s.phases, s.changes, pulses)
		}
	}
	return t
}
