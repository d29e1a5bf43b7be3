package hunt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/profiles"
	"github.com/loadbot-project/loadbot/internal/trial"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// The budgets, in runs.
const (
	VirtualRuns = 300
	RealRuns    = 60
	maxRuns     = 10_000
)

// A Plan is a hunt that has been checked.
type Plan struct {
	// Keep, unless nil, is told after each run. Its argument gives a checkpoint, and may be called later from any goroutine.
	Keep func(sofar func() *finding.Hunt)

	space
	runner *trial.Runner
	budget int
	// rules are those to break, which end with lostBots.
	rules    []string
	warnings []string
}

// NewPlan checks a hunt of base, whose runner is given, and starts nothing.
// Each of within is KEY=LOW..HIGH; with none, it takes what players commonly meet.
func NewPlan(base *profiles.Profile, runner *trial.Runner, within []string, budget int) (*Plan, error) {
	if budget < 1 || budget > maxRuns {
		return nil, fmt.Errorf("--runs must be from 1 to %s", units.Number(maxRuns))
	}
	p := &Plan{space: space{base: base}, runner: runner, budget: budget}
	test, err := runner.Prepare(trial.Trial{Seed: base.Seed})
	if err != nil {
		return nil, err
	}
	for _, rule := range test.Layout().Rules() {
		p.rules = append(p.rules, rule.Text)
	}
	const noRules, remedy = "the profile has no thresholds, so ", ": add a rule, as with --threshold 'downlink_gap.p99 < 200ms'"
	switch {
	case p.rules == nil && within == nil:
		return nil, errors.New(noRules + "a hunt has nothing to break" + remedy)
	case p.rules == nil:
		p.warnings = append(p.warnings, noRules+"a run fails only if a bot fails or drops, or the server stalls"+remedy)
	case within == nil:
		within = p.usualBounds()
	}
	p.rules = append(p.rules, lostBots)
	if p.keys, err = parseKeys(within); err != nil {
		return nil, err
	}
	for k, key := range p.keys {
		if err := p.checkKey(k); err != nil {
			return nil, fmt.Errorf("--within %s: %w", units.Printable(key.bounds.String()), err)
		}
	}
	return p, nil
}

// usualBounds leave a short run the time to recover from its outage.
func (p *Plan) usualBounds() []string {
	var bounds []string
	for _, key := range UsualKeys {
		bounds = append(bounds, key.Name+"="+key.Range)
	}
	if longest := (p.steady() / 2).Truncate(time.Millisecond); longest < time.Second {
		bounds[slices.Index(bounds, "outage=0..1s")] = "outage=0.." + units.FormatDuration(max(longest, time.Millisecond))
	}
	return bounds
}

func (p *Plan) checkKey(k int) error {
	key := p.keys[k]
	if key.isEvent() && key.length(key.top()) >= p.steady() {
		return fmt.Errorf("it lasts %s, and the run has %s after the bots have joined and warmed up: lengthen --duration",
			units.FormatDuration(key.length(key.top())), units.FormatDuration(p.steady()))
	}
	_, mild := p.runner.Prepare(p.trial(p.alone(k, 1, p.base.Seed)))
	_, harsh := p.runner.Prepare(p.trial(p.alone(k, key.top(), p.base.Seed)))
	err := cmp.Or(harsh, mild)
	if own, near := units.Nearest(key.name, networkKeys); err != nil && near && !key.isNetwork() {
		return fmt.Errorf("there is no such key: did you mean %s?", units.Quote(own))
	}
	return err
}

// Bounds lists the keys that will vary.
func (p *Plan) Bounds() (all []finding.Bounds) {
	for _, key := range p.keys {
		all = append(all, key.bounds)
	}
	return all
}
