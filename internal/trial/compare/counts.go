package compare

import (
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// chance bounds the change in a counter's figure where there are too few runs
// to show its noise. It is nil for other figures, and where nothing happened.
func (p pair) chance(f result.Figure, c Change, family int) *stats.Interval {
	if p.old.Metrics[f.Metric].Kind != metric.Counter {
		return nil
	}
	before, after := p.old.count(f, c.Old), p.current.count(f, c.New)
	// A figure of 0 does not tell what it divided by, which grows with the time played.
	grown := float64(max(p.current.BotMicroseconds, 1)) / float64(max(p.old.BotMicroseconds, 1))
	switch {
	case before.Exposure == 0 && after.Exposure == 0:
		return nil
	case before.Exposure == 0:
		before.Exposure = after.Exposure / grown
	case after.Exposure == 0:
		after.Exposure = before.Exposure * grown
	}
	dispersion := 1.0
	// That bots go all at once is no excuse.
	if len(p.old.Timeline) == len(p.current.Timeline) && !result.CountsBots(f.Metric) {
		dispersion = stats.Dispersion(p.old.overTime(f), p.current.overTime(f))
	}
	return stats.RateDifference(before, after, dispersion, family)
}

// count gives the events behind a figure that has this value.
func (in Input) count(f result.Figure, value float64) stats.Count {
	f.Stat = result.Count
	events, _ := in.Lookup(f)
	if value == 0 {
		return stats.Count{}
	}
	return stats.Count{Events: events, Exposure: events / value}
}

func (in Input) overTime(f result.Figure) []float64 {
	counts := make([]float64, len(in.Timeline))
	for i, point := range in.Timeline {
		counts[i], _ = point.Metrics[f.Metric].Stat(result.Count)
	}
	return counts
}
