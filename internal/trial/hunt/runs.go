package hunt

import (
	"context"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// lostBots stands for the rule that every run has, unless it has its own on them.
const lostBots = "no bot fails, drops or misses ticks"

// An outcome is all that is kept of one run. A nil one was not run, and neither holds nor breaks.
type outcome struct {
	scenario
	stage   finding.Stage
	verdict result.Verdict
	// broken is empty unless the verdict is Fail.
	broken, reasons []string
	// nearness is, for each rule that held, from 0 when far from its limit to 1 at it.
	nearness map[string]float64
	worstBot int
	// unplayed says that so many bots were lost that a rule had no samples.
	unplayed bool
	// err is why the run could not be done, which makes it invalid.
	err error
}

func (o *outcome) holds() bool { return o != nil && o.verdict == result.Pass }

func (o *outcome) fails() bool { return o != nil && o.verdict == result.Fail }

func (o *outcome) breaks(rule string) bool { return o != nil && slices.Contains(o.broken, rule) }

func (o *outcome) keeps(rule string) bool {
	return o.holds() || o.fails() && !o.unplayed && !o.breaks(rule)
}

func newOutcome(s scenario, stage finding.Stage, res *result.Result, err error) *outcome {
	o := &outcome{scenario: s, stage: stage, verdict: result.Invalid, nearness: map[string]float64{}, err: err}
	switch {
	case err != nil:
		o.reasons = []string{err.Error()}
		return o
	case stage != finding.Baseline && res.Has(result.LostBots) && res.Has(result.NoSamples, result.Unproven) && !res.Has(result.TesterBehind, result.Fault, result.Stopped):
		// The profile as it is could be played, so the keys are what kept the bots out.
		o.verdict, o.broken, o.unplayed = result.Fail, []string{lostBots}, true
		for _, reason := range res.Reasons {
			if reason.Kind == result.LostBots {
				o.reasons = append(o.reasons, reason.Text)
			}
		}
		return o
	case res.Verdict == result.Invalid:
		o.reasons = []string{trial.WhyInvalid(res)}
		return o
	}
	o.verdict = res.Verdict
	for _, reason := range res.Reasons {
		o.reasons = append(o.reasons, reason.Text)
	}
	for _, t := range res.Thresholds {
		if !t.Pass {
			o.broken = append(o.broken, t.Rule)
		} else if t.Limit > 0 {
			o.nearness[t.Rule] = min(*t.Value, t.Limit) / max(*t.Value, t.Limit)
		}
	}
	if res.Has(result.LostBots) {
		o.broken = append(o.broken, lostBots)
	}
	if len(res.WorstBots) > 0 {
		o.worstBot = res.WorstBots[0].Bot
	}
	return o
}

// A journal runs scenarios, each only once, and keeps their outcomes in the
// order in which they were asked for, whichever ended first.
type journal struct {
	*Plan
	witness  trial.Witness
	outcomes []*outcome
	// The present stage may go on until there are this many outcomes.
	stage finding.Stage
	until int
	// ran is told of each run.
	ran func(*outcome)
	// mu guards the whole hunt, which holds it but while it waits for runs. Those have their places in awaited.
	mu      *sync.Mutex
	awaited []*outcome
}

func (j *journal) find(s scenario) *outcome {
	if i := slices.IndexFunc(j.outcomes, func(o *outcome) bool { return o.scenario == s }); i >= 0 {
		return j.outcomes[i]
	}
	return nil
}

func (j *journal) try(ctx context.Context, s scenario) *outcome { return j.tryAll(ctx, s)[0] }

// tryAll runs as many of the scenarios as the stage has room for.
func (j *journal) tryAll(ctx context.Context, scenarios ...scenario) []*outcome {
	var (
		untried []scenario
		trials  []trial.Trial
	)
	for _, s := range scenarios {
		if len(j.outcomes)+len(untried) < j.until && j.find(s) == nil && !slices.Contains(untried, s) {
			untried, trials = append(untried, s), append(trials, j.trial(s))
		}
	}
	j.awaited = make([]*outcome, len(untried))
	j.mu.Unlock()
	_ = j.runner.Each(ctx, trials, func(i int, res *result.Result, err error) error { // whose only errors are this function's
		j.mu.Lock()
		defer j.mu.Unlock()
		if err == nil {
			err = j.witness.Admit(res)
		}
		if ctx.Err() == nil {
			j.awaited[i] = newOutcome(untried[i], j.stage, res, err)
			j.ran(j.awaited[i])
		}
		return nil
	})
	j.mu.Lock()
	j.outcomes, j.awaited = j.finished(), nil

	all := make([]*outcome, len(scenarios))
	for i, s := range scenarios {
		all[i] = j.find(s)
	}
	return all
}

// finished lists the outcomes, with those of the awaited runs that have ended.
func (j *journal) finished() []*outcome {
	return slices.DeleteFunc(slices.Concat(j.outcomes, j.awaited), func(o *outcome) bool { return o == nil })
}

// spent reports whether the stage can do no more.
func (j *journal) spent(ctx context.Context) bool {
	return ctx.Err() != nil || len(j.outcomes) >= j.until
}

// matching lists the outcomes that have some property.
func (j *journal) matching(has func(*outcome) bool) []*outcome {
	return slices.DeleteFunc(slices.Clone(j.outcomes), func(o *outcome) bool { return !has(o) })
}

// onSeeds repeats a scenario on each of some seeds.
func onSeeds(s scenario, seeds finding.Seeds) []scenario {
	all := slices.Repeat([]scenario{s}, seeds.Count)
	for i := range all {
		all[i].seed = seeds.First + uint64(i)
	}
	return all
}

// recheck counts how a scenario has fared on some seeds. It gives nil if none has told.
func (j *journal) recheck(s scenario, seeds finding.Seeds, broke func(*outcome) bool) *finding.Recheck {
	var count finding.Recheck
	for _, s := range onSeeds(s, seeds) {
		if o := j.find(s); o.holds() || o.fails() {
			count.Seeds++
			if broke(o) {
				count.Broke++
			}
		}
	}
	if count.Seeds == 0 {
		return nil
	}
	return &count
}
