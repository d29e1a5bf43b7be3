package run

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// behavioursOf lists each group's behaviour for the plugin host.
func behavioursOf(p *profiles.Profile, game driver.Game) pluginhost.Config {
	cfg := pluginhost.Config{Schema: game.Schema(), Tick: p.Server.Tick, RealClock: p.Clock == profiles.Real}
	for _, g := range p.Groups {
		b := g.Behaviour
		cfg.Behaviours = append(cfg.Behaviours, pluginhost.Behaviour{
			Name: b.Name, Command: b.Command, Process: b.Process, Env: b.Env, Dir: b.Dir,
			Params: b.Params, Pos: b.Pos.String(),
		})
	}
	return cfg
}

// hasPlugins reports whether any behaviour is served by another process.
func (t *Test) hasPlugins() bool {
	return slices.ContainsFunc(t.behaviours.Behaviours, func(b pluginhost.Behaviour) bool {
		return b.Process || len(b.Command) > 0
	})
}
