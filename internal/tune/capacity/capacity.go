// Package capacity finds the most bots that a profile's rules allow, and says
// whether the server or the tester gave out first.
package capacity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/tune"
)

// Format is the version of the JSON form of a Report.
const Format = 1

// A Report holds all that a search found, and all that any view of it needs.
type Report struct {
	Format  int    `json:"format"`
	Version string `json:"version"`
	// MaxBots is the most that passed, or 0.
	MaxBots int `json:"max_bots"`
	// LimitedBy is empty if the search was stopped before it met a limit.
	LimitedBy Limit `json:"limited_by,omitempty"`
	// Verdict is Pass if the search ended and some count passed.
	Verdict result.Verdict `json:"verdict"`
	Partial bool           `json:"partial"`
	// Name is the profile's path or shipped name.
	Name string `json:"name"`
	// Profile is the one that the steps scale, with the rules that judge them.
	Profile json.RawMessage `json:"profile"`
	Notes   []string        `json:"notes,omitempty"`
	Columns []tune.Column   `json:"columns"`
	// Steps are in the order tried, with one for each count.
	Steps []Step `json:"steps"`
}

// A Limit is what kept the count from rising.
type Limit string

// The limits. With any but Thresholds, the server may well carry more.
const (
	Thresholds Limit = "thresholds"
	Tester     Limit = "tester"
	MaxBots    Limit = "max_bots"
)

