package netem

import "time"

// Drop is why a link dropped a packet. The zero value means that it did not.
type Drop uint8

// The reasons for a drop.
const (
	// Lost is random loss, independent or in bursts.
	Lost Drop = iota + 1
	// Outage is a time during which every packet is lost.
	Outage
	// Overflow is a packet that found the link's queue full.
	Overflow
	// TooBig is a packet that does not fit the MTU.
	TooBig
	// OldAddress is a packet sent to where the client was before a rebind. Send never
	// gives it: it is for a caller that acts on [Link.NextRebind].
	OldAddress
)

// String names the reason as the results do.
func (d Drop) String() string {
	return [...]string{"", Lost: "loss", Outage: "outage", Overflow: "link_queue", TooBig: "mtu", OldAddress: "rebind"}[d]
}

// Fate is what a link decided for a packet.
type Fate struct {
	// Due holds the time at which each copy arrives.
	Due [2]time.Duration
	// Copies is 0 for a dropped packet, 2 for a duplicated one, and otherwise 1.
	Copies int
	Drop   Drop
	// Corrupt is true if the packet arrives with a bit flipped. Queue.Put flips it.
	Corrupt bool
	bit     uint32
}

// Damage flips a bit of the payload, if the packet is to be corrupted.
func (f Fate) Damage(payload []byte) {
	if f.Corrupt && len(payload) > 0 {
		bit := uint64(f.bit) % (8 * uint64(len(payload)))
		payload[bit/8] ^= 1 << (bit % 8)
	}
}

// HeaderBytes is what IPv4 and UDP add to a payload.
const HeaderBytes = 28

// A Link is one direction of one client's path. It only decides what becomes
// of each packet; a Queue holds them meanwhile. Get links from Network.Links.
// A link must not be copied once it is in use, nor used concurrently.
type Link struct {
	path *path
	// client seeds what both directions share, such as a draw from a range,
	// and seed what is this direction's own.
	client, seed uint64
	// sent numbers the packets, and so their random draws.
	sent uint64

	lastOffered time.Duration
	lastDue     time.Duration
	slotAt      time.Duration
	lastSent    time.Duration // kept only for slots that overlap the delay
	lastJitter  float64       // a quantile
	bottleneck  bottleneck
	sinceSkip   uint32 // packets since one last skipped the delay
	// An event that sets the loss has a state of its own, so that the usual
	// weather goes on underneath it.
	lossState, eventLossState lossState
}

// Links returns a client's two links. The same seed gives the same weather.
func (n *Network) Links(seed uint64) (up, down Link) {
	client := hash(seed, forSeed, n.seed)
	link := func(d direction) Link {
		return Link{path: &n.paths[d], client: client, seed: hash(client, forDirection, uint64(d))}
	}
	return link(uplink), link(downlink)
}

// Send decides the fate of a packet with a payload of the given size. The time
// counts from the start of the run, and should not go backwards.
func (l *Link) Send(now time.Duration, size int) Fate {
	l.sent++
	now = max(now, 0)
	for i := range l.path.events {
		if l.path.events[i].active(now, l.client) {
			return l.sendDuringEvents(now, size, l.path.events[i:])
		}
	}
	return l.send(now, size, &l.path.usual, false)
}

func (l *Link) sendDuringEvents(now time.Duration, size int, events []event) Fate {
	c, setsLoss := l.path.usual, false
	for i := range events {
		if e := &events[i]; e.active(now, l.client) {
			c.overlay(&e.changes)
			setsLoss = setsLoss || e.changes.has(loss) || e.changes.has(burst) || e.changes.has(burstIdle)
		}
	}
	return l.send(now, size, &c, setsLoss)
}

func (l *Link) send(now time.Duration, size int, c *conditions, eventSetsLoss bool) Fate {
	idle := now - l.lastOffered
	l.lastOffered = now
	drop := l.lose(&l.path.usual, idle, &l.lossState, forLoss, forLossState)
	if eventSetsLoss {
		drop = l.lose(c, idle, &l.eventLossState, forEventLoss, forEventLossState)
	}
	latency := l.duration(c, delay) + l.duration(c, extraDelay)
	if trips := l.path.replay.RoundTrips; trips != nil {
		oneWay, answered := trips.oneWay(now+l.offset(trips.Length), l.path.direction)
		if spread := trips.Spreads[l.path.direction]; spread != nil && !c.has(jitter) {
			oneWay = spread.quantile(uniform(l.seed, forSpread, l.sent))
		}
		latency += oneWay
		if !answered {
			drop = Outage
		} else if drop == 0 && l.chance(forRecordedLoss, trips.Loss[l.path.direction]) {
			drop = Lost
		}
	}
	if drop == 0 && l.chance(forExtraLoss, l.value(c, extraLoss)) {
		drop = Lost
	}
	size += HeaderBytes
	if limit := int(l.value(c, mtu)); limit > 0 && size > limit {
		drop = TooBig
	}
	if drop != 0 {
		return Fate{Drop: drop}
	}

	var fate Fate
	fate.Due[0], drop = l.carry(now, size, c, latency, forJitter)
	if drop != 0 {
		return Fate{Drop: drop}
	}
	fate.Copies = 1
	if l.chance(forDuplicate, l.value(c, duplicate)) {
		fate.Due[1], drop = l.carry(now, size, c, latency, forCopyJitter)
		if drop == 0 {
			fate.Copies = 2
		}
	}
	if l.chance(forCorrupt, l.value(c, corrupt)) {
		fate.Corrupt, fate.bit = true, uint32(hash(l.seed, forCorruptBit, l.sent))
	}
	return fate
}

