package participant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/result"
)

var networks = map[Transport]func(transport.Clock) transport.Network{Direct: transport.Direct, VNet: transport.VNet, UDP: transport.UDP}

// A Member is one game's part in a run.
type Member struct {
	*Game
	// Driver is its name, and Place where the profile gives that, if it does.
	Driver, Place string
	// Groups are those whose bots it makes.
	Groups []driver.Group
}

// refuses makes a sentence of an error from Fit, unless that is nil.
func (m Member) refuses(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%sdriver %s %w", strings.TrimPrefix(m.Place+": ", ": "), units.Printable(m.Driver), err)
}

// A Lineup is the games of one run, and the servers that they all play on.
type Lineup struct {
	Plan
	// Metrics is what the games record, and what loadbot measures of their links and their servers.
	Metrics metric.Set

	servers Servers
	members []*member
	byGroup map[string]*member
}

type member struct {
	Member
	// standard and custom name its part of the lineup's metrics, and customIDs gives the lineup's IDs for its own.
	standard, custom []string
	customIDs        []metric.ID
}

// NewLineup fits the members to a shape, and starts nothing. The first brings
// the servers, unless the shape names others.
func NewLineup(shape Shape, members []Member) (*Lineup, error) {
	l := &Lineup{Plan: Plan{Shape: shape, CannotGrow: map[string]string{}}, servers: chooseServers(shape, members[0].Game), byGroup: map[string]*member{}}
	if err := l.servers.Fit(&l.Plan); err != nil {
		return nil, members[0].refuses(err)
	}
	l.FindsServers = l.FindsServers || l.Matchmade
	for _, m := range members {
		if err := l.add(&member{Member: m}); err != nil {
			return nil, m.refuses(err)
		}
	}
	l.Metrics.Standard = append(l.Metrics.Standard, l.ServerMetrics...)
	if l.Virtual && l.Transport == UDP && !l.Scheduled {
		return nil, members[0].refuses(errors.New("needs the real clock for the udp transport: on the virtual one, use auto, direct or vnet"))
	}
	return l, nil
}

func chooseServers(shape Shape, game *Game) Servers {
	switch {
	case game.Program != nil:
		return game.Program
	case game.Servers != nil && len(shape.Targets) == 0 && !shape.Matchmade:
		return game.Servers
	}
	return remote{}
}

func (l *Lineup) add(m *member) error {
	serves := len(l.members) == 0
	if m.Program != nil && !serves {
		return errors.New("cannot start a server for one group, since all play the same: move options.server to the profile's own options")
	}
	l.members = append(l.members, m)
	_, areCores := m.Clients.(cores)
	for _, group := range m.Groups {
		l.byGroup[group.Name] = m
		// The checks and the evidence pass over an empty group, which is sound only if all bots are alike.
		if !plays(group) && (!areCores || len(m.Groups) < len(l.Groups)) {
			l.CannotGrow[group.Name] = "the group began with none, so its client was never checked: start the run with at least one"
		}
	}
	if slices.ContainsFunc(m.Groups, plays) {
		if err := m.Clients.Fit(&l.Plan); err != nil {
			return err
		}
	}
	if len(m.Groups) > 0 || serves && l.ServersRecord {
		return l.addMetrics(m)
	}
	return nil
}

func plays(group driver.Group) bool { return group.Bots > 0 }

// GameOf returns the game of the named group.
func (l *Lineup) GameOf(group string) *Game { return l.byGroup[group].Game }

// Warnings gathers the games'.
func (l *Lineup) Warnings() (all []string) {
	for _, m := range l.members {
		all = append(all, m.Warnings...)
	}
	return all
}

// Unused makes the lineup a driver.Selective. The server's keys are for the game that brings it to judge.
func (l *Lineup) Unused(key, group string, client driver.ClientSettings) (why string) {
	m := l.byGroup[group]
	if strings.HasPrefix(key, "server.") {
		m = l.members[0]
	}
	if m.Unused == nil {
		return ""
	}
	return m.Unused(key, group, client)
}

// Start starts the games, and then the servers. Stop must follow, even after an error.
func (l *Lineup) Start(ctx context.Context, run Run) (Fleet, error) {
	run.Plan = l.Plan
	for _, m := range l.members {
		own := run
		own.Recorder = func(group string, server int) metric.Recorder { return m.translate(run.Recorder(group, server)) }
		m.Clients.Start(ctx, own)
	}
	fleet, err := l.servers.Start(ctx, run)
	if fleet.Network == nil {
		fleet.Network = networks[l.Transport]
	}
	return fleet, err
}

// NewParticipant has a bot made by the game of its group.
func (l *Lineup) NewParticipant(config driver.BotConfig, life Life) driver.Bot {
	m := l.byGroup[life.Group]
	config.Recorder = m.translate(config.Recorder)
	return m.Clients.NewParticipant(config, life)
}

// Stop ends the games, and last the one that brought the servers.
func (l *Lineup) Stop() {
	for _, m := range slices.Backward(l.members) {
		m.Clients.Stop()
	}
}

// Findings gathers the games', while they play or after Stop.
func (l *Lineup) Findings() Findings {
	var notes []string
	var links string
	found := make([]Findings, len(l.members))
	for i, m := range l.members {
		found[i] = m.Clients.Findings()
		notes = append(notes, found[i].Notes...)
		links = result.JoinLinks(links, found[i].Links)
	}
	crashed := slices.ContainsFunc(found, func(f Findings) bool { return f.ServerCrashed })
	return Findings{Notes: notes, Links: links, Evidence: l.joinEvidence(found), ServerCrashed: crashed}
}
