package script

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"
)

// A tlsConn has crypto/tls, which can only block for bytes, read on a goroutine. That
// and the bot's take turns, never running together, so the bot is still a core.
type tlsConn struct {
	above handler
	below conn
	tls   *tls.Conn
	// resume starts the reader's turn, and parked ends it.
	resume, parked chan struct{}

	// unread is from below, and plain is for above. unsent waits for the handshake.
	unread, plain, unsent bytes.Buffer
	isOpen, isClosed      bool
	// err is why the reader has ended, or nil until it has.
	err error
}

func dialTLS(host string, above handler, dial func(handler) conn) *tlsConn {
	t := &tlsConn{above: above, resume: make(chan struct{}), parked: make(chan struct{})}
	t.below = dial(t)
	t.tls = tls.Client(tlsWire{t: t}, &tls.Config{ServerName: host})
	go t.read()
	<-t.parked
	return t
}

func (t *tlsConn) read() {
	defer close(t.parked)
	if t.err = t.tls.Handshake(); t.err != nil {
		return
	}
	t.isOpen = true
	_, _ = t.unsent.WriteTo(t.tls) // The wire takes everything.
	// Its buffer is not plain's own, which is emptied while a Read is parked.
	for buffer := make([]byte, 4096); t.err == nil; {
		var n int
		n, t.err = t.tls.Read(buffer)
		t.plain.Write(buffer[:n])
	}
}

func (t *tlsConn) takeTurn() {
	if t.err == nil {
		t.resume <- struct{}{}
		<-t.parked
	}
}

func (t *tlsConn) send(data []byte, _ bool) {
	if t.isOpen {
		_, _ = t.tls.Write(data) // The reader tells of a connection that has broken.
	} else {
		t.unsent.Write(data)
	}
}

func (t *tlsConn) close() {
	if t.isOpen {
		_ = t.tls.CloseWrite() // It is only a courtesy.
	}
	t.isClosed = true
	t.takeTurn()
	t.below.close()
}

func (*tlsConn) opened() {}

func (t *tlsConn) closed(reason string) { t.above.closed(reason) }

func (t *tlsConn) received(data []byte, _ bool) {
	t.unread.Write(data)
	t.takeTurn()
	if t.plain.Len() > 0 {
		t.above.received(bytes.Clone(t.plain.Next(t.plain.Len())), false)
	}
	if t.err != nil && !t.isClosed && !errors.Is(t.err, io.EOF) {
		t.above.closed(t.err.Error())
	}
}

// A tlsWire is the connection below, as crypto/tls needs it. That calls no other method of net.Conn here.
type tlsWire struct {
	net.Conn
	t *tlsConn
}

func (w tlsWire) Read(p []byte) (int, error) {
	for w.t.unread.Len() == 0 && !w.t.isClosed {
		w.t.parked <- struct{}{}
		<-w.t.resume
	}
	return w.t.unread.Read(p)
}

func (w tlsWire) Write(p []byte) (int, error) {
	w.t.below.send(p, false)
	return len(p), nil
}

func (tlsWire) SetWriteDeadline(time.Time) error { return nil }
