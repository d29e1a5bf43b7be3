// Package tune tries a grid of settings on the same seeds, and recommends one.
//
// A sweep keeps a few numbers from each run, in a place fixed by candidate and
// seed, and reasons about them only once the runs are over. So it needs little
// memory, and its outcome does not depend on how many cores ran it.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/secret"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/record"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// maxRuns is the most runs in one sweep, those on fresh seeds included.
const maxRuns = 100_000

const runLimit = "the limit for one tune is 100,000 runs"

// The two sides of the trade that a pacer makes.
const (
	delayFigure       = "input_queue_delay.mean"
	correctionsFigure = "corrections.rate"
)

// objective is the place among a plan's figures of the one that ranks candidates.
const objective = 0

// A Request says what to sweep.
type Request struct {
	Axes  []finding.Axis
	Seeds finding.Seeds
	// Objective's figure is the correction rate if left empty.
	Objective finding.Objective
	// Figures are further columns.
	Figures []string
}

// A Plan is a checked Request.
type Plan struct {
	// Keep, unless nil, is told after each run. Its argument gives a checkpoint, and may be called later from any goroutine.
	Keep func(sofar func() *finding.Sweep)

	request Request
	runner  *trial.Runner
	// candidates are on the first seed.
	candidates []trial.Trial
	// figures are the columns, and front holds places among them.
	figures []result.Figure
	front   []int
	rules   []rule.Rule
	// checked follows candidates.
	checked []checked
	witness trial.Witness
}

type checked struct {
	warnings []string
	duration time.Duration
}

// NewPlan checks the request and every candidate, and starts nothing.
func NewPlan(ctx context.Context, runner *trial.Runner, request Request) (*Plan, error) {
	if request.Seeds.Count < 1 {
		return nil, errors.New("--seeds must be 1 or more; 20 is a good start")
	}
	candidates, err := countCandidates(request.Axes, request.Seeds.Count)
	if err != nil {
		return nil, err
	}
	if seeds := request.Seeds; seeds.First+2*uint64(seeds.Count)-1 < seeds.First {
		return nil, fmt.Errorf("the seeds count up from %d, and would pass the largest there is: use a smaller --seed", seeds.First)
	}
	p := &Plan{request: request, runner: runner, checked: make([]checked, candidates)}
	for i := range candidates {
		p.candidates = append(p.candidates, trial.Trial{Settings: settingsAt(request.Axes, i).Assignments(request.Axes), Seed: request.Seeds.First})
	}
	first, err := runner.Prepare(p.candidates[0])
	if err != nil {
		return nil, p.refuse(0, err)
	}
	if err := p.chooseFigures(first.Layout()); err != nil {
		return nil, err
	}
	return p, runner.Check(ctx, p.candidates, p.check)
}

// Size gives the number of runs, and the time that they play for, if the first winner holds up.
func (p *Plan) Size() (runs int, playing time.Duration) {
	for _, c := range p.checked {
		playing += c.duration
	}
	// The winner and the runner-up are run again.
	runs = (len(p.checked) + min(len(p.checked), 2)) * p.request.Seeds.Count
	return runs, playing / time.Duration(len(p.checked)) * time.Duration(runs)
}

func (p *Plan) check(candidate int, test trial.Test, err error) error {
	for i := 0; err == nil && i < len(p.figures); i++ {
		_, err = test.Layout().ParseFigure(p.figures[i].String())
	}
	if err != nil {
		return p.refuse(candidate, err)
	}
	p.checked[candidate] = checked{test.Warnings(), test.Duration()}
	return nil
}

// refuse names the candidate that has a fault, and only once if that is the fault's place too.
func (p *Plan) refuse(candidate int, err error) error {
	name := units.Printable(strings.Join(p.candidates[candidate].Settings, ", "))
	return fmt.Errorf("with %s: %s", secret.MaskNamed(name), strings.TrimPrefix(err.Error(), name+": "))
}

// Warnings gives the first few that the candidates' profiles raise, once each.
func (p *Plan) Warnings() []string {
	const most = 8
	var distinct []string
	for _, c := range p.checked {
		for _, warning := range c.warnings {
			if len(distinct) < most && !slices.Contains(distinct, warning) {
				distinct = append(distinct, warning)
			}
		}
	}
	return distinct
}

func (p *Plan) chooseFigures(layout *record.Layout) error {
	asked := p.request.Objective
	aim, err := layout.ParseFigure(cmp.Or(asked.Figure, correctionsFigure))
	switch {
	case err != nil && asked.Figure == "":
		return fmt.Errorf("this driver does not measure %s: choose another figure with --minimise", correctionsFigure)
	case err != nil:
		return err
	case asked.Maximise && aim.Worse == metric.Higher:
		return fmt.Errorf("more of %s is worse: use --minimise", aim)
	case !asked.Maximise && aim.Worse == metric.Lower:
		return fmt.Errorf("less of %s is worse: use --maximise", aim)
	}
	p.figures = []result.Figure{objective: aim}

	// A game that lacks one side of the trade has the objective in its place.
	for _, name := range []string{delayFigure, correctionsFigure} {
		side := objective
		if f, err := layout.ParseFigure(name); err == nil {
			side = p.column(f)
		}
		p.front = append(p.front, side)
	}
	p.front = slices.Compact(p.front)

	p.rules = layout.Rules()
	for _, rule := range p.rules {
		p.column(rule.Figure)
	}
	for _, text := range p.request.Figures {
		f, err := layout.ParseFigure(text)
		if err != nil {
			return err
		}
		p.column(f)
	}
	return nil
}

// column returns f's place among the figures, adding it if it is new.
func (p *Plan) column(f result.Figure) int {
	if !slices.Contains(p.figures, f) {
		p.figures = append(p.figures, f)
	}
	return slices.Index(p.figures, f)
}