// carry takes one copy of a packet through the queue and along the wire.
func (l *Link) carry(now time.Duration, size int, c *conditions, latency time.Duration, stream purpose) (time.Duration, Drop) {
	most := int(l.value(c, limit))
	if most > 0 && l.bottleneck.holding(now) >= most {
		return 0, Overflow
	}
	due, ok := l.transmit(now, size, c)
	if !ok {
		return 0, Overflow
	}
	if !l.skipsDelay(c) {
		due += max(0, latency+l.jitter(c, stream))
		due = l.awaitSlot(now, due, c)
		if l.value(c, keepOrder) != 0 {
			due = max(due, l.lastDue)
		}
		l.lastDue = max(l.lastDue, due)
	}
	if most > 0 {
		l.bottleneck.hold(due)
	}
	return due, 0
}

// jitter correlates packets by repeating the last one's draw. Unlike a
// weighted mean of draws, that leaves the distribution as it is.
func (l *Link) jitter(c *conditions, stream purpose) time.Duration {
	size := l.value(c, jitter)
	if size == 0 {
		return 0
	}
	if l.lastJitter == 0 || !l.chance(forJitterRepeat, l.value(c, jitterCorrelation)) {
		l.lastJitter = uniform(l.seed, stream, l.sent)
	}
	return time.Duration(size * Distribution(l.value(c, shape)).quantile(l.lastJitter))
}

// skipsDelay reorders as tc does, by sending a packet at once.
func (l *Link) skipsDelay(c *conditions) bool {
	share := l.value(c, reorder)
	if share == 0 {
		return false
	}
	l.sinceSkip++
	if float64(l.sinceSkip) < l.value(c, reorderGap) || !l.chance(forReorder, share) {
		return false
	}
	l.sinceSkip = 0
	return true
}

// awaitSlot holds a packet until the medium is won. The first packet to want
// it starts the wait, and those that come meanwhile leave with it.
func (l *Link) awaitSlot(now, ready time.Duration, c *conditions) time.Duration {
	wait := l.value(c, slot)
	if wait == 0 {
		return ready
	}
	if l.value(c, slotOverlap) != 0 {
		return l.awaitOverlappingSlot(now, ready, wait, l.value(c, slotJitter))
	}
	if ready >= l.slotAt {
		wait += l.value(c, slotJitter) * Uniform.quantile(uniform(l.seed, forSlot, l.sent))
		l.slotAt = ready + time.Duration(max(0, wait))
	}
	return l.slotAt
}

// awaitOverlappingSlot follows Linux, which starts the wait whenever it looks at the
// queue and finds that the next slot comes too soon for the first packet. It looks
// when a packet is sent, leaves or is ready. Packets yet to be sent are taken to
// keep the pace of the last two.
func (l *Link) awaitOverlappingSlot(now, ready time.Duration, wait, spread float64) time.Duration {
	const looksMax = 32
	pace := max(now-l.lastSent, time.Duration(2*spread/looksMax), 1)
	l.lastSent = now
	look := max(now, l.slotAt)
	for n := uint64(0); l.slotAt < ready; n++ {
		l.slotAt = look + time.Duration(max(0, wait+spread*Uniform.quantile(uniform(l.seed+n, forSlot, l.sent))))
		// No look before this one could find a slot that is late enough.
		look = max(look+1, ready-time.Duration(wait+spread))
		look = min(look+(pace-(look-now)%pace)%pace, ready)
	}
	return l.slotAt
}

// value is this client's value of a parameter, which may be given as a range.
func (l *Link) value(c *conditions, p param) float64 {
	if c.values[p].width == 0 {
		return c.values[p].low
	}
	return l.draw(c, p)
}

// draw is kept apart so that value, which a packet calls many times, can be inlined.
//
//go:noinline
func (l *Link) draw(c *conditions, p param) float64 {
	v := &c.values[p]
	return v.low + v.width*uniform(l.client, forRange, uint64(p))
}

func (l *Link) duration(c *conditions, p param) time.Duration {
	return time.Duration(l.value(c, p))
}

func (l *Link) chance(p purpose, share float64) bool {
	return share > 0 && uniform(l.seed, p, l.sent) < share
}

// offset is where this client starts in a recording of the given length.
func (l *Link) offset(length time.Duration) time.Duration {
	start := time.Duration(uniform(l.client, forOffset, 0) * float64(length))
	if pinned := l.path.replay.Offset; pinned != nil {
		start = *pinned
	}
	if late := l.path.postponed; late > 0 {
		start += length - late%length
	}
	return start
}
