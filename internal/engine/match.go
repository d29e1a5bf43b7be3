package engine

import (
	"encoding/binary"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A match is a hosted match, behind a socket of its own.
type match struct {
	*host.Match
	target   *path.Target
	profiler *probe.Profiler
	// machine takes what the machine drops at the socket.
	machine metric.Recorder
}

func (e *Engine) newMatch(number int, station transport.Station) (*match, error) {
	return e.newMatchAt(number, e.config.firstTick(number), station)
}

func (e *Engine) newMatchAt(number int, start time.Duration, station transport.Station) (*match, error) {
	c := &e.config
	m := &match{profiler: c.Profiler, machine: c.Shared}
	c.Profiler.Label(probe.Links)
	socket, err := station.Listen(transport.Loopback, m)
	if err != nil {
		return nil, path.SocketError(err)
	}
	config := driver.MatchConfig{
		Seed:     derive(c.Seed, forMatch, number, 0),
		Start:    start,
		Send:     socket.Send,
		Vacate:   func(netip.AddrPort) {}, // a bot's match is fixed by its number
		Probe:    driver.NoProbe{},
		Recorder: metric.Discard{},
	}
	// Only this run's bots know the socket, so the secret can follow from the seed.
	for i := 0; i < len(config.Secret); i += 8 {
		binary.LittleEndian.PutUint64(config.Secret[i:], derive(c.Seed, forSecret, i, 0))
	}
	c.Profiler.Label(probe.Matches)
	m.Match, m.target = host.NewMatch(c.Fleet.NewMatch(number, config)), path.Hosted(socket.Addr())
	return m, nil
}

// Receive takes a datagram from the match's socket.
func (m *match) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	m.profiler.Label(probe.Matches)
	m.Match.Receive(at, from, packet)
	m.profiler.Label(probe.Links)
}

// Lost counts what the machine dropped at the match's socket.
func (m *match) Lost(at time.Duration, n int) {
	m.machine.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}
