package tcp

import "time"

const (
	// segmentsMax bounds the segments that are sent and not yet acknowledged in order.
	segmentsMax = 1024
	// timeoutsMax is how many timeouts in a row an end survives, which takes some 15 minutes.
	timeoutsMax = 15
)

// A segment is a part of a flow that has been sent.
type segment struct {
	start, end int64
	// sent and progress are of its latest transmission.
	sent     time.Duration
	progress progress
	// arrived is what the receiver knows, and the others what the sender believes.
	arrived, acked, lost, repeated bool
	// payload is kept only for a tap.
	payload []byte
}

// A sender is the writer's end of a flow.
type sender struct {
	segments fifo[segment]
	// acked is the first place that has not been acknowledged in order.
	acked int64
	// sacked counts the segments beyond it that have been, and lost those that wait to be sent again.
	sacked, lost int
	segmentBytes int

	rtt rttEstimate
	recovery
	bbr bbr
	// paceAt is when the next segment may go, and paced says that one waits for that.
	paceAt time.Duration
	paced  bool
}

func newSender() sender {
	return sender{segmentBytes: segmentBytesMax, recovery: newRecovery(), bbr: newBBR()}
}

func (s *sender) established() bool { return s.acked > 0 }

func (s *sender) inFlight() int { return s.segments.len() - s.sacked - s.lost }

// noteWrite marks what is sent next as no measure of the link, if the writer left it idle.
func (f *Flow) noteWrite() {
	if f.written-f.sent < int64(f.segmentBytes) && f.inFlight() < f.bbr.window && f.lost == 0 {
		f.bbr.limitByWriter(f.inFlight())
	}
}

// sendAll sends what the window and the pace allow, and lost segments first.
func (f *Flow) sendAll() {
	f.paced = false
	for f.established() && f.inFlight() < f.bbr.window && (f.lost > 0 || f.hasNew()) {
		switch {
		case f.paceAt > f.now():
			f.paced = true
			return
		case f.lost > 0:
			f.resend(f.firstLost())
		default:
			f.sendNew(f.segmentBytes)
		}
	}
}

func (f *Flow) hasNew() bool { return f.sent < f.written && f.segments.len() < segmentsMax }

func (f *Flow) firstLost() int64 {
	number := f.segments.popped
	for !f.segments.at(number).lost {
		number++
	}
	return number
}

// timeout is how long the first segment may go unacknowledged. Linux begins to back off
// a client's SYN only after tcp_syn_linear_timeouts.
func (f *Flow) timeout() time.Duration {
	const linearTimeouts = 4
	if f.direction == Up && !f.established() {
		return f.rtt.timeout(max(f.timeouts-linearTimeouts, 0))
	}
	return f.rtt.timeout(f.timeouts)
}

func (f *Flow) answerSYN() {
	if f.sent == 0 {
		f.sendNew(1)
	} else {
		f.resend(0)
	}
}

func (f *Flow) sendNew(places int) {
	if f.segments.len() == 0 {
		f.timeoutAt = f.now() + f.timeout()
	}
	s := segment{start: f.sent, end: min(f.sent+int64(places), f.written), progress: f.bbr.mark(f.now(), f.segments.len() == 0)}
	f.sent = s.end
	f.segments.push(s)
	f.transmit(f.segments.pushed() - 1)
	f.armProbe(f.now())
}

func (f *Flow) resend(number int64) {
	s := f.segments.at(number)
	f.setLost(s, false)
	s.repeated, s.progress = true, f.bbr.mark(f.now(), false)
	if number == f.segments.popped {
		f.timeoutAt = f.now() + f.timeout()
	}
	f.transmit(number)
}

func (f *Flow) transmit(number int64) {
	s := f.segments.at(number)
	s.sent = f.now()
	bytes := int(max(min(s.end, f.dataEnd())-max(s.start, 1), 0))
	if bytes > 0 {
		f.opposite.noteAnswer(f.now())
	}
	if number > initialWindow {
		f.paceAt = f.now() + f.bbr.spacing(float64(bytes)/float64(f.segmentBytes))
	}
	f.emit(number, bytes, s.repeated)
}

// acknowledge takes in the receiver's receipts, up to a number.
func (f *Flow) acknowledge(receipts int64) {
	if receipts <= f.receipts.popped {
		return
	}
	now := f.now()
	news := ack{now: now, priorInFlight: f.inFlight()}
	for f.receipts.popped < receipts {
		r := f.receipts.pop()
		if r.duplicate {
			f.noteDuplicate()
			continue
		}
		s := f.segments.at(r.segment)
		if news.acked == 0 {
			f.rtt.add(now - r.sent)
		}
		f.noteDelivery(r, s, now)
		news.add(s, now-r.sent)
		f.setLost(s, false)
		s.acked = true
		f.sacked++
	}
	for s := f.segments.first(); s != nil && s.acked; s = f.segments.first() {
		f.acked = f.segments.pop().end
		f.sacked--
		f.noteAdvance(now)
	}
	news.lost = f.detectLoss(now)
	news.inFlight, news.phase = f.inFlight(), f.phase
	f.bbr.update(&news)
}

// deadline is the first of the timers of both ends.
func (f *Flow) deadline() time.Duration {
	at := min(f.ackAt, f.recoveryDeadline())
	if f.paced {
		return min(at, f.paceAt)
	}
	return at
}

func (f *Flow) expire() {
	now := f.now()
	switch {
	case f.ackAt <= now:
		f.interactive = false
		f.opposite.emit(noSegment, 0, false)
	case f.recoveryDeadline() > now: // only the pace held it back
	case f.reorderAt != never:
		f.detectLoss(now)
	case f.mayProbe():
		f.probe()
	case f.timeouts == timeoutsMax:
		f.conn.timedOut = true
		f.conn.Close()
		return
	default:
		f.timeOut()
	}
	f.sendAll()
}
