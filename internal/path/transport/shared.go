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

	clock     Clock
	routers   routers
	clients   *vnet.Net
	clientsIP netip.Addr

	mu       sync.RWMutex
	byPort   map[uint16]*sharedSocket
	lastPort uint16
}

// NewSharedVNet starts the router, which runs until Close.
func NewSharedVNet(clock Clock) (_ *SharedVNet, err error) {
	// A game's own code sees these addresses, and may dial one on the machine's network
	// by mistake. So they are from the range for documentation (RFC 5737), which no host has.
	const cidr = "203.0.113.0/24"
	server, clients := netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("203.0.113.2")
	n := &SharedVNet{
		ServerAddr: netip.AddrPortFrom(server, serverPort), clock: clock,
		clientsIP: clients, byPort: map[uint16]*sharedSocket{},
	}
	vnetSetup.Lock()
	defer vnetSetup.Unlock()
	if err := n.routers.grow(cidr); err != nil {
		return nil, fmt.Errorf("start a vnet router: %w", err)
	}
	n.routers.all[0].AddChunkFilter(n.take)
	if n.Server, err = n.routers.addHost(server); err == nil {
		n.clients, err = n.routers.addHost(n.clientsIP)
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// Close stops the router.
func (n *SharedVNet) Close() error { return n.routers.stop() }

// Immediate is false.
func (*SharedVNet) Immediate() bool { return false }

// take reports whether the router should still deliver the chunk.
func (n *SharedVNet) take(chunk vnet.Chunk) bool {
	to := Unmapped(chunk.DestinationAddr().(*net.UDPAddr).AddrPort())
	if to.Addr() != n.clientsIP {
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
	vnetSocket
	recipient
	network *SharedVNet
	server  netip.AddrPort
	peer    vnetSocket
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
	socket := &sharedSocket{recipient: recipient{arrivals: s.arrivals, receiver: r}, network: n, server: server, peer: vnetSocket{addr: net.UDPAddrFromAddrPort(server)}}
	if socket.vnetSocket, err = openVNetSocket(n.clients, netip.AddrPortFrom(n.clientsIP, n.lastPort)); err != nil {
		return nil, err
	}
	n.byPort[n.lastPort] = socket
	return socket, nil
}

// Close leaves the sockets to the network, since they hold nothing of the system's.
func (*sharedStation) Close() error { return nil }

func (s *sharedSocket) Send(_ netip.AddrPort, packet []byte) {
	s.arrivals.totals.Sent++
	if s.write(s.peer, packet) != nil {
		s.lose(s.arrivals.clock(), 1)
	}
}

func (*sharedSocket) Refused() bool { return false }

func (s *sharedSocket) Addr() netip.AddrPort { return Unmapped(s.addr.AddrPort()) }

func (s *sharedSocket) Close() error {
	if s.closed {
		return nil
	}
	n := s.network
	n.mu.Lock()
	defer n.mu.Unlock()
	s.closed = true
	delete(n.byPort, s.Addr().Port())
	return s.close()
}
