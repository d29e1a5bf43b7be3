package transport

import (
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
)

// datagramMax is the largest payload that UDP can carry.
const datagramMax = 65535

// ErrNoPort is in the error of a Dial for which the machine has no port left.
var ErrNoPort = errors.New("no local port is free")

// Loopback is any free port of 127.0.0.1.
var Loopback = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), 0)

// UDP returns the machine's own network, with IPv4 and IPv6.
func UDP(clock Clock) Network { return udpNetwork{clock: clock} }

// Scheduled is UDP for programs on the virtual clock, which stands still while
// they send. So arrivals are stamped when they are polled, and not by the kernel.
func Scheduled(clock Clock) Network { return udpNetwork{clock: clock, scheduled: true} }

type udpNetwork struct {
	clock     Clock
	scheduled bool
}

func (udpNetwork) Immediate() bool { return false }

// Unmapped gives an IPv4 peer of a dual-stack socket as IPv4.
func Unmapped(addr netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(addr.Addr().Unmap(), addr.Port())
}

// IsRefusal reports whether err says that nothing listens at an address.
func IsRefusal(err error) bool { return errors.Is(err, errRefused) }

// dialUDP opens a client's socket, whose reads fail when nothing listens at server.
// The system chooses its address if source is zero.
func dialUDP(source netip.Addr, server netip.AddrPort) (*net.UDPConn, error) {
	conn, err := net.DialUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(source, 0)), net.UDPAddrFromAddrPort(server))
	if err != nil {
		return nil, err
	}
	if err := reportRefusals(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// A portableStation serves UDP sockets on any system, with a goroutine for
// each that stamps its datagrams and leaves them for Poll.
type portableStation struct {
	*arrivals
	sockets map[*portableSocket]struct{}
	readers sync.WaitGroup
}

type portableSocket struct {
	recipient
	station  *portableStation
	conn     *net.UDPConn
	isClient bool
	refused  atomic.Bool
}

func newPortableStation(clock Clock) *portableStation {
	return &portableStation{arrivals: newArrivals(clock), sockets: map[*portableSocket]struct{}{}}
}

func (s *portableStation) Listen(at netip.AddrPort, r Receiver) (Socket, error) {
	conn, _, err := ListenUDP(at.String())
	if err != nil {
		return nil, err
	}
	return s.adopt(&portableSocket{conn: conn}, r), nil
}

func (s *portableStation) Dial(source netip.Addr, server netip.AddrPort, r Receiver) (Socket, error) {
	conn, err := dialUDP(source, server)
	if err != nil {
		return nil, err
	}
	return s.adopt(&portableSocket{conn: conn, isClient: true}, r), nil
}

func (s *portableStation) adopt(socket *portableSocket, r Receiver) Socket {
	socket.station, socket.arrivals, socket.receiver = s, s.arrivals, r
	s.sockets[socket] = struct{}{}
	s.readers.Go(socket.read)
	return socket
}

func (s *portableStation) Close() error {
	var errs []error
	for socket := range s.sockets {
		errs = append(errs, socket.Close())
	}
	s.readers.Wait()
	return errors.Join(errs...)
}

func (s *portableSocket) read() {
	buffer := make([]byte, datagramMax)
	for {
		n, from, err := s.conn.ReadFromUDPAddrPort(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // the echo of an earlier datagram that went nowhere
			s.refused.Store(IsRefusal(err))
		default:
			s.put(Unmapped(from), buffer[:n])
		}
	}
}

func (s *portableSocket) Send(to netip.AddrPort, packet []byte) {
	s.station.totals.Sent++
	var err error
	if s.isClient {
		_, err = s.conn.Write(packet)
	} else {
		_, err = s.conn.WriteToUDPAddrPort(packet, to)
	}
	if IsRefusal(err) {
		s.refused.Store(true)
	} else if err != nil {
		s.lose(s.station.clock(), 1)
	}
}

func (s *portableSocket) Refused() bool { return s.refused.Load() }

func (s *portableSocket) Addr() netip.AddrPort {
	return Unmapped(s.conn.LocalAddr().(*net.UDPAddr).AddrPort())
}

func (s *portableSocket) Close() error {
	if s.closed {
		return nil
	}
	s.closed = true
	delete(s.station.sockets, s)
	return s.conn.Close()
}
