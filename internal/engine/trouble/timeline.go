package trouble

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

const (
	// A slot is about a tick, and a power of two.
	slotLength = 1 << 24 * time.Nanosecond
	slotsKept  = 256
	// ahead bounds how far off a sign can show. The other half of the slots is for news that comes late.
	ahead = slotsKept / 2 * slotLength
)

// A timeline holds the slots around the present. Each goes to the tally with
// its corrections, so that a sign that is found late counts for both or for neither.
type timeline struct {
	group  *Group
	bot    int
	counts func(at time.Duration) bool

	playing bool
	now     time.Duration
	// slots is a ring, in which first is the number of the oldest.
	first int64
	slots [slotsKept]slot
}

type slot struct {
	signs       estimate.Signs
	corrections uint8
}

func slotAt(at time.Duration) int64 { return int64(at / slotLength) }

func (t *timeline) start(now time.Duration) {
	t.playing, t.now, t.first, t.slots = true, now, slotAt(now), [slotsKept]slot{}
}

// Corrected takes corrections that have no cause, and returns the signs that went before them.
func (t *timeline) Corrected(at time.Duration, n int) estimate.Signs {
	if !t.playing || slotAt(at) < t.first {
		return 0
	}
	s := t.slot(slotAt(at))
	s.corrections = uint8(min(int(s.corrections)+n, 255))
	return s.signs
}

func (t *timeline) mark(signs estimate.Signs, from, until time.Duration) {
	for number := max(slotAt(from), t.first); number <= slotAt(min(until, t.now+ahead)); number++ {
		t.slot(number).signs |= signs
	}
}

// slot makes room for one that is not before the first, a few at a time.
func (t *timeline) slot(number int64) *slot {
	if number >= t.first+slotsKept {
		t.settle(number - slotsKept + slotsKept/8)
	}
	return &t.slots[number%slotsKept]
}

// settle hands the tally the slots before one, with each run of like ones at once.
func (t *timeline) settle(end int64) {
	var like run
	for ; t.first < end; t.first++ {
		s, middle := &t.slots[t.first%slotsKept], time.Duration(t.first)*slotLength+slotLength/2
		if t.counts(middle) {
			if s.signs != like.signs || middle >= like.periodEnd {
				t.add(like)
				like = run{from: middle, periodEnd: middle.Truncate(t.group.period) + t.group.period, signs: s.signs}
			}
			like.slots, like.corrections = like.slots+1, like.corrections+int64(s.corrections)
		}
		*s = slot{}
	}
	t.add(like)
}

// A run is some slots in a row, of one period and with the same signs.
type run struct {
	from, periodEnd    time.Duration
	signs              estimate.Signs
	slots, corrections int64
}

func (t *timeline) add(r run) {
	if r.slots == 0 {
		return
	}
	if t.group.isScheduled(r.from, r.signs) {
		r.signs = estimate.Scheduled
	}
	t.group.Tally.Add(t.bot, int(r.from/t.group.period), r.signs, r.slots, r.corrections)
}
