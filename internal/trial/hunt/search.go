package hunt

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// A generation is chosen from all the runs before it. Its size is fixed, so
	// that the number of cores changes nothing.
	generationVirtual, generationReal = 8, 2
	// searchSeeds is how many seeds the search draws from.
	searchSeeds = 8
	// staleRuns is how long the search goes on for a milder failure, once every rule has broken.
	staleRuns = 48
	// parents is how many of the nearest misses are varied.
	parents = 3
)

// A goal is a rule to break, in a way that is not known yet.
type goal struct {
	rule string
	// caps holds the harshest level of each key that is still of interest.
	caps [maxKeys]int
	// hit is the last run that broke the rule within the caps.
	hit *outcome
}

func (g *goal) covers(o *outcome) bool {
	return !slices.ContainsFunc(o.varied(), func(k int) bool { return o.settings[k].level > g.caps[k] })
}

// newGoal stops short of each level that breaks the rule alone, or spoils the run.
func (h *hunt) newGoal(rule string) *goal {
	g := &goal{rule: rule}
	for k, key := range h.keys {
		ceiling := key.top() + 1
		for _, o := range h.matching(func(o *outcome) bool { return o.settings[k].level > 0 && !o.keeps(rule) }) {
			ceiling = min(ceiling, o.settings[k].level)
		}
		if ceiling > key.top() {
			g.caps[k] = key.top()
			continue
		}
		for _, o := range h.matching(func(o *outcome) bool { return o.settings[k].level < ceiling }) {
			g.caps[k] = max(g.caps[k], o.settings[k].level)
		}
	}
	return g
}

// A search looks for failures that need several keys, or a certain moment or direction.
type search struct {
	*hunt
	random *rand.Rand
	// placed counts the events of each key that have been given a new moment.
	placed [maxKeys]int
}

func (h *hunt) newSearch() *search {
	for _, rule := range h.rules {
		h.goals = append(h.goals, h.newGoal(rule))
	}
	return &search{hunt: h, random: rand.New(rand.NewPCG(h.base.Seed, 0))}
}

// run searches for each rule's failure. After one, it goes on in half the range.
func (s *search) run(ctx context.Context) {
	generation := make([]scenario, generationVirtual)
	if s.runner.Real {
		generation = generation[:generationReal]
	}
	// Counting scenarios, and not runs, ends the search of a space that is all tried.
	for tried, lastHit := 0, 0; !s.spent(ctx) && tried < 4*s.budget && (tried-lastHit < staleRuns || !s.allBroken()); {
		for i := range generation {
			generation[i] = s.next(tried)
			tried++
		}
		for _, o := range s.tryAll(ctx, generation...) {
			for _, g := range s.goals {
				if o.breaks(g.rule) && g.covers(o) && o != g.hit {
					g.hit, lastHit = o, tried
					s.halve(g)
				}
			}
		}
	}
}

func (h *hunt) allBroken() bool {
	return !slices.ContainsFunc(h.rules, func(rule string) bool {
		expected := rule != lostBots || len(h.rules) == 1
		return expected && !slices.ContainsFunc(h.outcomes, func(o *outcome) bool { return o.breaks(rule) })
	})
}

func (s *search) halve(g *goal) {
	for k, key := range s.keys {
		g.caps[k] = min(g.caps[k], key.levelAt(key.ladder[g.caps[k]].harshness/2))
	}
}

// next varies a near miss every other time, where a rule can tell near from far.
func (s *search) next(turn int) scenario {
	if turn == 0 {
		return s.corner(s.goals[0])
	}
	if turn%2 == 1 {
		for i := range s.goals {
			g := s.goals[(turn/2+i)%len(s.goals)]
			if nearest := s.nearest(g); len(nearest) > 0 {
				return s.mutate(g, nearest[s.random.IntN(len(nearest))].scenario)
			}
		}
	}
	return s.explore(s.goals[s.random.IntN(len(s.goals))])
}

// nearest lists the runs that came closest to the goal, or none if all were alike.
func (s *search) nearest(g *goal) []*outcome {
	misses := s.matching(func(o *outcome) bool { return o.keeps(g.rule) && g.covers(o) })
	slices.SortStableFunc(misses, func(a, b *outcome) int { return cmp.Compare(b.nearness[g.rule], a.nearness[g.rule]) })
	if len(misses) == 0 {
		return nil
	}
	far := misses[len(misses)-1].nearness[g.rule]
	return slices.DeleteFunc(misses[:min(len(misses), parents)], func(o *outcome) bool { return o.nearness[g.rule] == far })
}

// corner has every key at its cap at once.
func (s *search) corner(g *goal) scenario {
	all := scenario{seed: s.base.Seed}
	for k := range s.keys {
		if g.caps[k] > 0 {
			all.settings[k] = s.alone(k, g.caps[k], 0).settings[k]
		}
	}
	return all
}

// explore sets only some of the keys, since one kind of trouble can mask
// another, and puts most of those at their caps.
func (s *search) explore(g *goal) scenario {
	const used, atCap = 0.7, 0.7
	next := scenario{seed: s.base.Seed + s.random.Uint64N(searchSeeds)}
	for k, key := range s.keys {
		if g.caps[k] == 0 || s.random.Float64() > used {
			continue
		}
		to := setting{level: g.caps[k]}
		if s.random.Float64() > atCap {
			to.level = min(key.levelAt(s.random.Float64()*key.ladder[to.level].harshness), to.level)
		}
		if key.isEvent() {
			to = s.place(k, to)
		}
		next.settings[k] = to
	}
	return next
}

// place gives an event a direction and a moment. Every third comes as the bots
// join. The rest step by the golden ratio, which leaves no gap in the run for long.
func (s *search) place(k int, at setting) setting {
	s.placed[k]++
	at.direction = direction(s.random.IntN(int(directions)))
	if s.placed[k]%3 == 1 {
		const handshake = 100 * time.Millisecond
		return s.move(k, at, (s.random.Float64()*1.5-0.5)*float64(s.joined()+handshake))
	}
	_, share := math.Modf(float64(s.placed[k]) * math.Phi)
	return s.move(k, at, share*float64(s.latest(k, at.level)))
}

// latest leaves the bots time to recover from an event, and to measure it.
func (s *search) latest(k, level int) time.Duration {
	return s.base.Duration - s.keys[k].length(level) - min(time.Second, s.steady()/8)
}

func (s *search) move(k int, at setting, to float64) setting {
	at.from = max(min(time.Duration(to), s.latest(k, at.level)), 0).Truncate(10 * time.Millisecond)
	return at
}

// mutate changes one or two keys of a scenario, more often for the worse.
func (s *search) mutate(g *goal, next scenario) scenario {
	for range 1 + s.random.IntN(2) {
		k := s.random.IntN(len(s.keys))
		key, to := s.keys[k], next.settings[k]
		switch choice := s.random.IntN(6); {
		case to.level == 0:
			to = s.explore(g).settings[k]
		case choice == 0:
			to = setting{}
		case choice == 1 && key.isEvent():
			to.direction = (to.direction + 1 + direction(s.random.IntN(2))) % directions
		case choice <= 3 && key.isEvent():
			to = s.move(k, to, float64(to.from)+s.random.NormFloat64()*float64(key.length(to.level)))
		default:
			to.level = min(key.levelAt(key.ladder[to.level].harshness+0.15+0.3*s.random.NormFloat64()), g.caps[k])
		}
		next.settings[k] = to
	}
	return next
}
