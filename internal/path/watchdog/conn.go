package watchdog

import (
	"bytes"
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
)

const (
	// A connection carries play once the server has written on it playBeats times, not counting a handshake of TLS.
	playBeats, tlsBeats = 3, 3
	tlsHandshake        = 0x16
	// otherFlowWithin is how lately the server must have sent on another flow for play to be there.
	otherFlowWithin = time.Second
)

// streams is what a life's connections have come to.
type streams struct {
	// newest is the last that was opened.
	newest *Conn
	// datagramAt is when the server's last datagram arrived.
	datagramAt time.Duration
	// lostPlay is when the server closed the connection that carried play, or 0 once the bot has connected again.
	lostPlay   time.Duration
	reconnects int
	// refusal is the status of the last HTTP response, if that was an error. Nothing else has been written since refusedAt.
	refusal   int
	refusedAt time.Duration
	// refused holds the times in which the server answered only with errors of its own, until they are judged.
	refused []blame.Interval
	// wrote is the connection on which the server last wrote.
	wrote *Conn
}

// A Conn is one TCP connection. A packet is a program's write to it.
type Conn struct {
	watchdog *Watchdog
	// apart is of its own life, which it may outlast.
	apart  *connections
	opened time.Duration
	// status is that of the last HTTP response, or 0 if the connection is not, or no longer, one of HTTP.
	status int
	// upgrade says that the client has asked for a WebSocket.
	upgrade bool
	// beats counts the server's, and the last began at beat.
	beats int
	beat  time.Duration
	// unanswered counts the client's writes since the server's last.
	unanswered int
	// These say that the server has written, that it speaks TLS, and that it has closed the connection before an exchange of HTTP was over.
	answered, tls, hungUp bool
	// http says that the client has sent a request, which is the last, and has not asked for a WebSocket.
	http, closed bool
	request      request
	// talk is nil unless the connection is judged apart.
	talk *conversation
	// resumed is when the server last wrote after a noticeable gap.
	resumed time.Duration
}

// Connect takes a connection that the client has opened.
func (w *Watchdog) Connect(at time.Duration) *Conn {
	s := &w.streams
	// A client that has got nothing but a welcome may be the one to give up.
	if last := s.newest; last != nil && last.status == 0 && !last.hungUp && last.beats < playBeats && last.unanswered >= ignoredPrompts && s.wrote == last {
		w.losePlay(last, last.beat)
	}
	if s.lostPlay > 0 && w.owner != nil {
		cause := metric.CauseFirst
		if s.reconnects > 0 {
			cause = metric.CauseRepeated
			w.owner.Stalled(Stall{Span: blame.Span{Party: blame.Server, Interval: blame.Interval{From: s.lostPlay, Until: at}, Text: blame.KeptClosing}})
		}
		w.recorder.CountCause(metric.Reconnects, at, cause, 1)
		s.reconnects++
	}
	if w.apart == nil {
		w.apart = &connections{routes: map[string]*route{}}
	}
	s.newest, s.lostPlay = &Conn{watchdog: w, apart: w.apart, opened: at}, 0
	w.apart.add(s.newest)
	return s.newest
}

// Wrote takes bytes that have entered the link.
func (c *Conn) Wrote(d tcp.Direction, at time.Duration, data []byte) {
	w := c.watchdog
	if !c.hungUp { // Otherwise they will never arrive, through no fault of the link.
		w.links[d].load(at)
	}
	if d == tcp.Up {
		c.upgrade = c.upgrade || asksForUpgrade(data)
		c.http = c.http && !c.upgrade
		if !c.upgrade && (c.http || !c.answered) {
			c.readRequest(at, data)
		}
		c.unanswered++
		c.sent(d, at)
		w.Sent(overTCP, d, at)
		return
	}
	c.readAnswer(at, data)
	c.answerRequest(at)
	c.sent(d, at)
	if c.status < 400 {
		w.endRefusal(at)
		w.streams.refusal, w.streams.wrote = 0, c
		w.Sent(overTCP, d, at)
		return
	}
	w.measure(&w.sides[d].gaps, gapMetrics[d], at)
	if w.streams.refusal == 0 {
		w.streams.refusedAt = at
	}
	w.streams.refusal = c.status
}

// endRefusal counts the time in which the server has answered with errors, however short. A game may poll for what
// is not there yet, so only those count that say that the server is failing or overloaded.
func (w *Watchdog) endRefusal(now time.Duration) {
	s := &w.streams
	if w.owner == nil || s.refusal < 500 && s.refusal != 429 {
		return
	}
	refused := blame.Interval{From: max(s.refusedAt, w.joined), Until: now}
	w.owner.Stalled(Stall{blame.Span{Party: blame.Server, Interval: refused, Text: "the " + w.refusal()}, refused.Length()})
	s.refused = append(s.refused, refused)
	if len(s.refused) >= pausesMax {
		w.judge(now)
	}
}

