package run

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/profiles"
)

func (t *Test) shape() participant.Shape {
	p := t.profile
	return participant.Shape{
		Virtual: p.Clock == profiles.Virtual, UDP: p.Transport == profiles.UDP, Targets: p.Targets, Bots: p.Bots(),
		Matchmade: t.setup.Matchmade(), Columns: t.setup.Columns(), Saved: t.setup.Saved(),
	}
}

// resolveNeeds asks the game what it needs, once, and fits the transport to that.
func (t *Test) resolveNeeds() (err error) {
	p := t.profile
	if t.needs, err = t.game.Check(t.shape()); err != nil {
		return err
	}
	if !t.needs.UDP {
		if p.Transport == profiles.UDP && p.Clock == profiles.Virtual {
			return errors.New("needs the real clock for the udp transport: on the virtual one, use auto, direct or vnet")
		}
		if t.needs.InProcess && p.Transport == profiles.Direct {
			if p.Transport = profiles.VNet; !p.AutoTransport {
				return errors.New("has a server that opens its own sockets, which the transport direct lacks: use vnet or udp")
			}
		}
		return nil
	}
	if p.Transport != profiles.UDP && !p.AutoTransport {
		return fmt.Errorf("runs other programs, which cannot use the transport %s: use --transport udp", p.Transport)
	}
	p.Transport = profiles.UDP
	return nil
}

// unlink takes the default network from bots that have no link, so that no result claims it.
func (t *Test) unlink() error {
	if pos, found := t.profile.Impairment(); found {
		return at(pos, errors.New("network: with options.protocol none there is no link, so it would not apply: leave it out, or choose a protocol"))
	}
	perfect, err := t.profile.With("network=perfect")
	if err != nil {
		return err
	}
	perfect.Transport = t.profile.Transport
	*t.profile = *perfect
	return nil
}

// CheckVirtual tells why the test could not use the virtual clock, whichever it has.
func (t *Test) CheckVirtual() error {
	shape := t.shape()
	shape.Virtual = true
	needs, err := t.game.Check(shape)
	switch {
	case err != nil:
		return fmt.Errorf("driver %s %w", units.Printable(t.profile.Driver), err)
	case len(t.profile.Setup) > 0 || len(t.profile.Sources) > 0:
		return errors.New("setup and source need the real clock")
	case needs.Servers != participant.Hosted && !needs.Scheduled:
		return errors.New("a target runs on the real clock, and the server's side of a run against it is unknown")
	}
	return nil
}

// PlaysElsewhere reports whether the profile names the bots' servers, or its setup does.
func (t *Test) PlaysElsewhere() bool { return len(t.profile.Targets) > 0 || t.setup.Matchmade() }

// servers counts those that the bots are dealt to, but for hosted matches.
func (t *Test) servers() int {
	switch each := t.needs.BotsPerServer; {
	case t.needs.Servers != participant.Started && t.setup.Matchmade():
		return 0
	case t.needs.Servers != participant.Started:
		return len(t.profile.Targets)
	case each > 0:
		return (t.profile.Bots() + each - 1) / each
	}
	return 1
}

// serverNames lists the servers that have figures of their own. A fleet that
// the game starts goes by number, since its ports differ from run to run.
func (t *Test) serverNames() []string {
	if t.setup.Matchmade() {
		return nil
	}
	if t.needs.Servers != participant.Started || t.servers() == 1 {
		return t.profile.Targets
	}
	names := make([]string, t.servers())
	for i := range names {
		names[i] = fmt.Sprint("server-", i)
	}
	return names
}

func newRoster(p *profiles.Profile, needs participant.Needs) engine.Roster {
	r := engine.Roster{
		Seed: p.Seed, Duration: p.Duration, Warmup: p.Warmup, Tick: p.Server.Tick,
		MatchSize: cmp.Or(needs.MatchSize, p.Server.MatchSize), BotsPerServer: cmp.Or(needs.BotsPerServer, p.BotsPerTarget),
	}
	first := 0
	for _, g := range p.Groups {
		r.Groups = append(r.Groups, engine.Group{
			Name: g.Name, First: first, End: first + g.Bots, Network: g.Network.Model,
			JoinAfter: g.Join.After, JoinOver: g.Join.Over, JoinTimeout: g.Join.Timeout,
			Stay: g.Stay, Rejoin: g.Rejoin, Client: g.Client,
			Retries: g.Join.Retries, RetryAfter: g.Join.RetryAfter, RejoinAfter: g.RejoinAfter,
		})
		first += g.Bots
	}
	return r
}
