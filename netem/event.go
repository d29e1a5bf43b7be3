package netem

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	// maxSpans is the most spans that one event is listed as.
	maxSpans = 1000
	forever  = 100 * 365 * 24 * time.Hour
)

// An Event changes the conditions between From and Until: all that time, or For so
// long out of Every. An Until of 0 is never, and an empty Direction is both.
type Event struct {
	From      time.Duration `key:"from" form:"time" example:"5s" help:"when the event first begins, from the start of the run. The default is 0"`
	Until     time.Duration `key:"until" form:"time" example:"15s" help:"when the event ends for good, from the start of the run"`
	Every     time.Duration `key:"every" form:"length" example:"2s" help:"the time from one beginning to the next. It needs 'for'"`
	For       time.Duration `key:"for" form:"length" example:"200ms" help:"how long the event lasts each time. One that does not repeat takes 'for' or 'until', and with neither it lasts to the end of the run"`
	Stagger   bool          `key:"stagger" example:"true" help:"if true, each bot draws its own moment within 'every'. Otherwise all are hit at once"`
	Direction string        `key:"direction" choices:"up,down,both" example:"up" help:"the links that the event changes. The default is both"`
	Rebind    bool          `key:"rebind" example:"true" help:"if true, the bot's source port changes each time that the event begins. An event that changes nothing else needs no 'for'"`
	Changes   Conditions
	// Label says what changes, as in "up: loss 100%".
	Label string
}

type event struct {
	Event
	changes conditions
	// stream, if not 0, is that from which each client draws its phase.
	stream uint64
}

// compile prepares the nth event of a network.
func (e Event) compile(n int) event {
	compiled := event{Event: e, changes: e.Changes.compile()}
	compiled.Until = cmp.Or(e.Until, forever)
	if e.Every == 0 && e.For > 0 {
		compiled.Until = e.From + e.For
	}
	if e.Stagger {
		compiled.stream = uint64(n) + 1
	}
	return compiled
}

func (e *event) appliesTo(d direction) bool {
	return e.Direction != [2]string{uplink: "down", downlink: "up"}[d]
}

func (e *event) active(now time.Duration, client uint64) bool {
	if now < e.From || now >= e.Until {
		return false
	}
	if e.Every == 0 {
		return true
	}
	return (now-e.From+e.phase(client))%e.Every < e.For
}

// phase is how far into its period the event is at from.
func (e *event) phase(client uint64) time.Duration {
	if e.stream == 0 {
		return 0
	}
	return time.Duration(uniform(client, forStagger, e.stream) * float64(e.Every))
}

// EventsOf lists the events as the client whose links have a seed meets them. The From of
// a staggered one is moved back, to where that client's first period would have begun.
// Each has an Until, which for an endless one is a century.
func (n *Network) EventsOf(seed uint64) (events []Event) {
	up, _ := n.Links(seed)
	for _, e := range n.events {
		e.From -= e.phase(up.client)
		events = append(events, e.Event)
	}
	return events
}

// NextRebind returns the first time, from the given one on, at which the client's
// address changes. If there is none, it returns the longest Duration.
func (l *Link) NextRebind(from time.Duration) time.Duration {
	next := time.Duration(math.MaxInt64)
	for i := range l.path.rebinds {
		e := &l.path.rebinds[i]
		at := e.From
		if e.Every > 0 {
			at = max(from, e.From)
			at += (e.Every - (at-e.From+e.phase(l.client))%e.Every) % e.Every
		}
		if at >= from && at < e.Until {
			next = min(next, at)
		}
	}
	return next
}

// A Span is a time during which an event applies to every client. That of a
// rebind alone has no length.
type Span struct {
	From, Until time.Duration
	Label       string
}

// Spans lists the events of a run of the given duration, in order. An event
// that repeats over 1,000 times is one span from first to last. Staggered
// events are left out, as they hit each client at another time.
func (n *Network) Spans(duration time.Duration) []Span {
	var spans []Span
	for _, e := range n.events {
		end := min(e.Until, duration)
		switch {
		case e.stream != 0 || e.From >= end:
		case e.Every == 0 && e.changes.given == 0:
			spans = append(spans, Span{e.From, e.From, e.Label})
		case e.Every == 0:
			spans = append(spans, Span{e.From, end, e.Label})
		case (end-e.From-1)/e.Every >= maxSpans:
			spans = append(spans, Span{e.From, end, e.Label + ", every " + units.FormatDuration(e.Every)})
		default:
			for at := e.From; at < end; at += e.Every {
				spans = append(spans, Span{at, min(at+e.For, end), e.Label})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	return spans
}
