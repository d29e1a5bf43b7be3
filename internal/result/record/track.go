package record

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/aggregate"
	"github.com/loadbot-project/loadbot/internal/result/rule"
)

// A track follows one rule's figure through time: to find its worst window, or
// to tell early that the rule is lost. Collectors hand it their slices as they
// publish, so that a long run holds each slice once.
type track struct {
	rule     rule.Rule
	measured *Measured
	// bases are the counters that make up a slice's Base.
	bases []metric.ID
	// group and target are indices, or -1 for all.
	group, target int32
	precision     aggregate.Precision

	// The layout's tracksMu guards the series' slices, and all that follows.
	series result.Series
	// checked is the end of the last span that Doomed has seen.
	checked result.Seconds
	// readings are kept from one result to the next. Those that end from staleFrom on must be taken again.
	readings  []result.Reading
	staleFrom result.Seconds
}

// A sliceKey is the place of a slice that a collector has yet to hand over.
type sliceKey struct {
	track *track
	index int
}

// addTrack follows a rule's figure, in its window or else over its whole span.
func (l *Layout) addTrack(r rule.Rule) {
	f, all := r.Figure, slices.Collect(l.Definitions())
	find := func(name string) *Measured {
		return all[slices.IndexFunc(all, func(m *Measured) bool { return m.Name == name })]
	}
	t := &track{
		rule: r, measured: find(f.Metric),
		group: int32(slices.Index(l.spec.Groups, f.Group)), target: int32(slices.Index(l.targets.names, f.Target)),
	}
	switch id := t.measured.ID; {
	case f.Stat == result.Ratio && (id == metric.BotsJoined || id == metric.BotsFailed):
		t.bases = []metric.ID{metric.BotsJoined, metric.BotsFailed}
	case f.Stat == result.Ratio:
		t.bases = []metric.ID{find(t.measured.Base).ID}
	case result.IsPercentile(f.Stat) && f.Window != "":
		t.precision = aggregate.Coarse
	case result.IsPercentile(f.Stat):
		t.precision = l.routes[id].precision
	}
	for _, id := range append(t.bases, t.measured.ID) {
		l.routes[id].tracked = true
	}

	from, until := l.SpanOf(f)
	t.series = result.Series{Metric: f.Metric, Stat: f.Stat, From: from, Until: until, Step: max(until-from, 1), Width: 1}
	if length := result.Seconds(f.WindowLength()); length > 0 {
		t.series.Width = min(result.SlicesPerSpan, int(result.MaxSlices*length.Float()/(until-from).Float()))
		t.series.Step = length / result.Seconds(t.series.Width)
	}
	t.series.Slices = make([]result.Slice, 1+t.series.SliceAt(time.Duration(until)-1))
	l.tracks = append(l.tracks, t)
}

// addTracks follows the rules with windows and, if the run may be aborted, all
// that can be lost early.
func (l *Layout) addTracks(rules []rule.Rule) {
	for _, r := range rules {
		// A bot's rate of corrections is known only at the end.
		if r.Figure.Window != "" || l.spec.AbortOnFail && r.Figure.Metric != result.NameOf(metric.CorrectionRate) {
			l.addTrack(r)
		}
	}
}

// sliceOf returns where a track takes r's sample, or nil if it does not.
func (r *Recorder) sliceOf(t *track, at time.Duration) *result.Slice {
	if t.group >= 0 && t.group != r.group || t.target >= 0 && t.target != r.targetIndex || result.Seconds(at) >= t.series.Until {
		return nil
	}
	if r.inLobby && t.rule.Figure.Phase == "" && !r.collector.routes[t.measured.ID].wholeRun {
		return nil
	}
	key, pending := sliceKey{t, t.series.SliceAt(at)}, r.collector.slices
	if pending[key] == nil {
		pending[key] = &result.Slice{}
	}
	return pending[key]
}

func (r *Recorder) trackSteps(id metric.ID, at time.Duration, cause string, steps int64, clamped bool) {
	r.track(id, at, cause, 1, func(m *result.Metric) { m.Samples.Record(steps, clamped) })
}

