package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/profiles"
)

// A Trial is one run, checked and ready to start.
type Trial interface {
	ParseFigure(text string) (result.Figure, error)
	Rules() []rule.Rule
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
		if err := checkGroupSizes(p, assignments); err != nil {
			return nil, err
		}
		test, err := run.Prepare(p, drivers)
		if err != nil {
			return nil, err
		}
		return profileTrial{test, options}, nil
	}
}

// checkGroupSizes refuses a candidate whose label would not be what it ran,
// since a total given as bots scales the groups.
func checkGroupSizes(p *profiles.Profile, assignments []string) error {
	for _, assignment := range assignments {
		key, value, _ := strings.Cut(assignment, "=")
		for _, g := range p.Groups {
			_, sizesIt := units.Match(key, []string{"groups." + g.Name + ".bots"})
			if asked, err := units.ParseInt(value); sizesIt && err == nil && asked != g.Bots {
				return fmt.Errorf("%s would run as %d bots, scaled to a total of %d: leave out --bots, or vary only bots",
					units.Printable(assignment), g.Bots, p.Bots())
			}
		}
	}
	return nil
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
