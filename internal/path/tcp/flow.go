package tcp

import (
	"bytes"
	"errors"
	"io"
	"math"
	"time"
)

const (
	// BufferBytes bounds what a flow holds: all that is not yet both acknowledged
	// and read. So it carries no more than this in a round trip.
	BufferBytes = 256 << 10
	// writesMax bounds the writes in a flow: over two minutes' worth at 60 Hz.
	writesMax = 8192
	// keptBytes is the largest buffer that a flow keeps while it is empty.
	keptBytes = 4 << 10

	nowhere = math.MaxInt64
)

// ErrReset is how a flow ends when its writer has reset the connection.
var ErrReset = errors.New("connection reset")

// A Flow is one direction of a connection, from its writer to its reader.
//
// Places in it are sequence numbers. The SYN is at 0, and the bytes follow. A FIN
// and then a reset may end it, and each takes a place of its own.
type Flow struct {
	conn      *Conn
	direction Direction
	opposite  *Flow

	// read <= arrived <= sent <= written, and each is the first place that is not.
	read, arrived, sent, written int64
	finAt, resetAt               int64
	// data has the bytes from read on.
	data bytes.Buffer
	// writes lists those that have not wholly arrived.
	writes fifo[write]

	sender
	receiver
}

type write struct {
	end   int64
	bytes int
	at    time.Duration
}

func (f *Flow) init(c *Conn, direction Direction, opposite *Flow) {
	*f = Flow{
		conn: c, direction: direction, opposite: opposite, read: 1, written: 1, finAt: nowhere, resetAt: nowhere,
		sender: newSender(), receiver: receiver{ackAt: never},
	}
}

func (f *Flow) now() time.Duration { return f.conn.link.now }

// dataEnd is the place after the last byte that has been written.
func (f *Flow) dataEnd() int64 { return min(f.written, f.finAt, f.resetAt) }

// Room is how many bytes Write would take.
func (f *Flow) Room() int {
	if f.dataEnd() < f.written || f.writes.len() == writesMax {
		return 0
	}
	return BufferBytes - int(f.written-min(f.read, max(f.acked, 1)))
}

// Write takes as much of p as there is room for, and returns how much that was.
func (f *Flow) Write(now time.Duration, p []byte) int {
	f.conn.link.Advance(now)
	n := min(len(p), f.Room())
	if n > 0 {
		f.noteWrite()
		f.data.Write(p[:n])
		f.writes.push(write{end: f.written + int64(n), bytes: n, at: f.now()})
		f.extend(n)
	}
	return n
}

// CloseWrite ends the flow after what has been written. The opposite one goes on.
func (f *Flow) CloseWrite(now time.Duration) { f.end(now, &f.finAt) }

// Reset tells the reader, after what has been written, that the connection is gone.
func (f *Flow) Reset(now time.Duration) { f.end(now, &f.resetAt) }

func (f *Flow) end(now time.Duration, place *int64) {
	f.conn.link.Advance(now)
	if *place == nowhere && f.resetAt == nowhere {
		*place = f.written
		f.extend(1)
	}
}

func (f *Flow) extend(places int) {
	f.written += int64(places)
	if !f.conn.closed {
		f.sendAll()
	}
}

// Peek returns the bytes that have arrived and are yet to be discarded, which
// are valid until the next Write or Discard. If the flow ends after them, the
// error is io.EOF or ErrReset. The first may later turn into the second.
func (f *Flow) Peek() ([]byte, error) {
	data := f.data.Bytes()[:max(min(f.arrived, f.dataEnd())-f.read, 0)]
	switch {
	case f.arrived > f.resetAt:
		return data, ErrReset
	case f.arrived > f.finAt:
		return data, io.EOF
	}
	return data, nil
}

// Waiting yields when each write was made that has yet to arrive.
func (f *Flow) Waiting(yield func(time.Duration) bool) {
	for _, w := range f.writes.all() {
		if !yield(w.at) {
			return
		}
	}
}

// Discard says that the reader has taken the first n bytes of what Peek returned.
func (f *Flow) Discard(n int) {
	f.read += int64(n)
	f.data.Next(n)
	if f.data.Len() == 0 && f.data.Cap() > keptBytes {
		f.data = bytes.Buffer{}
	}
}
