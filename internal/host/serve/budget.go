package serve

import (
	"hash/maphash"
	"net/netip"
	"time"
)

const (
	// A player may send packetsPerTick, and at least one every slowestRefill.
	// An honest client sends one a tick; the rest is for copies and catching up.
	packetsPerTick = 4
	slowestRefill  = 10 * time.Millisecond
	// burstPackets may come at once, as they do after a stall at either end.
	burstPackets = 512

	// Addresses without a seat may each send strangerPackets in a strangerWindow.
	strangerPackets = 32
	strangerWindow  = 100 * time.Millisecond
	strangerSlots   = 4096
)

// A budget limits the packets of one player. It is a token bucket, kept as the
// time at which the bucket will be full again.
type budget struct {
	fullAt time.Duration
}

// refillTime is how long a player's budget takes to gain one packet.
func refillTime(tick time.Duration) time.Duration { return min(tick/packetsPerTick, slowestRefill) }

// spend takes one packet from the budget, and reports whether there was one.
func (b *budget) spend(now, refill time.Duration) bool {
	fullAt := max(b.fullAt, now) + refill
	if fullAt-now > burstPackets*refill {
		return false
	}
	b.fullAt = fullAt
	return true
}

// A strangerBudget limits the packets of addresses that hold no seat, without
// keeping anything about any of them. Addresses share slots by a hash that
// changes with each window, so nobody shares a flooded slot for long.
type strangerBudget struct {
	seed  maphash.Seed
	until time.Duration
	spent [strangerSlots]uint8
}

func (b *strangerBudget) spend(now time.Duration, from netip.AddrPort) bool {
	if now >= b.until {
		*b = strangerBudget{seed: maphash.MakeSeed(), until: now + strangerWindow}
	}
	key := struct {
		ip   [16]byte
		port uint16
	}{from.Addr().As16(), from.Port()}
	spent := &b.spent[maphash.Comparable(b.seed, key)%strangerSlots]
	if *spent == strangerPackets {
		return false
	}
	*spent++
	return true
}
