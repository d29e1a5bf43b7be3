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
	"runtime"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/rule"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// MaxRuns is the most runs in one sweep, those on fresh seeds included.
const MaxRuns = 100_000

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
	Prepare Preparer
	Axes    []finding.Axis
	Seeds   finding.Seeds
	// Objective's figure is the correction rate if left empty.
	Objective finding.Objective
	// Figures are further columns.
	Figures []string
	// Workers is how many runs go on at once; 0 uses every core.
	Workers int
}

// A Plan is a checked Request.
type Plan struct {
	request Request
	// figures are the columns, and front holds places among them.
	figures []result.Figure
	front   []int
	// rules is indexed by candidate, since a limit in ticks follows the tick.
	rules [][]rule.Rule
	// warnings is indexed by candidate too.
	warnings [][]string
}

// NewPlan checks the request and every candidate, and starts nothing.
func NewPlan(ctx context.Context, request Request) (*Plan, error) {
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
	request.Workers = cmp.Or(request.Workers, runtime.GOMAXPROCS(0))
	p := &Plan{request: request, rules: make([][]rule.Rule, candidates), warnings: make([][]string, candidates)}
	first, err := p.prepare(0, request.Seeds.First)
	if err != nil {
		return nil, err
	}
	if err := p.chooseFigures(first); err != nil {
		return nil, err
	}
	err = inParallel(ctx, request.Workers, candidates, p.check)
	return p, cmp.Or(err, ctx.Err())
}

// Candidates is the size of the grid.
func (p *Plan) Candidates() int { return len(p.rules) }

func (p *Plan) prepare(candidate int, seed uint64) (Trial, error) {
	trial, err := p.request.Prepare(p.assignments(candidate), seed)
	switch {
	case err == nil:
		return trial, nil
	case strings.HasPrefix(err.Error(), p.name(candidate)):
		return nil, fmt.Errorf("--vary %w", err)
	}
	return nil, fmt.Errorf("with %s: %w", p.name(candidate), err)
}

func (p *Plan) assignments(candidate int) []string {
	return settingsAt(p.request.Axes, candidate).Assignments(p.request.Axes)
}

func (p *Plan) name(candidate int) string {
	return units.Printable(strings.Join(p.assignments(candidate), ", "))
}

func (p *Plan) check(candidate int) error {
	trial, err := p.prepare(candidate, p.request.Seeds.First)
	if err != nil {
		return err
	}
	for _, f := range p.figures {
		if _, err := trial.ParseFigure(f.String()); err != nil {
			return fmt.Errorf("with %s: %w", p.name(candidate), err)
		}
	}
	p.rules[candidate], p.warnings[candidate] = trial.Rules(), trial.Warnings()
	return nil
}

// Warnings gives the first few that the candidates' profiles raise, once each.
func (p *Plan) Warnings() []string {
	const most = 8
	var distinct []string
	for _, warning := range slices.Concat(p.warnings...) {
		if len(distinct) < most && !slices.Contains(distinct, warning) {
			distinct = append(distinct, warning)
		}
	}
	return distinct
}

func (p *Plan) chooseFigures(trial Trial) error {
	asked := p.request.Objective
	aim, err := trial.ParseFigure(cmp.Or(asked.Figure, correctionsFigure))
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
		if f, err := trial.ParseFigure(name); err == nil {
			side = p.column(f)
		}
		p.front = append(p.front, side)
	}
	p.front = slices.Compact(p.front)

	for _, rule := range trial.Rules() {
		p.column(rule.Figure)
	}
	for _, text := range p.request.Figures {
		f, err := trial.ParseFigure(text)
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
