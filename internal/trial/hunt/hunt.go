// Package hunt finds the mildest network that breaks one of a profile's rules.
//
// It bisects each key alone, searches their combinations, confirms the limits on
// fresh seeds, and shrinks what failed. Each stage has a share of the budget,
// and chooses its runs only from the outcomes of earlier ones. So on the virtual
// clock the answer is the same on any number of cores.
package hunt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A hunt is a Plan being carried out.
type hunt struct {
	journal
	// limits follows the keys.
	limits []*limit
	goals  []*goal
	// fresh holds the last seeds that were handed out for confirming.
	fresh finding.Seeds
}

// Run hunts. It calls progress after each run, and tell when a rule first
// breaks. When ctx ends, it gives what it has, as partial. Its only error is that
// the profile as it is cannot be run.
func (p *Plan) Run(ctx context.Context, progress func(done, budget int), tell func(news string)) (*finding.Hunt, error) {
	const freshSeedsMax, runsPerFreshSeed = 5, 30
	h := &hunt{journal: journal{Plan: p, mu: new(sync.Mutex)}}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fresh.Count = min(max(p.budget/runsPerFreshSeed, 1), freshSeedsMax)
	h.fresh.First = p.base.Seed + searchSeeds - uint64(h.fresh.Count)
	done, told := 0, map[string]bool{}
	h.ran = func(o *outcome) {
		done++
		for _, rule := range o.broken {
			if !told[rule] {
				told[rule] = true
				tell(units.Printable(fmt.Sprintf("run %d broke: %s", done, rule)))
			}
		}
		progress(done, h.budget)
		if p.Keep != nil {
			p.Keep(h.checkpoint)
		}
	}

	h.begin(finding.Baseline, 1)
	baseline := h.try(ctx, scenario{seed: p.base.Seed})
	if baseline != nil && baseline.err != nil {
		return nil, baseline.err
	}
	if baseline.holds() {
		h.explore(ctx)
	}
	found := h.describe(h.shrink(ctx))
	found.Partial = ctx.Err() != nil
	if found.Found == nil && baseline.holds() && !found.Partial {
		if doubt := cmp.Or(h.witness.Unproven(), h.unsearched()); doubt != "" {
			found.Reasons = []string{doubt}
		} else {
			found.Verdict = result.Pass
		}
	}
	return found, nil
}

// checkpoint gives the hunt as it would be if it were stopped now.
func (h *hunt) checkpoint() *finding.Hunt {
	h.mu.Lock()
	defer h.mu.Unlock()
	stopped := *h
	stopped.outcomes = h.finished()
	failures := stopped.failures()
	for _, f := range failures {
		f.unfinished = len(f.varied()) > 0
	}
	found := stopped.describe(failures)
	found.Partial = true
	return found
}

// unsearched tells why finding no failure proves nothing, or returns "".
func (h *hunt) unsearched() string {
	if failed := h.matching(func(o *outcome) bool { return o.err != nil }); len(failed) > 0 {
		return fmt.Sprintf("%s could not be done, as with %s: %v", units.Plural(len(failed), "run"), h.trial(failed[0].scenario), failed[0].err)
	}
	for k, key := range h.keys {
		switch harshest := h.find(h.alone(k, key.top(), h.base.Seed)); {
		case harshest == nil:
			return fmt.Sprintf("the runs ended before %s was tried: raise --runs", key.name)
		case !harshest.holds():
			return fmt.Sprintf("with %s %s, %s: mend that, or narrow --within", key.name, key.ladder[key.top()].value, harshest.reasons[0])
		}
	}
	return ""
}

func (h *hunt) begin(stage finding.Stage, until int) { h.stage, h.until = stage, min(until, h.budget) }

func (h *hunt) freshSeeds() finding.Seeds {
	h.fresh.First += uint64(h.fresh.Count)
	return h.fresh
}

// explore spends all but what shrinking will need.
func (h *hunt) explore(ctx context.Context) {
	const shrinkingMax = 150
	shrinking := min(h.budget/4, shrinkingMax)
	// Where only one key varies, its limit is most of the answer.
	h.begin(finding.Limits, max(h.budget*2/5, min(h.budget-shrinking, 12)))
	h.findLimits(ctx)

	// A limit that breaks has two sides to confirm, and may have to retreat.
	confirming := 0
	for _, l := range h.limits {
		confirming += h.fresh.Count
		if l.breaks != nil {
			confirming += 3 * h.fresh.Count
		}
	}
	search := h.newSearch()
	h.begin(finding.Combinations, h.budget-shrinking-min(confirming, h.budget/5))
	search.run(ctx)
	h.begin(finding.Confirming, h.budget-shrinking)
	h.confirmLimits(ctx)

	if !slices.ContainsFunc(h.outcomes, (*outcome).fails) {
		h.begin(finding.Combinations, h.budget-shrinking/3)
		search.run(ctx)
	}
}

