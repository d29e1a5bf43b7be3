package tune

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/result"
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

// A tally counts runs for a progress bar, which it calls from one goroutine at a time.
type tally struct {
	mu          sync.Mutex
	done, total int
	show        func(done, total int)
}

func (t *tally) add() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done++
	t.show(t.done, t.total)
}

// measure runs the candidates on the seeds. It goes seed by seed, so that
// what an interrupted sweep has done is still a fair comparison.
func (p *Plan) measure(ctx context.Context, candidates []int, seeds finding.Seeds, progress *tally) ([]series, error) {
	all := make([]series, len(candidates))
	for i := range all {
		all[i] = make(series, seeds.Count)
	}
	err := inParallel(ctx, p.request.Workers, len(candidates)*seeds.Count, func(run int) error {
		round, place := run/len(candidates), run%len(candidates)
		seed := seeds.First + uint64(round)
		trial, err := p.prepare(candidates[place], seed)
		if err != nil {
			return err
		}
		res, err := trial.Run(ctx)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // A run that was cut short is not a sample, however it ended.
		case err != nil:
			return fmt.Errorf("with %s and seed %d: %w", p.name(candidates[place]), seed, err)
		}
		all[place][round] = p.sampleOf(res)
		progress.add()
		return nil
	})
	return all, err
}

func (p *Plan) sampleOf(res *result.Result) sample {
	s := sample{figures: make([]float64, len(p.figures))}
	for i, f := range p.figures {
		value, ok := res.Lookup(f)
		if !ok {
			value = math.NaN()
		}
		s.figures[i] = value
	}
	for _, reason := range slices.Backward(res.Reasons) {
		switch reason.Kind {
		case result.BrokenRule:
		case result.LostBots:
			s.lost = reason.Text
		default:
			s.invalid = reason.Text
		}
	}
	return s
}

// inParallel calls do for 0 to n-1, starting them in order, until ctx ends or
// one fails. It returns the error of the lowest number, whichever came first.
func inParallel(ctx context.Context, workers, n int, do func(i int) error) error {
	var (
		mu       sync.Mutex
		next     int
		firstErr error
		running  sync.WaitGroup
	)
	claim := func() (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		next++
		return next - 1, next <= n && ctx.Err() == nil
	}
	for range min(workers, n) {
		running.Go(func() {
			for i, ok := claim(); ok; i, ok = claim() {
				if err := do(i); err != nil {
					mu.Lock()
					if i < n {
						n, firstErr = i, err
					}
					mu.Unlock()
				}
			}
		})
	}
	running.Wait()
	return firstErr
}
