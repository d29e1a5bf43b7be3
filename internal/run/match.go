package run

import (
	"encoding/binary"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A match is one match of the embedded server, behind a socket of its own.
type match struct {
	core   driver.Match
	socket transport.Socket
	// deadline is the core's, as of its last call.
	deadline time.Duration
	// now is the latest time that the core was told. It never goes back.
	now      time.Duration
	closed   bool
	profiler *probe.Profiler
	// machine takes what the machine drops at the socket.
	machine metric.Recorder
}

func (s *session) newMatch(number int, station transport.Station) (*match, error) {
	m := &match{profiler: s.profiler, machine: s.shared}
	s.profiler.Label(probe.Links)
	var err error
	if m.socket, err = station.Listen(m); err != nil {
		return nil, socketError(err)
	}
	config := driver.MatchConfig{
		Seed:     derive(s.profile.Seed, forMatch, number, 0),
		Start:    s.roster.firstTick(number),
		Send:     m.socket.Send,
		Vacate:   func(netip.AddrPort) {}, // a bot's match is fixed by its number
		Probe:    driver.NoProbe{},
		Recorder: metric.Discard{},
	}
	// Only this run's bots know the socket, so the secret can follow from the seed.
	for i := 0; i < len(config.Secret); i += 8 {
		binary.LittleEndian.PutUint64(config.Secret[i:], derive(s.profile.Seed, forSecret, i, 0))
	}
	if s.ticks != nil {
		config.Probe = s.ticks.Probe(number)
	}
	s.profiler.Label(probe.Matches)
	m.core = s.server.NewMatch(config)
	m.deadline = m.core.Deadline()
	return m, nil
}

// Receive takes a datagram from the match's socket.
func (m *match) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	if m.closed {
		return
	}
	m.profiler.Label(probe.Matches)
	m.now = max(m.now, at)
	m.core.Receive(m.now, from, packet)
	m.deadline = m.core.Deadline()
	m.profiler.Label(probe.Links)
}

// Lost counts what the machine dropped at the match's socket.
func (m *match) Lost(at time.Duration, n int) {
	m.machine.CountCause(metric.PacketsDropped, at, metric.CauseMachine, n)
}

func (m *match) advance(now time.Duration) {
	m.profiler.Label(probe.Matches)
	m.now = max(m.now, now)
	m.core.Advance(m.now)
	m.deadline = m.core.Deadline()
}

func (m *match) close(now time.Duration) {
	if !m.closed {
		m.core.Close(max(m.now, now))
		m.closed, m.deadline = true, driver.Never
	}
}
