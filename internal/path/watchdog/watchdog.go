// Package watchdog accounts for a bot's time from its packets alone, and tells who is to blame for a silence.
//
// It sees each packet enter and leave a link, in both directions:
//
//	client ──Sent──▶ uplink ──Delivered──▶ server
//	client ◀──Delivered── downlink ◀──Sent── server
//
// Timing alone cannot tell a frozen side from a quiet one. So the watchdog learns how
// long each side usually takes to send when it is its turn, and sets the long pauses
// aside. It judges them when it knows the whole life: a pause is a stall if it broke
// that side's own habit, and neither a link, the tester nor the other side explains it.
package watchdog

import (
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

// Noticeable is the shortest silence that counts as trouble.
const Noticeable = 250 * time.Millisecond

// A Watchdog follows one life. Its zero value is ready for one.
type Watchdog struct {
	// sides holds all of the bot's traffic.
	sides    conversation
	channels channels
	// links are by direction.
	links [2]link
	// heard is of the packets that reached the bot.
	heard, heardInPlay Gaps
	// served is when the last of those arrived that was no refusal, or 0.
	served time.Duration

	// owner is nil unless the bot is playing, which it has since joined.
	owner    Owner
	recorder metric.Recorder
	joined   time.Duration

	streams streams
	// apart is nil until the bot connects over TCP.
	apart   *connections
	rebound time.Duration
	// lossesJudged is the count in the server's Waits as of the last judgement.
	lossesJudged int64
	// keptWaiting holds the server's long turns since then. Those that are no suspects still show whether it waits for other bots.
	keptWaiting []blame.Interval
	// Unlinked says that the bot reaches its server by itself, so that its silence means nothing.
	Unlinked bool
}

// An Owner takes what the watchdog finds.
type Owner interface {
	Stalled(Stall)
	// LongGap takes a gap of over Noticeable, which may lie in more than one phase of the run.
	LongGap(metric.ID, blame.Interval)
	// TesterStalls gives the times from then on at which the tester could not carry the bot's packets.
	TesterStalls(since time.Duration) []blame.Interval
	// Waits gives those of the bot's server, or nil if it has none.
	Waits() *Waits
	// Unsure takes a note on something that may be a fault, and that the packets leave open.
	Unsure(note string)
}

// A Stall is a silence and its party.
type Stall struct {
	blame.Span
	// Lost is the time in it for which the bot has no figures, and nobody else is to blame. A link loses none
	// unless the bot leaves in its silence, since what players feel of a link is what the run measures.
	Lost time.Duration
}

// Start says that the bot has joined. A handshake has another rhythm than play, so the sides' habits are learnt from here.
func (w *Watchdog) Start(now time.Duration, owner Owner, recorder metric.Recorder) {
	w.owner, w.recorder, w.joined = owner, recorder, now
	w.heard.restart()
	w.sides.restart(now)
	if waits := owner.Waits(); waits != nil {
		w.lossesJudged = waits.losses.Load()
	}
}

// Sent takes a packet that a side has put on its link.
func (w *Watchdog) Sent(c Channel, d tcp.Direction, at time.Duration) {
	s := &w.sides[d]
	w.measure(&s.gaps, gapMetrics[d], at)
	s.send(at)
	if w.owner == nil {
		return
	}
	pauses := len(s.pauses)
	if talk := w.channels.use(c, at); talk != nil {
		own := &talk.conversation[d]
		own.gaps.Packets++
		own.send(at)
		pauses = max(pauses, len(own.pauses))
	}
	if pauses >= pausesMax {
		w.judge(at)
	}
}

// Fate takes what a link will do with the datagram that was last Sent.
func (w *Watchdog) Fate(d tcp.Direction, at time.Duration, fate *netem.Fate) {
	l := &w.links[d]
	if fate.Copies > 0 && !fate.Corrupt {
		l.carry(at, fate.Due[0]-at)
		if l.why != "" {
			w.endDrops(d)
		}
		return
	}
	if l.why == lostMany && fate.Drop == netem.Lost && w.sides.brokeWithin(blame.Interval{From: l.drops.Until, Until: at}) {
		w.endDrops(d) // Two chance losses at the edges of a freeze say nothing of the link between them.
	}
	w.drop(d, at, fate.Drop)
	w.sides.lose(at, w.RoundTrip())
}

// Delivered takes a datagram that has left a link.
func (w *Watchdog) Delivered(c Channel, d tcp.Direction, at time.Duration) {
	if d == tcp.Down {
		w.served, w.streams.datagramAt = max(at, 1), at
	}
	w.delivered(c, d, at)
}

func (w *Watchdog) delivered(c Channel, d tcp.Direction, at time.Duration) {
	if d == tcp.Down {
		w.measure(&w.heard, metric.DownlinkGap, at)
	}
	if l := &w.links[d]; l.loaded && at-l.waiting > Noticeable/2 {
		if held, ok := w.held(d, at); ok {
			w.noteTrouble(d, w.whyHeld(d, held))
		}
	}
	w.links[d].loaded = false
	w.sides[1-d].prompt(at)
	if talk := w.channels.find(c); talk != nil {
		talk.conversation[1-d].prompt(at)
	}
}

// Rebound says that the bot's address has changed.
func (w *Watchdog) Rebound(at time.Duration) { w.rebound = at }

// Alive takes a sign that the client is running, such as a line that it printed.
func (w *Watchdog) Alive(at time.Duration) {
	w.sides[tcp.Up].stir(at)
	for _, talk := range w.channels.apart {
		talk.conversation[tcp.Up].stir(at)
	}
}

// HasSent reports whether the bot has sent anything. A connection counts, since the server may be the first to speak.
func (w *Watchdog) HasSent() bool { return w.sides[tcp.Up].gaps.Packets > 0 || w.streams.newest != nil }

// Spoken gives the timing of the bot's own packets.
func (w *Watchdog) Spoken() Gaps { return w.sides[tcp.Up].gaps }

// LastServed is when the server's last packet reached the bot, unless it was a refusal.
func (w *Watchdog) LastServed() (at time.Duration, ok bool) { return w.served, w.served > 0 }

// Heard gives the timing of the packets that reached the bot while it played, once it has stopped.
func (w *Watchdog) Heard() Gaps { return w.heardInPlay }

// Stop says that the bot no longer plays. It measures the gaps that are open, and judges the life.
func (w *Watchdog) Stop(now time.Duration) {
	if w.owner == nil {
		return
	}
	if !w.Unlinked {
		w.measureOpen(&w.heard, metric.DownlinkGap, now)
		for d := range w.sides {
			w.measureOpen(&w.sides[d].gaps, gapMetrics[d], now)
			w.sides[d].stop(now)
			for _, talk := range w.channels.apart {
				talk.conversation[d].stop(now)
			}
		}
		if w.apart != nil {
			for _, c := range w.apart.all {
				c.end(now, hangMin)
			}
		}
		w.conclude(now)
	}
	w.owner, w.heardInPlay = nil, w.heard
}