func asksForUpgrade(request []byte) bool {
	return bytes.HasPrefix(request, []byte("GET ")) && bytes.Contains(bytes.ToLower(request), []byte("\nupgrade: websocket"))
}

func (c *Conn) readAnswer(at time.Duration, data []byte) {
	if !c.answered && len(data) > 0 && data[0] == tlsHandshake {
		c.beats, c.tls = -tlsBeats, true
	}
	if status, ok := statusOf(data); ok && (!c.answered || c.status != 0) {
		c.status = status
		if status == 101 {
			c.status = 0
		} else if status >= 400 && c.upgrade {
			c.upgrade = false
			c.watchdog.losePlay(c, at)
		}
	}
	if at-c.beat > Noticeable {
		c.resumed = at
	}
	if !c.answered || at-c.beat >= beatLength {
		c.beat, c.beats = at, c.beats+1
	}
	c.answered, c.unanswered = true, 0
}

// statusOf reads the start of an HTTP response.
func statusOf(data []byte) (status int, ok bool) {
	const start, end = len("HTTP/1.1 "), len("HTTP/1.1 200")
	if len(data) < end || !bytes.HasPrefix(data, []byte("HTTP/1.")) {
		return 0, false
	}
	status, err := strconv.Atoi(string(data[start:end]))
	return status, err == nil
}

// HungUp says that the server has closed or refused the connection before the client did.
func (c *Conn) HungUp(at time.Duration) {
	c.hungUp = c.status == 0 || c.unanswered > 0
	// Polling and signalling end with the server's answer, in good health. Over TLS, that may be HTTP that is kept alive.
	keptWaiting := !c.tls && at-c.beat > otherFlowWithin
	if c.status == 0 && (c.upgrade || c.unanswered > 0 || c.beats >= playBeats || keptWaiting) {
		c.watchdog.losePlay(c, at)
	}
}

// losePlay takes a connection that is gone, unless play goes on beside it.
func (w *Watchdog) losePlay(c *Conn, at time.Duration) {
	other := w.streams.wrote
	onUDP := w.streams.datagramAt > 0 && at-w.streams.datagramAt < otherFlowWithin
	onOther := other != nil && other != c && other.status == 0 && !other.hungUp && other.beats >= playBeats && at-other.beat < otherFlowWithin
	if onUDP || onOther {
		return
	}
	w.streams.lostPlay = at
	if server := &w.sides[tcp.Down]; server.hungUp == 0 {
		server.hungUp = at
	}
}

// Transmitted takes a segment that was offered to a link.
func (w *Watchdog) Transmitted(t tcp.Transmission) {
	l := &w.links[t.Direction]
	if t.Drop != 0 {
		w.drop(t.Direction, t.At, t.Drop)
		return
	}
	if t.Again && l.why != "" { // What was lost may be no write, as the end of a connection is not, and a side may wait for it all the same.
		if l.why == lostMany && l.drops.Length() == 0 {
			l.why = lostLast
		}
		l.drops.Until = t.At
	}
	w.endDrops(t.Direction)
	l.time(t.Delay)
	if t.Delay > l.quickest+Noticeable/2 {
		l.fault = w.describe(t.Direction, blame.Interval{From: t.At, Until: t.At + t.Delay}, heldBack)
	}
}

// whyHeld names the link that has held up the writes on one. TCP waits for acknowledgements, so it may be the other.
func (w *Watchdog) whyHeld(d tcp.Direction, held blame.Interval) blame.Span {
	for _, e := range [...]tcp.Direction{d, 1 - d} {
		fault := w.links[e].fault
		if _, ok := w.links[e].dropping(); ok || w.links[e].why == outage {
			fault = w.describe(e, held, w.links[e].why)
		}
		if w.streams.newest != nil && fault.Party != "" && fault.Until+w.RoundTrip() >= held.From {
			return blame.Span{Party: fault.Party, Interval: held, Text: fault.Text}
		}
	}
	// TCP stays slow for a while after it has lost its acknowledgements.
	if own, other := &w.links[d], w.links[1-d].fault; w.streams.newest != nil && other.Party != "" && other.Until > max(own.drops.Until, own.fault.Until) {
		return blame.Span{Party: other.Party, Interval: held, Text: other.Text}
	}
	return w.describe(d, held, heldBack)
}

// Arrived takes a write that has left the link, and reports whether it served the bot, which an HTTP error does not.
func (w *Watchdog) Arrived(d tcp.Direction, written, at time.Duration) (served bool) {
	w.delivered(overTCP, d, at)
	served = d == tcp.Down && (w.streams.refusal == 0 || written < w.streams.refusedAt)
	if served {
		w.served = max(at, 1)
	}
	return served
}

// HungUp reports whether the server has closed or refused the newest connection.
func (w *Watchdog) HungUp() bool { return w.streams.newest != nil && w.streams.newest.hungUp }
