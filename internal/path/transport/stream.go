package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"
)

// A Stream is one end of a connection. It never blocks, and belongs to its poller's goroutine.
type Stream interface {
	// Notify names whom Poll calls when a Read or a Write that fell short may get further.
	Notify(ready func())
	// Read returns 0 and no error if nothing has come. Its error is io.EOF after a
	// half-close, and a *DialError if there never was a connection.
	Read(p []byte) (int, error)
	// Write takes as much as there is room for.
	Write(p []byte) (int, error)
	// CloseWrite half-closes, or reports false if it must be asked again when the stream is ready.
	CloseWrite() bool
	// Close lets what has been written go first. With reset, the peer then gets an error.
	Close(reset bool)
	// Addr is the stream's own address, once it has one.
	Addr() netip.AddrPort
}

// A DialError says why a server took no connection.
type DialError struct{ error }

func (e *DialError) Unwrap() error { return e.error }

// Local reports whether this machine lacked a file or a port.
func (e *DialError) Local() bool {
	return errors.Is(e, syscall.EMFILE) || errors.Is(e, syscall.ENFILE) || errors.Is(e, syscall.EADDRNOTAVAIL) || errors.Is(e, errPortInUse)
}

// Refused reports whether the server's machine said that nothing listens there.
func (e *DialError) Refused() bool { return errors.Is(e.error, errRefused) }

// A Dialer opens a connection to one server.
type Dialer func(context.Context) (net.Conn, error)

// An Acceptor takes each connection that comes to a listener, or why there was none to take.
type Acceptor func(stream Stream, from netip.AddrPort, err error)

// A Poller serves many streams from one goroutine. Only Post may be called from others.
type Poller struct {
	system systemPoller
	// ctx ends the goroutines, which serve what the system cannot poll.
	ctx        context.Context
	cancel     context.CancelFunc
	goroutines sync.WaitGroup

	mu     sync.Mutex
	posted []func()
	// running is the other buffer of posted.
	running []func()
}

// NewPoller takes nothing of the system until its first socket.
func NewPoller() *Poller {
	p := new(Poller)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Post has the next Poll call f.
func (p *Poller) Post(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.posted = append(p.posted, f)
}

// Poll serves the streams and listeners that are ready, and reports whether any was.
func (p *Poller) Poll() bool {
	p.mu.Lock()
	p.posted, p.running = p.running[:0], p.posted
	p.mu.Unlock()
	for _, f := range p.running {
		f()
	}
	clear(p.running)
	return p.system.poll() || len(p.running) > 0
}

// Close comes after that of the poller's streams and listeners. It gives up what they had left to write.
func (p *Poller) Close() {
	p.cancel()
	p.goroutines.Wait()
	p.system.close()
}

// ListenTCP opens a socket at HOST:PORT, for Poller.Accept.
func ListenTCP(address string) (*net.TCPListener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, ListenError(address, err)
	}
	return listener.(*net.TCPListener), nil
}
