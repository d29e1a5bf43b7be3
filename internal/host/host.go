// Package host runs a game's matches on the real clock, for run and serve alike.
package host

import (
	"container/heap"
	"runtime"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/chans"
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

	queue matchQueue
}

// Phase is where in the tick the match with this number begins. Steps of the
// golden ratio spread any number of matches evenly.
func Phase(number int, tick time.Duration) time.Duration {
	return time.Duration((uint64(number) * splitmix.Golden >> 32) * uint64(tick) >> 32)
}

// Add has the host run a match until it is closed. Once the host runs, only Poll may call it.
func (h *Host) Add(m *Match) {
	m.host = h
	heap.Push(&h.queue, m)
}

// Len counts the open matches.
func (h *Host) Len() int { return len(h.queue) }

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
		for stale := now + h.Slot/4; h.next() <= now && now <= stale; now = h.Now() {
			h.queue[0].Advance(now)
		}
		switch {
		case h.next() <= polled: // far behind, but the others must run too
			runtime.Gosched()
		case h.Slot > 0 && h.next() > now:
			time.Sleep(polled + h.Slot - now)
		case h.next() > now:
			timer.Reset(h.next() - now)
			select {
			case <-timer.C:
			case <-h.Wake:
			case <-stop:
			}
		}
	}
}

// Close polls once more, so that nobody who has knocked goes without a goodbye, and closes the matches.
func (h *Host) Close() {
	h.Poll()
	for len(h.queue) > 0 {
		h.queue[0].Close(h.Now())
	}
}

func (h *Host) next() time.Duration {
	if len(h.queue) == 0 {
		return driver.Never
	}
	return h.queue[0].deadline
}

// A matchQueue is a heap with the earliest deadline first.
type matchQueue []*Match

func (q matchQueue) Len() int           { return len(q) }
func (q matchQueue) Less(i, j int) bool { return q[i].deadline < q[j].deadline }

func (q matchQueue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].place, q[j].place = i, j
}

func (q *matchQueue) Push(x any) {
	m := x.(*Match)
	m.place = len(*q)
	*q = append(*q, m)
}

func (q *matchQueue) Pop() any {
	last := len(*q) - 1
	m := (*q)[last]
	(*q)[last] = nil
	*q = (*q)[:last]
	return m
}
