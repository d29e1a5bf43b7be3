// Package redirect puts every socket of a client on its link.
//
// A preloaded library, whose source is in preload, looks each destination up in a
// Table that the client shares with loadbot. For one that is not there it sends a
// Request, and waits until loadbot has added a route.
package redirect

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"
)

// These mirror preload/table.h, which explains them.
const (
	// RoutesMax is the room in a table.
	RoutesMax = 512
	localMax  = 32
)

// A Protocol is UDP or TCP.
type Protocol uint8

// The protocols.
const (
	UDP Protocol = iota
	TCP
)

func (p Protocol) String() string { return [...]string{"UDP", "TCP"}[p] }

// A Way is how traffic reaches a destination.
type Way uint8

// The ways. Own is for a socket of the client itself.
const (
	Linked Way = iota
	Direct
	Own
)

type address struct {
	IP          [16]byte
	Scope, Port uint32
}

type route struct {
	far      address
	protocol Protocol
	way      Way
	nearPort uint16
}

type shared struct {
	routeCount, closed      atomic.Uint32
	requestPort, localCount uint32
	token                   [16]byte
	server                  address
	local                   [localMax][16]byte
	routes                  [RoutesMax]route
	bound                   [2][1 << 16 / 32]atomic.Uint32
}

type request struct {
	Token    [16]byte
	To       address
	Protocol uint32
	Name     [256]byte
}

func toAddress(at netip.AddrPort) address {
	scope, _ := strconv.ParseUint(at.Addr().Zone(), 10, 32) // 0 for none
	return address{at.Addr().As16(), uint32(scope), uint32(at.Port())}
}

func (a address) addrPort() netip.AddrPort {
	ip := netip.AddrFrom16(a.IP).Unmap()
	if a.Scope != 0 {
		ip = ip.WithZone(strconv.FormatUint(uint64(a.Scope), 10))
	}
	return netip.AddrPortFrom(ip, uint16(a.Port))
}

// A Destination is where a client sends.
type Destination struct {
	Protocol Protocol
	Addr     netip.AddrPort
}

func (d Destination) String() string { return d.Addr.String() + " over " + d.Protocol.String() }

// A Request asks for the route to a destination or, with a Name, tells that the name stands for its host.
type Request struct {
	Destination
	Name string
}

// A Table holds the routes of one client. Only HasBound may be called from other goroutines.
type Table struct {
	memory mapping
	// mu keeps Close from unmapping shared under HasBound.
	mu     sync.Mutex
	shared *shared
	// routed is our own list, since the client could write anything in the other.
	routed map[Destination]bool
}

// NewTable makes one whose requests go to a port of 127.0.0.1. The server may be zero.
func NewTable(requestPort uint16, server netip.AddrPort) (*Table, error) {
	memory, err := newMapping(int(unsafe.Sizeof(shared{})))
	if err != nil {
		return nil, err
	}
	s := (*shared)(unsafe.Pointer(&memory.bytes[0]))
	s.requestPort, s.server = uint32(requestPort), toAddress(server)
	rand.Read(s.token[:])
	for i, ip := range localAddrs()[:min(len(localAddrs()), localMax)] {
		s.local[i] = ip.As16()
		s.localCount++
	}
	return &Table{memory: memory, shared: s, routed: map[Destination]bool{}}, nil
}

// Read reports false for a datagram that is no request of this table's client.
func (t *Table) Read(packet []byte) (_ Request, ok bool) {
	var r request
	if _, err := binary.Decode(packet, binary.NativeEndian, &r); err != nil || r.Token != t.shared.token || r.Protocol > uint32(TCP) {
		return Request{}, false
	}
	name, _, _ := bytes.Cut(r.Name[:], []byte{0})
	return Request{Destination{Protocol(r.Protocol), r.To.addrPort()}, string(name)}, true
}

// Has reports whether there is a route to a destination.
func (t *Table) Has(to Destination) bool { return t.routed[to] }

// Full reports whether there is no room for another route.
func (t *Table) Full() bool { return len(t.routed) == RoutesMax }

// Add gives a destination its route, unless it has one or the table is full.
// A Linked route has its near end at a port of loopback, in its own family.
func (t *Table) Add(to Destination, way Way, nearPort uint16) {
	if t.Has(to) || t.Full() {
		return
	}
	t.shared.routes[len(t.routed)] = route{toAddress(to.Addr), to.Protocol, way, nearPort}
	t.routed[to] = true
	t.shared.routeCount.Store(uint32(len(t.routed)))
}

// HasBound reports whether the library has seen the client use a port. It may have been closed since.
func (t *Table) HasBound(protocol Protocol, port uint16) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shared == nil || t.shared.bound[protocol][port/32].Load()>>(port%32)&1 != 0
}

// Refuse has the client fail to reach any destination that has no route yet.
func (t *Table) Refuse() { t.shared.closed.Store(1) }

// Close refuses, and frees the table. HasBound is then true of any port.
func (t *Table) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.Refuse()
	t.memory.close()
	t.shared = nil
}
