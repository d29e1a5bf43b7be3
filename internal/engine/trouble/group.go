package trouble

import (
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/netem"
)

// A Group is what the detectors of one group's bots share, on one goroutine.
type Group struct {
	Tally estimate.Tally
	// period is the length of the tally's batches, which must outlast a burst of corrections.
	period time.Duration
	// scheduled are the events that hit all of the bots at once, and that come or go while the run is measured.
	scheduled []netem.Event
}

// fewBots is the most for which stagger does not help, since all may draw the moment at which the game acts.
const fewBots = 2

// NewGroup is for so many bots, which are measured between two times. eventsOf gives the events of each one's links.
func NewGroup(from, until time.Duration, bots int, eventsOf func(rank int) []netem.Event, pause driver.Pause) *Group {
	events := eventsOf(0)
	for rank := 1; rank < bots && bots <= fewBots; rank++ {
		events = append(events, eventsOf(rank)...)
	}
	if pause.For > 0 && pause.At > 0 {
		events = append(events, netem.Event{From: pause.At, Until: until, Every: pause.Every, For: pause.For})
	}
	return &Group{
		period: min(max((until-from)/estimate.Batches, 500*time.Millisecond), 10*time.Second),
		scheduled: slices.DeleteFunc(events, func(e netem.Event) bool {
			return e.Stagger && bots > fewBots || e.Every == 0 && covers(&e, from, 0) && covers(&e, until-1, 0)
		}),
	}
}

// isScheduled reports whether a time is that of a scheduled event, or has signs that may be left from one.
func (g *Group) isScheduled(at time.Duration, signs estimate.Signs) bool {
	var after time.Duration
	if signs != 0 {
		after = ahead
	}
	for i := range g.scheduled {
		if covers(&g.scheduled[i], at, after) {
			return true
		}
	}
	return false
}

// covers reports whether a time lies in an event, or at most so long after it.
func covers(e *netem.Event, at, after time.Duration) bool {
	into := at - e.From
	if into < 0 || at >= e.Until+after {
		return false
	}
	if e.Every > 0 {
		into %= e.Every
	}
	lasts := e.For == 0 && !e.Rebind
	return lasts || into < e.For+after
}
