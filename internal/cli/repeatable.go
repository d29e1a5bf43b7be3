package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
)

// repeatability is the JSON of check --repeatable.
type repeatability struct {
	Format     int                `json:"format"`
	Repeatable bool               `json:"repeatable"`
	Digests    [2]string          `json:"digests"`
	Difference *result.Difference `json:"difference,omitempty"`
}

// checkRepeatable runs a profile twice on the virtual clock, one run after the other, since programs may share files.
func (a *app) checkRepeatable(ctx context.Context, p *profiles.Profile) error {
	p, err := p.With("clock=virtual")
	if err != nil {
		return badInput(err)
	}
	var runs [2]*result.Result
	for i := range runs {
		if runs[i], err = a.runWhole(ctx, p); err != nil {
			return err
		}
	}
	found := repeatability{Format: 1, Digests: [2]string{runs[0].Digest, runs[1].Digest}, Difference: result.FirstDifference(runs[0], runs[1])}
	found.Repeatable = runs[0].Digest == runs[1].Digest
	if found.Repeatable {
		return a.print(found, fmt.Sprintf("It repeats: two runs on the virtual clock gave the digest %s.\n", found.Digests[0]))
	}
	text := fmt.Sprintf("It does not repeat. The runs first differed %s.\n"+
		"Look for what depends on a process number, a port, a memory address, or a file that the first run left.\n", found.Difference)
	return cmp.Or(a.print(found, text), exitCode(exitFail))
}

// runWhole gives the result of a run that nothing cut short.
func (a *app) runWhole(ctx context.Context, p *profiles.Profile) (*result.Result, error) {
	test, err := a.prepareTest(p)
	if err != nil {
		return nil, err
	}
	res, err := a.play(ctx, test.Run, a.runOptions())
	switch {
	case res == nil || ctx.Err() != nil:
		return nil, runError(cmp.Or(ctx.Err(), err))
	case res.Partial:
		return nil, withExit(exitInvalid, fmt.Errorf("the run is invalid: %s", trial.WhyInvalid(res)))
	}
	return res, nil
}
