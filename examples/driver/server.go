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
	send    func(netip.AddrPort, []byte)
	players []*player
	ticks   int
	due     time.Duration
}

type player struct {
	snapshot
	address   netip.AddrPort
	heardAt   time.Duration
	direction int8
	queue     map[int64]int8 // by turn
	newest    int64
	arrivals  []arrival
}

func (g *game) NewMatch(config driver.MatchConfig) driver.Match {
	return &match{ServerSettings: g.server, send: config.Send, due: config.Start}
}

func (m *match) Deadline() time.Duration { return m.due }
func (m *match) Close(time.Duration)     {}

func (m *match) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	head, directions, err := decode[inputs, int8](packet)
	if err != nil {
		return
	}
	seat := slices.IndexFunc(m.players, func(p *player) bool { return p.Player == head.Player })
	if seat < 0 {
		seat = len(m.players)
		m.players = append(m.players, &player{snapshot: snapshot{Player: head.Player, Turn: head.First - 1}, queue: map[int64]int8{}})
	}
	p := m.players[seat]
	p.address, p.heardAt = from, now
	for i, direction := range directions {
		turn := head.First + int64(i)
		if _, queued := p.queue[turn]; queued || turn <= min(p.Turn, p.newest) {
			continue // a copy
		}
		p.newest = max(p.newest, turn)
		p.arrivals = append(p.arrivals, arrival{turn, m.due + time.Duration(turn-p.Turn-1)*m.Tick - now})
		if turn > p.Turn {
			p.queue[turn] = direction
		}
	}
}

func (m *match) Advance(now time.Duration) {
	m.ticks, m.due = m.ticks+1, m.due+m.Tick
	m.players = slices.DeleteFunc(m.players, func(p *player) bool { return now-p.heardAt > m.Timeout })
	for _, p := range m.players {
		p.Turn++
		if direction, came := p.queue[p.Turn]; came {
			p.direction = direction
			delete(p.queue, p.Turn)
		} else {
			p.Repeats++
		}
		walk(p.Turn, &p.Position, &p.direction)
		if m.ticks%m.SnapshotEvery == 0 {
			p.Depth = int32(len(p.queue))
			m.send(p.address, encode(p.snapshot, p.arrivals))
			p.arrivals = p.arrivals[:0]
		}
	}
}
