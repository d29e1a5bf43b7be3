package result

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Window is a figure with a window selector, in its worst span. A run keeps
// one for each such figure that its rules name.
type Window struct {
	Figure string           `json:"figure"`
	Worse  metric.Direction `json:"worse"`
	// Worst is nil if no span had samples.
	Worst *Reading `json:"worst,omitempty"`
	// BySeed has each run's worst value, in a result that pools several.
	BySeed []*float64 `json:"by_seed,omitempty"`
	// Series is saved only by a shard, whose worst span need not be the run's.
	Series *Series `json:"series,omitempty"`
}

// A Reading is a figure's value over a span.
type Reading struct {
	Value float64 `json:"value"`
	From  Seconds `json:"from"`
	Until Seconds `json:"until"`
	// Seed tells the runs of a pooled result apart.
	Seed *uint64 `json:"seed,omitempty"`
}

// A Series holds one figure's samples from From to Until, in slices of Step.
// A span is Width slices, and one begins at every slice.
type Series struct {
	Metric string  `json:"metric"`
	Stat   Stat    `json:"stat"`
	From   Seconds `json:"from"`
	Until  Seconds `json:"until"`
	Step   Seconds `json:"step"`
	Width  int     `json:"width"`
	// Slices begins with one for the bots that came and went before From.
	Slices []Slice `json:"slices"`
}

// A Slice is one step of a Series.
type Slice struct {
	Samples *Metric `json:"samples,omitempty"`
	// Base is what a counter's ratio is a share of.
	Base        int64 `json:"base,omitempty"`
	Connects    int64 `json:"connects,omitempty"`
	Disconnects int64 `json:"disconnects,omitempty"`
	// OffsetMicros is the times of the connects, less those of the disconnects.
	OffsetMicros int64 `json:"offset_microseconds,omitempty"`
}

// Add merges other into s.
func (s *Slice) Add(other Slice) {
	if other.Samples != nil {
		s.Samples = cmp.Or(s.Samples, &Metric{Definition: other.Samples.Definition})
		s.Samples.Add(other.Samples)
	}
	s.Base += other.Base
	s.Connects += other.Connects
	s.Disconnects += other.Disconnects
	s.OffsetMicros += other.OffsetMicros
}

// Clone returns a series that shares nothing with s that may change.
func (s *Series) Clone() *Series {
	clone := *s
	clone.Slices = make([]Slice, len(s.Slices))
	for i, slice := range s.Slices {
		clone.Slices[i].Add(slice)
	}
	return &clone
}

// SliceAt returns the index of the slice that holds a time before Until.
func (s *Series) SliceAt(at time.Duration) int {
	if Seconds(at) < s.From {
		return 0
	}
	return 1 + int((Seconds(at)-s.From)/s.Step)
}

// IsWhole reports whether a reading's span has its full length.
func (s *Series) IsWhole(r Reading) bool { return r.Until-r.From == s.Step*Seconds(s.Width) }

// Readings gives the figure, which d defines, in each span that has samples and
// ends after after. The last span is cut short at until.
func (s *Series) Readings(d *metric.Definition, after, until Seconds) iter.Seq[Reading] {
	return func(yield func(Reading) bool) {
		until := min(until, s.Until)
		count := min(s.SliceAt(time.Duration(until)-1), len(s.Slices)-1)
		// before[i] sums the comings and goings up to the start of slice i+1.
		before := make([]Slice, count+1)
		var sum Slice
		for i, slice := range s.Slices[:count+1] {
			slice.Samples = nil
			sum.Add(slice)
			before[i] = sum
		}
		for end := min(s.Width, count); 0 < end && end <= count; end++ {
			start := max(end-s.Width, 0)
			reading := Reading{From: s.From + Seconds(start)*s.Step, Until: min(s.From+Seconds(end)*s.Step, until)}
			if reading.Until <= after {
				continue
			}
			m := &Metric{Definition: d, base: before[end].Base - before[start].Base}
			for _, slice := range s.Slices[start+1 : end+1] {
				if slice.Samples != nil {
					m.Add(slice.Samples)
				}
			}
			m.botMicros = before[end].connectedUntil(reading.Until) - before[start].connectedUntil(reading.From)
			if d.Name == NameOf(metric.BotsDropped) {
				m.base = before[end].Connects - before[start].Disconnects
			}
			var ok bool
			if reading.Value, ok = m.Stat(s.Stat); ok && !m.idle(m.botMicros) && !yield(reading) {
				return
			}
		}
	}
}

