package tune

import (
	"context"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// freshSeeds follow those on which the candidates were ranked.
func (s *study) freshSeeds() finding.Seeds {
	seeds := s.sweep.Seeds
	return finding.Seeds{First: seeds.First + uint64(seeds.Count), Count: seeds.Count}
}

// confirm runs the best candidate on fresh seeds, since the best of many has
// usually been lucky. One that fails there gives way to the next. It returns
// what is left of the ranking.
func (s *study) confirm(ctx context.Context, ranking []int, count *tally) ([]int, error) {
	fresh := s.freshSeeds()
	for ; len(ranking) > 0; ranking = ranking[1:] {
		if count.done+fresh.Count > MaxRuns {
			s.sweep.Partial = true
			s.sweep.Warnings = append(s.sweep.Warnings, "no runs were left to confirm another candidate, as "+runLimit)
			break
		}
		count.total = min(count.done+min(len(ranking), 2)*fresh.Count, MaxRuns)
		runs, err := s.rerun(ctx, ranking[0], count)
		if runs == nil {
			return ranking, err
		}
		c := s.sweep.Candidates[ranking[0]]
		c.Confirmation = &finding.Confirmation{Seeds: fresh, Judgement: s.judge(s.places[ranking[0]], runs, fresh.First)}
		if c.Pass = c.Confirmation.Verdict == result.Pass; !c.Pass {
			continue
		}
		if len(ranking) > 1 && count.done+fresh.Count <= MaxRuns {
			err = s.rematch(ctx, runs, ranking[1], count)
		}
		return ranking, err
	}
	return ranking, nil
}

// rerun runs a candidate on the fresh seeds. Cut short, it gives nil and makes
// the sweep partial.
func (s *study) rerun(ctx context.Context, candidate int, count *tally) (series, error) {
	runs, err := s.measure(ctx, []int{s.places[candidate]}, s.freshSeeds(), count)
	if runs[0].finished() < len(runs[0]) {
		s.sweep.Partial = true
		return nil, err
	}
	return runs[0], nil
}

func (s *study) rematch(ctx context.Context, winner series, runnerUp int, count *tally) error {
	rival, err := s.rerun(ctx, runnerUp, count)
	if rival != nil {
		difference, standing := s.duel(winner, rival, 1)
		s.sweep.Rematch = &finding.Rematch{RunnerUp: s.sweep.Candidates[runnerUp].Settings, Difference: difference, Standing: standing}
	}
	return err
}

// markTies sets each rival against the winner. The intervals hold together,
// so the truly best is the winner or tied with it at least 95% of the time.
func (s *study) markTies(winner int, rivals []int) {
	for _, rival := range rivals {
		difference, standing := s.duel(s.runs[winner], s.runs[rival], len(rivals))
		c := s.sweep.Candidates[rival]
		c.Difference, c.Tied = difference, standing != finding.Ahead
	}
}

// duel pairs two candidates' objectives by seed, as one of a family of that many duels.
func (s *study) duel(winner, rival series, family int) (*finding.Estimate, finding.Standing) {
	differences := stats.Differences(winner.figure(objective), rival.figure(objective))
	if len(differences) == 0 {
		return nil, finding.Level
	}
	mean := stats.Mean(differences)
	interval := mean.Interval(family)
	difference := new(newEstimate(mean.Mean, interval, len(differences)))
	switch {
	case interval == nil || interval.Contains(0):
		return difference, finding.Level
	case (mean.Mean < 0) == s.sweep.Objective.Maximise:
		return difference, finding.Ahead
	}
	return difference, finding.Behind
}
