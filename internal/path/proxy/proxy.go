// Package proxy puts a network's links between UDP or TCP clients and their server.
//
// Each client has its own two links and its own socket to the server, so the
// server still tells clients apart by their addresses.
package proxy

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	maxDatagramBytes = 1 << 16
	// What the links of all clients may hold at once.
	maxHeldPackets = 250_000
	maxHeldBytes   = 128 << 20
)

// A Proxy impairs the datagrams that come to one socket.
type Proxy struct {
	config  Config
	conn    *net.UDPConn
	started clock.Epoch
	readers sync.WaitGroup
	// sooner tells Run that a packet is due before the time that it sleeps until.
	sooner chan struct{}

	mu        sync.Mutex
	closed    bool
	clients   map[netip.AddrPort]*client
	queue     *netem.Queue[*route]
	heldBytes int
	totals    Totals
	warnings
}

// New makes a proxy for the clients of conn, which Run will close.
func New(conn *net.UDPConn, config Config) (*Proxy, error) {
	if err := checkTarget(config.Target, conn.LocalAddr().(*net.UDPAddr).AddrPort()); err != nil {
		return nil, err
	}
	return &Proxy{
		config: config, conn: conn, started: clock.Start(), sooner: make(chan struct{}, 1),
		clients: map[netip.AddrPort]*client{}, queue: netem.NewQueue[*route](maxHeldPackets),
		totals:   Totals{Up: Traffic{Dropped: map[string]int64{}}, Down: Traffic{Dropped: map[string]int64{}}},
		warnings: newWarnings(config),
	}, nil
}

// Run carries traffic until ctx ends, then closes every socket.
func (p *Proxy) Run(ctx context.Context) Totals {
	p.readers.Go(p.readClients)
	due, sweep := time.NewTimer(0), time.NewTicker(max(p.config.Idle/4, time.Millisecond))
	defer due.Stop()
	defer sweep.Stop()
	for {
		select {
		case <-ctx.Done():
			return p.close()
		case <-sweep.C:
			p.expire()
		case network := <-p.config.Switch:
			p.switchTo(network)
		case <-p.sooner:
		case <-due.C:
		}
		due.Reset(p.deliver())
	}
}

func (p *Proxy) now() time.Duration { return p.started.Elapsed() }

func (p *Proxy) readClients() {
	buffer := make([]byte, maxDatagramBytes)
	for {
		n, from, err := p.conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue // Windows tells here of a client that has gone
		}
		now := p.now()
		p.mu.Lock()
		if c := p.clientAt(from, now); c != nil {
			p.carry(&c.up, now, buffer[:n])
		}
		p.mu.Unlock()
	}
}

func (p *Proxy) readServer(c *client, upstream *net.UDPConn) {
	buffer := make([]byte, maxDatagramBytes)
	for {
		n, err := upstream.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		now := p.now()
		p.mu.Lock()
		switch {
		case err != nil:
			p.warnUnreachable(err)
		case p.clients[c.address] != c:
		case upstream != c.upstream || now >= c.rebindAt:
			p.totals.Down.Received++
			p.totals.Down.Dropped[netem.OldAddress.String()]++
		default:
			p.carry(&c.down, now, buffer[:n])
		}
		p.mu.Unlock()
	}
}

// carry lets a link decide a datagram's fate. Its caller holds the lock.
func (p *Proxy) carry(r *route, now time.Duration, payload []byte) {
	c, traffic := r.client, r.traffic
	c.lastActive = max(c.lastActive, now)
	traffic.Received++
	fate := r.link.Send(now-c.joined, len(payload))
	if fate.Copies == 0 {
		traffic.Dropped[fate.Drop.String()]++
		return
	}
	traffic.Duplicated += int64(fate.Copies - 1)
	for i := range fate.Due {
		fate.Due[i] += c.joined
	}
	next, held := p.queue.Next(), 0
	if p.heldBytes < maxHeldBytes {
		held = p.queue.Put(fate, r, payload)
	}
	if held < fate.Copies {
		traffic.Dropped[droppedByMachine] += int64(fate.Copies - held)
		p.warnOnce("the proxy can hold no more packets, and drops some that the network would carry: send less, or shorten the delay")
	}
	if fate.Corrupt {
		traffic.Corrupted += int64(held)
	}
	c.held += held
	traffic.InFlight += int64(held)
	p.heldBytes += held * len(payload)
	if p.queue.Next() < next {
		chans.Wake(p.sooner)
	}
}

// deliver sends what is due, and returns how long it is until more will be.
func (p *Proxy) deliver() time.Duration {
	for now := p.now(); ; {
		// The lock is let go for each packet, so that readers stamp theirs on time.
		p.mu.Lock()
		packet, ok := p.queue.Pop(now)
		if ok {
			p.send(packet)
		}
		next := p.queue.Next()
		p.mu.Unlock()
		if !ok {
			return next - p.now()
		}
	}
}

func (p *Proxy) send(packet netem.Packet[*route]) {
	c, traffic, now := packet.Tag.client, packet.Tag.traffic, p.now()
	c.held--
	c.lastActive = now
	traffic.InFlight--
	p.heldBytes -= len(packet.Data)
	p.totals.MaxLateness = max(p.totals.MaxLateness, now-packet.Due)

	if packet.Tag == &c.up && now >= c.rebindAt {
		p.rebind(c, now)
	}
	var err error
	if packet.Tag == &c.down {
		_, err = p.conn.WriteToUDPAddrPort(packet.Data, c.address)
	} else if _, err = c.upstream.Write(packet.Data); err != nil {
		// The error may be about an earlier datagram, and then this one was not tried.
		p.warnUnreachable(err)
		_, err = c.upstream.Write(packet.Data)
	}
	if err != nil {
		traffic.Dropped[droppedByMachine]++
		return
	}
	traffic.Delivered++
	traffic.Bytes += int64(len(packet.Data))
}

func (p *Proxy) close() Totals {
	p.mu.Lock()
	p.closed = true
	for _, c := range p.clients {
		p.remove(c)
	}
	p.totals.Up.missed(p.conn)
	p.conn.Close()
	p.mu.Unlock()
	p.readers.Wait()
	return p.totals
}

func (p *Proxy) warnUnreachable(err error) {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	p.warnOnce("the target %s does not take datagrams (%v): check that the server is running there, and speaks UDP", p.config.Target, err)
}
