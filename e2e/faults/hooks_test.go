//go:build long && linux

package faults

import (
	"context"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// hooked is a driver with faults for the parties that live in the tester's own process.
type hooked struct {
	driver.Driver
	// tester is called on the bots' goroutine, and server is the fault of a hosted match.
	tester func()
	server planted
}

type hookedClients struct {
	participant.Clients
	hooked
}

func (h hooked) Prepare(settings driver.Settings) (driver.Game, error) {
	game, err := h.Driver.Prepare(settings)
	if err != nil {
		return nil, err
	}
	g := participant.Of(game)
	g.Clients = hookedClients{g.Clients, h}
	if g.Servers != nil {
		g.Servers = hookedServers{g.Servers, h.server}
	}
	return g, nil
}

func (g hookedClients) NewParticipant(config driver.BotConfig, life participant.Life) driver.Bot {
	if g.Name() == "exec" {
		return hookedBot{g.Clients.NewParticipant(config, life), g.tester}
	}
	// A wrapper would hide the account that an arena bot keeps.
	send := config.Send
	config.Send = func(packet []byte) {
		g.tester()
		send(packet)
	}
	return g.Clients.NewParticipant(config, life)
}

type hookedBot struct {
	driver.Bot
	tester func()
}

func (b hookedBot) Advance(now time.Duration) {
	b.tester()
	b.Bot.Advance(now)
}

func (b hookedBot) Culprit() blame.Party {
	return b.Bot.(interface{ Culprit() blame.Party }).Culprit()
}

type hookedServers struct {
	participant.Servers
	fault planted
}

func (s hookedServers) Start(ctx context.Context, run participant.Run) (participant.Fleet, error) {
	fleet, err := s.Servers.Start(ctx, run)
	newMatch := fleet.NewMatch
	if newMatch == nil {
		return fleet, err
	}
	fleet.NewMatch = func(number int, config driver.MatchConfig) driver.Match {
		m := &faultyMatch{planted: s.fault}
		send, sent := config.Send, map[netip.AddrPort]int{}
		config.Send = func(to netip.AddrPort, packet []byte) {
			sent[to]++
			if m.How != partial || !m.suffer(sent[to]) {
				send(to, packet)
			}
		}
		m.Match = newMatch(number, config)
		return m
	}
	return fleet, err
}

type faultyMatch struct {
	driver.Match
	planted
	dead bool
}

func (m *faultyMatch) alive(now time.Duration) bool {
	switch {
	case m.dead || m.How == "" || time.Now().Before(m.At):
	case m.How == stall:
		m.suffer(0)
	case m.How == crash:
		m.Close(now)
		m.dead = true
	case m.How == silence:
		m.dead = true
	}
	return !m.dead
}

func (m *faultyMatch) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	if m.alive(now) {
		m.Match.Receive(now, from, packet)
	}
}

func (m *faultyMatch) Advance(now time.Duration) {
	if m.alive(now) {
		m.Match.Advance(now)
	}
}

func (m *faultyMatch) Deadline() time.Duration {
	if m.dead {
		return driver.Never
	}
	return m.Match.Deadline()
}
