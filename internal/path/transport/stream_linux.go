package transport

import (
	"cmp"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// streamBufferBytes is asked for each way. Left alone, the system would let megabytes wait unseen.
const streamBufferBytes = 128 << 10

// A systemPoller keeps its sockets out of the Go runtime's poller, which would
// wake a goroutine for every message. It also sees at once what a program on
// this machine has written, which the virtual clock relies on.
type systemPoller struct {
	epoll    int
	handlers map[int32]func(events uint32) // nil until the first socket
	events   []unix.EpollEvent             // has room for every socket
	// ready counts the events of the latest poll.
	ready int
}

func (p *systemPoller) add(fd int, handler func(events uint32)) (err error) {
	if p.handlers == nil {
		if p.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
			return os.NewSyscallError("epoll_create1", err)
		}
		p.handlers = map[int32]func(uint32){}
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLET, Fd: int32(fd)}
	if err := unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &event); err != nil {
		return os.NewSyscallError("epoll_ctl", err)
	}
	p.handlers[int32(fd)] = handler
	if len(p.events) < len(p.handlers) {
		p.events = append(p.events, unix.EpollEvent{})
	}
	return nil
}

// remove comes before the socket is closed, since a child that is being started may still hold it open.
func (p *systemPoller) remove(fd int) {
	delete(p.handlers, int32(fd))
	_ = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_DEL, fd, nil) // fails only if it was never added
	for i := range p.events[:p.ready] {
		if p.events[i].Fd == int32(fd) {
			p.events[i].Fd = -1 // the number may be another socket's by its turn
		}
	}
}

func (p *systemPoller) poll() bool {
	if len(p.handlers) == 0 {
		return false
	}
	n, _ := unix.EpollWait(p.epoll, p.events, 0) // if interrupted, the next call finds the same
	p.ready = max(n, 0)
	for i := range p.ready {
		if handler := p.handlers[p.events[i].Fd]; handler != nil {
			handler(p.events[i].Events)
		}
	}
	return n > 0
}

func (p *systemPoller) close() {
	if p.handlers != nil {
		unix.Close(p.epoll)
		p.handlers = nil
	}
}

// Accept hands a listener's connections to accept, from Poll, until stop closes the listener.
func (p *Poller) Accept(listener *net.TCPListener, accept Acceptor) (stop func(), err error) {
	l := &epollListener{poller: p, accept: accept}
	raw, err := listener.SyscallConn()
	if err == nil {
		err = raw.Control(func(fd uintptr) { l.fd = int(fd) })
	}
	if err == nil {
		tune(l.fd)
		err = p.system.add(l.fd, func(uint32) { l.acceptAll() })
	}
	if err != nil {
		listener.Close()
		return nil, err
	}
	return func() {
		p.system.remove(l.fd)
		listener.Close()
		l.fd = -1
	}, nil
}

type epollListener struct {
	poller *Poller
	fd     int // -1 once closed
	accept Acceptor
	// retrying says that the next Poll accepts again, since no event will tell of those that wait.
	retrying bool
}

// acceptsMax is for one Poll, so that a flood of connections cannot hold it.
const acceptsMax = 64

