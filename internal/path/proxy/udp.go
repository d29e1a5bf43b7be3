package proxy

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// roomInPaths bounds what the links of all clients hold at once, as that of so many bots.
const roomInPaths = 16

// A udpCarrier gives each sender a path, as a bot has.
type udpCarrier struct {
	*Proxy
	station   transport.Station
	front     transport.Socket
	paths     path.Bundle
	target    *path.Target
	byAddress map[netip.AddrPort]*udpClient
	byIndex   map[int]*udpClient
	count     Clients
	// missed counts what the system dropped before the proxy could read it.
	missed int64
}

type udpClient struct {
	path       path.Path
	address    netip.AddrPort
	seed       uint64
	lastActive time.Duration
}

// ListenUDP takes datagrams at an address, and returns it with its port.
func (p *Proxy) ListenUDP(at netip.AddrPort) (netip.AddrPort, error) {
	station, err := transport.UDP(p.now).NewStation()
	if err != nil {
		return at, err
	}
	u := &udpCarrier{
		Proxy: p, station: station, paths: path.NewBundle(station, roomInPaths), target: path.At(p.config.Target),
		byAddress: map[netip.AddrPort]*udpClient{}, byIndex: map[int]*udpClient{},
	}
	if u.front, err = station.Listen(at, u); err != nil {
		station.Close()
		return at, err
	}
	p.carriers = append(p.carriers, u)
	return u.front.Addr(), nil
}

func (u *udpCarrier) Receive(at time.Duration, from netip.AddrPort, packet []byte) {
	c := u.byAddress[from]
	if c == nil {
		c = u.join(at, from)
	}
	if c != nil {
		c.lastActive = at
		c.path.Send(at, packet)
	}
}

func (u *udpCarrier) Lost(_ time.Duration, n int) { u.missed += int64(n) }

// join returns nil for a client that is turned away.
func (u *udpCarrier) join(now time.Duration, from netip.AddrPort) *udpClient {
	seed, ok := u.admit(from, len(u.byAddress), &u.count)
	if !ok {
		return nil
	}
	c, index := &udpClient{address: from, seed: seed}, int(u.count.Admitted)
	u.paths.Init(&c.path, index, u.network(now), seed, metric.Discard{})
	if err := c.path.Open(now, u.target); err != nil {
		u.count.Admitted--
		u.count.TurnedAway++
		u.warnOnce("%s is turned away: %v", transport.Unmapped(from), err)
		return nil
	}
	c.path.Receiving = true
	first := c.path.Addr()
	c.path.OnAddress = func(addr netip.AddrPort) {
		if addr != first {
			u.count.Rebinds++
			u.config.Note("client %s now reaches the server from %s", transport.Unmapped(from), addr)
		}
	}
	u.byAddress[from], u.byIndex[index] = c, c
	return c
}

func (u *udpCarrier) pass(now time.Duration) (due time.Duration) {
	u.station.Poll()
	due = min(u.paths.NextUp(), u.paths.NextDown())
	for u.paths.NextUp() <= now {
		u.byIndex[u.paths.PopUp()].lastActive = now
	}
	for u.paths.NextDown() <= now {
		index, packet := u.paths.PopDown()
		c := u.byIndex[index]
		c.lastActive = now
		u.front.Send(c.address, packet)
	}
	return due
}

func (u *udpCarrier) sweep(now time.Duration) {
	for index, c := range u.byIndex {
		if c.path.Refused() {
			u.warnOnce("the target %s does not take datagrams: check that the server is running there, and speaks UDP", u.config.Target)
		}
		if idle := u.config.UDPIdle; idle > 0 && now-c.lastActive >= idle && c.path.Idle() {
			c.path.Close()
			delete(u.byIndex, index)
			delete(u.byAddress, c.address)
			u.count.Expired++
			u.config.Note("client %s fell idle", transport.Unmapped(c.address))
		}
	}
	if u.paths.Ledgers[path.Up].Dropped[path.ByMachine]+u.paths.Ledgers[path.Down].Dropped[path.ByMachine]+u.missed > 0 {
		u.warnOnce("this machine drops packets that the network would carry: send less, or shorten the delay")
	}
}

func (u *udpCarrier) relink(now time.Duration) {
	network := u.network(now)
	for _, c := range u.byIndex {
		c.path.Switch(now, network, c.seed)
	}
}

func (u *udpCarrier) close() {
	u.station.Close()
	if err := u.paths.Close(); err != nil {
		u.warnOnce("a client kept its address through a rebind: %v", err)
	}
	up := u.paths.Ledgers[path.Up]
	up.Offered += u.missed
	up.Dropped[path.ByMachine] += u.missed
	u.totals.UDP = &UDPTotals{u.count, newTraffic(up), newTraffic(u.paths.Ledgers[path.Down])}
}
