package trouble

import (
	"math"
	"slices"
	"time"
)

// backlogMax is half a second of packets at 60 Hz. Any more wait together.
const backlogMax = 32

// A backlog follows how long a server waits for what its client has sent. A game sends its inputs
// again and again, so the wait for one packet ends when it or any later one arrives.
type backlog struct {
	// waits is in order of both times, and within room.
	waits []wait
	room  [backlogMax]wait
}

type wait struct {
	sent time.Duration
	// length is in microseconds, and endless until a packet is carried.
	length uint32
	// lost says that the first packet was.
	lost bool
}

const endless = math.MaxUint32

func (w wait) end() time.Duration { return w.sent + time.Duration(w.length)*time.Microsecond }

// add takes a packet, whose delay matters only if it is not lost.
func (b *backlog) add(sent, delay time.Duration, lost bool) {
	first, end := wait{sent: sent, lost: lost}, sent+delay
	if lost {
		end = math.MaxInt64
	}
	for n := len(b.waits); n > 0 && (b.waits[n-1].end() >= end || b.waits[n-1].length == endless || n == backlogMax); n-- {
		first, b.waits = b.waits[n-1], b.waits[:n-1]
	}
	first.length = uint32(min((end - first.sent).Microseconds(), endless))
	b.waits = append(b.room[:len(b.waits)], first)
}

// longest gives the longest wait since the last call, and whether a loss began it.
func (b *backlog) longest(now time.Duration) (length time.Duration, lost bool) {
	over := 0
	for _, w := range b.waits {
		if waited := min(w.end(), now) - w.sent; waited > length {
			length, lost = waited, w.lost
		}
		if w.end() > now {
			break
		}
		over++
	}
	b.waits = slices.Delete(b.waits, 0, over)
	return length, lost
}
