package capacity

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// step runs one count. If that leaves doubt, it takes the best of three. With
// an error it still gives the last run that ended, which may tell why.
func (q Request) step(ctx context.Context, bots int, sofar *finding.Capacity) (finding.Step, error) {
	step := finding.Step{Bots: bots}
	for {
		res, err := q.Run(ctx, bots)
		switch {
		case ctx.Err() != nil:
			return step, ctx.Err()
		case errors.Is(err, run.ErrTooManyBots), errors.Is(err, run.ErrNoRoom):
			step.Attempt = finding.Attempt{Verdict: result.Invalid, Reasons: []string{err.Error()}, Figures: map[string]float64{}, Thresholds: []result.Threshold{}}
			q.Finished(bots, step.Attempt)
			return step, nil
		case err != nil:
			return step, err
		}
		if err := q.witness.Admit(res); err != nil {
			return step, err
		}
		step.Attempt = q.attemptOf(res)
		q.Finished(bots, step.Attempt)
		if reason, unsound := unrelatedToLoad(res); unsound {
			return step, fmt.Errorf("%w: %s", ErrInvalid, reason)
		}
		if step.Attempts == nil && (!q.Repeat || !q.inDoubt(step.Attempt)) {
			return step, nil
		}
		step.Attempts = append(step.Attempts, step.Attempt)
		if decider, decided := majority(step.Attempts); decided {
			step.Attempt = decider
			return step, nil
		}
		q.keep(sofar, step)
	}
}

func (q Request) attemptOf(res *result.Result) finding.Attempt {
	a := finding.Attempt{Verdict: res.Verdict, Reasons: []string{}, Figures: map[string]float64{}, Thresholds: res.Thresholds, Distorted: res.Distorted}
	a.ServerProfile = res.ServerProfile
	for _, reason := range res.Reasons {
		place := len(a.Reasons)
		if reason.Kind == result.TesterBehind {
			place = 0 // It outweighs all the others.
		}
		a.Reasons = slices.Insert(a.Reasons, place, reason.Text)
	}
	// Rules with no samples make a run invalid, but when that is because the
	// server let nobody in, it is the server that failed. So it is when a
	// journal overflowed, which hides only the worst samples.
	if !res.Has(result.TesterBehind) && res.Has(result.BrokenRule, result.LostBots) && !broke(res) {
		a.Verdict = result.Fail
	}
	for _, f := range q.Figures {
		if value, ok := res.Lookup(f); ok && res.Run.Lacks(f) == "" {
			a.Figures[f.String()] = value
		}
	}
	return a
}

// broke reports whether a run went wrong in a way that spoils even its failures.
func broke(res *result.Result) bool { return res.Partial || len(res.Run.Faults) > 0 }

// unrelatedToLoad finds why a run is invalid, unless fewer bots could cure it.
func unrelatedToLoad(res *result.Result) (reason string, found bool) {
	overloaded := res.Has(result.TesterBehind, result.BrokenRule, result.LostBots)
	if res.Verdict != result.Invalid || overloaded && !broke(res) {
		return "", false
	}
	return res.Reasons[0].Text, true
}

const (
	// A pass is in doubt when a figure is within a fifth of its limit.
	narrowPass = 1.25
	// A failure is in doubt unless a figure is five times its limit: one pause
	// of a busy machine breaks a rule on a tail by a wide margin.
	narrowFailure = 5
)

// within reports whether a figure is near its limit. A limit of 0 is on things that must not happen, and is never narrow.
func within(t result.Threshold, factor float64) bool {
	return t.Value != nil && t.Limit > 0 && *t.Value < t.Limit*factor && t.Limit < *t.Value*factor
}

// failedNarrowly reports whether only rules were broken, and each by as little as a narrow pass is kept.
func failedNarrowly(a finding.Attempt) bool {
	narrow := 0
	for _, t := range a.Thresholds {
		if !t.Pass && within(t, narrowPass) {
			narrow++
		}
	}
	return a.Verdict == result.Fail && narrow == len(a.Reasons)
}

func (q Request) inDoubt(a finding.Attempt) bool {
	switch a.Verdict {
	case result.Pass:
		// A figure that sits on its limit, as in bots_joined.ratio == 100%, is not near it by chance.
		return a.Distorted || !q.ownRules && slices.ContainsFunc(a.Thresholds, func(t result.Threshold) bool { return within(t, narrowPass) && *t.Value != t.Limit })
	case result.Fail:
		return !slices.ContainsFunc(a.Thresholds, func(t result.Threshold) bool { return !t.Pass && !within(t, narrowFailure) })
	}
	return true
}

// majority finds the last attempt whose verdict came twice. Three different
// verdicts prove nothing, so the invalid one stands.
func majority(attempts []finding.Attempt) (decider finding.Attempt, decided bool) {
	earlier, last := attempts[:len(attempts)-1], attempts[len(attempts)-1]
	find := func(among []finding.Attempt, v result.Verdict) int {
		return slices.IndexFunc(among, func(a finding.Attempt) bool { return a.Verdict == v })
	}
	switch {
	case find(earlier, last.Verdict) >= 0:
		return last, true
	case len(attempts) == 3:
		return attempts[find(attempts, result.Invalid)], true
	}
	return finding.Attempt{}, false
}