// A Step is one bot count.
type Step struct {
	Bots int `json:"bots"`
	// Attempt is the run that stands for the step.
	Attempt
	// Attempts lists all its runs, if it was in doubt and so repeated.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// An Attempt is what is kept of one run.
type Attempt struct {
	Verdict    result.Verdict     `json:"verdict"`
	Reasons    []string           `json:"reasons"`
	Figures    map[string]float64 `json:"figures"`
	Thresholds []result.Threshold `json:"thresholds"`
}

// A Request says how to search.
type Request struct {
	// Run does one run, and gives a partial result when ctx ends. attempt
	// counts from 0 for each number of bots.
	Run func(ctx context.Context, bots, attempt int) (*result.Result, error)
	// Figures are kept from each run.
	Figures        []result.Figure
	Start, Ceiling int
	// Resolution ends the search when a count this share above the best has not passed.
	Resolution float64
	// Repeat says that a run may end otherwise a second time, as on the real clock.
	Repeat bool
	// Finished is told of each run.
	Finished func(bots int, a Attempt)
}

// ErrInvalid ends a search when a run proves nothing for a reason other than
// its load, such as a plugin that died.
var ErrInvalid = errors.New("the run was invalid")

// Find does the search. When ctx ends or a run cannot be done, it still gives
// the steps so far, as a partial report.
func Find(ctx context.Context, request Request) (*Report, error) {
	r := &Report{Format: Format, Verdict: result.Invalid, Steps: []Step{}}
	for _, f := range request.Figures {
		r.Columns = append(r.Columns, tune.ColumnOf(f))
	}
	s := search{start: request.Start, ceiling: request.Ceiling, resolution: request.Resolution}
	for bots, more := s.next(); more; bots, more = s.next() {
		step, err := request.step(ctx, bots)
		if step.Verdict != "" {
			r.Steps = append(r.Steps, step)
		}
		if err != nil {
			r.Partial = true
			return r, fmt.Errorf("with %s bots: %w", result.Number(float64(bots)), err)
		}
		s.record(bots, step.Verdict == result.Pass)
		r.MaxBots = s.passed
		// Each count that does not pass is the least so far.
		switch step.Verdict {
		case result.Fail:
			r.LimitedBy = Thresholds
		case result.Invalid:
			r.LimitedBy = Tester
		}
	}
	switch {
	case r.MaxBots == request.Ceiling:
		r.Verdict, r.LimitedBy = result.Pass, MaxBots
	case r.MaxBots > 0:
		r.Verdict = result.Pass
	case r.LimitedBy == Thresholds:
		r.Verdict = result.Fail
	}
	return r, nil
}

// step runs one count. If that leaves doubt, it takes the best of three.
func (q Request) step(ctx context.Context, bots int) (Step, error) {
	step := Step{Bots: bots}
	for attempt := 0; ; attempt++ {
		res, err := q.Run(ctx, bots, attempt)
		switch {
		case ctx.Err() != nil:
			return Step{}, ctx.Err()
		case errors.Is(err, run.ErrTooManyBots):
			step.Attempt = Attempt{Verdict: result.Invalid, Reasons: []string{err.Error()}, Figures: map[string]float64{}, Thresholds: []result.Threshold{}}
			q.Finished(bots, step.Attempt)
			return step, nil
		case err != nil:
			return Step{}, err
		}
		step.Attempt = q.attemptOf(res)
		q.Finished(bots, step.Attempt)
		if reason, unsound := unrelatedToLoad(res); unsound {
			return step, fmt.Errorf("%w: %s", ErrInvalid, reason)
		}
		if attempt == 0 && (!q.Repeat || !inDoubt(step.Attempt)) {
			return step, nil
		}
		step.Attempts = append(step.Attempts, step.Attempt)
		if decider, decided := majority(step.Attempts); decided {
			step.Attempt = decider
			return step, nil
		}
	}
}

func (q Request) attemptOf(res *result.Result) Attempt {
	a := Attempt{Verdict: res.Verdict, Reasons: []string{}, Figures: map[string]float64{}, Thresholds: res.Thresholds}
	for _, reason := range res.Reasons {
		a.Reasons = append(a.Reasons, reason.Text)
	}
	// Rules with no samples make a run invalid, but when that is because the
	// server let nobody in, it is the server that failed.
	if !res.Has(result.TesterBehind) && res.Has(result.BrokenRule, result.LostBots) && !res.Partial {
		a.Verdict = result.Fail
	}
	for _, f := range q.Figures {
		if value, ok := res.Lookup(f); ok {
			a.Figures[f.String()] = value
		}
	}
	return a
}

// unrelatedToLoad finds why a run is invalid, unless fewer bots could cure it.
func unrelatedToLoad(res *result.Result) (reason string, found bool) {
	overloaded := res.Has(result.TesterBehind, result.BrokenRule, result.LostBots)
	if res.Verdict != result.Invalid || overloaded && !res.Partial {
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

func inDoubt(a Attempt) bool {
	// A limit of 0 is on things that must not happen, and is never narrow.
	within := func(t result.Threshold, factor float64) bool {
		return t.Value != nil && t.Limit > 0 && *t.Value < t.Limit*factor && t.Limit < *t.Value*factor
	}
	switch a.Verdict {
	case result.Pass:
		// A figure that sits on its limit, as in bots_joined.ratio == 100%, is not near it by chance.
		return slices.ContainsFunc(a.Thresholds, func(t result.Threshold) bool { return within(t, narrowPass) && *t.Value != t.Limit })
	case result.Fail:
		return !slices.ContainsFunc(a.Thresholds, func(t result.Threshold) bool { return !t.Pass && !within(t, narrowFailure) })
	}
	return true
}

// majority finds the last attempt whose verdict came twice. Three different
// verdicts prove nothing, so the invalid one stands.
func majority(attempts []Attempt) (decider Attempt, decided bool) {
	earlier, last := attempts[:len(attempts)-1], attempts[len(attempts)-1]
	find := func(among []Attempt, v result.Verdict) int {
		return slices.IndexFunc(among, func(a Attempt) bool { return a.Verdict == v })
	}
	switch {
	case find(earlier, last.Verdict) >= 0:
		return last, true
	case len(attempts) == 3:
		return attempts[find(attempts, result.Invalid)], true
	}
	return Attempt{}, false
}
