// Package host runs a game's matches on the real clock, for run and serve alike.
package host

import (
	"runtime"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/deadline"
	"github.com/loadbot-project/loadbot/internal/base/splitmix"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// A Host runs some matches on one goroutine, the most overdue first.
type Host struct {
	Now func() time.Duration
	// Poll hands the datagrams that have arrived to their matches. It comes
	// before the ticks, so that they see the inputs that came before them.
	Poll func()
	// Slot is the time from one Poll to the next, for sockets that cannot tell
	// of an arrival. At 0, the host sleeps until a tick or Wake.
	Slot     time.Duration
	Wake     <-chan struct{}
	Profiler *probe.Profiler

	queue deadline.Queue[*Match]
}

// Phase is where in the tick the match with this number begins. Steps of the
// golden ratio spread any number of matches evenly.
func Phase(number int, tick time.Duration) time.Duration {
	return time.Duration((uint64(number) * splitmix.Golden >> 32) * uint64(tick) >> 32)
}

// Rest sleeps until the next slot begins, unless the work since began has taken a whole one. Slots
// begin at the same moments for all goroutines, since waking a core costs as much as a few bots' frames.
func Rest(began, now, slot time.Duration) {
	if now-began < slot {
		time.Sleep(slot - now%slot)
	}
}

// Add has the host run a match until it is closed. Once the host runs, only Poll may call it.
func (h *Host) Add(m *Match) {
	m.host = h
	h.queue.Add(&m.entry, m, m.deadline)
}

// Len counts the open matches.
func (h *Host) Len() int { return h.queue.Len() }

// Run works until stop is closed, and then closes the matches.
func (h *Host) Run(stop <-chan struct{}) {
	defer h.Close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for !chans.IsClosed(stop) {
		polled := h.Now()
		h.Poll()
		h.Profiler.Label(probe.Matches)
		now := h.Now()
		for began := now; h.queue.Next() <= now && now-began <= h.ticksLast(polled); now = h.Now() {
			h.queue.First().Advance(now)
		}
		switch {
		case h.queue.Next() <= polled: // far behind, but the others must run too
			runtime.Gosched()
		case h.Slot > 0 && h.queue.Next() > now:
			Rest(polled, now, h.Slot)
		case h.queue.Next() > now:
			timer.Reset(h.queue.Next() - now)
			select {
			case <-timer.C:
			case <-h.Wake:
			case <-stop:
			}
		}
	}
}

// ticksLast is how long ticks may follow each other before the next Poll. One that was due by the last
// has all of its inputs, and a host that shares a core would never catch up if it gave way after each few.
func (h *Host) ticksLast(polled time.Duration) time.Duration {
	if h.queue.Next() <= polled {
		return 2 * h.Slot
	}
	return h.Slot / 4
}

// Close polls once more, so that nobody who has knocked goes without a goodbye, and closes the matches.
func (h *Host) Close() {
	h.Poll()
	for h.queue.Len() > 0 {
		h.queue.First().Close(h.Now())
	}
}
