package hunt

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// A failure is a run that breaks a rule, and goes on breaking it as it shrinks.
type failure struct {
	*outcome
	hunt    *hunt
	rule    string
	recheck *finding.Recheck
	// unfinished says that there was no run left for some step.
	unfinished bool
}

// become takes the first of some scenarios that breaks the rule too, but does not
// give up a run whose rules could be judged for one whose rules could not.
func (f *failure) become(ctx context.Context, scenarios ...scenario) bool {
	for _, s := range scenarios {
		o := f.hunt.try(ctx, s)
		f.unfinished = f.unfinished || o == nil
		if o.breaks(f.rule) && (f.unplayed || !o.unplayed) {
			f.outcome = o
			return true
		}
	}
	return false
}

// reduce takes out the keys and directions that do not matter, and eases the rest.
func (f *failure) reduce(ctx context.Context) {
	// With less of one key, another may turn out not to matter.
	for last := (*outcome)(nil); f.outcome != last; {
		last = f.outcome
		f.dropKeys(ctx)
		if len(f.varied()) > 1 {
			f.narrow(ctx)
		}
	}
	for _, k := range f.varied() {
		f.ease(ctx, k, 0)
	}
	f.narrow(ctx)
}

// narrow has each event hit only one direction, if that will do.
func (f *failure) narrow(ctx context.Context) {
	for _, k := range f.varied() {
		if at := f.settings[k]; f.hunt.keys[k].isEvent() && at.direction == both {
			f.become(ctx, f.with(k, setting{at.level, at.from, up}), f.with(k, setting{at.level, at.from, down}))
		}
	}
}

func (f *failure) dropKeys(ctx context.Context) {
	order := func(k int) int { return slices.Index(networkKeys, f.hunt.keys[k].name) }
	for _, k := range slices.SortedStableFunc(slices.Values(f.varied()), func(a, b int) int { return order(a) - order(b) }) {
		// The others may do without it, once they go as far as they hold alone.
		without := f.with(k, setting{})
		stretched := without
		for _, other := range without.varied() {
			stretched.settings[other].level = max(f.settings[other].level, f.hunt.limits[other].holds)
		}
		if rest := without.varied(); !f.become(ctx, without, stretched) && len(rest) == 1 && f.hunt.keys[rest[0]].isEvent() {
			// The key may only have shifted the game under the event.
			first, steady := stretched, stretched
			first.settings[rest[0]].from, steady.settings[rest[0]].from = 0, f.hunt.alone(rest[0], 1, 0).settings[rest[0]].from
			f.become(ctx, first, steady)
		}
	}
}

// ease bisects a key down to its mildest level above floor.
func (f *failure) ease(ctx context.Context, k, floor int) {
	for _, o := range f.hunt.outcomes {
		if level := o.settings[k].level; level < f.settings[k].level && o.scenario == f.at(k, level) && !o.breaks(f.rule) {
			floor = max(floor, level)
		}
	}
	for {
		level, ok := f.hunt.keys[k].between(floor, f.settings[k].level)
		if !ok {
			return
		}
		if !f.become(ctx, f.at(k, level)) {
			floor = level
		}
	}
}

// simplify takes out the profile's own network, and bots and time. At the very
// edge of failing, a run needs all of its luck. So the keys are made harsher
// for this, and eased again afterwards.
func (f *failure) simplify(ctx context.Context) {
	const margin, runsToEase = 1.5, 5
	until := f.hunt.until
	f.hunt.until -= runsToEase * len(f.varied())
	edge, harsher := f.outcome, f.scenario
	for _, k := range f.varied() {
		key := f.hunt.keys[k]
		harsher.settings[k].level = max(key.levelAt(margin*key.ladder[f.settings[k].level].harshness), f.settings[k].level)
	}
	f.become(ctx, harsher)
	before := f.outcome
	for _, simpler := range []func() []scenario{f.onPerfectNetwork, f.withFewerBots, f.shorter, f.earlier} {
		last := f.outcome
		// Too few bots or too little time can break a rule with no help from the keys.
		if f.become(ctx, simpler()...) && !f.hunt.try(ctx, f.control()).keeps(f.rule) {
			f.outcome = last
		}
	}
	f.hunt.until = until
	if f.outcome == before {
		f.outcome = edge
	}
	for _, k := range f.varied() {
		f.ease(ctx, k, edge.settings[k].level-1)
	}
}

// control is the failure without its keys.
func (f *failure) control() scenario {
	s := f.scenario
	s.settings = [maxKeys]setting{}
	return s
}

func (f *failure) onPerfectNetwork() []scenario {
	s := f.scenario
	for _, g := range f.hunt.base.Groups {
		if s.perfect = !g.Network.IsPerfect(); s.perfect {
			return []scenario{s}
		}
	}
	return nil
}

func (f *failure) varies(name string) bool {
	return slices.ContainsFunc(f.varied(), func(k int) bool { return f.hunt.keys[k].name == name })
}

func (f *failure) withFewerBots() (all []scenario) {
	s := f.scenario
	for fixed, more := f.hunt.base.FixedBots(), 1; fixed+more < f.hunt.base.Bots() && !f.varies("bots"); more *= 2 {
		s.bots = fixed + more
		all = append(all, s)
	}
	return all
}

// events gives when the first begins, and when the last ends or else the warm-up does.
func (f *failure) events() (from, until time.Duration) {
	until = f.hunt.base.Warmup
	first := true
	for _, k := range f.varied() {
		if key, at := f.hunt.keys[k], f.settings[k]; key.isEvent() {
			until = max(until, at.from+key.length(at.level))
			if first || at.from < from {
				from, first = at.from, false
			}
		}
	}
	return from, until
}

// shorter ends the run 1, 2, 4 and so on seconds after its events.
func (f *failure) shorter() (all []scenario) {
	_, end := f.events()
	for s, tail := f.scenario, time.Second; !f.varies("duration"); tail *= 2 {
		if s.duration = (end + tail).Round(time.Second); s.duration >= f.hunt.base.Duration {
			break
		}
		all = append(all, s)
	}
	return all
}

// earlier cuts the time before the events. It cuts whole seconds, so that they
// keep their place between the ticks.
func (f *failure) earlier() (all []scenario) {
	from, _ := f.events()
	lead := from.Truncate(time.Second) - f.hunt.base.Warmup.Round(time.Second)
	for left := time.Second; left < lead && !f.varies("duration"); left *= 2 {
		s, cut := f.scenario, lead-left
		s.duration = cmp.Or(s.duration, f.hunt.base.Duration) - cut
		for _, k := range s.varied() {
			if f.hunt.keys[k].isEvent() {
				s.settings[k].from -= cut
			}
		}
		all = append(all, s)
	}
	return all
}
