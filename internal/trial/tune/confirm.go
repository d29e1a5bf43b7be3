package tune

import (
	"context"
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// confirm runs the best candidate on fresh seeds, since the best of many has
// usually been lucky, and the runner-up beside it. One that fails there gives
// way to the next. It returns what is left of the ranking.
func (s *study) confirm(ctx context.Context, ranking []*entry, count *tally) ([]*entry, error) {
	fresh := s.sweep.Seeds
	fresh.First += uint64(fresh.Count)
	for ; len(ranking) > 0; ranking = ranking[1:] {
		var best []trial.Trial
		for _, c := range ranking[:min(len(ranking), 2, (maxRuns-count.done)/fresh.Count)] {
			best = append(best, c.trial)
		}
		if best == nil {
			s.sweep.Partial = true
			s.sweep.Warnings = append(s.sweep.Warnings, "no runs were left to confirm another candidate, as "+runLimit)
			break
		}
		count.total = count.done + len(best)*fresh.Count
		runs := newSeries(len(best), fresh)
		err := s.measure(ctx, best, fresh, runs, count)
		if s.sweep.Partial = count.done < count.total; s.sweep.Partial {
			return ranking, err
		}
		c := ranking[0]
		c.Confirmation = &finding.Confirmation{Seeds: fresh, Judgement: s.judge(runs[0], fresh.First)}
		if c.Pass = c.Confirmation.Verdict == result.Pass; !c.Pass {
			continue
		}
		if len(runs) > 1 && !slices.ContainsFunc(runs[1], func(run sample) bool { return run.invalid != "" }) {
			s.sweep.Rematch = &finding.Rematch{RunnerUp: ranking[1].Settings}
			s.sweep.Rematch.Difference, s.sweep.Rematch.Standing = s.duel(runs[0], runs[1], 1)
		}
		break
	}
	return ranking, nil
}

// markTies sets each rival against the winner. The intervals hold together,
// so the truly best is the winner or tied with it at least 95% of the time.
func (s *study) markTies(winner *entry, rivals []*entry) {
	for _, rival := range rivals {
		difference, standing := s.duel(winner.runs, rival.runs, len(rivals))
		rival.Difference, rival.Tied = difference, standing != finding.Ahead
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
