package transport

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
)

const (
	// connBufferBytes bounds what waits each way between a net.Conn and its poller.
	connBufferBytes = 64 << 10
	// A stream reads into a small buffer, and into a large one while that is filled each time.
	connReadBytes, connBulkBytes = 1 << 10, 32 << 10
	// closeTimeout is how long a peer has to read what was written before a Close.
	closeTimeout = 5 * time.Second
)

// A connStream is a net.Conn, which one goroutine reads and another writes.
type connStream struct {
	poller *Poller
	ready  func()
	cancel context.CancelFunc
	// drained and filled wake the reader and the writer.
	drained, filled chan struct{}

	mu                sync.Mutex
	addr              netip.AddrPort
	in, out           bytes.Buffer
	readErr, writeErr error
	// notified says that a call of ready is posted, and full that a Write fell short.
	notified, full bool
	shut, reset    bool
	// closing is nil until Close.
	closing *time.Timer
}

// Adopt makes a stream of a connection. It may be called from any goroutine, until the poller is closed.
func (p *Poller) Adopt(conn net.Conn) Stream {
	return p.Dial(func(context.Context) (net.Conn, error) { return conn, nil })
}

// Dial begins to open a connection of any kind.
func (p *Poller) Dial(dial Dialer) Stream {
	ctx, cancel := context.WithCancel(p.ctx)
	s := &connStream{poller: p, cancel: cancel, drained: make(chan struct{}, 1), filled: make(chan struct{}, 1)}
	p.goroutines.Go(func() {
		defer cancel()
		conn, err := dial(ctx)
		if err != nil {
			s.change(func() { s.readErr = &DialError{err} })
			return
		}
		s.change(func() { s.addr = addrPort(conn.LocalAddr()) })
		context.AfterFunc(ctx, func() { conn.Close() })
		p.goroutines.Go(func() { s.readFrom(ctx, conn) })
		s.writeTo(ctx, conn)
	})
	return s
}

func addrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	return Unmapped(tcp.AddrPort())
}

// change does something under the lock that the poller must hear of.
func (s *connStream) change(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
	if !s.notified && s.ready != nil {
		s.notified = true
		s.poller.Post(s.ready)
	}
}

func (s *connStream) Notify(ready func()) {
	s.change(func() {
		s.ready = func() {
			s.mu.Lock()
			s.notified = false
			closed := s.closing != nil
			s.mu.Unlock()
			if !closed {
				ready()
			}
		}
	})
}

func await(ctx context.Context, c chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *connStream) readFrom(ctx context.Context, conn net.Conn) {
	small := make([]byte, connReadBytes)
	for buffer := small; ; {
		n, err := conn.Read(buffer)
		var full bool
		s.change(func() {
			s.in.Write(buffer[:n])
			s.readErr, full = err, s.in.Len() >= connBufferBytes
		})
		if err != nil || full && !await(ctx, s.drained) {
			return
		}
		if n < len(buffer) {
			buffer = small
		} else if len(buffer) == connReadBytes {
			buffer = make([]byte, connBulkBytes)
		}
	}
}

func (s *connStream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.in.Len() == 0 {
		return 0, s.readErr
	}
	if s.in.Len() >= connBufferBytes {
		chans.Wake(s.drained)
	}
	defer shrink(&s.in)
	return s.in.Read(p)
}

// shrink keeps a connection small once a burst has passed.
func shrink(b *bytes.Buffer) {
	if b.Len() == 0 && b.Cap() > 2*connReadBytes {
		*b = bytes.Buffer{}
	}
}

func (s *connStream) writeTo(ctx context.Context, conn net.Conn) {
	var batch bytes.Buffer
	for await(ctx, s.filled) {
		s.mu.Lock()
		batch, s.out = s.out, batch
		full, shut, closing, reset := s.full, s.shut, s.closing, s.reset
		s.full, s.shut = false, false
		s.mu.Unlock()

		if _, err := batch.WriteTo(conn); err != nil || full {
			s.change(func() { s.writeErr = err })
			batch.Reset()
		}
		shrink(&batch)
		if c, ok := conn.(interface{ CloseWrite() error }); ok && shut {
			_ = c.CloseWrite() // Read tells if the peer is gone
		}
		if c, ok := conn.(interface{ SetLinger(int) error }); ok && reset {
			_ = c.SetLinger(0)
		}
		if closing != nil {
			closing.Stop()
			return
		}
	}
}

func (s *connStream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeErr != nil {
		return 0, s.writeErr
	}
	n := min(len(p), connBufferBytes-s.out.Len())
	s.full = s.full || n < len(p)
	chans.Wake(s.filled)
	return s.out.Write(p[:n])
}

func (s *connStream) CloseWrite() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shut = true
	chans.Wake(s.filled)
	return true
}

func (s *connStream) Close(reset bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reset, s.closing = reset, time.AfterFunc(closeTimeout, s.cancel)
	chans.Wake(s.filled)
}

func (s *connStream) Addr() netip.AddrPort {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.addr
}
