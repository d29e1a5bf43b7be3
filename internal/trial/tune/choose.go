package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A study is a sweep in the making. Its candidates and runs are in step.
type study struct {
	*Plan
	sweep *finding.Sweep
	runs  []series
	// places holds each candidate's place in the grid: an interrupted sweep may lack some.
	places []int
}

// Run does the sweep, calling progress after each run. When ctx ends or a run
// cannot be done, it still gives what it has, as a partial sweep.
func (p *Plan) Run(ctx context.Context, progress func(done, total int)) (*finding.Sweep, error) {
	grid := make([]int, len(p.candidates))
	for i := range grid {
		grid[i] = i
	}
	count := &tally{show: progress}
	count.total, _ = p.Size()
	runs, err := p.measure(ctx, grid, p.request.Seeds, count)
	unproven := p.witness.Unproven()
	for _, candidate := range runs {
		for i := range candidate {
			candidate[i].invalid = cmp.Or(candidate[i].invalid, unproven)
		}
	}
	s := p.newStudy(runs)
	s.markFront()
	ranking := s.ranking()
	if !s.sweep.Partial {
		s.sweep.NoEffect = s.idleKeys()
		ranking, err = s.confirm(ctx, ranking, count)
	}
	s.conclude(ranking)
	s.warnOfDistortion()
	return s.sweep, err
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
		s.sweep.Candidates = append(s.sweep.Candidates, &finding.Candidate{
			Settings: settingsAt(p.request.Axes, place), Judgement: j, Pass: j.Verdict == result.Pass,
		})
		s.runs, s.places = append(s.runs, r), append(s.places, place)
	}
	return s
}

// cost is a candidate's mean, turned so that less is better.
func (s *study) cost(candidate, column int) float64 {
	c := s.sweep.Candidates[candidate]
	e, ok := c.Figures[s.sweep.Columns[column].Figure]
	switch {
	case !ok || c.Verdict == result.Invalid:
		return math.NaN()
	case column == objective && s.sweep.Objective.Maximise:
		return -e.Mean
	}
	return e.Mean
}

func (s *study) tradeOff(candidate int) point {
	return point{s.cost(candidate, s.front[0]), s.cost(candidate, s.front[len(s.front)-1])}
}

func (s *study) markFront() {
	points := make([]point, len(s.runs))
	for i := range points {
		points[i] = s.tradeOff(i)
	}
	for i, onFront := range paretoFront(points) {
		s.sweep.Candidates[i].Pareto = onFront
	}
}

// ranking lists the passing candidates, best first. The front's figures
// settle a dead heat, such as several with no corrections at all.
func (s *study) ranking() []int {
	var ranking []int
	for i, c := range s.sweep.Candidates {
		if c.Pass {
			ranking = append(ranking, i)
		}
	}
	slices.SortFunc(ranking, func(a, b int) int {
		pa, pb := s.tradeOff(a), s.tradeOff(b)
		return cmp.Or(cmp.Compare(s.cost(a, objective), s.cost(b, objective)),
			cmp.Compare(pa.x, pb.x), cmp.Compare(pa.y, pb.y), cmp.Compare(a, b))
	})
	return ranking
}

func (s *study) conclude(ranking []int) {
	s.sweep.Verdict = result.Invalid
	if len(ranking) > 0 {
		s.sweep.Verdict, s.sweep.Recommended = result.Pass, s.sweep.Candidates[ranking[0]].Settings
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
		if distorted += c.DistortedRuns; c.Confirmation != nil {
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
	stride := len(s.runs)
	for _, axis := range s.sweep.Varied {
		stride /= len(axis.Values)
		idle := len(axis.Values) > 1
		for i := 0; idle && i < len(s.runs); i++ {
			withFirstValue := i - i/stride%len(axis.Values)*stride
			idle = slices.EqualFunc(s.runs[i], s.runs[withFirstValue], same)
		}
		if idle {
			keys = append(keys, axis.Key)
		}
	}
	return keys
}
