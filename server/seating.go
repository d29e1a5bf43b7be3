package server

import (
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// connect seats the sender of a good cookie, or repeats a welcome that was lost.
func (m *match) connect(now time.Duration, from netip.AddrPort, body wire.Body) wire.Flaw {
	cookie, flaw := m.gate.verify(now, from, body)
	if flaw != wire.Sound {
		return flaw
	}
	p := m.playerAt(from)
	if p != nil && p.cookie.Nonce != cookie.Nonce {
		if cookie.Issued <= p.cookie.Issued {
			return wire.Stale
		}
		// The client has started again without a goodbye.
		m.unseat(p)
		p = nil
	}
	if p == nil && len(m.players) == m.rules.Seats {
		m.gate.refuse(from, cookie.Nonce, wire.Full)
		return wire.Sound
	}
	if p == nil {
		p = m.seat(now, from, cookie)
	}
	// A client that still asks for its welcome is not silent. Once it plays, a connect is a replay.
	if !p.queue.started {
		p.heard = now
	}
	m.gate.reply(from, wire.KindWelcome, &wire.Welcome{
		Nonce: cookie.Nonce, Token: p.token, Seat: p.seat, Tick: p.joinedAfter,
		Settings: m.rules.Settings, Extrapolate: m.settings.Extrapolate,
	})
	return wire.Sound
}

// seat gives the lowest free seat, which keeps the teams even.
func (m *match) seat(now time.Duration, from netip.AddrPort, cookie wire.Cookie) *player {
	if len(m.players) == 0 {
		m.skipTo(now)
		m.timing = wire.Timing{}
	}
	seat := 0
	for seat < len(m.players) && m.players[seat].seat == seat {
		seat++
	}
	p := &player{
		address: from, cookie: cookie, token: m.gate.token(from, cookie.Nonce), seat: seat,
		joinedAfter: m.world.Tick, acked: m.world.Tick, heard: now,
		queue: newQueue(m.settings), sight: newSight(m.rules),
	}
	m.players, m.ports = slices.Insert(m.players, seat, p), slices.Insert(m.ports, seat, from.Port())
	m.world.Join(seat)
	m.config.Recorder.Count(metric.BotsJoined, now, 1)
	return p
}

func (m *match) unseat(p *player) {
	m.world.Leave(p.seat)
	i := slices.Index(m.players, p)
	m.players, m.ports = slices.Delete(m.players, i, i+1), slices.Delete(m.ports, i, i+1)
}

func (m *match) playerAt(address netip.AddrPort) *player {
	for i, port := range m.ports {
		if port == address.Port() && m.players[i].address == address {
			return m.players[i]
		}
	}
	return nil
}

func (m *match) goodbye(from netip.AddrPort, body wire.Body) wire.Flaw {
	goodbye, flaw := m.gate.answerGoodbye(from, body)
	if p := m.playerAt(from); flaw == wire.Sound && p != nil && p.token == goodbye.Token {
		m.unseat(p)
	}
	return flaw
}

// dropSilent goes by when the tick was due, so that the server's own stall is
// not held against its clients.
func (m *match) dropSilent() {
	timeout := wire.LongestSilence(m.settings.Timeout, m.rules.Tick)
	for i := len(m.players) - 1; i >= 0; i-- {
		if p := m.players[i]; m.due-p.heard > timeout {
			m.config.Recorder.CountCause(metric.BotsDropped, m.due, driver.TimedOut, 1)
			m.dismiss(p, wire.Silent)
		}
	}
}

func (m *match) Close(time.Duration) {
	for len(m.players) > 0 {
		m.dismiss(m.players[0], wire.ShuttingDown)
	}
}

func (m *match) dismiss(p *player, reason wire.Reason) {
	for range wire.GoodbyeCopies {
		m.gate.reply(p.address, wire.KindGoodbye, &wire.Parting{Nonce: p.cookie.Nonce, Token: p.token, Reason: reason})
	}
	m.unseat(p)
	m.config.Vacate(p.address)
}
