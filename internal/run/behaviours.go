package run

import (
	"errors"
	"slices"

	"github.com/loadbot-project/loadbot/internal/behaviour/pluginhost"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

// behavioursOf lists each group's behaviour for the plugin host.
func behavioursOf(p *profiles.Profile, lineup *participant.Lineup) pluginhost.Config {
	cfg := pluginhost.Config{Tick: p.Server.Tick, RealClock: p.Clock == profiles.Real}
	for _, g := range p.Groups {
		b := g.Behaviour
		cfg.Behaviours = append(cfg.Behaviours, pluginhost.Behaviour{
			Schema: lineup.GameOf(g.Name).Schema(), Name: b.Name, Command: b.Command, Process: b.Process, Env: b.Env, Dir: b.Dir,
			Params: b.Params, Pos: b.Pos.String(),
		})
	}
	return cfg
}

func (t *Test) checkBehaviours() error {
	err := pluginhost.Check(t.behaviours)
	if t.lineup.Bubble && t.hasPlugins() {
		return errors.Join(err, errors.New("a behaviour in a process of its own cannot follow a test's virtual clock: set RealClock, or use a built-in one"))
	}
	return err
}

// hasPlugins reports whether any behaviour is served by another process.
func (t *Test) hasPlugins() bool {
	return slices.ContainsFunc(t.behaviours.Behaviours, func(b pluginhost.Behaviour) bool {
		return b.Process || len(b.Command) > 0
	})
}
