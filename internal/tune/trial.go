package tune

import (
	"context"
	"fmt"
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/profiles"
)

// A Trial is one run, checked and ready to start.
type Trial interface {
	ParseFigure(text string) (result.Figure, error)
	Rules() []result.Rule
	Warnings() []string
	// Run gives a partial result when ctx ends.
	Run(ctx context.Context) (*result.Result, error)
}

// A Preparer makes the trial of some KEY=VALUE settings on one seed. It is
// called from many goroutines.
type Preparer func(assignments []string, seed uint64) (Trial, error)

// Over lays each trial's settings over base, as --set would.
func Over(base *profiles.Profile, drivers []driver.Driver, options run.Options) Preparer {
	// Whole runs share out over the cores better than one run's matches do.
	options.Workers = 1
	return func(assignments []string, seed uint64) (Trial, error) {
		p, err := base.With(append(slices.Clip(assignments), fmt.Sprintf("seed=%d", seed))...)
		if err != nil {
			return nil, err
		}
		test, err := run.Prepare(p, drivers)
		if err != nil {
			return nil, err
		}
		return profileTrial{test, options}, nil
	}
}

type profileTrial struct {
	*run.Test
	options run.Options
}

func (t profileTrial) ParseFigure(text string) (result.Figure, error) {
	return t.Layout().ParseFigure(text)
}

func (t profileTrial) Warnings() []string {
	return slices.Concat(t.Profile().Warnings, t.Test.Warnings())
}

func (t profileTrial) Run(ctx context.Context) (*result.Result, error) {
	return t.Test.Run(ctx, t.options)
}
