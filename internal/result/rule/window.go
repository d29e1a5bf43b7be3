package rule

import (
	"errors"
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
)

// SpanOf returns the stretch of the run that a figure covers.
func (v *Vocabulary) SpanOf(f result.Figure) (from, until result.Seconds) {
	run := v.result.Run
	switch phase := v.result.Phases[f.Phase]; {
	case phase != nil:
		return phase.From, min(phase.Until, run.Duration)
	case result.CoversWholeRun(f.Metric):
		return 0, run.Duration
	}
	return run.Warmup, run.Duration
}

// checkWindow puts a window's length in its proper spelling.
func (v *Vocabulary) checkWindow(f *result.Figure) error {
	if f.Window == "" {
		return nil
	}
	length, err := units.ParseDuration(f.Window, 0)
	if err != nil {
		return fmt.Errorf("window: %w", err)
	}
	f.Window = units.FormatDuration(length)
	from, until := v.SpanOf(*f)
	span := time.Duration(until - from)
	shortest := max(span/(result.MaxSlices/result.MinSlicesPerSpan)+time.Millisecond, 10*time.Millisecond).Truncate(time.Millisecond)
	switch {
	case f.Metric == result.NameOf(metric.CorrectionRate):
		return errors.New("correction_rate is one figure for each bot, so it has no windows: write corrections{window=" + f.Window + "}.rate")
	case v.result.Run.Duration == 0:
		return errors.New("a server on its own keeps no windows: put the rule on the run of its bots")
	case length > span:
		return fmt.Errorf("the window is longer than the %s that the figure covers: shorten it, or leave it out", result.Seconds(max(span, 0)))
	case length < shortest:
		return fmt.Errorf("the window is too short for a run this long: make it %s or more", units.FormatDuration(shortest))
	}
	return nil
}

// aimWindow makes the worst span the one that is most likely to break the rule.
func (r *Rule) aimWindow(kind metric.Kind) error {
	switch {
	case r.Figure.Window == "":
	case r.Op == Below, r.Op == AtMost, r.Op == Equal && r.Limit == 0 && kind != metric.Gauge:
		r.Figure.Worse = metric.Higher
	case r.Op == Above, r.Op == AtLeast:
		r.Figure.Worse = metric.Lower
	default:
		return errors.New("a window's worst span is its highest or its lowest: compare with < <= > or >=")
	}
	return nil
}

// needsMore reports whether a value so far breaks the rule only for want of further samples, as a count that is too low does.
func (r Rule) needsMore(value float64) bool {
	stat := r.Figure.Stat
	return (stat == result.Count || stat == result.Max || stat == result.Min) && !r.Overshot(value)
}

// Overshot reports whether a value so far breaks the rule for good, since
// further samples can move the figure only one way.
func (r Rule) Overshot(value float64) bool {
	switch stat := r.Figure.Stat; {
	case r.Holds(value), r.Op == NotEqual:
		return false
	case stat == result.Count, stat == result.Max:
		return r.Op == Below || r.Op == AtMost || r.Op == Equal && value > r.Limit
	case stat == result.Min:
		return r.Op == Above || r.Op == AtLeast || r.Op == Equal && value < r.Limit
	}
	return false
}
