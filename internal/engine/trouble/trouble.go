// Package trouble finds the signs of trouble in one bot's packets, and the
// times at which each could show as a correction, for package estimate to weigh.
package trouble

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
)

const (
	// buffered is how long a server may hold an input before it misses it, and frame how long a client may hold a snapshot.
	buffered = 100 * time.Millisecond
	frame    = 20 * time.Millisecond
	// Packets within beatLength are one beat. A side has a pace once it has sent paceBeats.
	beatLength = 5 * time.Millisecond
	paceBeats  = 8
	// A delay that is less than slight above the usual is never a spike.
	slight = 4 * time.Millisecond
	// memory is about how many samples make up what is usual.
	memory = 256
)

// A Detector follows one bot through its lives. It allocates nothing.
type Detector struct {
	timeline
	// ways is by direction.
	ways [2]way
	// joined says that the bot plays. Its time counts from its first packet, since nothing is known of one that goes round its link.
	joined bool
	// resent is when TCP last sent something again, which holds back both sides.
	resent time.Duration

	backlog backlog
	// waits is of the longest in each of the server's beats. unreported holds their signs until a packet is carried to the bot.
	waits      usual
	unreported estimate.Signs
	// The latest of those arrives at arrival, and the one before it at priorArrival.
	arrival, priorArrival time.Duration
}

// A way is one side's packets, and its link.
type way struct {
	// The side's last beat began at beat, and the other's link has carried so many prompts since.
	beat        time.Duration
	prompts     int
	pace, delay usual
	lastDelay   time.Duration
	lostInARow  int
}

// A usual follows the mean of some times, and their mean deviation from it.
type usual struct {
	mean, deviation, samples time.Duration
}

func (u *usual) add(sample time.Duration) {
	u.samples = min(u.samples+1, memory)
	u.mean += (sample - u.mean) / u.samples
	u.deviation += ((sample - u.mean).Abs() - u.deviation) / u.samples
}

func (u *usual) low() time.Duration  { return max(u.mean-2*u.deviation, 0) }
func (u *usual) high() time.Duration { return u.mean + 2*u.deviation }

// New returns a detector that adds to its group's tally the times for which counts is true.
func New(group *Group, bot int, counts func(at time.Duration) bool) *Detector {
	return &Detector{timeline: timeline{group: group, bot: bot, counts: counts}}
}

// Start says that the bot has joined.
func (d *Detector) Start(now time.Duration) {
	d.joined, d.ways = true, [2]way{{beat: now}, {beat: now}}
	d.backlog.waits, d.waits, d.unreported, d.arrival = nil, usual{}, 0, now
}

// Stop says that the bot no longer plays.
func (d *Detector) Stop(now time.Duration) {
	if d.playing {
		d.settle(slotAt(now) + 1)
	}
	d.joined, d.playing = false, false
}

// Packet takes each that is offered to the bot's links.
func (d *Detector) Packet(p path.Transmission) {
	if !d.joined || p.Bytes == 0 {
		return
	}
	if !d.playing {
		d.start(p.At)
	}
	d.now = max(d.now, p.At)
	w := &d.ways[p.Direction]
	if p.Again {
		d.resent = p.At
	} else if p.At-w.beat >= beatLength {
		d.beat(p.Direction, p.At)
		if p.Direction == path.Down {
			d.weighWait(p.At)
		}
	}
	if p.Direction == path.Up {
		d.backlog.add(p.At, p.Delay, p.Drop != 0)
	}
	if p.Drop != 0 || p.Again {
		d.lost(p)
		return
	}
	d.carried(p)
}

// shown gives the earliest and the latest that the bot learns what its server did at a time.
func (d *Detector) shown(at time.Duration) (earliest, latest time.Duration) {
	down := &d.ways[path.Down]
	return at + down.delay.low(), at + down.pace.mean + down.delay.high() + frame
}

