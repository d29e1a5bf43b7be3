package serve

import (
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/inbox"
	"github.com/loadbot-project/loadbot/internal/host"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// inboxBytes bounds the packets that wait for one worker.
const inboxBytes = 8 << 20

// A match is a driver.Match and what it takes to run one.
type match struct {
	number int
	worker *worker
	// players is guarded by the lobby's lock.
	players int

	// core belongs to the worker, which makes it at the first packet.
	core *host.Match
}

// A worker runs its share of the matches on one goroutine.
type worker struct {
	*outlet
	lobby *lobby
	// newMatch makes the core of the match with this number, which vacates seats by the function.
	newMatch func(number int, vacate func(netip.AddrPort)) driver.Match
	// load counts its matches, and is guarded by the lobby's lock.
	load int

	inbox inbox.Inbox[*seat]
	wake  chan struct{}
	host  host.Host
}

func (s *Server) newWorker() *worker {
	w := &worker{lobby: &s.lobby, outlet: s.newOutlet(), wake: make(chan struct{}, 1)}
	w.newMatch = func(number int, vacate func(netip.AddrPort)) driver.Match {
		return s.newMatch(w.outlet, number, vacate)
	}
	w.inbox.Limit = inboxBytes
	w.host = host.Host{Now: s.Now, Poll: func() { w.inbox.Drain(w.deliver) }, Wake: w.wake, Profiler: s.Profiler}
	return w
}

// enqueue passes a packet to the worker, from another goroutine. It reports false
// when too many are waiting.
func (w *worker) enqueue(to *seat, at time.Duration, from netip.AddrPort, packet []byte) bool {
	if !w.inbox.Put(to, at, from, packet) {
		return false
	}
	chans.Wake(w.wake)
	return true
}

func (w *worker) deliver(to *seat, at time.Duration, from netip.AddrPort, packet []byte) {
	if to.vacated {
		// Its sender is a stranger again, and most likely repeats a goodbye. Only
		// the reader can give a seat, so one who wants that must ask once more.
		if w.gate.Admit(w.clock(), from, packet, true) {
			w.rejected(at, causeNoSeat)
		}
		return
	}
	m := to.match
	if m.core == nil {
		m.core = host.NewMatch(w.newMatch(m.number, func(addr netip.AddrPort) { w.vacate(m, addr) }))
		w.host.Add(m.core)
	}
	if !to.taken {
		to.taken, at = true, max(at, m.core.Now())
		w.collector.Shared().Connect(at)
		w.recorder.Count(metric.BotsStarted, at, 1) // the base of bots_dropped
	}
	m.core.Receive(at, from, packet)
}

func (s *Server) newMatch(o *outlet, number int, vacate func(netip.AddrPort)) driver.Match {
	return s.Game.NewMatch(driver.MatchConfig{
		Seed:     rand.NewPCG(s.Seed, uint64(number)).Uint64(),
		Start:    firstTick(number, s.Now(), s.Settings.Tick),
		Secret:   s.secret,
		Send:     o.send,
		Vacate:   vacate,
		Probe:    probe.Recording(s.Ticks.Probe(number), o.recorder, s.Settings.Tick),
		Recorder: o.recorder,
	})
}

// firstTick returns the next time at a match's own phase of the tick.
func firstTick(number int, now, tick time.Duration) time.Duration {
	return now + (host.Phase(number, tick)-now%tick+tick)%tick
}

func (w *worker) vacate(m *match, addr netip.AddrPort) {
	s, empty := w.lobby.vacate(m, addr)
	if s == nil {
		return
	}
	s.vacated = true
	if s.taken {
		w.collector.Shared().Disconnect(m.core.Now())
	}
	if empty {
		m.core.End()
	}
}
