package proxy

import (
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// upstreamBufferBytes lets a server send one client a burst, such as a map.
const upstreamBufferBytes = 1 << 20

type client struct {
	address  netip.AddrPort
	upstream *net.UDPConn
	up, down route
	// joined is when its first datagram came. Its links count time from there,
	// so that a player meets every event however late the game is started.
	joined, lastActive time.Duration
	// held is how many of its packets are in the queue.
	held int
}

// A route is one direction of a client's traffic.
type route struct {
	client  *client
	link    netem.Link
	traffic *Traffic
}

// clientAt finds or admits a client, or turns it away and returns nil. Its
// caller holds the lock.
func (p *Proxy) clientAt(address netip.AddrPort, now time.Duration) *client {
	if c := p.clients[address]; c != nil || p.closed {
		return c
	}
	if len(p.clients) >= p.config.MaxClients {
		p.totals.TurnedAway++
		p.warnFull(address, p.config.MaxClients)
		return nil
	}
	upstream, err := transport.DialUDP(netip.Addr{}, p.config.Target)
	if err != nil {
		p.totals.TurnedAway++
		p.warnOnce("%s is turned away, as no socket to the target could be opened: %v", plain(address), err)
		return nil
	}
	_ = upstream.SetReadBuffer(upstreamBufferBytes) // what a smaller one drops is counted

	c := &client{address: address, upstream: upstream, joined: now}
	up, down := p.config.links(p.totals.Clients)
	c.up, c.down = route{c, up, &p.totals.Up}, route{c, down, &p.totals.Down}
	p.clients[address] = c
	p.totals.Clients++
	p.readers.Go(func() { p.readServer(c) })
	p.config.joined(address)
	return c
}

func (p *Proxy) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for _, c := range p.clients {
		if c.held == 0 && now-c.lastActive >= p.config.Idle {
			p.remove(c)
			p.totals.Expired++
			p.config.Note("client %s fell idle", plain(c.address))
		}
	}
}

func (p *Proxy) remove(c *client) {
	p.totals.Down.missed(c.upstream)
	c.upstream.Close()
	delete(p.clients, c.address)
}

// plain writes an IPv4 client of a dual-stack socket as IPv4.
func plain(address netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}
