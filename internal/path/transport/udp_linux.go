package transport

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An epollStation keeps its sockets out of the Go runtime's poller, which
// would wake a goroutine for every datagram. The kernel stamps each arrival
// and counts what it drops.
type epollStation struct {
	udpNetwork
	epoll   int
	sockets map[int32]*epollSocket
	ready   []unix.EpollEvent // has room for every socket
	message *message
	totals  Totals
}

type epollSocket struct {
	station  *epollStation
	receiver Receiver
	fd       int // -1 once closed
	addr     netip.AddrPort
	server   netip.AddrPort // of a client
	refused  bool
	dropped  uint32 // the kernel's count, as last reported
}

func (n udpNetwork) NewStation() (Station, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	return &epollStation{udpNetwork: n, epoll: epoll, sockets: map[int32]*epollSocket{}, message: new(message)}, nil
}

func (s *epollStation) Listen(at netip.AddrPort, r Receiver) (Socket, error) {
	return s.open(&epollSocket{station: s, receiver: r}, Unmapped(at), func(fd int, addr unix.Sockaddr) error {
		if err := unix.Bind(fd, addr); err != nil {
			return ListenError(at.String(), err)
		}
		return nil
	})
}

func (s *epollStation) Dial(source netip.Addr, server netip.AddrPort, r Receiver) (Socket, error) {
	server = Unmapped(server)
	return s.open(&epollSocket{station: s, receiver: r, server: server}, server, func(fd int, addr unix.Sockaddr) error {
		err := bindSource(fd, source)
		if err == nil {
			err = unix.Connect(fd, addr)
		}
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EADDRINUSE) {
			return fmt.Errorf("%w: widen the sysctl net.ipv4.ip_local_port_range, give source more addresses, or use more machines", ErrNoPort)
		}
		return os.NewSyscallError("connect", err)
	})
}

func bindSource(fd int, source netip.Addr) error {
	if !source.IsValid() {
		return nil
	}
	_, local, err := toSockaddr(netip.AddrPortFrom(source, 0))
	if err != nil {
		return err
	}
	return unix.Bind(fd, local)
}

func (s *epollStation) open(socket *epollSocket, addr netip.AddrPort, attach func(int, unix.Sockaddr) error) (_ Socket, err error) {
	family, sockaddr, err := toSockaddr(addr)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	defer func() {
		if err != nil {
			unix.Close(fd)
		}
	}()
	// Sandboxes may lack these. Then arrivals are stamped when they are read.
	if !s.scheduled {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMP, 1)
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1)
	reportSendDrops(fd)
	// The usual buffer holds some 200 datagrams, and a join may bring thousands. Only root may pass the system's limit.
	if unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, ServerBufferBytes) != nil {
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, ServerBufferBytes) // a smaller one only loses more, which is counted
	}
	if err := attach(fd, sockaddr); err != nil {
		return nil, err
	}
	local, err := unix.Getsockname(fd)
	if err != nil {
		return nil, os.NewSyscallError("getsockname", err)
	}
	if err := unix.EpollCtl(s.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}); err != nil {
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	socket.fd, socket.addr = fd, fromSockaddr(local)
	s.sockets[int32(fd)] = socket
	if len(s.ready) < len(s.sockets) {
		s.ready = append(s.ready, unix.EpollEvent{})
	}
	return socket, nil
}

// Poll reads one datagram from each ready socket in turn, which spares the
// call that would find a socket empty. It stops at datagrams that came after it
// began, so a flood cannot hold it.
func (s *epollStation) Poll() {
	if len(s.sockets) == 0 {
		return
	}
	began, wall := s.readClocks()
	for backlog := true; backlog; {
		backlog = false
		n, err := unix.EpollWait(s.epoll, s.ready, 0)
		if err != nil {
			return // interrupted; the next poll finds the same datagrams
		}
		for _, event := range s.ready[:n] {
			socket := s.sockets[event.Fd]
			if socket != nil && socket.read(began, wall) {
				backlog = true
			}
			if event.Events&unix.EPOLLERR != 0 && socket != nil {
				clearErrors(socket.fd)
			}
		}
	}
}

// readClocks gives one instant on the station's clock and on the kernel's. A stall
// between the two readings would move every stamp of a poll, so it tries again.
func (s *epollStation) readClocks() (now time.Duration, wall time.Time) {
	for range 3 {
		wall, now = time.Now(), s.clock()
		if time.Since(wall) < 50*time.Microsecond {
			break
		}
	}
	return now, wall
}

// read delivers one datagram, and reports whether it came before the poll
// began, which was at the given time on the station's clock and on the kernel's.
func (s *epollSocket) read(began time.Duration, wall time.Time) bool {
	got, errno := s.station.message.receive(s.fd)
	if errno != 0 {
		s.refused = s.refused || errno == unix.ECONNREFUSED
		return false
	}
	at := began
	if !got.stamp.IsZero() {
		at += got.stamp.Sub(wall)
	}
	if at > began { // also when the wall clock has been set back
		at = min(at, s.station.clock())
	}
	if n := got.dropped - s.dropped; got.dropped != 0 && n != 0 {
		s.dropped = got.dropped
		s.lose(at, int(n))
	}
	s.station.totals.Received++
	s.receiver.Receive(at, got.from, got.payload)
	return at <= began
}

func (s *epollSocket) Send(to netip.AddrPort, packet []byte) {
	s.station.totals.Sent++
	if s.server.IsValid() {
		to = netip.AddrPort{}
	}
	errno := s.station.message.send(s.fd, to, packet)
	if isNews(errno) {
		s.refused = s.refused || errno == unix.ECONNREFUSED
		errno = s.station.message.send(s.fd, to, packet)
	}
	if errno != 0 && !isNews(errno) {
		s.lose(s.station.clock(), 1)
	}
}

// isNews reports whether a send failed only to tell what became of an earlier datagram.
func isNews(errno unix.Errno) bool {
	return errno == unix.ECONNREFUSED || errno == unix.EHOSTUNREACH || errno == unix.ENETUNREACH
}

func (s *epollSocket) lose(at time.Duration, n int) {
	s.station.totals.Lost += int64(n)
	s.receiver.Lost(at, n)
}

func (s *epollSocket) Refused() bool { return s.refused }

func (s *epollSocket) Addr() netip.AddrPort { return s.addr }

func (s *epollSocket) Close() error {
	if s.fd < 0 {
		return nil
	}
	fd := s.fd
	s.fd = -1
	delete(s.station.sockets, int32(fd))
	return os.NewSyscallError("close", unix.Close(fd))
}

func (s *epollStation) Totals() Totals { return s.totals }

func (s *epollStation) Close() error {
	var errs []error
	for _, socket := range s.sockets {
		errs = append(errs, socket.Close())
	}
	if s.epoll >= 0 {
		errs = append(errs, os.NewSyscallError("close", unix.Close(s.epoll)))
		s.epoll = -1
	}
	return errors.Join(errs...)
}
