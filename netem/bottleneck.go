package netem

import (
	"slices"
	"time"
)

// The bounds of a queue for which the user gave none.
const (
	defaultQueueTime  = float64(time.Second)
	defaultQueueBytes = 100 * opportunityBytes
)

// A bottleneck is the queue in front of a rate limit or a capacity trace. It
// stores no packets: how far ahead the line is booked says all there is.
type bottleneck struct {
	// busyUntil is when the rate limit will have sent all that it was given.
	busyUntil time.Duration
	// booked is how many bytes of the trace's capacity are used up or gone by.
	booked int64
	// held is nil unless the link limits its number of packets.
	held *dueTimes
}

// transmit returns when a packet's last byte has been sent, or false if the
// queue has no room for it.
func (l *Link) transmit(now time.Duration, size int, c *conditions) (time.Duration, bool) {
	trace, bitRate := l.path.replay.Capacity[l.path.direction], l.value(c, rate)
	if trace == nil && bitRate == 0 {
		return now, true
	}
	bytes := max(1, float64(size)+l.value(c, overhead))
	next, done := l.bottleneck, now
	var wait time.Duration
	var backlog float64
	if bitRate > 0 {
		perByte := 8 * float64(time.Second) / bitRate
		// A token bucket lets the line run ahead by as long as its bytes take.
		ahead := time.Duration(min(l.value(c, bucket)*perByte, maxQueueTime))
		wait = max(0, next.busyUntil-ahead-now)
		backlog = float64(wait) / perByte
		next.busyUntil = max(now, next.busyUntil) + time.Duration(bytes*perByte)
		done = max(now, next.busyUntil-ahead)
	}
	if trace != nil {
		offset := l.offset(l.path.replay.Length)
		start := max(next.booked, trace.before(done+offset))
		backlog += float64(start - trace.before(done+offset))
		next.booked = start + int64(bytes)
		sent := trace.delivers(next.booked) - offset
		wait += sent - done
		done = sent
	}

	mostTime, mostBytes := l.value(c, queueTime), l.value(c, queueBytes)
	switch {
	case c.has(queueTime):
	case l.value(c, limit) > 0:
		mostTime = maxQueueTime
	case trace != nil:
		mostTime, mostBytes = maxQueueTime, defaultQueueBytes
	default:
		mostTime = defaultQueueTime
	}
	if float64(wait) > mostTime || mostBytes > 0 && backlog > 0 && backlog+bytes > mostBytes {
		return 0, false
	}
	l.bottleneck = next
	return done, true
}

// maxQueueTime keeps the slowest line from being booked past the end of time.
const maxQueueTime = float64(time.Hour)

// dueTimes lists in order when the packets in a link will leave it.
type dueTimes struct {
	times []time.Duration
	gone  int // times[:gone] have passed
}

// holding returns how many packets are still in the link.
func (b *bottleneck) holding(now time.Duration) int {
	h := b.held
	if h == nil {
		return 0
	}
	for h.gone < len(h.times) && h.times[h.gone] <= now {
		h.gone++
	}
	return len(h.times) - h.gone
}

func (b *bottleneck) hold(due time.Duration) {
	if b.held == nil {
		b.held = new(dueTimes)
	}
	h := b.held
	if h.gone > len(h.times)/2 {
		h.times, h.gone = slices.Delete(h.times, 0, h.gone), 0
	}
	place, _ := slices.BinarySearch(h.times[h.gone:], due+1)
	h.times = slices.Insert(h.times, h.gone+place, due)
}
