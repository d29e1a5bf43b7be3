package trial

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
)

// A Runner runs the trials of one profile.
type Runner struct {
	// Prepare checks a trial, and starts nothing. It is called from many goroutines.
	Prepare func(Trial) (Test, error)
	// Real says that the trials are on the real clock. They then go one at a
	// time, since each would disturb the others.
	Real bool
	// Options are those of each run, but for Workers, which all runs share.
	Options run.Options
	// Retrying, unless nil, is told why a trial is run a second time.
	Retrying func(t Trial, reason string)
	// KeepPool, unless nil, is told whenever Pool has more. Its argument gives a checkpoint, and may be called later from any goroutine.
	KeepPool func(sofar func() (*result.Result, error))
}

// Each runs trials, starting them in order, until ctx ends or keep returns an
// error. It calls keep from one goroutine at a time, with what run.Test.Run
// gave, and returns the error of the earliest trial, whichever came first.
func (r *Runner) Each(ctx context.Context, trials []Trial, keep func(i int, res *result.Result, err error) error) error {
	options, atOnce := r.Options, min(r.cores(), len(trials))
	if r.Real || atOnce == 0 {
		atOnce = 1
	}
	// Whole runs share out over the cores better than one run's matches do.
	options.Workers = r.cores() / atOnce
	stopPlugins := options.KeepPlugins()
	defer stopPlugins()
	var keeping sync.Mutex
	return inParallel(ctx, atOnce, len(trials), func(i int) error {
		res, err := r.run(ctx, trials[i], options)
		keeping.Lock()
		defer keeping.Unlock()
		return keep(i, res, err)
	})
}

// Check prepares trials on all cores, and hands each test or error to check.
func (r *Runner) Check(ctx context.Context, trials []Trial, check func(i int, test Test, err error) error) error {
	err := inParallel(ctx, r.cores(), len(trials), func(i int) error {
		test, err := r.Prepare(trials[i])
		return check(i, test, err)
	})
	return cmp.Or(err, ctx.Err())
}

func (r *Runner) cores() int { return cmp.Or(r.Options.Workers, runtime.GOMAXPROCS(0)) }

// run gives a trial on the real clock a second chance, if the machine may have spoilt the first.
func (r *Runner) run(ctx context.Context, t Trial, options run.Options) (*result.Result, error) {
	once := func() (*result.Result, error) {
		test, err := r.Prepare(t)
		if err != nil {
			return nil, err
		}
		return test.Run(ctx, options)
	}
	res, err := once()
	if !r.Real || res == nil || ctx.Err() != nil || res.Verdict != result.Invalid && !res.Distorted {
		return res, err
	}
	if r.Retrying != nil {
		r.Retrying(t, cmp.Or(WhyInvalid(res), result.Quantity(res.Ratio(metric.FramesLate), result.Share)+" of its frames began late"))
	}
	again, err := once()
	if err == nil && again.Verdict == result.Invalid && res.Verdict != result.Invalid {
		return res, nil
	}
	return again, err
}

// WhyInvalid gives the first reason for which a run proves nothing, or "".
func WhyInvalid(res *result.Result) string {
	for _, reason := range res.Reasons {
		if reason.Kind != result.BrokenRule && reason.Kind != result.LostBots {
			return reason.Text
		}
	}
	return ""
}

// inParallel calls do for 0 to n-1, starting them in order, until ctx ends or
// one fails. It returns the error of the lowest number, whichever came first.
func inParallel(ctx context.Context, workers, n int, do func(i int) error) error {
	var failed atomic.Bool
	var running sync.WaitGroup
	busy, errs := make(chan struct{}, workers), make([]error, n)
	for i := range n {
		busy <- struct{}{}
		if ctx.Err() != nil || failed.Load() {
			break
		}
		running.Go(func() {
			if errs[i] = do(i); errs[i] != nil {
				failed.Store(true)
			}
			<-busy
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}
