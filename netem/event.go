package netem

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/config"
)

const (
	// maxEvents bounds the work for each packet, which looks at every event.
	maxEvents = 1000
	// maxSpans is the most spans that one event is listed as.
	maxSpans = 1000
	forever  = 100 * maxTime

	minRebindPeriod = 100 * time.Millisecond
)

// An event changes a link's conditions between from and until: all that time,
// or for length out of each period.
type event struct {
	from, until    time.Duration
	period, length time.Duration
	// stagger, if not 0, picks the stream from which each client draws its phase.
	stagger    uint64
	directions [2]bool
	changes    conditions
	rebind     bool
	label      string
}

func (e *event) active(now time.Duration, client uint64) bool {
	if now < e.from || now >= e.until {
		return false
	}
	if e.period == 0 {
		return true
	}
	return (now-e.from+e.phase(client))%e.period < e.length
}

// phase is how far into its period the event is at from.
func (e *event) phase(client uint64) time.Duration {
	if e.stagger == 0 {
		return 0
	}
	return time.Duration(uniform(client, forStagger, e.stagger) * float64(e.period))
}

// NextRebind returns the first time, from the given one on, at which the client's
// address changes. If there is none, it returns the longest Duration.
func (l *Link) NextRebind(from time.Duration) time.Duration {
	next := time.Duration(math.MaxInt64)
	for i := range l.path.rebinds {
		e := &l.path.rebinds[i]
		at := e.from
		if e.period > 0 {
			at = max(from, e.from)
			at += (e.period - (at-e.from+e.phase(l.client))%e.period) % e.period
		}
		if at >= from && at < e.until {
			next = min(next, at)
		}
	}
	return next
}

// Postponed returns the network with its events and its recording later by d, for links that take over at that time.
func (n *Network) Postponed(d time.Duration) *Network {
	delayed := func(events []event) []event {
		events = slices.Clone(events)
		for i := range events {
			events[i].from += d
			events[i].until += d
		}
		return events
	}
	later := *n
	later.events = delayed(n.events)
	for i := range later.paths {
		p := &later.paths[i]
		p.events, p.rebinds, p.postponed = delayed(p.events), delayed(p.rebinds), p.postponed+d
	}
	return &later
}

// newEvent compiles the settings of the nth event.
func newEvent(found *config.Faults, entries []entry, n int, tick time.Duration) event {
	e := event{until: forever, directions: [2]bool{true, true}}
	var changes []string
	for _, entry := range entries {
		if entry.ok(found, e.set(entry, n, tick)) && entry.key.read != nil {
			changes = append(changes, entry.key.Name+" "+entry.value)
		}
	}
	if e.rebind {
		changes = append(changes, "rebind")
	}
	whole := entries[0]
	whole.path = whole.path[:max(0, strings.LastIndex(whole.path, "."))]
	// A setting that was refused would only be missed here.
	isWithin := func(f config.Fault) bool { return strings.HasPrefix(f.Key, whole.path+".") }
	if key, err := e.check(); err != nil && !slices.ContainsFunc(*found, isWithin) {
		if at, ok := find(entries, key); ok {
			whole = at
		}
		whole.ok(found, err)
	}
	if e.period == 0 && e.length > 0 {
		e.until = e.from + e.length
	}
	e.label = strings.Join(changes, ", ")
	if e.directions[uplink] != e.directions[downlink] {
		e.label = directionNames[slices.Index(e.directions[:], true)] + ": " + e.label
	}
	return e
}

func (e *event) set(entry entry, n int, tick time.Duration) (err error) {
	switch text := entry.value; entry.key.Name {
	case "from":
		e.from, err = parseTime(text, tick, maxTime)
	case "until":
		e.until, err = parseTime(text, tick, maxTime)
	case "every":
		e.period, err = parseLength(text, tick)
	case "for":
		e.length, err = parseLength(text, tick)
	case "stagger":
		var stagger bool
		if stagger, err = units.ParseBool(text); stagger {
			e.stagger = uint64(n) + 1
		}
	case "rebind":
		e.rebind, err = units.ParseBool(text)
	case "direction":
		names := []string{"up", "down", "both"}
		name, ok := units.Match(text, names)
		if !ok {
			return fmt.Errorf("unknown direction %s: %s", units.Quote(text), units.Suggest(text, names))
		}
		e.directions = [2]bool{uplink: name != "down", downlink: name != "up"}
	default:
		err = entry.key.read(&e.changes, text, tick)
	}
	return err
}

func parseLength(text string, tick time.Duration) (time.Duration, error) {
	d, err := parseTime(text, tick, maxTime)
	if err == nil && d == 0 {
		return 0, errors.New("the time must be above 0")
	}
	return d, err
}

// check returns what is wrong with the event as a whole, and the key to blame.
func (e *event) check() (key string, err error) {
	switch {
	case e.changes.given == 0 && !e.rebind:
		return "", errors.New("the event changes nothing: add a setting, such as loss: 100% or extra_delay: 40ms")
	case e.until <= e.from:
		return "until", fmt.Errorf("the event ends before it begins: until counts from the start of the run, so make it later than %s, or write for",
			units.FormatDuration(e.from))
	case e.rebind && e.period > 0 && e.period < minRebindPeriod:
		return "every", fmt.Errorf("each rebind opens a socket, so they must be %s apart at least", units.FormatDuration(minRebindPeriod))
	case e.period > 0 && e.length == 0 && e.changes.given != 0:
		return "every", errors.New("every needs for, to say how long the event lasts each time")
	case e.period > 0 && e.length > e.period:
		return "for", fmt.Errorf("the event lasts longer than the %s between its beginnings: shorten for, or leave out every",
			units.FormatDuration(e.period))
	case e.period == 0 && e.length > 0 && e.until != forever:
		return "for", errors.New("for and until both say when the event ends: leave one out, or add every to repeat it")
	case e.period == 0 && e.stagger != 0:
		return "stagger", errors.New("stagger needs every, within which each bot draws its moment")
	}
	return "", nil
}

// A Span is a time during which an event applies to every client. That of a
// rebind alone has no length.
type Span struct {
	From, Until time.Duration
	// Label says what changes, as in "up: loss 100%".
	Label string
}

// Spans lists the events of a run of the given duration, in order. An event
// that repeats over 1,000 times is one span from first to last. Staggered
// events are left out, as they hit each client at another time.
func (n *Network) Spans(duration time.Duration) []Span {
	var spans []Span
	for _, e := range n.events {
		end := min(e.until, duration)
		switch {
		case e.stagger != 0 || e.from >= end:
		case e.period == 0 && e.changes.given == 0:
			spans = append(spans, Span{e.from, e.from, e.label})
		case e.period == 0:
			spans = append(spans, Span{e.from, end, e.label})
		case (end-e.from-1)/e.period >= maxSpans:
			spans = append(spans, Span{e.from, end, e.label + ", every " + units.FormatDuration(e.period)})
		default:
			for at := e.from; at < end; at += e.period {
				spans = append(spans, Span{at, min(at+e.length, end), e.label})
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	return spans
}
