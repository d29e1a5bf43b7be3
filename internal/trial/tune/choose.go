package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A study is a sweep in the making.
type study struct {
	*Plan
	sweep   *finding.Sweep
	entries []*entry
}

// An entry is one of the sweep's candidates, with its runs.
type entry struct {
	*finding.Candidate
	trial trial.Trial
	runs  series
}

// Run does the sweep, calling progress after each run. When ctx ends or a run
// cannot be done, it still gives what it has, as a partial sweep.
func (p *Plan) Run(ctx context.Context, progress func(done, total int)) (*finding.Sweep, error) {
	count, runs := &tally{}, newSeries(len(p.candidates), p.request.Seeds)
	count.total, _ = p.Size()
	count.show = func(done, total int) {
		progress(done, total)
		if p.Keep != nil {
			p.Keep(func() *finding.Sweep { return p.checkpoint(runs, count) })
		}
	}
	err := p.measure(ctx, p.candidates, p.request.Seeds, runs, count)
	s := p.newStudy(p.witnessed(runs, count))
	ranking := s.ranking()
	if !s.sweep.Partial {
		s.sweep.NoEffect = s.idleKeys()
		ranking, err = s.confirm(ctx, ranking, count)
	}
	s.conclude(ranking)
	s.warnOfDistortion()
	return s.sweep, err
}

// checkpoint gives the sweep as it would be if it were stopped now.
func (p *Plan) checkpoint(runs []series, count *tally) *finding.Sweep {
	s := p.newStudy(p.witnessed(runs, count))
	s.sweep.Partial = true
	s.conclude(s.ranking())
	s.warnOfDistortion()
	return s.sweep
}

// witnessed copies the samples so far, and makes them invalid if no run has proved the patterns.
func (p *Plan) witnessed(runs []series, count *tally) []series {
	count.mu.Lock()
	defer count.mu.Unlock()
	unproven, copied := p.witness.Unproven(), make([]series, len(runs))
	for place, candidate := range runs {
		copied[place] = slices.Clone(candidate)
		for i := range candidate {
			copied[place][i].invalid = cmp.Or(candidate[i].invalid, unproven)
		}
	}
	return copied
}

// newStudy judges the candidates on the seeds that all of them have met, or,
// if there is none yet, those that have met the first.
func (p *Plan) newStudy(runs []series) *study {
	rounds := p.request.Seeds.Count
	for _, r := range runs {
		rounds = min(rounds, r.finished())
	}
	s := &study{Plan: p, sweep: &finding.Sweep{
		Format:     finding.Format,
		Partial:    rounds < p.request.Seeds.Count,
		Warnings:   p.Warnings(),
		Varied:     p.request.Axes,
		Seeds:      finding.Seeds{First: p.request.Seeds.First, Count: max(rounds, 1)},
		Objective:  finding.Objective{Figure: p.figures[objective].String(), Maximise: p.request.Objective.Maximise},
		Candidates: []*finding.Candidate{},
	}}
	for _, f := range p.figures {
		s.sweep.Columns = append(s.sweep.Columns, finding.ColumnOf(f))
	}
	for _, column := range p.front {
		s.sweep.Front = append(s.sweep.Front, p.figures[column].String())
	}
	for place, r := range runs {
		if r.finished() == 0 {
			continue
		}
		r = r[:s.sweep.Seeds.Count]
		j := p.judge(r, s.sweep.Seeds.First)
		c := &finding.Candidate{Settings: settingsAt(p.request.Axes, place), Judgement: j, Pass: j.Verdict == result.Pass}
		s.sweep.Candidates = append(s.sweep.Candidates, c)
		s.entries = append(s.entries, &entry{c, p.candidates[place], r})
	}
	markFront(s.entries, s.tradeOff)
	return s
}

// cost is a candidate's mean, turned so that less is better.
func (s *study) cost(c *entry, column int) float64 {
	e, ok := c.Figures[s.sweep.Columns[column].Figure]
	switch {
	case !ok || c.Verdict == result.Invalid:
		return math.NaN()
	case column == objective && s.sweep.Objective.Maximise:
		return -e.Mean
	}
	return e.Mean
}

