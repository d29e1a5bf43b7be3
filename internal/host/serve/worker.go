package serve

import (
	"container/heap"
	"math"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/inbox"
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

	// The rest belongs to the worker, which makes core at the first packet.
	core     driver.Match
	deadline time.Duration
	// clock is the latest time that core was told, which never goes back.
	clock time.Duration
	// place is the match's index in the worker's schedule.
	place int
	empty bool
}

// A worker runs its share of the matches on one goroutine.
type worker struct {
	*Server
	*outlet
	// load counts its matches, and is guarded by the lobby's lock.
	load int

	inbox    inbox.Inbox[*seat]
	wake     chan struct{}
	schedule schedule
}

// post passes a packet to the worker, from another goroutine. It reports false
// when too many are waiting.
func (w *worker) post(to *seat, at time.Duration, from netip.AddrPort, packet []byte) bool {
	if !w.inbox.Put(to, at, from, packet) {
		return false
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return true
}

// run works until stop is closed, and then closes its matches. Packets go
// before each tick, so that no tick misses an input that had arrived.
func (w *worker) run(stop <-chan struct{}) {
	w.Profiler.Label(probe.Matches)
	defer w.closeMatches()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-stop:
			return
		default:
		}
		w.inbox.Drain(w.deliver)
		now, next := w.now(), w.schedule.next()
		if next <= now {
			m := w.schedule[0]
			m.clock = now
			m.core.Advance(now)
			w.settle(m)
			continue
		}
		timer.Reset(next - now)
		select {
		case <-timer.C:
		case <-w.wake:
		case <-stop:
		}
	}
}

func (w *worker) deliver(to *seat, at time.Duration, from netip.AddrPort, packet []byte) {
	if to.vacated {
		// Its sender is a stranger again, and most likely repeats a goodbye. Only
		// the reader can give a seat, so one who wants that must ask once more.
		if w.gate.Admit(w.now(), from, packet, true) {
			w.rejected(at, causeNoSeat)
		}
		return
	}
	m := to.match
	if m.core == nil {
		w.open(m)
	}
	m.clock = max(m.clock, at)
	if !to.taken {
		to.taken = true
		w.figures.Connect(m.clock)
		w.recorder.Count(metric.BotsStarted, m.clock, 1) // the base of bots_dropped
	}
	m.core.Receive(m.clock, from, packet)
	w.settle(m)
}

func (w *worker) open(m *match) {
	m.core = w.Game.NewMatch(driver.MatchConfig{
		Seed:     rand.NewPCG(w.Seed, uint64(m.number)).Uint64(),
		Start:    firstTick(m.number, w.now(), w.Settings.Tick),
		Secret:   w.secret,
		Send:     w.send,
		Vacate:   func(addr netip.AddrPort) { w.vacate(m, addr) },
		Probe:    &recordingProbe{Probe: w.ticks.Probe(m.number), recorder: w.recorder, tick: w.Settings.Tick},
		Recorder: w.recorder,
	})
	heap.Push(&w.schedule, m)
}

// firstTick returns the next time at a match's own phase of the tick. Steps of
// the golden ratio keep the phases evenly spread, however many there come to be.
func firstTick(number int, now, tick time.Duration) time.Duration {
	_, fraction := math.Modf(float64(number) * (math.Phi - 1))
	phase := time.Duration(fraction * float64(tick))
	return now + (phase-now%tick+tick)%tick
}

func (w *worker) vacate(m *match, addr netip.AddrPort) {
	if s, empty := w.lobby.vacate(m, addr); s != nil {
		s.vacated, m.empty = true, empty
		if s.taken {
			w.figures.Disconnect(m.clock)
		}
	}
}

// settle follows each call of a match.
func (w *worker) settle(m *match) {
	if m.empty {
		heap.Remove(&w.schedule, m.place)
		m.core.Close(m.clock)
	} else if deadline := m.core.Deadline(); deadline != m.deadline {
		m.deadline = deadline
		heap.Fix(&w.schedule, m.place)
	}
}

// closeMatches comes after the reader has stopped, so that nobody who was
// admitted goes without a goodbye.
func (w *worker) closeMatches() {
	w.inbox.Drain(w.deliver)
	for _, m := range w.schedule {
		m.clock = w.now()
		m.core.Close(m.clock)
	}
}

// A schedule is a heap of matches, with the earliest deadline first.
type schedule []*match

func (s schedule) next() time.Duration {
	if len(s) == 0 {
		return driver.Never
	}
	return s[0].deadline
}

func (s schedule) Len() int           { return len(s) }
func (s schedule) Less(i, j int) bool { return s[i].deadline < s[j].deadline }

func (s schedule) Swap(i, j int) {
	s[i], s[j] = s[j], s[i]
	s[i].place, s[j].place = i, j
}

func (s *schedule) Push(x any) {
	m := x.(*match)
	m.place = len(*s)
	*s = append(*s, m)
}

func (s *schedule) Pop() any {
	last := len(*s) - 1
	m := (*s)[last]
	(*s)[last] = nil
	*s = (*s)[:last]
	return m
}
