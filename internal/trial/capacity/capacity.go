// Package capacity finds the most bots that a profile's rules allow, and says
// whether the server or the tester gave out first.
package capacity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/tune"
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

// Runs lists the step's runs, be they one or several.
func (s Step) Runs() []Attempt {
	if s.Attempts == nil {
		return []Attempt{s.Attempt}
	}
	return s.Attempts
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
	// Run does one run, and gives a partial result when ctx ends.
	Run func(ctx context.Context, bots int) (*result.Result, error)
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
