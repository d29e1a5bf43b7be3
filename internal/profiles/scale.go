package profiles

import (
	"cmp"
	"slices"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

// countBots gives each group its final count.
func (r *resolver) countBots() {
	p, where := r.profile, r.posOf("bots")
	if len(r.root.At("groups").All()) > 0 {
		where = r.posOf("groups")
	}
	if asked := p.source.total; asked != nil {
		var total Group
		r.Struct(&total, config.Block(asked), "")
		r.scale(total.Bots)
		where = asked.Pos
	} else {
		r.checkUnusedBots()
	}
	p.Defaults.Bots = p.Bots()
	switch {
	case p.Bots() == 0:
		r.Add(where, "", "there are no bots: ask for 1 or more")
	case p.Bots() > maxBotsInAll:
		r.Add(where, "", "%s bots are above the limit of %s in all shards", units.Number(float64(p.Bots())), units.Number(maxBotsInAll))
	case p.Bots() > p.source.mostBots:
		r.Add(where, "", "%s bots are above the limit of %s in one process: split the run into %d shards or more",
			units.Number(float64(p.Bots())), units.Number(MaxBots), (p.Bots()+MaxBots-1)/MaxBots)
	}
}

// keepsSize reports whether the group has scale: false.
func (g *Group) keepsSize() bool { return g.Scale != nil && !*g.Scale }

// FixedBots counts those of the groups that keep their size.
func (p *Profile) FixedBots() (n int) {
	for _, g := range p.Groups {
		if g.keepsSize() {
			n += g.Bots
		}
	}
	return n
}

// scale shares total among the groups in proportion to their sizes, once those that keep their size have theirs.
func (r *resolver) scale(total int) {
	p, where := r.profile, r.profile.source.total.Pos
	var scaled []*Group
	var weights []int
	for i := range p.Groups {
		if g := &p.Groups[i]; !g.keepsSize() {
			scaled, weights = append(scaled, g), append(weights, g.Bots)
		}
	}
	switch fixed := p.FixedBots(); {
	case total < fixed:
		r.Add(where, "", "the groups with scale: false have %s: ask for at least as many", units.Plural(fixed, "bot"))
	case scaled == nil && total > fixed:
		r.Add(where, "", "every group has scale: false, so none can take more bots: leave that out of one")
	case scaled != nil:
		for i, n := range apportion(total-fixed, weights) {
			if n == 0 && scaled[i].Bots > 0 {
				r.warn(where, "the group %s is left with no bots", units.Quote(scaled[i].Name))
			}
			scaled[i].Bots = n
		}
	}
}

// apportion splits total in proportion to weights, by largest remainder. While
// there are enough to go round, no weight above 0 is left with nothing.
func apportion(total int, weights []int) []int {
	var sum int64
	for _, w := range weights {
		sum += int64(w)
	}
	if sum == 0 {
		return apportion(total, slices.Repeat([]int{1}, len(weights)))
	}
	shares, order := make([]int, len(weights)), make([]int, len(weights))
	left := total
	for i, w := range weights {
		shares[i], order[i] = int(int64(total)*int64(w)/sum), i
		left -= shares[i]
	}
	remainder := func(i int) int64 { return int64(total) * int64(weights[i]) % sum }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(remainder(b), remainder(a)) })
	for _, i := range order[:left] {
		shares[i]++
	}
	for i, w := range weights {
		if w == 0 || shares[i] > 0 {
			continue
		}
		if largest := slices.Index(shares, slices.Max(shares)); shares[largest] > 1 {
			shares[largest]--
			shares[i]++
		}
	}
	return shares
}
