package transport

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"sync"

	"github.com/pion/transport/v3/vnet"
)

// A SharedVNet is a vnet with a host for a server that opens its own sockets.
// Its stations' sockets take what the router sends their way from a filter on
// it, so that they need no goroutine each although anybody may write to them.
type SharedVNet struct {
	// Server is the server's host, on which ServerAddr is free.
	Server     *vnet.Net
	ServerAddr netip.AddrPort

	clock Clock
	lan   lan

	mu       sync.RWMutex
	byPort   map[uint16]*sharedSocket
	lastPort uint16
}

// NewSharedVNet starts the router, which runs until Close.
func NewSharedVNet(clock Clock) (*SharedVNet, error) {
	l, err := newLAN()
	if err != nil {
		return nil, err
	}
	n := &SharedVNet{
		Server: l.server, ServerAddr: netip.AddrPortFrom(vnetServerIP, serverPort),
		clock: clock, lan: l, byPort: map[uint16]*sharedSocket{},
	}
	l.router.AddChunkFilter(n.take)
	return n, nil
}

// Close stops the router.
func (n *SharedVNet) Close() error { return n.lan.router.Stop() }

// Immediate is false.
func (*SharedVNet) Immediate() bool { return false }

// take reports whether the router should still deliver the chunk.
func (n *SharedVNet) take(chunk vnet.Chunk) bool {
	to := Unmapped(chunk.DestinationAddr().(*net.UDPAddr).AddrPort())
	if to.Addr() != vnetClientsIP {
		return true
	}
	n.mu.RLock()
	socket := n.byPort[to.Port()]
	n.mu.RUnlock()
	if socket != nil {
		socket.put(socket.server, chunk.UserData())
	}
	return false
}

// NewStation returns a station that can only dial.
func (n *SharedVNet) NewStation() (Station, error) {
	return &sharedStation{newArrivals(n.clock), n}, nil
}

type sharedStation struct {
	*arrivals
	network *SharedVNet
}

type sharedSocket struct {
	recipient
	network *SharedVNet
	server  netip.AddrPort
	conn    net.PacketConn
	peer    *net.UDPAddr
}

func (*sharedStation) Listen(netip.AddrPort, Receiver) (Socket, error) {
	return nil, errors.New("the server of a shared vnet opens its own sockets")
}

func (s *sharedStation) Dial(_ netip.Addr, server netip.AddrPort, r Receiver) (_ Socket, err error) {
	n := s.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.byPort) > math.MaxUint16-firstClientPort {
		return nil, fmt.Errorf("%w: one server on vnet has ports for %d bots", ErrNoPort, len(n.byPort))
	}
	// Ports go round, so that a new life is a new player to the server.
	for n.lastPort++; n.lastPort < firstClientPort || n.byPort[n.lastPort] != nil; {
		n.lastPort++
	}
	socket := &sharedSocket{recipient: recipient{arrivals: s.arrivals, receiver: r}, network: n, server: server, peer: net.UDPAddrFromAddrPort(server)}
	if socket.conn, err = openVNetSocket(n.lan.clients, vnetClientsIP, n.lastPort); err != nil {
		return nil, err
	}
	n.byPort[n.lastPort] = socket
	return socket, nil
}

// Close leaves the sockets to the network, since they hold nothing of the system's.
func (*sharedStation) Close() error { return nil }

func (s *sharedSocket) Send(_ netip.AddrPort, packet []byte) {
	s.arrivals.totals.Sent++
	if _, err := s.conn.WriteTo(packet, s.peer); err != nil {
		s.lose(s.arrivals.clock(), 1)
	}
}

func (*sharedSocket) Refused() bool { return false }

func (s *sharedSocket) Addr() netip.AddrPort {
	return Unmapped(s.conn.LocalAddr().(*net.UDPAddr).AddrPort())
}

func (s *sharedSocket) Close() error {
	if s.closed {
		return nil
	}
	n := s.network
	n.mu.Lock()
	defer n.mu.Unlock()
	s.closed = true
	delete(n.byPort, s.Addr().Port())
	return s.conn.Close()
}
