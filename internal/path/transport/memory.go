package transport

import (
	"fmt"
	"math"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/inbox"
	"github.com/loadbot-project/loadbot/internal/base/prefetch"
)

const (
	serverPort      = 7000
	firstClientPort = 1024
	// serversMax keeps the servers in 10.0.0.0/9, and leaves 10.128.0.0/9 to their clients.
	serversMax = 1<<23 - 1
	// burstMax datagrams are in vnet at once. Past 1,024 at one socket, it would drop them without a word.
	burstMax = 256
)

// Direct returns a network that passes datagrams in memory. Between sockets
// of one station, a datagram is received before Send returns.
func Direct(clock Clock) Network {
	return &memoryNetwork{clock: clock, servers: map[netip.AddrPort]*memorySocket{}}
}

// VNet returns a network that carries every datagram through two sockets and
// a router of pion's vnet. A datagram crosses within the Poll that delivers it,
// so a virtual clock can drive the network deterministically.
func VNet(clock Clock) Network {
	return &memoryNetwork{clock: clock, servers: map[netip.AddrPort]*memorySocket{}, overVNet: true}
}

// A memoryNetwork is a network within the process. A sender leaves each datagram
// with the receiving station, so no socket needs a goroutine.
type memoryNetwork struct {
	clock    Clock
	overVNet bool

	mu      sync.Mutex // held while a socket is opened
	servers map[netip.AddrPort]*memorySocket
	opened  int // servers, closed ones included
}

func (n *memoryNetwork) NewStation() (_ Station, err error) {
	s := &memoryStation{network: n, inbox: inbox.Inbox[*memorySocket]{Limit: inboxBytesMax}}
	if n.overVNet {
		if s.vnet, err = newCrossing(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (n *memoryNetwork) Immediate() bool { return !n.overVNet }

type memoryStation struct {
	network *memoryNetwork
	inbox   inbox.Inbox[*memorySocket]
	sockets []*memorySocket
	totals  Totals

	vnet  *crossing // nil on a direct network
	burst []datagram
}

type datagram struct {
	to      *memorySocket
	sent    time.Duration
	from    netip.AddrPort
	payload []byte
}

type memorySocket struct {
	station  *memoryStation
	receiver Receiver
	addr     netip.AddrPort
	closed   atomic.Bool

	server  *memorySocket                   // of a client
	clients atomic.Pointer[[]*memorySocket] // of a server, in the order of their ports
}

func (s *memoryStation) Listen(_ netip.AddrPort, r Receiver) (Socket, error) {
	n := s.network
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.opened == serversMax {
		return nil, fmt.Errorf("a network in memory has addresses for %d servers", serversMax)
	}
	n.opened++
	ip := netip.AddrFrom4([4]byte{10, byte(n.opened >> 16), byte(n.opened >> 8), byte(n.opened)})
	socket := &memorySocket{station: s, receiver: r, addr: netip.AddrPortFrom(ip, serverPort)}
	socket.clients.Store(new([]*memorySocket))
	n.servers[socket.addr] = socket
	s.sockets = append(s.sockets, socket)
	return socket, nil
}

// clientsIP is the address that a server's clients share.
func clientsIP(server netip.Addr) netip.Addr {
	ip := server.As4()
	ip[1] |= 0x80
	return netip.AddrFrom4(ip)
}

func (s *memoryStation) Dial(_ netip.Addr, to netip.AddrPort, r Receiver) (Socket, error) {
	n := s.network
	n.mu.Lock()
	defer n.mu.Unlock()
	server := n.servers[to]
	if server == nil {
		return nil, fmt.Errorf("no server of this network has the address %s", to)
	}
	clients := *server.clients.Load()
	port := firstClientPort + len(clients)
	if port > math.MaxUint16 {
		return nil, fmt.Errorf("a server in memory has ports for %d clients", len(clients))
	}
	addr := netip.AddrPortFrom(clientsIP(to.Addr()), uint16(port))
	socket := &memorySocket{station: s, receiver: r, addr: addr, server: server}
	clients = append(clients, socket)
	server.clients.Store(&clients)
	s.sockets = append(s.sockets, socket)
	return socket, nil
}

func (s *memoryStation) Poll() {
	if s.vnet == nil {
		s.inbox.Drain(s.deliver)
		return
	}
	s.inbox.Drain(s.write)
	s.readBurst()
}

func (s *memoryStation) deliver(to *memorySocket, sent time.Duration, from netip.AddrPort, packet []byte) {
	if to.closed.Load() {
		s.totals.Lost++
		return
	}
	s.totals.Received++
	to.receiver.Receive(sent, from, packet)
}

// write starts a datagram on its way over vnet. Written as they were sent, each
// would wake the router anew, and a server's tick would wait for the router's lock.
func (s *memoryStation) write(to *memorySocket, sent time.Duration, from netip.AddrPort, packet []byte) {
	prefetch.Value(to)
	if s.vnet.write(packet) != nil {
		to.lose(sent)
		return
	}
	s.burst = append(s.burst, datagram{to, sent, from, packet})
	if len(s.burst) == burstMax {
		s.readBurst()
	}
}

// readBurst delivers those that have been written, which come in the same order.
func (s *memoryStation) readBurst() {
	for _, d := range s.burst {
		if packet, err := s.vnet.read(d.payload); err != nil {
			d.to.lose(d.sent)
		} else {
			s.deliver(d.to, d.sent, d.from, packet)
		}
	}
	s.burst = s.burst[:0]
}

func (s *memoryStation) Totals() Totals { return s.totals }

func (s *memoryStation) Close() error {
	for _, socket := range s.sockets {
		socket.closed.Store(true)
	}
	s.sockets = nil
	if vnet := s.vnet; vnet != nil {
		s.vnet = nil
		return vnet.close()
	}
	return nil
}

func (s *memorySocket) Send(to netip.AddrPort, packet []byte) {
	station := s.station
	now := station.network.clock()
	station.totals.Sent++
	peer := s.peer(to)
	switch {
	case peer == nil || peer.closed.Load() || s.closed.Load():
		s.lose(now)
	case peer.station == station && station.vnet == nil:
		station.totals.Received++
		peer.receiver.Receive(now, s.addr, packet)
	case !peer.station.inbox.Put(peer, now, s.addr, packet):
		s.lose(now)
	}
}

func (s *memorySocket) peer(to netip.AddrPort) *memorySocket {
	if s.server != nil {
		return s.server
	}
	clients := *s.clients.Load()
	if i := int(to.Port()) - firstClientPort; i >= 0 && i < len(clients) && clients[i].addr == to {
		return clients[i]
	}
	return nil
}

func (s *memorySocket) lose(at time.Duration) {
	s.station.totals.Lost++
	s.receiver.Lost(at, 1)
}

func (s *memorySocket) Refused() bool { return s.server != nil && s.server.closed.Load() }

func (s *memorySocket) Addr() netip.AddrPort { return s.addr }

func (s *memorySocket) Close() error {
	s.closed.Store(true)
	return nil
}
