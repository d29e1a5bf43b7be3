package result

import (
	"bytes"
	"fmt"
	"maps"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

// A Difference is where two virtual runs part that should be the same.
type Difference struct {
	// From and Until bound a stretch of the timeline, or else the whole run.
	From  Seconds `json:"from"`
	Until Seconds `json:"until"`
	// Figure names a statistic or, if none of those tells, a metric.
	Figure string     `json:"figure"`
	Values [2]float64 `json:"values"`
}

func (d *Difference) String() string {
	where := fmt.Sprintf("between %s and %s, %s", d.From, d.Until, units.Printable(d.Figure))
	if d.Values[0] == d.Values[1] {
		return where + " had other samples"
	}
	return fmt.Sprintf("%s was %.10g and then %.10g", where, d.Values[0], d.Values[1])
}

// FirstDifference compares all that the digests of two runs of one profile cover. It returns nil if they agree.
func FirstDifference(a, b *Result) *Difference {
	d := FirstDifferenceUntil(a, b, a.Run.Duration)
	a.eachFigures(func(place Figure, f *Figures) {
		if d == nil {
			d = f.DifferenceFrom(b.figuresAt(place), place, 0, a.Run.Duration)
		}
	})
	return d
}

// FirstDifferenceUntil compares only the timelines, as far as they have ended by a time.
func FirstDifferenceUntil(a, b *Result, until Seconds) *Difference {
	var from Seconds
	step := longestStep(a, b)
	ofA, ofB := addTimeline(nil, step, a), addTimeline(nil, step, b)
	for i := range min(len(ofA), len(ofB)) {
		point := &ofA[i]
		if point.At > until {
			break
		}
		if d := point.DifferenceFrom(&ofB[i].Figures, Figure{}, from, point.At); d != nil {
			return d
		}
		from = point.At
	}
	return nil
}

// DifferenceFrom compares the figures of one place and time with another run's, which may be nil.
func (f *Figures) DifferenceFrom(other *Figures, place Figure, from, until Seconds) *Difference {
	if other == nil {
		other = &Figures{}
	}
	all := Metrics{}
	maps.Copy(all, other.Metrics)
	maps.Copy(all, f.Metrics)
	for _, name := range sortedKeys(all) {
		pair := [2]*Metric{f.Metrics[name], other.Metrics[name]}
		if bytes.Equal(pair[0].appendIntegers(nil, name), pair[1].appendIntegers(nil, name)) {
			continue
		}
		d := &Difference{From: from, Until: until, Figure: name + place.selectors()}
		for _, stat := range []Stat{Count, Mean} {
			d.Values[0], _ = pair[0].Stat(stat)
			d.Values[1], _ = pair[1].Stat(stat)
			if d.Values[0] != d.Values[1] {
				d.Figure += "." + string(stat)
				break
			}
		}
		return d
	}
	if f.BotMicroseconds != other.BotMicroseconds {
		return &Difference{from, until, "bot_microseconds" + place.selectors(), [2]float64{float64(f.BotMicroseconds), float64(other.BotMicroseconds)}}
	}
	return nil
}