// A point has two costs, of which less is better.
type point struct{ x, y float64 }

func (p point) compare(q point) int { return cmp.Or(cmp.Compare(p.x, q.x), cmp.Compare(p.y, q.y)) }

func (s *study) tradeOff(c *entry) point {
	return point{s.cost(c, s.front[0]), s.cost(c, s.front[len(s.front)-1])}
}

// markFront marks the candidates that no other beats on one cost without losing
// on the other. Equal ones share their fate, and one with a NaN takes no part.
func markFront(entries []*entry, tradeOff func(*entry) point) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(c *entry) bool { return math.IsNaN(tradeOff(c).x + tradeOff(c).y) })
	slices.SortFunc(entries, func(a, b *entry) int { return tradeOff(a).compare(tradeOff(b)) })
	last := point{y: math.Inf(1)}
	for _, c := range entries {
		if at := tradeOff(c); at.y < last.y || at == last {
			c.Pareto, last = true, at
		}
	}
}

// ranking lists the passing candidates, best first. The front's figures
// settle a dead heat, such as several with no corrections at all.
func (s *study) ranking() []*entry {
	passing := slices.DeleteFunc(slices.Clone(s.entries), func(c *entry) bool { return !c.Pass })
	slices.SortStableFunc(passing, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(s.cost(a, objective), s.cost(b, objective)), s.tradeOff(a).compare(s.tradeOff(b)))
	})
	return passing
}

func (s *study) conclude(ranking []*entry) {
	s.sweep.Verdict = result.Invalid
	if len(ranking) > 0 {
		s.sweep.Verdict, s.sweep.Recommended = result.Pass, ranking[0].Settings
		s.markTies(ranking[0], ranking[1:])
		s.sweep.Edges = s.edges()
	} else if miss := nearestMiss(s.sweep.Candidates); miss != nil {
		s.sweep.Verdict, s.sweep.NearestMiss = result.Fail, miss.Settings
	}
	if s.sweep.Partial {
		s.sweep.Verdict = result.Invalid
	}
}

func (s *study) warnOfDistortion() {
	distorted := 0
	for _, c := range s.sweep.Candidates {
		distorted += c.DistortedRuns
		if c.Confirmation != nil {
			distorted += c.Confirmation.DistortedRuns
		}
	}
	if distorted > 0 {
		s.sweep.Warnings = append(s.sweep.Warnings, fmt.Sprintf(
			"in %s over %s of the frames began late, even at a second try, so the ranking may be the machine's doing: use fewer bots, or a quieter machine",
			units.Plural(distorted, "run"), result.Quantity(result.DistortingLateFrames, result.Share)))
	}
}

func (s *study) edges() []finding.Edge {
	var edges []finding.Edge
	for _, axis := range s.sweep.Varied {
		least, greatest, ordered := extremes(axis.Values)
		if !ordered || slices.Contains(s.sweep.NoEffect, axis.Key) {
			continue
		}
		switch s.sweep.Recommended[axis.Key] {
		case axis.Values[least]:
			edges = append(edges, finding.Edge{Key: axis.Key, End: finding.Lowest})
		case axis.Values[greatest]:
			edges = append(edges, finding.Edge{Key: axis.Key, End: finding.Highest})
		}
	}
	return edges
}

// idleKeys finds the keys that changed no figure of any run in a whole grid.
func (s *study) idleKeys() []string {
	same := func(a, b sample) bool { return slices.Compare(a.figures, b.figures) == 0 }
	var keys []string
	stride := len(s.entries)
	for _, axis := range s.sweep.Varied {
		stride /= len(axis.Values)
		idle := len(axis.Values) > 1
		for i := 0; idle && i < len(s.entries); i++ {
			withFirstValue := i - i/stride%len(axis.Values)*stride
			idle = slices.EqualFunc(s.entries[i].runs, s.entries[withFirstValue].runs, same)
		}
		if idle {
			keys = append(keys, axis.Key)
		}
	}
	return keys
}
