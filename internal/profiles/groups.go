package profiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

func groups(p *Profile) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			if len(v.Items) > maxGroups {
				r.Add(v.Items[maxGroups].Pos, path, "%s groups are above the limit of 1,000", units.Number(float64(len(v.Items))))
				return
			}
			r.completeDefaults()
			for item, path := range r.Named(v, path) {
				g := p.defaults
				g.Name = item.Key
				r.readBlock(g.ownFields(), item, path)
				p.Groups = append(p.Groups, g)
			}
		},
		write: func(w *writer) *config.Value { return w.groups(p) },
		schema: func() *schema {
			s := namedSchema(blockSchema(newProfile().defaults.ownFields()))
			s.MaxProperties = maxGroups
			return s
		},
	}
}

// behaviour is the codec of a name or a block. One that names neither a
// behaviour nor a command adjusts the behaviour that the group would have had.
func behaviour(b *Behaviour) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			if v.Kind != config.Map || v.At("name") != nil || v.At("command") != nil {
				*b = Behaviour{Name: b.Name}
			}
			b.Pos = v.Pos
			if v.Kind != config.Map {
				word(&b.Name).read(r, v, path)
				return
			}
			if command := v.At("command"); command != nil {
				b.Name, b.Dir = "", r.dirOf(command)
			}
			r.readBlock(b.fields(), v, path)
			if name := v.At("name"); name != nil && strings.TrimSpace(name.Text) == "" {
				b.Params = nil // they are not meant for the behaviour that stands in
			}
			if len(b.Command) == 0 {
				b.Dir = ""
			}
			if command := v.At("command"); command != nil && (len(b.Command) == 0 || b.Command[0] == "") {
				r.Add(command.Pos, path+".command", "the command is empty: name a program, as in [./my-plugin]")
				*b = newProfile().defaults.Behaviour
			}
		},
		write: func(w *writer) *config.Value {
			m := block(b.fields()...).write(w)
			if len(m.Items) == 1 && b.Name != "" {
				return m.Items[0]
			}
			return m
		},
		schema: func() *schema {
			return &schema{AnyOf: []*schema{{Type: "string"}, blockSchema(new(Behaviour).fields())}}
		},
	}
}

func params(into **config.Value) codec {
	return codec{
		read: func(r *resolver, v *config.Value, path string) {
			if *into = nil; r.IsBlock(v, path) && len(v.Items) > 0 {
				*into = v
			}
		},
		write:  func(*writer) *config.Value { return *into },
		schema: ofType("object"),
	}
}

// botCount allows 0, for a group that is switched off. The total is checked
// once all groups are known.
func botCount(into *int) codec {
	parse := func(text string, _ time.Duration) (int, error) {
		n, err := units.ParseInt(text)
		switch {
		case err != nil:
		case n < 0:
			err = fmt.Errorf("%d is negative: write how many bots should play, such as 240", n)
		case n > maxBotsInAll:
			err = fmt.Errorf("%s bots are above the limit of %s in one process, and of %s in all shards",
				units.Number(float64(n)), units.Number(MaxBots), units.Number(maxBotsInAll))
		}
		return n, err
	}
	c := count(into, 0, maxBotsInAll)
	c.read = single(into, parse, nil, nil).read
	return c
}

// completeGroups makes the default group if there is no other, and gives each
// group its final count.
func (r *resolver) completeGroups() {
	p := r.profile
	r.completeDefaults()
	if len(p.Groups) == 0 {
		p.Groups = []Group{p.defaults}
	}

	where := r.posOf("bots")
	if len(r.root.At("groups").All()) > 0 {
		where = r.posOf("groups")
	}
	if asked := p.source.total; asked != nil {
		total := p.Bots()
		botCount(&total).read(r, asked, "bots")
		r.scale(total)
		where = asked.Pos
	} else {
		r.checkUnusedBots()
	}
	switch p.defaults.Bots = p.Bots(); {
	case p.Bots() == 0:
		r.Add(where, "", "there are no bots: ask for 1 or more")
	case p.Bots() > maxBotsInAll:
		r.Add(where, "", "%s bots are above the limit of %s in all shards", units.Number(float64(p.Bots())), units.Number(maxBotsInAll))
	case p.Bots() > p.source.mostBots:
		r.Add(where, "", "%s bots are above the limit of %s in one process: split the run into %d shards or more",
			units.Number(float64(p.Bots())), units.Number(MaxBots), (p.Bots()+MaxBots-1)/MaxBots)
	}
}

// completeDefaults fills in what depends on the rest of the profile.
func (r *resolver) completeDefaults() {
	g := &r.profile.defaults
	if g.Behaviour.Pos == (config.Pos{}) {
		g.Behaviour.Pos = config.Pos{Source: r.profile.Name}
	}
	if g.Network != nil {
		return
	}
	g.networkName = usualNetwork(r.profile.playsElsewhere())
	g.Network = r.network(config.Bare(g.networkName), "network", "")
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
