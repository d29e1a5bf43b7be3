package serve

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

const testTick = 10 * time.Millisecond

// echoGame seats whoever says "join", frees the seat at "leave", and answers
// every packet of a player with itself.
type echoGame struct {
	opened, closed atomic.Int64
	// misuse counts calls that the driver package promises never to make.
	misuse atomic.Int64
}

func (*echoGame) ServerMetrics() metric.Set { return metric.Set{} }

func (*echoGame) NewGate(config driver.GateConfig) driver.Gate { return echoGate{config} }

func (g *echoGame) NewMatch(config driver.MatchConfig) driver.Match {
	g.opened.Add(1)
	return &echoMatch{MatchConfig: config, game: g, due: config.Start, players: map[netip.AddrPort]bool{}}
}

type echoGate struct{ driver.GateConfig }

func (g echoGate) Admit(_ time.Duration, from netip.AddrPort, packet []byte, room bool) bool {
	switch {
	case string(packet) != "join":
		g.Send(from, []byte("who?"))
		return false
	case !room:
		g.Send(from, []byte("full"))
	}
	return room
}

type echoMatch struct {
	driver.MatchConfig
	game      *echoGame
	due, last time.Duration
	players   map[netip.AddrPort]bool
	closed    bool
}

func (m *echoMatch) called(now time.Duration) {
	if m.closed || now < m.last {
		m.game.misuse.Add(1)
	}
	m.last = now
}

func (m *echoMatch) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	m.called(now)
	switch string(packet) {
	case "join":
		m.players[from] = true
	case "leave":
		delete(m.players, from)
		m.Vacate(from)
	default:
		if !m.players[from] {
			m.game.misuse.Add(1)
		}
	}
	m.Send(from, packet)
}

func (m *echoMatch) Advance(now time.Duration) {
	m.called(now)
	m.Probe.Begin(m.due)
	m.Probe.End()
	m.due += testTick
	for player := range m.players {
		m.Send(player, []byte("tick"))
	}
}

func (m *echoMatch) Deadline() time.Duration { return m.due }

func (m *echoMatch) Close(now time.Duration) {
	m.called(now)
	m.closed = true
	m.game.closed.Add(1)
	for player := range m.players {
		m.Send(player, []byte("bye"))
	}
}
