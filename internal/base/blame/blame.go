// Package blame names the parties to a run, and keeps the spans of trouble that are laid on each.
package blame

import (
	"cmp"
	"slices"
	"time"
)

// A Party is one who can be at fault.
type Party string

// The parties. With a target, Server includes the real network in front of it.
const (
	Tester   Party = "tester"
	Uplink   Party = "uplink"
	Downlink Party = "downlink"
	Server   Party = "server"
	Client   Party = "client"
	Plugin   Party = "plugin"
)

// IsLink reports whether the party is the simulated network.
func (p Party) IsLink() bool { return p == Uplink || p == Downlink }

// An Interval is a stretch of the run's time.
type Interval struct{ From, Until time.Duration }

// Length is how long it lasts.
func (i Interval) Length() time.Duration { return i.Until - i.From }

// Outside is how much of the interval none of the others covers. They must be sorted by From.
func (i Interval) Outside(others []Interval) time.Duration {
	var outside time.Duration
	for _, other := range others {
		if other.From >= i.Until {
			break
		}
		outside += max(other.From-i.From, 0)
		i.From = max(i.From, other.Until)
	}
	return outside + max(i.Length(), 0)
}

// ByStart orders intervals for Outside.
func ByStart(a, b Interval) int { return cmp.Compare(a.From, b.From) }

// A Span is trouble that one party had, or caused.
type Span struct {
	Party Party
	Interval
	// Text is a whole clause, such as "the uplink had an outage".
	Text string
}

// The texts that others look for.
const (
	FellBehind    = "the tester fell behind"
	KeptClosing   = "the server closed the connection again"
	FellSilent    = "the server fell silent"
	WaitedFor     = "the server waited for a client that had stopped sending"
	WaitedForLink = "the game waited for a packet that a bot's link had lost or held back"
)

// SpansMax bounds the spans that are kept of a run, in which trouble may repeat for days.
const SpansMax = 200

// sameMoment is how far apart bots may meet one event.
const sameMoment = 50 * time.Millisecond

// Merge joins the items whose spans are alike and meet. If over SpansMax are left,
// it joins them across ever wider gaps. Add takes the rest of an item into an earlier one.
func Merge[T any](items []T, span func(*T) *Span, add func(into *T, from T)) []T {
	slices.SortFunc(items, func(x, y T) int {
		a, b := span(&x), span(&y)
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Until, b.Until), cmp.Compare(a.Party, b.Party), cmp.Compare(a.Text, b.Text))
	})
	for gap := sameMoment; ; gap *= 2 {
		joined, latest := items[:0], map[Span]int{}
		for _, item := range items {
			next := *span(&item)
			kind := Span{Party: next.Party, Text: next.Text}
			if i, ok := latest[kind]; ok && next.From-span(&joined[i]).Until <= gap {
				span(&joined[i]).Until = max(span(&joined[i]).Until, next.Until)
				add(&joined[i], item)
				continue
			}
			latest[kind], joined = len(joined), append(joined, item)
		}
		items = joined
		if len(items) <= max(SpansMax, len(latest)) {
			return items
		}
	}
}

// ServerExited is the cause of a bot's loss when a server that loadbot started has ended under it.
const ServerExited = "server exited"
