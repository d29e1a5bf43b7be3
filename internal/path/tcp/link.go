// Package tcp models what TCP makes of a lossy link. No byte is lost, changed
// or reordered: a lost segment comes again, and all behind it wait.
//
// Both ends of each connection are modelled, after Linux with BBR and without
// Nagle's algorithm. Like netem, whose links decide the fate of each segment,
// it has no clock, socket or goroutine, and the same writes meet the same fates.
package tcp

import (
	"math"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/netem"
)

const (
	never time.Duration = math.MaxInt64
	// extraHeaderBytes is how much longer TCP's header, with timestamps, is than
	// UDP's, which a netem.Link adds by itself.
	extraHeaderBytes = 24
	// segmentBytesMax fills a packet of 1,500 bytes, and segmentBytesMin is the least that Linux sends.
	segmentBytesMax = 1448
	segmentBytesMin = 48
	// ackTurnaround is what a host takes to answer. Without it, on a round trip of a
	// whole number of ticks, each acknowledgement would win a race that it really loses.
	ackTurnaround = 100 * time.Microsecond
	// packetsMax bounds the packets in flight on one link. Any more overflow it.
	packetsMax = 16384
)

// Direction is one way along a link.
type Direction uint8

// The directions.
const (
	// Up is from the client to the server.
	Up Direction = iota
	Down
)

// A Transmission is one packet that was offered to a link.
type Transmission struct {
	At        time.Duration
	Direction Direction
	// Bytes is 0 for a packet that only acknowledges.
	Bytes int
	// Again marks a retransmission.
	Again bool
	// Drop is 0 if the packet arrives. A corrupted one fails its checksum, and is netem.Lost.
	Drop netem.Drop
	// Delay is how long one that arrives takes.
	Delay time.Duration
}

// An Observer is told what happens on a link.
type Observer interface {
	Transmitted(Transmission)
	// Delivered says that the last byte of a write has left the link.
	Delivered(direction Direction, bytes int, written, at time.Duration)
}

// A Link carries the connections of one client, which share its weather and its queues.
type Link struct {
	ways     [2]*netem.Link
	observer Observer
	packets  *netem.Queue[packet]
	conns    []*Conn
	// now is the latest time that the link was told. It never goes back.
	now time.Duration
}

// A packet carries a segment of its flow, or none, and acknowledges the opposite flow.
type packet struct {
	flow    *Flow
	segment int64
	sent    time.Duration
	// receipts is how many arrivals of the opposite flow it reports. That stands
	// for the acknowledgement number and the SACK blocks together.
	receipts int64
}

const noSegment = -1

// NewLink lays TCP over a client's two links.
func NewLink(up, down *netem.Link, observer Observer) *Link {
	return &Link{ways: [2]*netem.Link{up, down}, observer: observer, packets: netem.NewQueue[packet](packetsMax)}
}

// A Conn is one connection: a flow of bytes each way.
type Conn struct {
	Up, Down Flow

	link *Link
	tap  Tap // may be nil
	// accepted says that the handshake's last packet has reached the server.
	accepted, timedOut, closed bool
}

// Dial begins a handshake. What is written meanwhile waits for its end.
func (l *Link) Dial(now time.Duration) *Conn { return l.DialTapped(now, nil) }

// DialTapped is Dial for a connection whose packets a tap is shown, unless that is nil.
func (l *Link) DialTapped(now time.Duration, tap Tap) *Conn {
	l.Advance(now)
	c := &Conn{link: l, tap: tap}
	c.Up.init(c, Up, &c.Down)
	c.Down.init(c, Down, &c.Up)
	l.conns = append(l.conns, c)
	c.Up.sendNew(1)
	return c
}

// Accepted reports whether the server's end has been established.
func (c *Conn) Accepted() bool { return c.accepted }

// TimedOut reports whether an end has given up retransmitting. The connection is then closed.
func (c *Conn) TimedOut() bool { return c.timedOut }

// Close forgets the connection, with all that it has yet to deliver.
func (c *Conn) Close() {
	c.closed = true
	c.link.conns = slices.DeleteFunc(c.link.conns, func(other *Conn) bool { return other == c })
}

// Next is when the link next has something to do, or math.MaxInt64.
func (l *Link) Next() time.Duration {
	_, at := l.firstTimer()
	return min(at, l.packets.Next())
}

func (l *Link) firstTimer() (first *Flow, at time.Duration) {
	at = never
	for _, c := range l.conns {
		for _, f := range [...]*Flow{&c.Up, &c.Down} {
			if deadline := f.deadline(); deadline < at {
				first, at = f, deadline
			}
		}
	}
	return first, at
}

// Advance does all that is due by now, each thing at its own time.
func (l *Link) Advance(now time.Duration) {
	for {
		f, at := l.firstTimer()
		if p, ok := l.packets.Pop(min(at, now)); ok {
			l.now = max(l.now, p.Due)
			p.Tag.arrive()
		} else if f != nil && at <= now {
			l.now = max(l.now, at)
			f.expire()
		} else {
			l.now = max(l.now, now)
			return
		}
	}
}

func (p packet) arrive() {
	f, c := p.flow, p.flow.conn
	if c.closed {
		return
	}
	if p.segment != noSegment {
		f.receive(p.segment, p.sent)
	}
	back := f.opposite
	back.acknowledge(p.receipts)
	if f.direction == Up {
		c.accepted = back.established()
		if p.segment == 0 && !c.accepted { // a SYN, which is answered each time that it comes
			back.answerSYN()
		}
	}
	back.sendAll()
	if f.ackAt <= c.link.now {
		back.emit(noSegment, 0, false)
	}
}

// emit offers a packet to the link. A segment that does not fit the MTU goes in
// parts, and later ones are smaller: the sender learns the MTU at no cost.
func (f *Flow) emit(segment int64, bytes int, again bool) {
	l, fate := f.conn.link, netem.Fate{Copies: 2}
	for left := bytes; ; {
		part := min(left, f.segmentBytes)
		next := l.ways[f.direction].Send(l.now, part+extraHeaderBytes)
		if next.Drop == netem.TooBig && part > segmentBytesMin {
			f.segmentBytes = max(part-part/16, segmentBytesMin)
			continue
		}
		if next.Corrupt {
			next = netem.Fate{Drop: netem.Lost}
		}
		fate.Copies, fate.Drop = min(fate.Copies, next.Copies), max(fate.Drop, next.Drop)
		fate.Due = [2]time.Duration{max(fate.Due[0], next.Due[0]), max(fate.Due[1], next.Due[1])}
		left -= part
		if left == 0 {
			break
		}
	}
	if segment == noSegment {
		fate.Due = [2]time.Duration{fate.Due[0] + ackTurnaround, fate.Due[1] + ackTurnaround}
	}
	p := packet{flow: f, segment: segment, sent: l.now, receipts: f.opposite.report()}
	if l.packets.Put(fate, p, nil) == 0 && fate.Drop == 0 {
		fate.Copies, fate.Drop = 0, netem.Overflow
	}
	if f.conn.tap != nil {
		f.tap(segment, bytes, fate)
	}
	l.observer.Transmitted(Transmission{At: l.now, Direction: f.direction, Bytes: bytes, Again: again, Drop: fate.Drop, Delay: fate.Due[0] - l.now})
}
