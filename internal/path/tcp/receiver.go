package tcp

import "time"

// ackDelay is how long a receiver waits for data to carry its acknowledgement.
const ackDelay = 40 * time.Millisecond

// A receiver is the reader's end of a flow.
type receiver struct {
	// awaited is the number of the first segment that has not arrived, and
	// beyond counts those after it that have.
	awaited int64
	beyond  int
	// receipts lists the arrivals that the sender has yet to hear of.
	receipts fifo[receipt]
	// ackAt is when an acknowledgement must go, with data or without.
	ackAt       time.Duration
	lastArrival time.Duration
	// interactive says that the reader is apt to answer, so that an acknowledgement is worth delaying.
	interactive bool
}

type receipt struct {
	segment int64
	// sent tells a segment's transmissions apart, as the timestamp option does.
	sent      time.Duration
	duplicate bool
}

func (f *Flow) receive(number int64, sent time.Duration) {
	s := f.segments.at(number)
	duplicate := s == nil || s.arrived
	expected := !duplicate && number == f.awaited && f.beyond == 0
	f.receipts.push(receipt{number, sent, duplicate})
	f.lastArrival = f.now()
	if expected && f.interactive && f.ackAt == never {
		f.ackAt = f.now() + ackDelay
	} else {
		f.ackAt = f.now()
	}
	if !duplicate {
		s.arrived = true
		f.beyond++
		f.reassemble()
	}
}

// reassemble hands the reader all that is now in order.
func (f *Flow) reassemble() {
	for s := f.segments.at(f.awaited); s != nil && s.arrived; s = f.segments.at(f.awaited) {
		f.arrived = s.end
		f.awaited++
		f.beyond--
	}
	for w := f.writes.first(); w != nil && w.end <= f.arrived; w = f.writes.first() {
		f.conn.link.observer.Delivered(f.direction, w.bytes, w.at, f.now())
		f.writes.pop()
	}
}

// report returns what a packet that now leaves the receiver acknowledges.
func (r *receiver) report() int64 {
	r.ackAt = never
	return r.receipts.pushed()
}

// noteAnswer is told when the reader sends data of its own.
func (r *receiver) noteAnswer(now time.Duration) {
	r.interactive = r.interactive || now-r.lastArrival < ackDelay
}
