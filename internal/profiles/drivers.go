package profiles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/config"
)

// WithDefaultTimeout returns a copy in which client.timeout is timeout wherever nothing sets it.
func (p *Profile) WithDefaultTimeout(timeout time.Duration) *Profile {
	const key = "client.timeout"
	with := *p
	with.Groups = slices.Clone(p.Groups)
	set := func(g *Group) {
		if g.written.At(key) == nil {
			g.Client.Timeout = timeout
		}
	}
	set(&with.Defaults)
	for i := range with.Groups {
		set(&with.Groups[i])
	}
	return &with
}

// Impairment finds where some bots are given a network that is not perfect. The default does not count.
func (p *Profile) Impairment() (_ config.Pos, found bool) {
	for _, g := range p.Groups {
		if v := g.written.At("network"); v != nil && g.Bots > 0 && !g.Network.IsPerfect() {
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
	w := newWriter(p)
	settings := func(p *Profile, g Group) *config.Value {
		return w.Struct(w.spelt(g)).With(w.Struct(p.Server).As("server"))
	}
	defaults := settings(usual(), usual().Defaults)
	keys := slices.DeleteFunc(Keys(), func(key string) bool {
		return key != "behaviour" && !strings.HasPrefix(key, "client.") && !strings.HasPrefix(key, "server.")
	})
	for _, g := range p.Groups {
		resolved := settings(p, g)
		for _, key := range keys {
			v, now, usual := cmp.Or(g.written.At(key), p.source.tree.At(key)), resolved.At(key), defaults.At(key)
			if v == nil || !v.Overrides && usual != nil && equal(now, usual) {
				continue
			}
			c, why := change{key, v.Pos}, game.Unused(key, g.Name, g.Client)
			whys[key] = cmp.Or(why, whys[key])
			if why == "" {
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