// shrink reduces the mildest failure of each rule and each that the search hit,
// simplifies the mildest of all, and gives them with that one first.
func (h *hunt) shrink(ctx context.Context) []*failure {
	failures := h.failures()
	if len(failures) == 0 || len(failures[0].varied()) == 0 {
		return failures
	}
	const runsToSimplify = 20
	end := h.budget - h.fresh.Count
	h.begin(finding.Shrinking, end-min((end-len(h.outcomes))/3, runsToSimplify))
	for _, f := range failures {
		// Once one key is enough, the others get only the runs that simplifying will not need.
		f.reduce(ctx)
		if len(f.varied()) == 1 {
			h.until = min(h.until, end-runsToSimplify)
		}
	}
	failures = h.distinct(failures)
	mildest := failures[0]
	h.begin(finding.Shrinking, end)
	if len(mildest.varied()) > 0 {
		mildest.simplify(ctx)
	}
	h.begin(finding.Confirming, h.budget)
	seeds := h.freshSeeds()
	h.tryAll(ctx, onSeeds(mildest.scenario, seeds)...)
	mildest.recheck = h.recheck(mildest.scenario, seeds, func(o *outcome) bool { return o.breaks(mildest.rule) })
	return failures
}

func (h *hunt) failures() (all []*failure) {
	for _, rule := range h.rules {
		if broke := h.matching(func(o *outcome) bool { return o.breaks(rule) }); len(broke) > 0 {
			mildest := slices.MinFunc(broke, func(a, b *outcome) int { return h.milder(a.scenario, b.scenario) })
			all = append(all, &failure{outcome: mildest, hunt: h, rule: rule})
		}
	}
	for _, g := range h.goals {
		if g.hit != nil {
			all = append(all, &failure{outcome: g.hit, hunt: h, rule: g.rule})
		}
	}
	return h.distinct(all)
}

// distinct puts the mildest first, and leaves out each that breaks a rule with the same keys as a milder one.
func (h *hunt) distinct(failures []*failure) (kept []*failure) {
	slices.SortStableFunc(failures, func(a, b *failure) int { return h.milder(a.scenario, b.scenario) })
	for _, f := range failures {
		if !slices.ContainsFunc(kept, func(k *failure) bool { return k.breaks(f.rule) && slices.Equal(k.varied(), f.varied()) }) {
			kept = append(kept, f)
		}
	}
	return kept
}

func (h *hunt) describe(failures []*failure) *finding.Hunt {
	found := &finding.Hunt{
		Format: finding.Format, Verdict: result.Invalid, Name: h.base.Name, Clock: h.base.Clock, Runs: len(h.outcomes), Budget: h.budget,
		Limits: map[string]*finding.KeyLimit{}, Others: []*finding.Failure{}, Tried: []finding.Run{},
		Within: h.Bounds(), Warnings: slices.Clone(h.warnings),
	}
	for k := range h.limits {
		if l := h.describeLimit(k); l.Holds != nil || l.Breaks != nil || l.Invalid != nil {
			found.Limits[h.keys[k].name] = l
		}
	}
	for i, f := range failures {
		if i == 0 {
			found.Verdict, found.Found = result.Fail, h.describeFailure(f)
		} else {
			found.Others = append(found.Others, h.describeFailure(f))
		}
	}
	for _, o := range h.outcomes {
		run := finding.Run{Stage: o.stage, Seed: o.seed, Verdict: o.verdict, Broken: o.broken, Simplified: o.perfect || o.bots > 0 || o.duration > 0}
		run.Settings, run.Events = h.space.describe(o.scenario)
		found.Tried = append(found.Tried, run)
	}
	invalid := h.matching(func(o *outcome) bool { return o.verdict == result.Invalid })
	found.InvalidRuns = len(invalid)
	// Shrinking expects to cut too much now and then.
	switch invalid = slices.DeleteFunc(invalid, func(o *outcome) bool { return o.stage == finding.Shrinking }); {
	case len(invalid) == 0:
	case invalid[0].stage == finding.Baseline:
		found.Warnings = append(found.Warnings, "the profile as it is gives an invalid run, so nothing was searched: "+invalid[0].reasons[0])
	default:
		found.Warnings = append(found.Warnings, fmt.Sprintf("%s proved nothing, and may hide a failure; in the first, %s",
			units.Plural(len(invalid), "invalid run"), invalid[0].reasons[0]))
	}
	return found
}

func (h *hunt) describeFailure(f *failure) *finding.Failure {
	described := &finding.Failure{
		Broken: f.broken, Seed: f.seed, Reasons: f.reasons, Perfect: f.perfect, Bots: f.bots, WorstBot: f.worstBot, Recheck: f.recheck,
		Unfinished: f.unfinished,
		Set:        append(h.trial(f.scenario).Settings, fmt.Sprint("seed=", f.seed)),
	}
	described.Settings, described.Events = h.space.describe(f.scenario)
	if f.duration > 0 {
		described.Duration = units.FormatDuration(f.duration)
	}
	if keys := f.varied(); len(keys) == 1 && h.limits != nil {
		described.WithinLimit = f.settings[keys[0]].level <= h.limits[keys[0]].holds
	}
	return described
}
