package transport

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/inbox"
)

const (
	serverPort      = 7000
	firstClientPort = 1024
	// serversMax keeps the servers in 10.0.0.0/9, and leaves 10.128.0.0/9 to their clients.
	serversMax = 1<<23 - 1
	// socketQueueMax is how many datagrams wait at one socket. It is vnet's own
	// limit, past which vnet would drop them without a word.
	socketQueueMax = 1024
)

// Direct returns a network that passes datagrams in memory. Between sockets
// of one station, a datagram is received before Send returns.
func Direct(clock Clock) Network {
	return &memoryNetwork{clock: clock, servers: map[netip.AddrPort]*memorySocket{}}
}

// VNet returns a network that carries every datagram through the sockets and
// routers of pion's vnet. Poll waits for the datagrams that are already on
// their way, so a virtual clock can drive it deterministically.
func VNet(clock Clock) Network {
	return &memoryNetwork{clock: clock, servers: map[netip.AddrPort]*memorySocket{}, overVNet: true}
}

// A memoryNetwork is a network within the process. A sender tells the
// receiving station of each datagram, so no socket needs a goroutine, although
// vnet can only be read by blocking.
type memoryNetwork struct {
	clock    Clock
	overVNet bool

	mu      sync.Mutex // held while a socket is opened
	servers map[netip.AddrPort]*memorySocket
	opened  int // servers, closed ones included
}

func (n *memoryNetwork) NewStation() (Station, error) {
	return &memoryStation{network: n, inbox: inbox.Inbox[*memorySocket]{Limit: inboxBytesMax}}, nil
}

func (n *memoryNetwork) Immediate() bool { return !n.overVNet }

type memoryStation struct {
	network *memoryNetwork
	inbox   inbox.Inbox[*memorySocket]
	sockets []*memorySocket
	routers routers
	buffer  []byte // for reading from vnet
	totals  Totals
}

type memorySocket struct {
	station  *memoryStation
	receiver Receiver
	addr     netip.AddrPort
	closed   atomic.Bool
	queued   atomic.Int32 // datagrams in the station's inbox

	server  *memorySocket                   // of a client
	clients atomic.Pointer[[]*memorySocket] // of a server, in the order of their ports
	vnet    vnetSocket                      // zero on a direct network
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
	if n.overVNet {
		var err error
		if socket.vnet, err = s.routers.listen(socket.addr, clientsIP(ip)); err != nil {
			return nil, err
		}
	}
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
	if n.overVNet {
		var err error
		if socket.vnet, err = server.vnet.addClient(addr); err != nil {
			return nil, err
		}
	}
	clients = append(clients, socket)
	server.clients.Store(&clients)
	s.sockets = append(s.sockets, socket)
	return socket, nil
}

func (s *memoryStation) Poll() { s.inbox.Drain(s.deliver) }

func (s *memoryStation) deliver(socket *memorySocket, at time.Duration, from netip.AddrPort, packet []byte) {
	defer socket.queued.Add(-1)
	if socket.closed.Load() {
		s.totals.Lost++
		return
	}
	if s.network.overVNet {
		if s.buffer == nil {
			s.buffer = make([]byte, datagramMax)
		}
		var err error
		if from, packet, err = socket.vnet.read(s.buffer); err != nil {
			socket.lose(at)
			return
		}
	}
	s.totals.Received++
	socket.receiver.Receive(at, from, packet)
}

func (s *memoryStation) Totals() Totals { return s.totals }

func (s *memoryStation) Close() error {
	var errs []error
	for _, socket := range s.sockets {
		errs = append(errs, socket.Close())
	}
	s.sockets = nil
	return errors.Join(append(errs, s.routers.stop())...)
}

func (s *memorySocket) Send(to netip.AddrPort, packet []byte) {
	station := s.station
	now := station.network.clock()
	station.totals.Sent++
	peer := s.peer(to)
	switch {
	case peer == nil || peer.closed.Load() || s.closed.Load():
		s.lose(now)
	case peer.station == station && !station.network.overVNet:
		station.totals.Received++
		peer.receiver.Receive(now, s.addr, packet)
	case peer.queued.Add(1) > socketQueueMax || !s.enqueue(peer, now, packet):
		peer.queued.Add(-1)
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

// enqueue puts a datagram on its way to a peer. Over vnet, the inbox takes only the news of it.
func (s *memorySocket) enqueue(peer *memorySocket, now time.Duration, packet []byte) bool {
	if s.station.network.overVNet {
		if s.vnet.write(peer.vnet, packet) != nil {
			return false
		}
		packet = nil
	}
	return peer.station.inbox.Put(peer, now, s.addr, packet)
}

func (s *memorySocket) lose(at time.Duration) {
	s.station.totals.Lost++
	s.receiver.Lost(at, 1)
}

func (s *memorySocket) Refused() bool { return s.server != nil && s.server.closed.Load() }

func (s *memorySocket) Addr() netip.AddrPort { return s.addr }

func (s *memorySocket) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	return s.vnet.close()
}
