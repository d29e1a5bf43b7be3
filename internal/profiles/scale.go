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

// scale shares total among the groups in proportion to their sizes.
func (r *resolver) scale(total int) {
	groups := r.profile.Groups
	weights := make([]int, len(groups))
	for i, g := range groups {
		weights[i] = g.Bots
	}
	for i, n := range apportion(total, weights) {
		if n == 0 && groups[i].Bots > 0 {
			r.warn(r.profile.source.total.Pos, "the group %s is left with no bots", units.Quote(groups[i].Name))
		}
		groups[i].Bots = n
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