// markAtServer marks when the bot learns what its server did between two times.
func (d *Detector) markAtServer(signs estimate.Signs, from, until time.Duration) {
	from, _ = d.shown(from)
	_, until = d.shown(until)
	d.mark(signs, from, until)
}

func (d *Detector) lost(p path.Transmission) {
	w := &d.ways[p.Direction]
	if p.Direction == path.Down {
		d.markAtServer(estimate.Gap, p.At, p.At+buffered)
		return
	}
	w.lostInARow++
	signs := estimate.Lost
	if w.lostInARow >= 2 {
		signs |= estimate.LostInARow
	}
	d.markAtServer(signs, p.At+w.delay.mean, p.At+w.delay.mean+buffered)
}

func (d *Detector) carried(p path.Transmission) {
	w := &d.ways[p.Direction]
	switch excess := p.Delay - w.delay.mean - slight; {
	case w.delay.samples < paceBeats:
	case p.Direction == path.Down && excess > 3*w.delay.deviation:
		d.markAtServer(estimate.Gap, p.At, p.At+excess+buffered)
	case p.Direction == path.Up && excess > 3*w.delay.deviation:
		d.markAtServer(estimate.Spike, p.At+w.delay.mean, p.At+p.Delay)
	}
	if p.Direction == path.Down {
		// Jitter that never stands out still leaves gaps, if it is large beside the server's pace.
		if w.pace.samples >= paceBeats && p.Delay-w.lastDelay > w.pace.mean/2+slight {
			d.unreported |= estimate.Gap
		}
		d.reported(p.At + p.Delay)
	}
	w.delay.add(p.Delay)
	w.lastDelay, w.lostInARow = p.Delay, 0
	d.ways[1-p.Direction].prompts++
}

// weighWait takes a beat of the server's, which reports on the time since the last.
func (d *Detector) weighWait(now time.Duration) {
	wait, lost := d.backlog.longest(now)
	some, long := estimate.Late, estimate.LongLate
	if lost {
		some, long = estimate.Missed, estimate.LongMissed
	}
	switch excess := wait - d.waits.mean - slight; {
	case d.waits.samples < paceBeats:
	case lost && excess > 3*d.waits.deviation:
		d.unreported |= some | long | estimate.FarMissed
	case excess > d.waits.deviation:
		d.unreported |= some | long
	case excess > -d.waits.deviation*3/4: // With much jitter, even the usual wait can starve a server.
		d.unreported |= some
	}
	d.waits.add(wait)
}

// reported marks the arrival of a packet of the server's. Each has the time since the one before,
// so that all time is some packet's. Corrections come with packets, and a narrower mark would claim them by that alone.
func (d *Detector) reported(arrival time.Duration) {
	if arrival > d.arrival+beatLength {
		d.priorArrival, d.arrival = d.arrival, arrival
	}
	if d.unreported != 0 {
		d.mark(d.unreported, d.priorArrival+frame+slotLength, d.arrival+frame)
	}
	d.unreported = 0
}

// beat finds a side's stalls. Their signs cover the silence itself, or corrections that it only put off would be laid on it.
func (d *Detector) beat(direction path.Direction, now time.Duration) {
	w, other := &d.ways[direction], &d.ways[1-direction]
	gap, longest := now-w.beat, 2*w.pace.high()+frame
	// A side that only answers is silent when nothing reaches it.
	prompted := w.prompts >= int(gap/max(other.pace.mean, beatLength)/2)
	due, roundTrip := w.beat+w.pace.mean, w.delay.high()+other.delay.high()
	switch {
	case w.pace.samples < paceBeats:
		longest = gap
	case gap <= longest || !prompted || d.resent >= w.beat:
	case direction == path.Up:
		_, until := d.shown(now + w.delay.high() + buffered)
		d.mark(estimate.ClientSilent, due, until)
	default:
		d.markAtServer(estimate.ServerSilent, due, now+roundTrip+buffered)
	}
	w.pace.add(min(gap, longest))
	w.beat, w.prompts = now, 0
}
