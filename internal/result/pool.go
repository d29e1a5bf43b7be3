package result

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// Seeds holds what each run of a pooled result measured. Its lists are all in
// the order of Values.
type Seeds struct {
	Values  []uint64 `json:"values"`
	Digests []string `json:"digests"`
	// Figures holds every figure by name, with nil for a run that had no
	// samples. A metric or cause that never occurred is left out.
	Figures map[string][]*float64 `json:"figures"`
}

func (s *Seeds) check() error {
	sound := len(s.Values) > 0 && len(s.Digests) == len(s.Values)
	for _, values := range s.Figures {
		sound = sound && len(values) == len(s.Values)
	}
	if !sound {
		return errors.New("the lists under seeds differ in length")
	}
	return nil
}

// Pool adds up runs of one profile with different seeds, and judges the sum,
// in which counts are totals. It leaves the runs as they are.
func Pool(runs []*Result, judge Judge) (*Result, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no runs to pool")
	}
	runs = slices.SortedFunc(slices.Values(runs), func(a, b *Result) int { return cmp.Compare(a.Run.Seed, b.Run.Seed) })
	name := func(r *Result) string { return fmt.Sprintf("seed %d", r.Run.Seed) }
	for i, run := range runs {
		switch {
		case run.Shard != nil || run.Seeds != nil:
			return nil, fmt.Errorf("%s is a shard or a pool, and only whole runs can be pooled", name(run))
		case i > 0 && run.Run.Seed == runs[i-1].Run.Seed:
			return nil, fmt.Errorf("%s is given twice", name(run))
		}
	}
	pool, err := sum(runs, name, "seed")
	if err != nil {
		return nil, err
	}
	pool.Seeds, pool.WorstBots = &Seeds{Figures: map[string][]*float64{}}, nil
	pool.Run.Faults = gatherRemarks(runs, name, func(r *Result) []string { return r.Run.Faults })
	for _, run := range runs {
		pool.Seeds.Values = append(pool.Seeds.Values, run.Run.Seed)
		pool.Seeds.Digests = append(pool.Seeds.Digests, run.Digest)
		pool.Cost.WallSeconds += run.Cost.WallSeconds
		for _, bot := range run.WorstBots {
			bot.Seed = new(run.Run.Seed)
			pool.WorstBots = append(pool.WorstBots, bot)
		}
	}
	pool.eachFigure(func(f Figure) {
		values := make([]*float64, len(runs))
		for i, run := range runs {
			if value, ok := run.Lookup(f); ok {
				values[i] = &value
			}
		}
		pool.Seeds.Figures[f.String()] = values
	})
	pool.keepLoneReasons(runs)
	var rules []string
	for _, t := range runs[0].Thresholds {
		rules = append(rules, t.Rule)
	}
	return pool, pool.Conclude(rules, judge)
}

// keepLoneReasons keeps what the checks that every run has found in single
// seeds, which the other seeds would dilute. Rules are judged on the sum alone.
func (r *Result) keepLoneReasons(runs []*Result) {
	seeds, first := map[ReasonKind]int{}, map[ReasonKind]string{}
	for _, run := range runs {
		counted := map[ReasonKind]bool{BrokenRule: true, Unproven: true, Stopped: true}
		for _, reason := range run.Reasons {
			if counted[reason.Kind] || slices.Contains(run.Run.Faults, reason.Text) || reason.Text == r.Run.Unplayed {
				continue
			}
			counted[reason.Kind] = true
			seeds[reason.Kind]++
			first[reason.Kind] = cmp.Or(first[reason.Kind], fmt.Sprintf("with seed %d, %s", run.Run.Seed, reason))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(seeds)) {
		r.Because(kind, "%d of %d seeds did not pass alone; %s", seeds[kind], len(runs), first[kind])
	}
}

// eachFigure visits every figure of the metrics and causes that occurred.
func (r *Result) eachFigure(visit func(Figure)) {
	r.eachFigures(func(f Figure, figures *Figures) {
		for name, m := range figures.Metrics {
			if m.Count == 0 {
				continue
			}
			f.Metric, f.Label = name, m.Label
			for _, f.Cause = range slices.Concat(m.CausesByCount(), sortedKeys(m.Parts), []string{""}) {
				for _, f.Stat = range StatsOf(m.Definition) {
					visit(f)
				}
			}
		}
	})
}

// BySeed returns a figure for each run that the result pools, or for its only
// run. It is NaN for a run that had no samples.
func (r *Result) BySeed(f Figure) []float64 {
	pooled, ok := r.Lookup(f)
	if !ok {
		pooled = math.NaN()
	}
	// What never occurred is not listed, and is the same for every run.
	values := slices.Repeat([]float64{pooled}, r.Runs())
	if r.Seeds != nil {
		listed := r.Seeds.Figures[f.String()]
		if w := r.Window(f); w != nil {
			listed = w.BySeed
		}
		for i, value := range listed {
			values[i] = math.NaN()
			if value != nil {
				values[i] = *value
			}
		}
	}
	return values
}
