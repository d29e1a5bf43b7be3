package watchdog

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// Pending gives the stalls that Stop would report now. It judges a copy, since what
// the sides do later may yet excuse a pause, and looking must not change the verdict.
func (w *Watchdog) Pending(now time.Duration) []Stall {
	if w.owner == nil || w.untroubled(now) {
		return nil
	}
	found, twin := &stallList{Owner: w.owner}, *w
	twin.owner, twin.recorder = found, metric.Discard{}
	twin.sides = w.sides.clone()
	twin.streams.refused = slices.Clone(w.streams.refused)
	twin.channels.apart, twin.apart = nil, w.apart.clone(&twin)
	for _, talk := range w.channels.apart {
		twin.channels.apart = append(twin.channels.apart, &channelTalk{talk.clone(), talk.channel})
	}
	twin.Stop(now)
	return found.stalls
}

// untroubled spares the copy for a life with nothing to judge.
func (w *Watchdog) untroubled(now time.Duration) bool {
	return now-w.served <= Noticeable && w.streams.refusal == 0 && len(w.streams.refused) == 0 &&
		len(w.links[tcp.Up].troubles)+len(w.links[tcp.Down].troubles)+len(w.openTroubles(now)) == 0 &&
		!w.sides.hasPaused(now) && !w.apart.hasPaused(now) && !slices.ContainsFunc(w.channels.apart, func(talk *channelTalk) bool { return talk.hasPaused(now) })
}

func (c *conversation) hasPaused(now time.Duration) bool {
	for i := range c {
		if len(c[i].pauses)+len(c[i].resends.late) > 0 || c[i].turn(now).Length() > Noticeable {
			return true
		}
	}
	return false
}

func (c *conversation) clone() conversation {
	twin := *c
	for i := range twin {
		twin[i].pauses = slices.Clone(twin[i].pauses)
		twin[i].resends.late = slices.Clone(twin[i].resends.late)
		if slow := twin[i].slow; slow != nil {
			twin[i].slow = new(*slow)
		}
	}
	return twin
}

// A stallList stands in for an Owner, and keeps from it what is found.
type stallList struct {
	Owner
	stalls []Stall
}

func (l *stallList) Stalled(s Stall)                 { l.stalls = append(l.stalls, s) }
func (*stallList) LongGap(metric.ID, blame.Interval) {}
func (*stallList) Unsure(string)                     {}
