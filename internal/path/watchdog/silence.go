package watchdog

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

// troubleNear is how long before a silence a link's trouble may end and still explain it.
const troubleNear = time.Second

// restGrace is added to the time-out of a game at rest. Minetest then sends only a ping, every 5 s and a little more.
const restGrace = 2500 * time.Millisecond

// The reasons for which the watchdog gives up on a bot, beside those of package driver.
const (
	ClientHung   = "client hung"
	ServerHungUp = "server closed the connection"
)

// Silence tells who is to blame for the bot not having been served since it last was, or since it began at the given time.
// It is sure if the wire shows that the server turned the bot away or never answered, or that a link kept them apart.
func (w *Watchdog) Silence(began, now time.Duration) (_ blame.Span, sure bool) {
	silence := blame.Interval{From: min(max(w.served, began), now), Until: now}
	span := blame.Span{Party: blame.Server, Interval: silence, Text: serverRules.text}
	if w.streams.refusal != 0 || w.HungUp() {
		span.Text = "the " + w.Unanswered("")
		return span, true
	}
	if trouble, ok := w.LinkTrouble(silence); ok {
		return trouble, silence.Length() > Noticeable
	}
	server := &w.sides[tcp.Down]
	switch {
	case w.links[tcp.Down].why != "" && server.sent > silence.From+silence.Length()/2:
		span = w.describe(tcp.Down, silence, lostLast)
	case w.links[tcp.Up].why != "" && server.prompts == 0 && !server.leads() && !w.sides[tcp.Up].pipelines():
		span = w.describe(tcp.Up, silence, lostLast)
	case w.clientStoppedFirst(now):
		span.Party, span.Text, span.From = blame.Client, clientRules.text, min(max(w.sides[tcp.Up].sent, began), now)
	}
	return span, w.HasSent() && w.served == 0 && silence.Length() > Noticeable
}

// LinkTrouble finds what a link has done that could explain a silence.
func (w *Watchdog) LinkTrouble(silence blame.Interval) (trouble blame.Span, found bool) {
	near := silence.From - troubleNear
	if w.rebound > 0 && w.rebound >= near {
		return blame.Span{Party: blame.Uplink, Interval: silence, Text: "the bot's address changed in a rebind"}, true
	}
	overlap := func(s blame.Span) time.Duration { return min(s.Until, silence.Until) - max(s.From, near) }
	for _, t := range append(w.openTroubles(silence.Until), w.links[tcp.Up].latest, w.links[tcp.Down].latest) {
		// A short trouble does not explain a silence that goes on long after it.
		if t.Party != "" && (!found || overlap(t) > overlap(trouble)) && overlap(t) >= min(silence.Length()/2, troubleNear) {
			trouble, found = t, true
		}
	}
	return trouble, found
}

// clientStoppedFirst reports whether the client has fallen silent while the server owed it nothing.
func (w *Watchdog) clientStoppedFirst(now time.Duration) bool {
	client, server := &w.sides[tcp.Up], &w.sides[tcp.Down]
	switch {
	case !w.HasSent():
		return w.heard.Packets == 0
	case now-client.sent <= clientRules.least:
		return false
	case server.leads():
		return client.beats >= habitBeats && client.sent+w.RoundTrip()+Noticeable < server.sent
	}
	// A client that keeps no cadence may only be waiting, as in a lobby or for its turn.
	if client.inCadence+client.cadence() == 0 && !w.sides.isAsking() {
		return false
	}
	return server.prompts == 0 && server.gaps.Packets > 0 || server.prompts > 0 && !server.owes()
}

func (w *Watchdog) refusal() string { return fmt.Sprint("server answered HTTP ", w.streams.refusal) }

// TimedOut tells why a playing bot should be given up on, or returns "". It serves bots that keep no time-out of their own.
func (w *Watchdog) TimedOut(now, timeout time.Duration) (reason string) {
	client := &w.sides[tcp.Up]
	patience := timeout
	if w.Resting() {
		patience += min(timeout/2, restGrace)
	}
	unserved := now-max(w.served, w.joined) >= patience
	hung := client.beats >= habitBeats && now-max(client.turn(now).From, client.stirred) >= timeout
	if client.rules == nil || w.Unlinked || !unserved && !hung {
		return ""
	}
	switch span, _ := w.Silence(w.joined, now); {
	case span.Party == blame.Client:
		return ClientHung
	case !unserved:
		return ""
	}
	return w.Unanswered(driver.TimedOut)
}

// Resting reports whether the server's silence may be the game's own: it has sent before, the client has
// all but kept silent too, and neither has a habit that this breaks.
func (w *Watchdog) Resting() bool {
	return w.served > 0 && w.sides[tcp.Down].prompts < ignoredPrompts && !w.sides.isAsking() && !w.sides[tcp.Up].leads() && !w.HungUp()
}

// Unanswered gives the way in which the server turned the bot away, or else the given reason.
func (w *Watchdog) Unanswered(reason string) string {
	switch {
	case w.streams.refusal != 0:
		return w.refusal()
	case w.HungUp():
		return ServerHungUp
	}
	return reason
}

// ClientSeenSince reports whether the client has sent or stirred since then. One that only listens need not.
func (w *Watchdog) ClientSeenSince(at time.Duration) bool {
	client := &w.sides[tcp.Up]
	return client.beats < habitBeats || max(client.sent, client.stirred) >= at
}
