package server

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

func (m *match) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	kind, body, flaw := wire.Open(packet)
	if kind == wire.KindInputs {
		if p := m.playerAt(from); p != nil {
			m.gate.reject(now, m.inputs(now, p, body))
			return
		}
	}
	switch {
	case flaw != wire.Sound:
	case kind == wire.KindHello:
		flaw = m.gate.challenge(now, from, body)
	case kind == wire.KindConnect:
		flaw = m.connect(now, from, body)
	case kind == wire.KindGoodbye:
		flaw = m.goodbye(from, body)
	default:
		flaw = wire.Unexpected
	}
	m.gate.reject(now, flaw)
	if m.playerAt(from) == nil {
		m.config.Vacate(from)
	}
}

// inputs takes a window of inputs. It changes nothing until the whole datagram
// has proved sound.
func (m *match) inputs(now time.Duration, p *player, body wire.Body) wire.Flaw {
	header := &m.reader.InputsHeader
	switch {
	case !m.reader.ReadHeader(body, p.queue.newest, m.world.Tick):
		return wire.Malformed
	case header.Token != p.token:
		return wire.BadToken
	case header.Ack > m.world.Tick:
		return wire.FarFuture
	}
	if flaw := p.queue.check(now, header); flaw != wire.Sound {
		return flaw
	}
	var sound bool
	if m.decoded, sound = m.reader.ReadInputs(m.decoded, p.queue.oldestWanted(header)); !sound {
		return wire.Malformed
	}
	news := p.queue.add(now, header, m.decoded)
	// An older datagram may be a replay, and its stamp a false round trip.
	if p.queue.newest-header.Newest < wire.RecentMax {
		p.hear(now, header)
	}
	if !news {
		return wire.Stale
	}
	return wire.Sound
}