// connectedUntil returns the connected time in microseconds, if s sums all slices up to then.
func (s Slice) connectedUntil(at Seconds) int64 {
	return (s.Connects-s.Disconnects)*time.Duration(at).Microseconds() - s.OffsetMicros
}

// Window returns what the result keeps of a figure with a window selector, or nil.
func (r *Result) Window(f Figure) *Window {
	name := f.String()
	i := slices.IndexFunc(r.Windows, func(w *Window) bool { return w.Figure == name && (f.Worse == "" || w.Worse == f.Worse) })
	if i < 0 {
		return nil
	}
	return r.Windows[i]
}

// Consider keeps a reading of a series, if it is worse than any so far.
func (w *Window) Consider(s *Series, reading Reading) {
	// A span that is cut short counts less for that reason alone.
	if w.Worst == nil || w.Worse == metric.Higher || s.Stat != Count || s.IsWhole(reading) {
		w.consider(reading)
	}
}

// consider keeps a reading that is worse than any so far.
func (w *Window) consider(reading Reading) {
	if w.Worst == nil || w.Worse == metric.Higher && reading.Value > w.Worst.Value || w.Worse == metric.Lower && reading.Value < w.Worst.Value {
		w.Worst = new(reading)
	}
}

// add merges in the same window of another shard, or of a run with this seed.
func (w *Window) add(other *Window, seed uint64) {
	switch {
	case other.Series != nil && w.Series == nil:
		w.Series = other.Series.Clone()
	case other.Series != nil:
		for i, slice := range other.Series.Slices {
			w.Series.Slices[i].Add(slice)
		}
	case other.Worst == nil:
		w.BySeed = append(w.BySeed, nil)
	default:
		worst := *other.Worst
		worst.Seed, w.BySeed = &seed, append(w.BySeed, &worst.Value)
		w.consider(worst)
	}
}

// sameShape reports whether two windows can be added.
func (w *Window) sameShape(other *Window) bool {
	a, b := cmp.Or(w.Series, &Series{}), cmp.Or(other.Series, &Series{})
	return w.Figure == other.Figure && w.Worse == other.Worse && a.Metric == b.Metric && len(a.Slices) == len(b.Slices)
}

// findWorstSpans reads the series that shards have been merged into.
func (r *Result) findWorstSpans() {
	for _, w := range r.Windows {
		if w.Series == nil || r.Shard != nil {
			continue
		}
		for reading := range w.Series.Readings(r.Metrics[w.Series.Metric].Definition, 0, r.Run.Elapsed) {
			w.Consider(w.Series, reading)
		}
		w.Series = nil
	}
}

func (r *Result) linkWindow(w *Window) error {
	damaged := errors.New("a window is damaged")
	switch {
	case w == nil, w.BySeed != nil && len(w.BySeed) != r.Runs():
		return damaged
	case w.Series == nil:
		return nil
	}
	s := w.Series
	if r.Metrics[s.Metric] == nil || s.From < 0 || s.Step <= 0 || s.Width <= 0 || s.Width > SlicesPerSpan || len(s.Slices) == 0 {
		return damaged
	}
	for _, slice := range s.Slices {
		if slice.Samples != nil {
			if err := r.linkMetric(s.Metric, slice.Samples, IsPercentile(s.Stat)); err != nil {
				return err
			}
		}
	}
	return nil
}

const (
	// SlicesPerSpan is the Width of a window, unless that would make more than
	// MaxSlices. Some span then holds 95% of any trouble as long as itself.
	SlicesPerSpan = 10
	// MaxSlices bounds a Series.
	MaxSlices = 20_000
	// MinSlicesPerSpan keeps spans overlapping.
	MinSlicesPerSpan = 2
)
