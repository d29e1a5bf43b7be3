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

// VNet returns a network that carries every datagram through the sockets and
// routers of pion's vnet. A datagram crosses within the Poll that delivers it,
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

func (n *memoryNetwork) NewStation() (Station, error) {
	return &memoryStation{network: n, inbox: inbox.Inbox[route]{Limit: inboxBytesMax}}, nil
}

func (n *memoryNetwork) Immediate() bool { return !n.overVNet }

type memoryStation struct {
	network *memoryNetwork
	inbox   inbox.Inbox[route]
	sockets []*memorySocket
	totals  Totals

	// These are for vnet.
	routers routers
	burst   []datagram
	buffer  []byte
}

type route struct{ from, to *memorySocket }

type datagram struct {
	route
	sent    time.Duration
	payload []byte
}

type memorySocket struct {
	station  *memoryStation
	receiver Receiver
	addr     netip.AddrPort
	closed   atomic.Bool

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

func (s *memoryStation) Poll() {
	if s.network.overVNet {
		s.inbox.Drain(s.gather)
		s.crossVNet()
	} else {
		s.inbox.Drain(s.deliver)
	}
}

func (s *memoryStation) deliver(r route, at time.Duration, from netip.AddrPort, packet []byte) {
	if r.to.closed.Load() {
		s.totals.Lost++
		return
	}
	s.totals.Received++
	r.to.receiver.Receive(at, from, packet)
}

func (s *memoryStation) gather(r route, at time.Duration, _ netip.AddrPort, packet []byte) {
	prefetch.Value(r.from)
	prefetch.Value(r.to)
	s.burst = append(s.burst, datagram{r, at, packet})
	if len(s.burst) == burstMax {
		s.crossVNet()
	}
}

// crossVNet writes the datagrams of the burst one by one, and then reads them. Written
// as they were sent, each would wake its router anew, and a server's tick would wait for the router's lock.
func (s *memoryStation) crossVNet() {
	for _, d := range s.burst {
		d.from.vnet.prefetch()
		d.to.vnet.prefetch()
	}
	written := s.burst[:0]
	for _, d := range s.burst {
		if d.from.vnet.write(d.to.vnet, d.payload) == nil {
			written = append(written, d)
		} else {
			d.to.lose(d.sent)
		}
	}
	for _, d := range written {
		s.readVNet(d)
	}
	s.burst = s.burst[:0]
}

func (s *memoryStation) readVNet(d datagram) {
	if s.buffer == nil {
		s.buffer = make([]byte, datagramMax)
	}
	from, packet, err := d.to.vnet.read(s.buffer)
	if err != nil { // The socket is closed.
		s.totals.Lost++
		return
	}
	s.deliver(d.route, d.sent, from, packet)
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
	case !peer.station.inbox.Put(route{s, peer}, now, s.addr, packet):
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
	if s.closed.Swap(true) {
		return nil
	}
	return s.vnet.close()
}