func (l *epollListener) acceptAll() {
	for range acceptsMax {
		if l.fd < 0 {
			return
		}
		fd, from, err := unix.Accept4(l.fd, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if err != nil {
			l.accept(nil, netip.AddrPort{}, os.NewSyscallError("accept", err))
			break
		}
		s := &epollStream{poller: &l.poller.system, fd: fd, writable: true}
		if err := s.poller.add(fd, s.handle); err != nil {
			s.Close(true)
			l.accept(nil, netip.AddrPort{}, err)
		} else {
			l.accept(s, Unmapped(fromSockaddr(from)), nil)
		}
	}
	if !l.retrying {
		l.retrying = true
		l.poller.Post(func() {
			l.retrying = false
			l.acceptAll()
		})
	}
}

// DialTCP begins to connect to a server, from a local address if that is valid.
func (p *Poller) DialTCP(server netip.AddrPort, source netip.Addr) Stream {
	s := &epollStream{poller: &p.system, fd: -1, connecting: true}
	if err := s.connect(Unmapped(server), source); err != nil {
		s.err = &DialError{err}
	}
	return s
}

// An epollStream is told of changes only, so it keeps what it knows of its socket.
type epollStream struct {
	poller *systemPoller
	fd     int
	ready  func()
	err    error

	connecting, readable, writable bool
	// ended is what a read returns once all that came before it has been.
	ended error
}

func (s *epollStream) connect(server netip.AddrPort, source netip.Addr) error {
	family, sockaddr, err := toSockaddr(server)
	if err != nil {
		return err
	}
	if s.fd, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0); err != nil {
		return os.NewSyscallError("socket", err)
	}
	tune(s.fd)
	if err := bindSource(s.fd, source); err != nil {
		return os.NewSyscallError("bind", err)
	}
	if err := unix.Connect(s.fd, sockaddr); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		return os.NewSyscallError("connect", err)
	}
	return s.poller.add(s.fd, s.handle)
}

// tune is for a socket that has yet to connect, or a listener, whose connections inherit it.
// Later, BBR would have begun to pace it by a timer for good. Sandboxes may lack these options.
func tune(fd int) {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, streamBufferBytes)
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, streamBufferBytes)
}

func (s *epollStream) handle(events uint32) {
	const failed = unix.EPOLLERR | unix.EPOLLHUP
	if s.connecting && events&failed != 0 {
		if errno, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR); errno != 0 {
			s.err = os.NewSyscallError("connect", unix.Errno(errno))
		}
		if s.err != nil && !errors.Is(s.err, unix.ECONNRESET) && !errors.Is(s.err, unix.EPIPE) {
			s.err = &DialError{s.err}
		}
	}
	s.connecting = false
	s.readable = s.ended == nil && (s.readable || events&(failed|unix.EPOLLIN) != 0)
	s.writable = s.writable || events&(failed|unix.EPOLLOUT) != 0
	s.ready()
}

func (s *epollStream) Notify(ready func()) { s.ready = ready }

// transfer makes a call that is raw, and so hidden from the scheduler, because it never blocks.
func (s *epollStream) transfer(call uintptr, p []byte, flags uintptr) (int, error) {
	n, _, errno := unix.RawSyscall6(call, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), flags, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// Read goes on until nothing is left, since each acknowledgement may let the peer send more. Otherwise
// this machine's delayed acknowledgements, which are no part of the model, would hold bytes back or cut them up.
func (s *epollStream) Read(p []byte) (got int, _ error) {
	for s.readable && got < len(p) {
		n, err := s.transfer(unix.SYS_RECVFROM, p[got:], 0)
		if n > 0 {
			got += n
			_ = unix.SetsockoptInt(s.fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
			continue
		}
		s.readable = false
		if err == nil {
			s.ended = io.EOF
		} else if !errors.Is(err, unix.EAGAIN) {
			s.ended = os.NewSyscallError("read", err)
		}
	}
	if got > 0 {
		return got, nil
	}
	return 0, cmp.Or(s.err, s.ended)
}

func (s *epollStream) Write(p []byte) (int, error) {
	if s.err != nil || !s.writable {
		return 0, s.err
	}
	n, err := s.transfer(unix.SYS_SENDTO, p, unix.MSG_NOSIGNAL)
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		return 0, os.NewSyscallError("write", err)
	}
	s.writable = n == len(p)
	return n, nil
}

func (s *epollStream) CloseWrite() bool {
	if !s.connecting {
		_ = unix.Shutdown(s.fd, unix.SHUT_WR) // Read tells if the peer is gone
	}
	return !s.connecting
}

func (s *epollStream) Close(reset bool) {
	if s.fd < 0 {
		return
	}
	if reset {
		_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
	s.poller.remove(s.fd)
	unix.Close(s.fd)
	s.fd = -1
}

func (s *epollStream) Addr() netip.AddrPort {
	local, _ := unix.Getsockname(s.fd)
	return Unmapped(fromSockaddr(local))
}
