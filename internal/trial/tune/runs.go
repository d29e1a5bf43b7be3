package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A sample is all that is kept of one run.
type sample struct {
	// figures follows Plan.figures, with NaN where the run had no samples. It
	// is nil until the run is over.
	figures []float64
	// invalid is why the run proves nothing, and lost tells of bots that failed
	// or dropped with no rule on them. Broken rules are judged on all seeds.
	invalid, lost string
	distorted     bool
	// limits follows the rules, since one in ticks follows the tick that the bots learnt.
	limits []float64
}

// A series is one candidate's samples, by seed.
type series []sample

// figure returns one figure of every run.
func (s series) figure(column int) []float64 {
	values := make([]float64, len(s))
	for i, run := range s {
		values[i] = run.figures[column]
	}
	return values
}

// finished counts the runs before the first that is not over.
func (s series) finished() int {
	if i := slices.IndexFunc(s, func(run sample) bool { return run.figures == nil }); i >= 0 {
		return i
	}
	return len(s)
}

// A tally counts runs for a progress bar, and lets a checkpoint read their samples.
type tally struct {
	done, total int
	show        func(done, total int)
	// mu guards the samples and the witness.
	mu sync.Mutex
}

func newSeries(candidates int, seeds finding.Seeds) []series {
	all := make([]series, candidates)
	for i := range all {
		all[i] = make(series, seeds.Count)
	}
	return all
}

// measure runs the candidates on the seeds, into all. It goes seed by seed, so that what
// an interrupted sweep has done is still a fair comparison, and back and forth
// over the candidates, so that a machine that drifts favours none.
func (p *Plan) measure(ctx context.Context, candidates []trial.Trial, seeds finding.Seeds, all []series, progress *tally) error {
	n := len(candidates)
	turn := func(i int) (place, round int) {
		if place, round = i%n, i/n; round%2 == 1 {
			place = n - 1 - place
		}
		return place, round
	}
	trials := make([]trial.Trial, n*seeds.Count)
	for i := range trials {
		place, round := turn(i)
		trials[i] = trial.Trial{Settings: candidates[place].Settings, Seed: seeds.First + uint64(round)}
	}
	return p.runner.Each(ctx, trials, func(i int, res *result.Result, err error) error {
		switch {
		case ctx.Err() != nil:
			return nil // A run that was cut short is not a sample, however it ended.
		case err != nil:
			return fmt.Errorf("with %s: %w", trials[i], err)
		}
		progress.mu.Lock()
		defer progress.mu.Unlock()
		if err := p.witness.Admit(res, p.figures[objective]); err != nil {
			return err
		}
		place, round := turn(i)
		all[place][round] = p.sampleOf(res)
		progress.done++
		progress.show(progress.done, progress.total)
		return nil
	})
}

func (p *Plan) sampleOf(res *result.Result) sample {
	s := sample{figures: make([]float64, len(p.figures)), invalid: trial.WhyInvalid(res), distorted: res.Distorted}
	s.invalid = cmp.Or(s.invalid, res.Doubt(p.figures[objective]))
	for _, t := range res.Thresholds {
		s.limits = append(s.limits, t.Limit)
	}
	for i, f := range p.figures {
		value, ok := res.Lookup(f)
		if !ok || res.Run.Lacks(f) != "" {
			value = math.NaN()
		}
		s.figures[i] = value
	}
	if i := slices.IndexFunc(res.Reasons, func(r result.Reason) bool { return r.Kind == result.LostBots }); i >= 0 {
		s.lost = res.Reasons[i].Text
	}
	return s
}
