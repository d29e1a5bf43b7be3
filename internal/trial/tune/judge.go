package tune

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
	"github.com/loadbot-project/loadbot/internal/trial/stats"
)

// judge sums up a candidate's runs, which began at firstSeed. A rule is judged
// on the mean, but one invalid run, or one that lost bots, decides for all.
func (p *Plan) judge(runs series, firstSeed uint64) finding.Judgement {
	j := finding.Judgement{Figures: map[string]finding.Estimate{}, Reasons: []string{}, Thresholds: []finding.Threshold{}}
	for column, f := range p.figures {
		if values := stats.Known(runs.figure(column)); len(values) > 0 {
			j.Figures[f.String()] = estimateFigure(f, values)
		}
	}

	j.InvalidRuns, _ = blame(&j, runs, firstSeed, "were invalid", func(s sample) string { return s.invalid })
	if aim := p.figures[objective].String(); j.Figures[aim].Runs == 0 && j.InvalidRuns == 0 {
		j.Reasons = append(j.Reasons, aim+" had no samples to rank it by")
	}
	invalid := len(j.Reasons) > 0
	for _, run := range runs {
		if run.distorted {
			j.DistortedRuns++
		}
	}

	_, j.LostBots = blame(&j, runs, firstSeed, "lost bots", func(s sample) string { return s.lost })
	for i, rule := range p.rules {
		rule.Limit = runs[0].limits[i]
		judgeRule(&j, rule, stats.Known(runs.figure(slices.Index(p.figures, rule.Figure))))
	}
	switch {
	// As in a single run, a failure that the tester may have caused is not laid on the game.
	case invalid, len(j.Reasons) > 0 && j.DistortedRuns > 0:
		j.Verdict = result.Invalid
	case len(j.Reasons) > 0:
		j.Verdict = result.Fail
	default:
		j.Verdict = result.Pass
	}
	return j
}

func estimateFigure(f result.Figure, values []float64) finding.Estimate {
	mean := stats.Mean(values)
	interval := mean.Interval(1)
	// Only a gauge or its growth can be negative, and so have a true mean that is.
	if interval != nil && f.Stat != result.Growth && slices.Min(values) >= 0 {
		interval.Low = max(interval.Low, 0)
	}
	return newEstimate(mean.Mean, interval, len(values))
}

// blame counts the runs that had some trouble, and makes the first a reason.
func blame(j *finding.Judgement, runs series, firstSeed uint64, what string, trouble func(sample) string) (count int, reason string) {
	first := 0
	for i, run := range slices.Backward(runs) {
		if trouble(run) != "" {
			first, count = i, count+1
		}
	}
	if count > 0 {
		reason = fmt.Sprintf("%d of %d runs %s; on seed %d, %s", count, len(runs), what, firstSeed+uint64(first), trouble(runs[first]))
		j.Reasons = append(j.Reasons, reason)
	}
	return count, reason
}

func judgeRule(j *finding.Judgement, rule rule.Rule, values []float64) {
	t := finding.Threshold{Threshold: result.Threshold{Rule: rule.Text, Figure: rule.Figure.String(), Limit: rule.Limit, Unit: rule.Figure.Unit}}
	for _, value := range values {
		if rule.Holds(value) {
			t.HeldOn++
		}
	}
	// With no samples the runs are invalid, and have said so.
	if e, ok := j.Figures[t.Figure]; ok {
		t.Value, t.Pass = &e.Mean, rule.Holds(e.Mean)
		t.Marginal = e.Low != nil && *e.Low < rule.Limit && rule.Limit < *e.High
		if !t.Pass {
			j.Reasons = append(j.Reasons, fmt.Sprintf("%s was broken: its mean is %s", rule.Text, t.Measured()))
		}
	}
	j.Thresholds = append(j.Thresholds, t)
}

func newEstimate(mean float64, interval *stats.Interval, runs int) finding.Estimate {
	e := finding.Estimate{Mean: mean, Runs: runs}
	if interval != nil {
		e.Low, e.High = &interval.Low, &interval.High
	}
	return e
}

// nearestMiss finds the failed candidate that is nearest its limits, adding up
// each miss as a share of its limit. For a limit of 0, the worst miss among
// the candidates stands in. Lost bots count as a whole miss.
func nearestMiss(candidates []*finding.Candidate) *finding.Candidate {
	failed := slices.DeleteFunc(slices.Clone(candidates), func(c *finding.Candidate) bool { return c.Last().Verdict != result.Fail })
	if len(failed) == 0 {
		return nil
	}
	worst := map[string]float64{}
	for _, c := range failed {
		for _, t := range c.Last().Thresholds {
			worst[t.Rule] = max(worst[t.Rule], math.Abs(*t.Value))
		}
	}
	distance := func(c *finding.Candidate) float64 {
		sum := 0.0
		if c.Last().LostBots != "" {
			sum++
		}
		for _, t := range c.Last().Thresholds {
			if scale := cmp.Or(math.Abs(t.Limit), worst[t.Rule]); !t.Pass && scale > 0 {
				sum += math.Abs(*t.Value-t.Limit) / scale
			}
		}
		return sum
	}
	return slices.MinFunc(failed, func(a, b *finding.Candidate) int { return cmp.Compare(distance(a), distance(b)) })
}
