package run

import (
	"slices"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/profiles"
)

// behavioursOf lists each group's behaviour for the plugin host.
func behavioursOf(p *profiles.Profile, game driver.Game) pluginhost.Config {
	config := pluginhost.Config{Schema: game.Schema(), Tick: p.Server.Tick, RealClock: p.Clock == profiles.Real}
	converted := map[*profiles.Value]pluginhost.Value{} // a thousand groups may share one
	for _, g := range p.Groups {
		b := g.Behaviour
		if _, done := converted[b.Params]; !done {
			converted[b.Params] = parameters(b.Params)
		}
		config.Behaviours = append(config.Behaviours, pluginhost.Behaviour{
			Name: b.Name, Command: b.Command, Process: b.Process, Env: b.Env, Dir: b.Dir,
			Params: converted[b.Params], Pos: b.Pos.String(),
		})
	}
	return config
}

func parameters(written *profiles.Value) pluginhost.Value {
	if written == nil {
		return pluginhost.Value{}
	}
	v := pluginhost.Value{Key: written.Key, Text: written.Text, Pos: written.Pos.String()}
	switch written.Kind {
	case profiles.Scalar:
		v.Kind = pluginhost.Scalar
	case profiles.List:
		v.Kind = pluginhost.List
	case profiles.Map:
		v.Kind = pluginhost.Map
	}
	for _, item := range written.Items {
		v.Items = append(v.Items, parameters(item))
	}
	return v
}

// hasPlugins reports whether any behaviour is served by another process.
func (t *Test) hasPlugins() bool {
	return slices.ContainsFunc(t.behaviours.Behaviours, func(b pluginhost.Behaviour) bool {
		return b.Process || len(b.Command) > 0
	})
}
