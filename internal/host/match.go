package host

import (
	"container/heap"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

// A Match is a driver.Match whose time never goes back, and that ignores all once it is closed.
type Match struct {
	core driver.Match
	// deadline is the core's, as of its last call.
	deadline time.Duration
	// now is the latest time that the core was told.
	now    time.Duration
	closed bool
	// ending says to close once the core's present call returns.
	ending bool

	host  *Host // nil unless one runs it
	place int   // in the host's queue
}

// NewMatch wraps a core.
func NewMatch(core driver.Match) *Match { return &Match{core: core, deadline: core.Deadline()} }

// Deadline is when Advance should next be called.
func (m *Match) Deadline() time.Duration { return m.deadline }

// Now is the latest time that the match was told.
func (m *Match) Now() time.Duration { return m.now }

// Receive takes a datagram that arrived at the given time.
func (m *Match) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	if !m.closed {
		m.now = max(m.now, at)
		m.core.Receive(m.now, from, packet)
		m.reschedule()
	}
}

// Advance does at most one tick.
func (m *Match) Advance(now time.Duration) {
	m.now = max(m.now, now)
	m.core.Advance(m.now)
	m.reschedule()
}

// End is Close for the core's own callbacks, within which it cannot be called again.
func (m *Match) End() { m.ending = true }

// Close has the match say goodbye, once.
func (m *Match) Close(now time.Duration) {
	if m.closed {
		return
	}
	m.now, m.closed, m.deadline = max(m.now, now), true, driver.Never
	m.core.Close(m.now)
	if m.host != nil {
		heap.Remove(&m.host.queue, m.place)
	}
}

func (m *Match) reschedule() {
	if m.ending {
		m.Close(m.now)
	} else if deadline := m.core.Deadline(); deadline != m.deadline {
		if m.deadline = deadline; m.host != nil {
			heap.Fix(&m.host.queue, m.place)
		}
	}
}
