package host

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/deadline"
)

// A Match is a driver.Match whose time never goes back, and that ignores all once it is closed.
type Match struct {
	core driver.Match
	// deadline is the core's, as of its last call.
	deadline time.Duration
	// now is the latest time that the core was told.
	now    time.Duration
	closed bool
	// closeOnReturn says to close once the core's present call returns.
	closeOnReturn bool

	host  *Host // nil unless one runs it
	entry deadline.Entry[*Match]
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
func (m *Match) End() { m.closeOnReturn = true }

// Close has the match say goodbye, once.
func (m *Match) Close(now time.Duration) {
	if m.closed {
		return
	}
	m.now, m.closed, m.deadline = max(m.now, now), true, driver.Never
	m.core.Close(m.now)
	if m.host != nil {
		m.host.queue.Remove(&m.entry)
	}
}

func (m *Match) reschedule() {
	if m.closeOnReturn {
		m.Close(m.now)
		return
	}
	m.deadline = m.core.Deadline()
	if m.host != nil {
		m.host.queue.Move(&m.entry, m.deadline)
	}
}
