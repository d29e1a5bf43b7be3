package path

import (
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

// runMin is the shortest run of drops that is worth telling of.
const runMin = 250 * time.Millisecond

// A History is what a path has seen in one life. It tells who is to blame for a silence.
type History struct {
	// Sent is of the bot's packets, and Heard of those that reached it.
	Sent, Heard Rhythm
	// Arrived is when the server's last packet entered the down link.
	Arrived time.Duration
	// Rebound is when the bot's address last changed, or 0.
	Rebound time.Duration
	// Drops is by Direction.
	Drops [2]Drops
}

// A Rhythm is the timing of some packets.
type Rhythm struct {
	First, Last                  time.Duration
	LongestGap, SecondLongestGap time.Duration
	Packets                      int
}

func (r *Rhythm) note(at time.Duration) {
	if r.Packets++; r.Packets == 1 {
		r.First, r.Last = at, at
	}
	if gap := at - r.Last; gap > r.SecondLongestGap {
		r.LongestGap, r.SecondLongestGap = max(r.LongestGap, gap), min(r.LongestGap, gap)
	}
	r.Last = max(r.Last, at)
}

// Restart forgets all but the last packet, since a handshake has another rhythm than play.
func (r *Rhythm) Restart() { *r = Rhythm{First: r.Last, Last: r.Last, Packets: min(r.Packets, 1)} }

// MeanGap is 0 before the second packet.
func (r *Rhythm) MeanGap() time.Duration {
	return (r.Last - r.First) / time.Duration(max(r.Packets-1, 1))
}

// Drops is what one link has kept from arriving.
type Drops struct {
	// A run is a time in which no packet passed whole. Until is the end of
	// the latest, or 0, and Longest is the length of the longest.
	Until, Longest time.Duration
	// Outage says that the link was down in the latest run, and not merely lossy or full.
	Outage bool
	// TooBig counts the packets that did not fit the MTU.
	TooBig int

	// open says that no packet has passed since the drop at from, and down that one met an outage.
	open, down bool
	from       time.Duration
	// quickest and slowest bound the delays of the packets that passed, once one has.
	quickest, slowest time.Duration
	passed            bool
}

// Held is the longest that the link has kept packets back, by a run of drops or by a rise in its delay.
func (d *Drops) Held() time.Duration { return max(d.Longest, d.slowest-d.quickest) }

func (d *Drops) note(at time.Duration, fate netem.Fate) {
	if fate.Copies > 0 && !fate.Corrupt {
		delay := fate.Due[0] - at
		if !d.passed || delay < d.quickest {
			d.quickest = delay
		}
		d.slowest, d.passed, d.open = max(d.slowest, delay), true, false
		return
	}
	if fate.Drop == netem.TooBig {
		d.TooBig++
	}
	if !d.open {
		d.open, d.down, d.from = true, false, at
	}
	d.down = d.down || fate.Drop == netem.Outage
	if at-d.from >= runMin {
		d.Until, d.Longest, d.Outage = at, max(d.Longest, at-d.from), d.down
	}
}
