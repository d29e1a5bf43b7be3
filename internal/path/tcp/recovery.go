package tcp

import "time"

const (
	// duplicateThreshold is how many segments must overtake one for it to count as
	// lost at once, on a link that has never reordered.
	duplicateThreshold = 3
	// calmRecoveries is how many recoveries without a needless retransmission
	// narrow the reordering window again.
	calmRecoveries = 16
	probeSlack     = 2 * time.Millisecond
)

// A phase says what a sender is recovering from.
type phase uint8

const (
	open phase = iota
	afterLoss
	afterTimeout
)

// A recovery finds out which segments are lost: by RACK and its tail loss probe
// (RFC 8985), and failing those by the retransmission timer (RFC 6298).
type recovery struct {
	phase phase
	// The phase ends when all segments before this number are acknowledged.
	phaseEnd int64

	// newest is the latest transmission that is known to have arrived, and newestRTT what it took.
	newest    receipt
	newestRTT time.Duration
	// highest is the number of the last segment that is known to have arrived.
	highest   int64
	reordered bool
	// The reordering window is so many quarters of a round trip. It widens at most
	// once a round, and narrows when so many recoveries have passed.
	quarters, widenedIn, narrowsAfter int

	reorderAt, probeAt, timeoutAt time.Duration
	// There is no other probe until all segments before this number are acknowledged.
	probeEnd int64
	// timeouts counts those since the last advance.
	timeouts int
}

func newRecovery() recovery { return recovery{quarters: 1, reorderAt: never} }

func (s *sender) setLost(seg *segment, lost bool) {
	switch {
	case lost && !seg.lost:
		s.lost++
	case seg.lost && !lost:
		s.lost--
	}
	seg.lost = lost
}

func (s *sender) noteDelivery(r receipt, seg *segment, now time.Duration) {
	if s.newest.sentBefore(r) || r.segment == 0 {
		s.newest, s.newestRTT = r, now-r.sent
	}
	needless := r.sent < seg.sent
	s.reordered = s.reordered || r.segment < s.highest && (!seg.repeated || needless)
	s.highest = max(s.highest, r.segment)
	if needless && s.phase == afterTimeout && r.segment == s.segments.popped {
		// The link was only slow, so the other segments are still on their way (RFC 4015).
		for i := range s.segments.all() {
			s.setLost(&s.segments.all()[i], false)
		}
		s.phase = open
	}
}

func (r receipt) sentBefore(other receipt) bool {
	return r.sent < other.sent || r.sent == other.sent && r.segment < other.segment
}

// noteDuplicate hears that a segment was sent again for nothing.
func (s *sender) noteDuplicate() {
	if s.probeEnd <= s.segments.popped && s.widenedIn != s.bbr.round {
		s.quarters, s.widenedIn, s.narrowsAfter = s.quarters+1, s.bbr.round, calmRecoveries
	}
}

// noteAdvance hears that one more segment has been acknowledged in order.
func (s *sender) noteAdvance(now time.Duration) {
	s.timeouts, s.timeoutAt = 0, now+s.rtt.timeout(0)
	s.armProbe(now)
	if s.phase != open && s.segments.popped >= s.phaseEnd {
		s.phase = open
		s.narrowsAfter--
		if s.narrowsAfter <= 0 {
			s.quarters = 1
		}
	}
}

// detectLoss marks the segments that a later one overtook long enough ago, and returns how many.
func (s *sender) detectLoss(now time.Duration) (lost int) {
	window := min(s.rtt.least/4*time.Duration(s.quarters), s.rtt.smoothed)
	if !s.reordered && (s.phase != open || s.sacked >= duplicateThreshold) {
		window = 0
	}
	s.reorderAt = never
	for i := range s.segments.all() {
		seg := &s.segments.all()[i]
		overtaken := receipt{segment: s.segments.popped + int64(i), sent: seg.sent}.sentBefore(s.newest)
		if !overtaken && !seg.repeated {
			break // and so is none after it
		}
		if !overtaken || seg.acked || seg.lost {
			continue
		}
		if due := seg.sent + s.newestRTT + window; due > now {
			s.reorderAt = min(s.reorderAt, due)
		} else {
			s.setLost(seg, true)
			lost++
		}
	}
	if lost > 0 && s.phase == open {
		s.phase, s.phaseEnd = afterLoss, s.segments.pushed()
	}
	return lost
}

func (s *sender) recoveryDeadline() time.Duration {
	switch {
	case s.segments.len() == 0:
		return never
	case s.reorderAt != never:
		return s.reorderAt
	case s.mayProbe():
		return min(s.probeAt, s.timeoutAt)
	}
	return s.timeoutAt
}

func (s *sender) mayProbe() bool {
	return s.established() && s.phase == open && s.sacked == 0 && s.probeEnd <= s.segments.popped
}

func (s *sender) armProbe(now time.Duration) {
	s.probeAt = now + 2*s.rtt.smoothed + probeSlack
	if s.segments.len() == 1 {
		s.probeAt += timeoutMin // its acknowledgement may be delayed
	}
}

// probe sends one segment whatever the window, to draw an acknowledgement that shows what is missing.
func (f *Flow) probe() {
	if f.hasNew() {
		f.sendNew(f.segmentBytes)
	} else {
		f.resend(f.segments.pushed() - 1)
	}
	f.probeEnd, f.timeoutAt = f.segments.pushed(), f.now()+f.rtt.timeout(0)
}

// timeOut gives up on all that is in flight, and starts again from one segment.
func (f *Flow) timeOut() {
	f.timeouts++
	if f.established() {
		for i := range f.segments.all() {
			s := &f.segments.all()[i]
			f.setLost(s, !s.acked)
		}
		f.phase, f.phaseEnd = afterTimeout, f.segments.pushed()
		f.bbr.timeOut()
	}
	f.resend(f.segments.popped)
}
