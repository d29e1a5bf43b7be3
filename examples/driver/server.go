package main

import (
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// A match runs one input of each player on every tick.
type match struct {
	driver.ServerSettings
	game    *game
	send    func(netip.AddrPort, []byte)
	players []*player
	ticks   int
	due     time.Duration
}

type player struct {
	snapshot
	address   netip.AddrPort
	heardAt   time.Duration
	position  float64
	direction int8
	queue     map[int64]queued // by turn
	// begun says that an input has come. From then on, each tick is the next turn.
	begun bool
}

type queued struct {
	direction int8
	arrived   time.Duration
}

func (g *game) NewMatch(config driver.MatchConfig) driver.Match {
	return &match{ServerSettings: g.server, game: g, send: config.Send, due: config.Start}
}

func (m *match) Deadline() time.Duration { return m.due }
func (m *match) Close(time.Duration)     {}

func (m *match) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	head, directions, err := decode[inputs](packet)
	if err != nil {
		return
	}
	seat := slices.IndexFunc(m.players, func(p *player) bool { return p.Player == head.Player })
	if seat < 0 {
		seat = len(m.players)
		m.players = append(m.players, &player{snapshot: snapshot{Player: head.Player}, queue: map[int64]queued{}})
	}
	p := m.players[seat]
	p.address, p.heardAt = from, now
	for i, direction := range directions {
		turn := head.First + int64(i)
		if _, known := p.queue[turn]; !known && turn > p.Turn {
			p.queue[turn], p.begun = queued{direction, now}, true
		}
	}
}

func (m *match) Advance(now time.Duration) {
	m.ticks, m.due = m.ticks+1, m.due+m.Tick
	m.players = slices.DeleteFunc(m.players, func(p *player) bool { return now-p.heardAt > m.Timeout })
	for _, p := range m.players {
		if p.begun {
			m.takeTurn(now, p)
		}
		if m.ticks%m.SnapshotEvery == 0 {
			p.Position, p.Depth = float32(p.position), int32(len(p.queue))
			m.send(p.address, encode(p.snapshot, nil))
		}
	}
}

func (m *match) takeTurn(now time.Duration, p *player) {
	p.Turn++
	if input, came := p.queue[p.Turn]; came {
		p.direction, p.Waited = input.direction, now-input.arrived
		delete(p.queue, p.Turn)
	} else {
		p.Repeats, p.Waited = p.Repeats+1, -1
	}
	p.position = m.game.walk(p.position, p.direction)
}
