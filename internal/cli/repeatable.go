package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/base/trace"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/run"
	"github.com/loadbot-project/loadbot/internal/trial"
)

// repeatability is the JSON of check --repeatable.
type repeatability struct {
	Format     int                `json:"format"`
	Repeatable bool               `json:"repeatable"`
	Digests    [2]string          `json:"digests"`
	Difference *result.Difference `json:"difference,omitempty"`
	Partings   []trace.Parting    `json:"partings,omitempty"`
}

// checkRepeatable runs a profile twice on the virtual clock, one run after the other, since programs may share files.
func (a *app) checkRepeatable(ctx context.Context, p *profiles.Profile) error {
	p, err := p.With("clock=virtual")
	if err != nil {
		return badInput(err)
	}
	var test *run.Test
	var runs [2]*result.Result
	var traces [2]*trace.Run
	for i := range runs {
		if test, err = a.prepareTest(p); err != nil {
			return err
		}
		traces[i] = trace.New(traces[0])
		if runs[i], err = a.runWhole(trace.With(ctx, traces[i]), test); err != nil {
			return err
		}
	}
	found := repeatability{Format: 1, Digests: [2]string{runs[0].Digest, runs[1].Digest}, Difference: result.FirstDifference(runs[0], runs[1])}
	found.Repeatable = runs[0].Digest == runs[1].Digest
	found.Partings = trace.Compare(traces[0], traces[1], test.Mask)
	if found.Repeatable {
		text := fmt.Sprintf("It repeats: two runs on the virtual clock gave the digest %s.\n", found.Digests[0])
		if len(found.Partings) > 0 {
			text += "Its programs did not do quite the same, which may change a longer run or a single bot's figures.\n"
		}
		return a.print(found, text+trace.Describe(found.Partings))
	}
	text := fmt.Sprintf("It does not repeat. The figures first differed %s.\n%s", found.Difference, trace.Describe(found.Partings))
	return cmp.Or(a.print(found, text), exitCode(exitFail))
}

// runWhole gives the result of a run that nothing cut short.
func (a *app) runWhole(ctx context.Context, test *run.Test) (*result.Result, error) {
	res, err := a.play(ctx, test.Run, a.runOptions())
	switch {
	case res == nil || ctx.Err() != nil:
		return nil, runError(cmp.Or(ctx.Err(), err))
	case res.Partial:
		return nil, withExit(exitInvalid, fmt.Errorf("the run is invalid: %s", trial.WhyInvalid(res)))
	}
	return res, nil
}
