package watchdog

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

var gapMetrics = [...]metric.ID{tcp.Up: metric.ClientGap, tcp.Down: metric.ServerGap}

// Gaps is the timing of some packets.
type Gaps struct {
	First, Last, Longest time.Duration
	Packets              int
}

// restart forgets all but the last packet.
func (g *Gaps) restart() { *g = Gaps{First: g.Last, Last: g.Last, Packets: min(g.Packets, 1)} }

// Mean is 0 before the second packet.
func (g Gaps) Mean() time.Duration { return (g.Last - g.First) / time.Duration(max(g.Packets-1, 1)) }

// Allowance is a gap that need not be missed, since some packets are always under way.
func (g Gaps) Allowance() time.Duration { return max(Noticeable, 4*g.Mean()) }

func (w *Watchdog) measure(g *Gaps, id metric.ID, at time.Duration) {
	at = max(at, g.Last)
	if g.Packets == 0 {
		g.First = at
	} else if w.owner != nil {
		g.Longest = max(g.Longest, at-g.Last)
		if at-g.Last > Noticeable {
			w.owner.LongGap(id, blame.Interval{From: g.Last, Until: at})
			if id == metric.ServerGap {
				w.noteWait(at)
			}
		} else {
			w.recorder.Observe(id, at, metric.Ms(at-g.Last))
		}
	}
	g.Last, g.Packets = at, g.Packets+1
}

// measureOpen takes the gap that a life ends in. Since it was cut short, it tells something only if it is already the longest.
func (w *Watchdog) measureOpen(g *Gaps, id metric.ID, now time.Duration) {
	if open := (blame.Interval{From: max(g.Last, w.joined), Until: now}); open.Length() > max(g.Longest, Noticeable) {
		w.owner.LongGap(id, open)
	}
}
