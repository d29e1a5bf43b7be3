package hunt

import (
	"context"
	"maps"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A limit is what is known of one key alone, as levels on its ladder.
type limit struct {
	// holds is 0 until a level has held. Nothing is known from there to ceiling,
	// which broke a rule or was invalid, or is past the top.
	holds, ceiling int
	// breaks is the mildest run that broke a rule.
	breaks            *outcome
	atHolds, atBreaks *finding.Recheck
}

func (l *limit) record(k int, o *outcome) {
	switch {
	case o.holds():
		l.holds = o.settings[k].level
	case o.fails():
		l.ceiling, l.breaks = o.settings[k].level, o
	case o != nil:
		l.ceiling = o.settings[k].level
	}
}

// findLimits tries each key's harshest value, and bisects those that do not
// hold. The keys go in step, to keep the cores busy.
func (h *hunt) findLimits(ctx context.Context) {
	h.orient(ctx)
	for k, key := range h.keys {
		h.limits = append(h.limits, &limit{ceiling: key.top() + 1})
		h.limits[k].record(k, h.find(h.alone(k, key.top(), h.base.Seed)))
	}
	for {
		var round []scenario
		for k, l := range h.limits {
			if l.ceiling > h.keys[k].top() {
				continue
			}
			if level, ok := h.keys[k].between(l.holds, l.ceiling); ok {
				round = append(round, h.alone(k, level, h.base.Seed))
			}
		}
		outcomes := h.tryAll(ctx, round...)
		for i, o := range outcomes {
			k := round[i].varied()[0]
			h.limits[k].record(k, o)
		}
		if round == nil || slices.Contains(outcomes, nil) {
			return
		}
	}
}

// orient runs the top of each ladder. A profile's key may be harsh at either
// end, so it runs the bottom of those too, and turns them if that is worse.
func (h *hunt) orient(ctx context.Context) {
	var ends []scenario
	for k, key := range h.keys {
		ends = append(ends, h.alone(k, key.top(), h.base.Seed))
		if !key.isNetwork() {
			ends = append(ends, h.alone(k, 1, h.base.Seed))
		}
	}
	h.tryAll(ctx, ends...)
	trouble := func(o *outcome) float64 {
		switch {
		case o.holds():
			return slices.Max(slices.AppendSeq([]float64{0}, maps.Values(o.nearness)))
		case o.fails():
			return 3
		}
		return 2
	}
	for k, key := range h.keys {
		low, high := h.find(h.alone(k, 1, h.base.Seed)), h.find(h.alone(k, key.top(), h.base.Seed))
		if low != nil && high != nil && trouble(low) > trouble(high) {
			key.turn()
			low.scenario, high.scenario = high.scenario, low.scenario
		}
	}
}

// confirmLimits runs both sides of each limit on fresh seeds. A value that held
// by luck becomes the one that breaks, and a milder one is tried on others.
func (h *hunt) confirmLimits(ctx context.Context) {
	doubted := slices.Clone(h.limits)
	for retreat := 0.9; !h.spent(ctx); retreat *= 0.9 {
		seeds := h.freshSeeds()
		var round []scenario
		for k, l := range doubted {
			if l != nil && l.holds > 0 {
				round = append(round, onSeeds(h.alone(k, l.holds, 0), seeds)...)
			}
		}
		for k, l := range doubted {
			if l != nil && l.breaks != nil && l.atBreaks == nil {
				round = append(round, onSeeds(l.breaks.scenario, seeds)...)
			} else if l != nil && l.holds == 0 {
				doubted[k] = nil
			}
		}
		h.tryAll(ctx, round...)
		if round == nil {
			return
		}
		for k, l := range doubted {
			if l != nil && !h.confirmLimit(k, seeds, retreat) {
				doubted[k] = nil
			}
		}
	}
}

// confirmLimit takes in a round of fresh seeds, and reports whether the limit has moved.
func (h *hunt) confirmLimit(k int, seeds finding.Seeds, retreat float64) bool {
	l, key := h.limits[k], h.keys[k]
	if l.breaks != nil && l.atBreaks == nil {
		l.atBreaks = h.recheck(l.breaks.scenario, seeds, (*outcome).fails)
	}
	held := h.alone(k, l.holds, 0)
	l.atHolds = h.recheck(held, seeds, (*outcome).fails)
	if l.atHolds == nil || l.atHolds.Broke == 0 {
		return false
	}
	for _, s := range slices.Backward(onSeeds(held, seeds)) {
		if o := h.find(s); o.fails() {
			l.record(k, o)
		}
	}
	l.holds = min(key.levelAt(key.ladder[l.holds].harshness*retreat), l.holds-1)
	l.atHolds, l.atBreaks = nil, l.atHolds
	return true
}

func (h *hunt) describeLimit(k int) *finding.KeyLimit {
	l, key := h.limits[k], h.keys[k]
	described := &finding.KeyLimit{AtHolds: l.atHolds, AtBreaks: l.atBreaks}
	// A retreat may have ended on a level that was never run.
	held := 0
	for _, o := range h.matching((*outcome).holds) {
		if level := o.settings[k].level; level <= l.holds && o.scenario == h.alone(k, level, o.seed) {
			held = max(held, level)
		}
	}
	if held > 0 {
		described.Holds = &key.ladder[held].value
	}
	if l.breaks != nil {
		described.Breaks, described.Broken = &key.ladder[l.breaks.settings[k].level].value, l.breaks.broken
	}
	if l.ceiling <= key.top() && (l.breaks == nil || l.ceiling < l.breaks.settings[k].level) {
		described.Invalid = &key.ladder[l.ceiling].value
	}
	if key.isEvent() {
		described.From = units.FormatDuration(h.alone(k, 1, 0).settings[k].from)
	}
	return described
}
