// Package trial runs a profile with some settings over some seeds, on either
// clock. Pooled seeds, tune, capacity and hunt stand on it.
package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A Trial is one run of a profile.
type Trial struct {
	// Settings are each KEY=VALUE, and apply as --set does.
	Settings []string
	Seed     uint64
}

// String names the trial in a message.
func (t Trial) String() string {
	if len(t.Settings) == 0 {
		return fmt.Sprint("seed ", t.Seed)
	}
	return fmt.Sprint(units.Printable(strings.Join(t.Settings, ", ")), " and seed ", t.Seed)
}

// A Test is a trial that has been checked. It is good for one run.
type Test interface {
	Layout() *record.Layout
	Warnings() []string
	Duration() time.Duration
	// Run gives a partial result when ctx ends.
	Run(context.Context, run.Options) (*result.Result, error)
}

// PreferVirtual moves a profile to the virtual clock, unless its target, its
// transport, its driver or one of its rules needs the real one.
func PreferVirtual(p *profiles.Profile, drivers []driver.Driver) *profiles.Profile {
	if virtual, err := p.With("clock=virtual"); err == nil {
		if test, err := run.Prepare(virtual, drivers); err == nil && test.CheckVirtual() == nil {
			return virtual
		}
	}
	return p
}

// Over makes the runner of base's trials, on base's clock.
func Over(base *profiles.Profile, drivers []driver.Driver, options run.Options) *Runner {
	return &Runner{Real: base.Clock == profiles.Real, Options: options, Prepare: func(t Trial) (Test, error) {
		p, err := base.With(append(slices.Clip(t.Settings), fmt.Sprint("seed=", t.Seed))...)
		if err != nil {
			return nil, err
		}
		if len(t.Settings) > 0 && !p.HasSecretsOf(base) {
			return nil, errors.New("a value under a name such as password or key cannot be varied, since each would be printed: rename it, or make a run for each")
		}
		if err := checkGroupSizes(p, t.Settings); err != nil {
			return nil, err
		}
		test, err := run.Prepare(p, drivers)
		if err != nil {
			return nil, err
		}
		return profileTest{test}, nil
	}}
}

// checkGroupSizes refuses a trial whose label would not be what it ran,
// since a total given as bots scales the groups.
func checkGroupSizes(p *profiles.Profile, settings []string) error {
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		for _, g := range p.Groups {
			_, sizesIt := units.Match(key, []string{"groups." + g.Name + ".bots"})
			if asked, err := units.ParseInt(value); sizesIt && err == nil && asked != g.Bots {
				return fmt.Errorf("%s would run as %d bots, scaled to a total of %d: leave out --bots, or vary only bots",
					units.Printable(setting), g.Bots, p.Bots())
			}
		}
	}
	return nil
}

type profileTest struct{ *run.Test }

func (t profileTest) Warnings() []string {
	return slices.Concat(t.Profile().Warnings, t.Test.Warnings())
}

func (t profileTest) Duration() time.Duration { return t.Profile().Duration }
