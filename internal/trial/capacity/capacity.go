// Package capacity finds the most bots that a profile's rules allow, and says
// whether the server or the tester gave out first.
package capacity

import (
	"context"
	"errors"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A Request says how to search.
type Request struct {
	// Run does one run, and gives a partial result when ctx ends.
	Run func(ctx context.Context, bots int) (*result.Result, error)
	// Figures are kept from each run.
	Figures        []result.Figure
	Start, Ceiling int
	// Fixed counts the bots that every run has, beside at least one more.
	Fixed int
	// Resolution ends the search when a count this share above the best has not passed.
	Resolution float64
	// Repeat says that a run may end otherwise a second time, as on the real clock.
	Repeat bool
	// Finished is told of each run.
	Finished func(bots int, a finding.Attempt)
	// Keep, unless nil, is given a checkpoint after each run, which is its own.
	Keep func(sofar *finding.Capacity)

	// recover, unless nil, follows a count that did not pass. It is given the most that did, or 0.
	// If those no longer pass, it gives their last result with its error.
	recover func(ctx context.Context, bots int) (*result.Result, error)
	// ownRules says that the rules were set near the figures on purpose, so that a narrow pass is no sign of luck.
	ownRules bool
	witness  *trial.Witness
}

// ErrInvalid ends a search when a run proves nothing for a reason other than
// its load, such as a plugin that died.
var ErrInvalid = errors.New("the run was invalid")

// Find does the search. When ctx ends or a run cannot be done, it still gives
// the steps so far, as a partial report.
func Find(ctx context.Context, request Request) (*finding.Capacity, error) {
	r := request.newFinding()
	request.witness = new(trial.Witness)
	s := search{start: request.Start, floor: request.Fixed, ceiling: request.Ceiling, resolution: request.Resolution}
	retracted := false
	for bots, more := s.next(); more; bots, more = s.next() {
		if last := len(r.Steps) - 1; request.recover != nil && last >= 0 && r.Steps[last].Verdict != result.Pass {
			again, err := request.recover(ctx, s.passed)
			// If two counts in a row no longer pass, the server has changed.
			retracted = !retracted && again != nil && retract(r, &s, request.attemptOf(again))
			if retracted {
				request.keep(r)
				continue
			}
			if err != nil {
				r.Partial = true
				return r, fmt.Errorf("after %s bots: %w", units.Number(float64(r.Steps[last].Bots)), err)
			}
		}
		step, err := request.step(ctx, bots, r)
		if step.Verdict != "" {
			r.Steps = append(r.Steps, step)
		}
		if err != nil {
			r.Partial = true
			return r, fmt.Errorf("with %s bots: %w", units.Number(float64(bots)), err)
		}
		s.record(bots, step.Verdict == result.Pass)
		r.MaxBots = s.passed
		if step.Verdict == result.Pass && step.Distorted && r.Notes == nil {
			r.Notes = []string{fmt.Sprintf("with %s, over %s of the frames began late: the tester was near its limit, which distorts the figures",
				units.Plural(bots, "bot"), result.Quantity(result.DistortingLateFrames, result.Share))}
		}
		// Each count that does not pass is the least so far.
		switch step.Verdict {
		case result.Fail:
			r.LimitedBy = finding.ByThresholds
			if step.ServerProfile != nil {
				r.ServerProfile = &finding.StepProfile{Bots: bots, ServerProfile: *step.ServerProfile}
			}
		case result.Invalid:
			r.LimitedBy = finding.ByTester
		}
		request.keep(r)
	}
	switch unproven := request.witness.Unproven(); {
	case r.MaxBots > 0 && unproven != "":
		r.MaxBots, r.Partial = 0, true
		return r, fmt.Errorf("%w: %s", ErrInvalid, unproven)
	case r.MaxBots == request.Ceiling:
		r.Verdict, r.LimitedBy = result.Pass, finding.ByMaxBots
	case r.MaxBots > 0:
		r.Verdict = result.Pass
	case r.LimitedBy == finding.ByThresholds:
		r.Verdict = result.Fail
	}
	return r, nil
}

// retract takes back the highest pass if its count now fails narrowly, as one at the very limit may, and a lower count has passed.
func retract(r *finding.Capacity, s *search, again finding.Attempt) bool {
	lower, highest := 0, 0
	for i, step := range r.Steps {
		if step.Bots == s.passed {
			highest = i
		} else if step.Verdict == result.Pass {
			lower = max(lower, step.Bots)
		}
	}
	if lower == 0 || !failedNarrowly(again) {
		return false
	}
	step := &r.Steps[highest]
	step.Attempts, step.Attempt = append(step.Runs(), again), again
	s.passed, s.refused = lower, step.Bots
	r.MaxBots, r.LimitedBy = lower, finding.ByThresholds
	return true
}

func (q Request) newFinding() *finding.Capacity {
	r := &finding.Capacity{Format: finding.Format, Verdict: result.Invalid, Steps: []finding.Step{}}
	for _, f := range q.Figures {
		r.Columns = append(r.Columns, finding.ColumnOf(f))
	}
	return r
}
