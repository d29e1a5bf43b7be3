//go:build !linux

package transport

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

// acceptRetry is the wait after a listener has failed, as it does for want of files.
const acceptRetry = 10 * time.Millisecond

// A systemPoller has nothing to poll here, where goroutines serve all sockets.
type systemPoller struct{}

func (systemPoller) poll() bool { return false }
func (systemPoller) close()     {}

// Accept hands a listener's connections to accept, from Poll, until stop closes the listener.
func (p *Poller) Accept(listener *net.TCPListener, accept Acceptor) (stop func(), err error) {
	stopped := false
	p.goroutines.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err != nil {
				p.Post(func() { accept(nil, netip.AddrPort{}, err) })
				time.Sleep(acceptRetry)
				continue
			}
			stream := p.Adopt(conn)
			p.Post(func() {
				if stopped {
					stream.Close(true)
				} else {
					accept(stream, addrPort(conn.RemoteAddr()), nil)
				}
			})
		}
	})
	return func() {
		stopped = true
		listener.Close()
	}, nil
}

// DialTCP begins to connect to a server, from a local address if that is valid.
func (p *Poller) DialTCP(server netip.AddrPort, source netip.Addr) Stream {
	return p.Dial(func(ctx context.Context) (net.Conn, error) {
		return new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPortFrom(source, 0), server)
	})
}
