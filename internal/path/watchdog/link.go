package watchdog

import (
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

// What a link can do to its packets, to follow its name in a sentence.
const (
	outage   = "had an outage"
	lostMany = "lost many packets in a row"
	tooBig   = "dropped packets that were larger than its MTU"
	lostLast = "lost the packet that the game was waiting for"
	heldBack = "held packets back"
)

var linkParties = [...]blame.Party{tcp.Up: blame.Uplink, tcp.Down: blame.Downlink}

// A link is one direction of the simulated network.
type link struct {
	// waiting is when the first packet entered since one left, if loaded says that any has.
	waiting time.Duration
	// quickest is the least delay of a packet, once timed says that there has been one.
	quickest      time.Duration
	loaded, timed bool
	// tooBig says that a packet has not fitted the MTU.
	tooBig bool
	// drops is the present run of them, and why is "" if there is none.
	drops blame.Interval
	why   string
	// fault is the last thing that it did to packets which could make TCP wait.
	fault blame.Span

	// troubles wait to be judged, and latest is the last of all.
	troubles []blame.Span
	latest   blame.Span
}

func (l *link) load(at time.Duration) {
	if !l.loaded {
		l.loaded, l.waiting = true, at
	}
}

func (l *link) time(delay time.Duration) {
	if !l.timed || delay < l.quickest {
		l.timed, l.quickest = true, delay
	}
}

func (l *link) carry(at, delay time.Duration) {
	l.load(at)
	l.time(delay)
}

// held gives the time until now for which nothing has left a link, and whether that is longer than its delay explains.
func (w *Watchdog) held(d tcp.Direction, now time.Duration) (blame.Interval, bool) {
	l := &w.links[d]
	usual := l.quickest
	if c := w.streams.newest; c != nil && l.waiting <= c.opened+w.RoundTrip() {
		usual += w.RoundTrip() // The first bytes wait for the handshake.
	}
	return blame.Interval{From: l.waiting, Until: now}, l.loaded && now-l.waiting > usual+Noticeable/2
}

func (l *link) drop(at time.Duration, why netem.Drop) {
	if l.why == "" {
		l.why, l.drops.From = lostMany, at
	}
	l.drops.Until = at
	switch why {
	case netem.Outage:
		l.why = outage
	case netem.TooBig:
		l.tooBig = true
	}
}

// dropping gives the present run of drops, and whether it is long enough to matter.
func (l *link) dropping() (blame.Interval, bool) {
	return l.drops, l.why != "" && l.drops.Length() >= Noticeable/2
}

func (w *Watchdog) endDrops(d tcp.Direction) {
	l := &w.links[d]
	if drops, ok := l.dropping(); ok {
		w.noteTrouble(d, w.describe(d, drops, l.why))
	}
	if l.why == outage || l.why != "" && l.drops.Length() >= Noticeable/2 {
		l.fault = w.describe(d, l.drops, l.why)
	}
	l.why = ""
}

func (w *Watchdog) describe(d tcp.Direction, when blame.Interval, what string) blame.Span {
	if w.links[d].tooBig && what != heldBack {
		what = tooBig
	}
	return blame.Span{Party: linkParties[d], Interval: when, Text: "the " + string(linkParties[d]) + " " + what}
}

func (w *Watchdog) noteTrouble(d tcp.Direction, trouble blame.Span) {
	l := &w.links[d]
	l.latest = trouble
	if w.owner == nil {
		return
	}
	if len(l.troubles) >= pausesMax {
		w.judge(trouble.Until)
	}
	l.troubles = append(l.troubles, l.latest)
}

// openTroubles lists what the links are doing now.
func (w *Watchdog) openTroubles(now time.Duration) (troubles []blame.Span) {
	for i := range w.links {
		d, l := tcp.Direction(i), &w.links[i]
		drops, dropping := l.dropping()
		held, holding := w.held(d, now)
		switch {
		case dropping:
			troubles = append(troubles, w.describe(d, blame.Interval{From: drops.From, Until: now}, l.why))
		case holding:
			troubles = append(troubles, w.whyHeld(d, held))
		}
	}
	return troubles
}

// isLossy reports whether a link has dropped any packet in this life.
func (w *Watchdog) isLossy() bool {
	return w.links[tcp.Up].drops.Until > 0 || w.links[tcp.Down].drops.Until > 0
}

// RoundTrip is the least that the links have taken.
func (w *Watchdog) RoundTrip() time.Duration {
	return w.links[tcp.Up].quickest + w.links[tcp.Down].quickest
}