// track gives n samples, which add puts in place, to the tracks that select
// just this cause of their metric, or none.
func (r *Recorder) track(id metric.ID, at time.Duration, cause string, n int64, add func(*result.Metric)) {
	at = min(max(at, 0), r.collector.layout.spec.end()-1)
	for _, t := range r.collector.layout.tracks {
		isOwn, isBase := id == t.measured.ID && t.rule.Figure.Cause == aggregate.CleanCause(cause), cause == "" && slices.Contains(t.bases, id)
		if !isOwn && !isBase || result.Seconds(at) < t.series.From {
			continue
		}
		slice := r.sliceOf(t, at)
		if slice != nil && isBase {
			slice.Base += n
		}
		if slice != nil && isOwn {
			if slice.Samples == nil {
				slice.Samples = &result.Metric{Definition: &t.measured.Definition, Samples: aggregate.Histogram{Precision: t.precision}}
			}
			slice.Samples.Count += n
			add(slice.Samples)
		}
	}
}

// trackConnected tells the tracks of players that come or go, or only those of targets.
func (r *Recorder) trackConnected(at time.Duration, by int32, onlyTargets bool) {
	for _, t := range r.collector.layout.tracks {
		if slice := r.sliceOf(t, at); slice != nil && (t.target >= 0 || !onlyTargets) {
			slice.Add(result.Slice{Connects: int64(max(by, 0)), Disconnects: int64(max(-by, 0)), OffsetMicros: int64(by) * at.Microseconds()})
		}
	}
}

// handOver empties pending into the tracks. It needs the layout's tracksMu.
func handOver(pending map[sliceKey]*result.Slice) {
	for key, slice := range pending {
		t := key.track
		t.series.Slices[key.index].Add(*slice)
		t.staleFrom = min(t.staleFrom, t.series.From+result.Seconds(key.index-1)*t.series.Step)
	}
	clear(pending)
}

// windows lists each figure with a window once, with its worst span between two times.
func (l *Layout) windows(from, until result.Seconds, withSeries bool) (windows []*result.Window) {
	l.tracksMu.Lock()
	defer l.tracksMu.Unlock()
	for _, t := range l.tracks {
		w := &result.Window{Figure: t.rule.Figure.String(), Worse: t.rule.Figure.Worse}
		same := func(other *result.Window) bool { return other.Figure == w.Figure && other.Worse == w.Worse }
		if t.rule.Figure.Window == "" || slices.ContainsFunc(windows, same) {
			continue
		}
		for _, reading := range t.readUntil(until) {
			if reading.From >= from {
				w.Consider(&t.series, reading)
			}
		}
		if withSeries {
			w.Series = t.series.Clone()
		}
		windows = append(windows, w)
	}
	return windows
}

// readUntil gives the figure in each span. It sums only those that have changed since it was last called.
func (t *track) readUntil(until result.Seconds) []result.Reading {
	stale := min(t.staleFrom, until)
	t.readings = slices.DeleteFunc(t.readings, func(r result.Reading) bool { return r.Until >= stale })
	t.readings = slices.AppendSeq(t.readings, t.series.Readings(&t.measured.Definition, stale-1, until))
	t.staleFrom = until
	return t.readings
}

// lateSamples is how long after a span's end its samples are waited for.
const lateSamples = 2 * time.Second

// Doomed returns a rule that can no longer hold, by what the collectors have
// published. The Spec must have AbortOnFail.
func (l *Layout) Doomed(now time.Duration) (rule.Rule, bool) {
	l.tracksMu.Lock()
	defer l.tracksMu.Unlock()
	for _, t := range l.tracks {
		if (len(l.spec.Targets) > 0 || l.spec.FindsTargets) && result.LimitInTicks(t.rule.Text) {
			continue // The target's tick is not known here.
		}
		final := result.Seconds(now - lateSamples)
		for reading := range t.series.Readings(&t.measured.Definition, t.checked, result.Seconds(now)) {
			complete := reading.Until <= final && (t.series.IsWhole(reading) || reading.Until == t.series.Until && t.series.Stat != result.Count)
			if complete {
				t.checked = reading.Until
			}
			if complete && !t.rule.Holds(reading.Value) || t.rule.Overshot(reading.Value) {
				return t.rule, true
			}
		}
	}
	return rule.Rule{}, false
}
