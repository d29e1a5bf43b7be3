package result

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// link gives each metric of a result that was read its name and definition,
// and checks all that the rest of loadbot relies on.
func (r *Result) link() error {
	if err := cmp.Or(r.checkOutline(), r.checkParts()); err != nil {
		return err
	}
	for name, m := range r.Metrics {
		if m == nil || !MetricName.MatchString(name) || !slices.Contains(Kinds, m.Kind) {
			return fmt.Errorf("the metric %s is not a distribution, a counter or a gauge with a lower-case name", units.Quote(name))
		}
		m.Name = name
	}
	var err error
	r.eachFigures(func(_ Figure, f *Figures) { err = cmp.Or(err, r.linkFigures(f, true)) })
	for _, w := range r.Windows {
		err = cmp.Or(err, r.linkWindow(w))
	}
	for i := range r.Timeline {
		err = cmp.Or(err, r.linkFigures(&r.Timeline[i].Figures, false))
	}
	return err
}

func (r *Result) checkOutline() error {
	switch {
	case !slices.Contains([]Verdict{Pass, Fail, Invalid, Unjudged}, r.Verdict):
		return fmt.Errorf("%s is not a verdict", units.Quote(string(r.Verdict)))
	case r.Run.Clock != clock.Real && r.Run.Clock != clock.Virtual:
		return errors.New("run.clock is neither real nor virtual")
	case min(r.Run.Tick, r.Run.Warmup, r.Run.Duration, r.Run.Elapsed) < 0:
		return errors.New("a time under run is negative")
	case r.Shard != nil && (r.Shard.Index < 0 || r.Shard.Index >= r.Shard.Count):
		return fmt.Errorf("there can be no shard %d/%d", r.Shard.Index, r.Shard.Count)
	case !slices.Equal(slices.Sorted(slices.Values(r.Run.Groups)), sortedKeys(r.Groups)):
		return errors.New("run.groups and groups name different groups")
	}
	for i, point := range r.Timeline {
		if point.At <= r.PointStart(i) {
			return errors.New("the timeline is out of order")
		}
	}
	if r.Seeds != nil {
		return r.Seeds.check()
	}
	return nil
}

// checkParts makes sure that eachFigures can walk the result.
func (r *Result) checkParts() error {
	parts := []map[string]*Figures{r.Groups, r.Targets}
	for name, phase := range r.Phases {
		if name == "" || phase == nil || !slices.Equal(sortedKeys(phase.Groups), sortedKeys(r.Groups)) {
			return fmt.Errorf("the phase %s does not have the run's groups", units.Quote(name))
		}
		parts = append(parts, phase.Groups)
	}
	for _, part := range parts {
		for name, f := range part {
			if name == "" || f == nil {
				return fmt.Errorf("the group or target %s has no figures", units.Quote(name))
			}
		}
	}
	return nil
}

func (r *Result) linkFigures(f *Figures, needsBuckets bool) error {
	if f.BotMicroseconds < 0 {
		return errors.New("bot_microseconds is negative")
	}
	for name, m := range f.Metrics {
		if err := r.linkMetric(name, m, needsBuckets); err != nil {
			return err
		}
	}
	return nil
}

func (r *Result) linkMetric(name string, m *Metric, needsBuckets bool) error {
	overall := r.Metrics[name]
	if m == nil || overall == nil {
		return fmt.Errorf("the metric %s is missing from the overall ones", units.Quote(name))
	}
	sampled := overall.Kind == metric.Distribution && m.Count > 0
	if sampled != (m.Samples.Count > 0) || sampled && (m.Whole != overall.Whole || needsBuckets && m.Samples.Buckets == nil) {
		return fmt.Errorf("the metric %s lacks its scale or its histogram", units.Quote(name))
	}
	if read := overall.Kind == metric.Gauge && m.Count > 0; read != (m.Readings != nil) || read && m.Readings.Count != m.Count {
		return fmt.Errorf("the metric %s does not match its readings", units.Quote(name))
	}
	m.Definition = overall.Definition
	for _, part := range m.Parts {
		if err := r.linkMetric(name, part, true); err != nil {
			return err
		}
	}
	return nil
}
