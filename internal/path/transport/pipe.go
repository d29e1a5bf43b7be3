package transport

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// Pipe returns the two ends of a connection in memory, which works in a synctest
// bubble too. Unlike a net.Pipe, it has addresses, half-closes and resets.
func Pipe(client, server netip.AddrPort) (clientEnd, serverEnd net.Conn) {
	c := &pipeEnd{local: net.TCPAddrFromAddrPort(client)}
	s := &pipeEnd{local: net.TCPAddrFromAddrPort(server), peer: c}
	c.peer = s
	c.in, s.out = net.Pipe()
	s.in, c.out = net.Pipe()
	return c, s
}

type pipeEnd struct {
	in, out net.Conn
	local   net.Addr
	peer    *pipeEnd
	// resets says that Close resets the connection.
	resets, closed atomic.Bool
}

func (e *pipeEnd) Read(p []byte) (int, error) {
	n, err := e.in.Read(p)
	if errors.Is(err, io.EOF) && !e.peer.resets.Load() {
		return n, err
	}
	return n, e.explain("read", err)
}

func (e *pipeEnd) Write(p []byte) (int, error) {
	n, err := e.out.Write(p)
	return n, e.explain("write", err)
}

// explain gives the error that a socket would.
func (e *pipeEnd) explain(op string, err error) error {
	switch {
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrClosedPipe):
		return err
	case e.closed.Load():
		err = net.ErrClosed
	default:
		err = syscall.ECONNRESET
	}
	return &net.OpError{Op: op, Net: "tcp", Source: e.local, Addr: e.peer.local, Err: err}
}

func (e *pipeEnd) Close() error {
	e.closed.Store(true)
	return errors.Join(e.in.Close(), e.out.Close())
}

func (e *pipeEnd) CloseWrite() error { return e.out.Close() }

func (e *pipeEnd) SetLinger(seconds int) error {
	e.resets.Store(seconds == 0)
	return nil
}

func (e *pipeEnd) LocalAddr() net.Addr  { return e.local }
func (e *pipeEnd) RemoteAddr() net.Addr { return e.peer.local }

func (e *pipeEnd) SetDeadline(t time.Time) error {
	return errors.Join(e.SetReadDeadline(t), e.SetWriteDeadline(t))
}

func (e *pipeEnd) SetReadDeadline(t time.Time) error { return e.deadlineError(e.in.SetReadDeadline(t)) }
func (e *pipeEnd) SetWriteDeadline(t time.Time) error {
	return e.deadlineError(e.out.SetWriteDeadline(t))
}

// deadlineError passes over the peer's being gone, which a socket does not mind either.
func (e *pipeEnd) deadlineError(err error) error {
	if !e.closed.Load() {
		return nil
	}
	return e.explain("set", err)
}

// A PipeListener is a net.Listener in memory.
type PipeListener struct {
	addr    netip.AddrPort
	conns   chan net.Conn
	closed  chan struct{}
	close   func()
	clients atomic.Uint32
}

// ListenPipe returns a listener that claims an address, and takes none of the system's.
func ListenPipe(addr netip.AddrPort) *PipeListener {
	l := &PipeListener{addr: addr, conns: make(chan net.Conn), closed: make(chan struct{})}
	l.close = sync.OnceFunc(func() { close(l.closed) })
	return l
}

// Dial is the listener's Dialer. Each connection comes from an address of its own.
func (l *PipeListener) Dial(ctx context.Context) (net.Conn, error) {
	const port = 49152
	n := l.clients.Add(1)
	client, server := Pipe(netip.AddrPortFrom(netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}), port), l.addr)
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, errRefused
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Accept waits for a Dial.
func (l *PipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close refuses all later connections.
func (l *PipeListener) Close() error {
	l.close()
	return nil
}

// Addr is the address that the listener claims.
func (l *PipeListener) Addr() net.Addr { return net.TCPAddrFromAddrPort(l.addr) }
