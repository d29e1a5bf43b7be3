package proxy

import (
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// upstreamBufferBytes lets a server send one client a burst, such as a map.
const upstreamBufferBytes = 1 << 20

type client struct {
	number  int64
	address netip.AddrPort
	// upstream is its socket to the server until rebindAt. Before the last rebind, that was old.
	upstream, old *net.UDPConn
	rebindAt      time.Duration
	up, down      route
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
	c := &client{number: p.totals.Clients, address: address, joined: now}
	if err := p.dial(c); err != nil {
		p.totals.TurnedAway++
		p.warnOnce("%s is turned away, as no socket to the target could be opened: %v", transport.Unmapped(address), err)
		return nil
	}
	c.up, c.down = route{client: c, traffic: &p.totals.Up}, route{client: c, traffic: &p.totals.Down}
	c.up.link, c.down.link = p.config.links(c.number, 0)
	c.planRebind(now + 1)
	p.clients[address] = c
	p.totals.Clients++
	p.config.joined(address)
	return c
}

// dial gives a client a new socket to the server. The one before stays open, so
// that the server hears nothing of the change, and what it sends there is counted.
func (p *Proxy) dial(c *client) error {
	upstream, err := transport.DialUDP(netip.Addr{}, p.config.Target)
	if err != nil {
		return err
	}
	_ = upstream.SetReadBuffer(upstreamBufferBytes) // what a smaller one drops is counted
	p.closeUpstream(c.old)
	c.upstream, c.old = upstream, c.upstream
	p.readers.Go(func() { p.readServer(c, upstream) })
	return nil
}

func (c *client) planRebind(from time.Duration) {
	c.rebindAt = min(c.up.link.NextRebind(from-c.joined), driver.Never-c.joined) + c.joined
}

func (p *Proxy) rebind(c *client, now time.Duration) {
	c.planRebind(now + 1)
	if err := p.dial(c); err != nil {
		p.warnOnce("%s keeps its address, as no other socket to the target could be opened: %v", transport.Unmapped(c.address), err)
		return
	}
	p.totals.Rebinds++
	p.config.Note("client %s now reaches the server from %s", transport.Unmapped(c.address), c.upstream.LocalAddr())
}

func (p *Proxy) switchTo(network *netem.Network) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	p.config.Network = network
	for _, c := range p.clients {
		c.up.link, c.down.link = p.config.links(c.number, now-c.joined)
		if c.rebindAt > now { // or its address has lapsed already
			c.planRebind(now)
		}
	}
}

func (p *Proxy) expire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	for _, c := range p.clients {
		if c.held == 0 && now-c.lastActive >= p.config.Idle {
			p.remove(c)
			p.totals.Expired++
			p.config.Note("client %s fell idle", transport.Unmapped(c.address))
		}
	}
}

func (p *Proxy) remove(c *client) {
	p.closeUpstream(c.upstream)
	p.closeUpstream(c.old)
	delete(p.clients, c.address)
}

func (p *Proxy) closeUpstream(conn *net.UDPConn) {
	if conn != nil {
		p.totals.Down.missed(conn)
		conn.Close()
	}
}
