package profiles

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
)

// WithDefaultTimeout returns a copy in which client.timeout is timeout wherever nothing sets it.
func (p *Profile) WithDefaultTimeout(timeout time.Duration) *Profile {
	const key = "client.timeout"
	with := *p
	if p.source.tree.At(key) != nil {
		return &with
	}
	with.defaults.Client.Timeout, with.Groups = timeout, slices.Clone(p.Groups)
	for i, g := range with.Groups {
		if p.source.tree.At("groups").Item(g.Name).At(key) == nil {
			with.Groups[i].Client.Timeout = timeout
		}
	}
	return &with
}

// Impairment finds where some bots are given a network that is not perfect. The default does not count.
func (p *Profile) Impairment() (_ config.Pos, found bool) {
	for _, g := range p.Groups {
		v := cmp.Or(p.source.tree.At("groups").Item(g.Name).At("network"), p.source.tree.At("network"))
		if v != nil && g.Bots > 0 && len(g.Network.Settings()) > 0 {
			return v.Pos, true
		}
	}
	return config.Pos{}, false
}

// UnusedSettings warns where behaviour, a client key or a server key is set although
// no group that it applies to uses it. It leaves out a default that a file spells
// out, as a resolved profile does with all of them.
func (p *Profile) UnusedSettings(game driver.Selective) (warnings []string) {
	type change struct {
		key string
		pos config.Pos
	}
	var changes []change
	used, whys := map[change]bool{}, map[string]string{}
	w, usual := newWriter(p), newProfile()
	settings := func(p *Profile, g *Group) *config.Value {
		return block(append(g.fields(), field{name: "server", codec: block(p.serverFields()...)})...).write(w)
	}
	defaults := settings(usual, &usual.defaults)
	keys := slices.Concat(leafKeys("client", clientFields(new(driver.ClientSettings))), []string{"behaviour"}, leafKeys("server", p.serverFields()))
	for _, g := range p.Groups {
		own, resolved := p.source.tree.At("groups").Item(g.Name), settings(p, &g)
		for _, key := range keys {
			v, now, usual := cmp.Or(own.At(key), p.source.tree.At(key)), resolved.At(key), defaults.At(key)
			if v == nil || !v.Overrides && usual != nil && equal(now, usual) {
				continue
			}
			c, why := change{key, v.Pos}, game.Unused(key, g.Name, g.Client)
			if whys[key] = cmp.Or(why, whys[key]); why == "" {
				used[c] = true
			} else if !slices.Contains(changes, c) {
				changes = append(changes, c)
			}
		}
	}
	for _, c := range changes {
		if !used[c] {
			warnings = append(warnings, fmt.Sprintf("%s: %s reaches nothing: %s", c.pos, c.key, whys[c.key]))
		}
	}
	return warnings
}
