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

// WithDefaultTimeouts returns a copy in which a group's client.timeout is its driver's, if that is above 0 and nothing sets it.
func (p *Profile) WithDefaultTimeouts(ofDriver func(group string) time.Duration) *Profile {
	with := *p
	with.Groups = slices.Clone(p.Groups)
	set := func(g *Group, timeout time.Duration) {
		if timeout > 0 && g.written.At("client.timeout") == nil {
			g.Client.Timeout = timeout
		}
	}
	for i, g := range p.Groups {
		set(&with.Groups[i], ofDriver(g.Name))
		if g.Driver == "" {
			set(&with.Defaults, ofDriver(g.Name))
		}
	}
	return &with
}

// WithoutLinks takes the default network from the groups that have no link, so that no result claims it.
func (p *Profile) WithoutLinks(unlinked func(group string) bool) (*Profile, error) {
	var settings []string
	for _, g := range p.Groups {
		if !unlinked(g.Name) {
			continue
		}
		if v := g.written.At("network"); v != nil && g.Bots > 0 && !g.Network.IsPerfect() {
			return nil, fmt.Errorf("%s: network: with options.protocol none there is no link, so it would not apply: leave it out, or choose a protocol", v.Pos)
		}
		settings = append(settings, "groups."+g.Name+".network=perfect")
	}
	switch len(settings) {
	case 0:
		return p, nil
	case len(p.Groups):
		return p.With("network=perfect")
	}
	return p.With(settings...)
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
