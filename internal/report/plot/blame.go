package plot

import (
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/report/chart"
	"github.com/loadbot-project/loadbot/internal/result"
)

// blameChart gives each party that is blamed a lane, and draws its spans there. It returns nil if there are none.
func blameChart(r *result.Result, s shading) *chart.Chart {
	if len(r.Blame) == 0 {
		return nil
	}
	var lanes []string
	for _, b := range r.Blame {
		if !slices.Contains(lanes, string(b.Party)) {
			lanes = append(lanes, string(b.Party))
		}
	}
	c := &chart.Chart{Title: "Trouble", Note: "by who is to blame", Y: chart.Categories(lanes...)}
	for lane, party := range lanes {
		series := chart.Series{Colour: colourOfParty(blame.Party(party)), Style: chart.Spans}
		for _, b := range r.Blame {
			if string(b.Party) == party {
				series.Points = append(series.Points, chart.Point{X: b.From.Float(), Y: float64(lane)}, chart.Point{X: b.Until.Float(), Y: float64(lane)}, chart.Gap)
			}
		}
		c.Add(series)
	}
	for i, point := range r.Timeline {
		stop := stopAt(r, i, s)
		for _, b := range r.Blame {
			told := chart.Reading{Name: b.Text, Value: string(b.Party), Colour: colourOfParty(b.Party)}
			if b.From < point.At && b.Until >= r.PointStart(i) && !slices.Contains(stop.Readings, told) {
				stop.Readings = append(stop.Readings, told)
			}
		}
		c.Stops = append(c.Stops, stop)
	}
	return c
}

// colourOfParty keeps red for the game, since the network's trouble was asked for and the tester's is no fault of the game's.
func colourOfParty(party blame.Party) chart.Colour {
	switch {
	case party.IsLink():
		return chart.Orange
	case party == blame.Server, party == blame.Client:
		return chart.Red
	}
	return chart.Grey
}
