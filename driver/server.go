package driver

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Server is a Game that brings its server as a core, and so can be tested
// without a target, on the virtual clock, and by tune. It may also implement
// Gatekeeper and Profiled.
type Server interface {
	NewMatch(MatchConfig) Match
}

// A Match is a server for up to ServerSettings.MatchSize players. Matches
// share nothing, so they run in parallel.
type Match interface {
	// Receive takes a datagram, which is only valid during the call. What
	// the match simulates must not depend on the value of the address.
	Receive(now time.Duration, from netip.AddrPort, packet []byte)
	// Advance does the work that is due, and at most one tick of it: a match
	// that is behind keeps a deadline in the past until it has caught up.
	Advance(now time.Duration)
	// Deadline is when Advance should next be called.
	Deadline() time.Duration
	// Close says goodbye to the players. Nothing is called after it.
	Close(now time.Duration)
}

// MatchConfig is what the tester gives a new match.
type MatchConfig struct {
	// Seed derives from the run's seed and the match's number.
	Seed uint64
	// Start is when the first tick is due. Matches are spread over the tick.
	Start time.Duration
	// Secret is shared by the matches and the gate of one server.
	Secret [32]byte

	// Send sends a datagram. It keeps no reference to it.
	Send func(to netip.AddrPort, packet []byte)
	// Vacate must be called by a Gatekeeper's match when an address that it
	// was given a packet from holds no seat, or holds one no longer.
	Vacate func(netip.AddrPort)
	Probe  Probe
	// Recorder takes the server's own figures, which serve prints. A run
	// discards them and trusts only what its bots measured.
	Recorder metric.Recorder
}

// A Gatekeeper is a Server that can face strangers, and so be run by serve.
type Gatekeeper interface {
	NewGate(GateConfig) Gate
	// ServerMetrics lists what the gate and the matches record. Serve adds
	// packets, bytes and tick timing to it.
	ServerMetrics() metric.Set
}

// A Gate answers the addresses that no match knows, and keeps nothing about them.
type Gate interface {
	// Admit reports whether the packet proves that its sender wants a seat.
	// If so, the tester picks a match and gives it this packet and later
	// ones. When there is no room, the gate says so and admits nobody.
	Admit(now time.Duration, from netip.AddrPort, packet []byte, room bool) bool
}

// GateConfig is what the tester gives a gate. See MatchConfig.
type GateConfig struct {
	Secret   [32]byte
	Send     func(to netip.AddrPort, packet []byte)
	Recorder metric.Recorder
}

// Profiled is a Server whose matches tell their Probe which system is running.
type Profiled interface {
	// Systems names the parts of a tick, in order.
	Systems() []string
}

// A Probe times a match's ticks and labels them for pprof, so that the match
// needs no clock. On the virtual clock it does nothing.
type Probe interface {
	// Begin starts a tick that was due at the given time.
	Begin(due time.Duration)
	// Enter starts the system with this index in Profiled.Systems, and ends
	// the one before.
	Enter(system int)
	// End ends the tick. It returns false when nothing was measured.
	End() (TickTiming, bool)
}

// TickTiming is how one tick went.
type TickTiming struct {
	// Late is how long after it was due the tick began.
	Late time.Duration
	// Took is how long its work lasted.
	Took time.Duration
}

// NoProbe is the Probe of the virtual clock.
type NoProbe struct{}

// Begin does nothing.
func (NoProbe) Begin(time.Duration) {}

// Enter does nothing.
func (NoProbe) Enter(int) {}

// End reports that nothing was measured.
func (NoProbe) End() (TickTiming, bool) { return TickTiming{}, false }
