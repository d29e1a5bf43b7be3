package proxy

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/path/relay"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

const (
	// slot is the least time between passes, so that a busy proxy wakes once for many messages.
	slot = time.Millisecond
	// waitMax is how long an idle proxy may take to notice that it should stop.
	waitMax = 50 * time.Millisecond
)

// A TCPProxy impairs the connections that come to one socket. Each is a client with links of its own.
type TCPProxy struct {
	config        Config
	relay         *relay.Relay
	stopListening func()
	clients       map[*tcpClient]bool
	totals        TCPTotals
	warnings
}

// TCPTotals is all that a proxy for TCP did.
type TCPTotals struct {
	// Clients counts the connections that were let in, Expired those that were
	// then reset for being idle, and TurnedAway those for which there was no room.
	Clients    int64      `json:"clients"`
	Expired    int64      `json:"expired"`
	TurnedAway int64      `json:"turned_away"`
	Up         TCPTraffic `json:"up"`
	Down       TCPTraffic `json:"down"`
	// Rebinds counts the connections that a change of address reset.
	Rebinds int64 `json:"rebinds"`
	// MaxLateness is the most that this machine added to a delay.
	MaxLateness time.Duration `json:"-"`
}

// TCPTraffic counts what went one way.
type TCPTraffic struct {
	// Packets includes acknowledgements and Retransmissions, and Dropped is by cause.
	Packets         int64            `json:"packets"`
	Retransmissions int64            `json:"retransmissions"`
	Dropped         map[string]int64 `json:"dropped"`
	// Bytes were delivered, in so many Writes, which spent MeanDelay and at most MaxDelay on the link.
	Bytes     int64   `json:"bytes"`
	Writes    int64   `json:"writes"`
	MeanDelay float64 `json:"mean_delay_ms"`
	MaxDelay  float64 `json:"max_delay_ms"`
}

// NewTCP makes a proxy for the clients of a listener, which Run will close. With no Config.Idle, it never resets a quiet one.
func NewTCP(listener *net.TCPListener, config Config) (p *TCPProxy, err error) {
	if err := checkTarget(config.Target, listener.Addr().(*net.TCPAddr).AddrPort()); err != nil {
		return nil, err
	}
	p = &TCPProxy{
		config: config, relay: relay.New(), clients: map[*tcpClient]bool{}, warnings: newWarnings(config),
		totals: TCPTotals{Up: TCPTraffic{Dropped: map[string]int64{}}, Down: TCPTraffic{Dropped: map[string]int64{}}},
	}
	p.stopListening, err = p.relay.Accept(listener, p.admit, func(err error) {
		p.warnOnce("clients have to wait, as no connection can be taken: %v", err)
	})
	return p, err
}

// Run carries traffic until ctx ends, then resets every connection.
func (p *TCPProxy) Run(ctx context.Context) TCPTotals {
	elapsed := clock.Start().Elapsed
	for sweepAt := p.config.Idle / 4; ctx.Err() == nil; {
		now := elapsed()
		p.totals.MaxLateness = max(p.totals.MaxLateness, now-p.relay.Next())
		select {
		case p.config.Network = <-p.config.Switch:
			for c := range p.clients {
				up, down := p.config.links(c.number, now-c.joined)
				c.link.Switch(now, up, down)
			}
		default:
		}
		p.relay.Poll(elapsed)
		p.relay.Advance(now + slot/2) // which is nearer to this pass than to the next
		if p.config.Idle > 0 && now >= sweepAt {
			p.expire(now)
			sweepAt = now + p.config.Idle/4
		}
		time.Sleep(now + slot - elapsed())
		if spare := min(p.relay.Next()-elapsed(), waitMax); spare >= slot {
			p.relay.Wait(spare)
		}
	}
	p.stopListening()
	p.relay.Close()
	return p.totals
}

func (p *TCPProxy) admit(now time.Duration, from netip.AddrPort) *relay.Link {
	if len(p.clients) >= p.config.MaxClients {
		p.totals.TurnedAway++
		p.warnFull(from, p.config.MaxClients)
		return nil
	}
	c := &tcpClient{proxy: p, number: p.totals.Clients, address: from, joined: now}
	up, down := p.config.links(c.number, 0)
	c.link = p.relay.NewLink(&up, &down, now, c)
	c.link.Lead(now, relay.Server{Addr: p.config.Target})
	c.link.CloseBy(now, driver.Never)
	p.clients[c] = true
	p.totals.Clients++
	p.config.joined(from)
	return c.link
}

func (p *TCPProxy) expire(now time.Duration) {
	for c := range p.clients {
		if now-c.joined-c.lastActive >= p.config.Idle {
			p.totals.Expired++
			c.link.CloseBy(now, now)
		}
	}
}

// A tcpClient observes its link, whose times count from when it joined.
type tcpClient struct {
	proxy              *TCPProxy
	address            netip.AddrPort
	number             int64
	link               *relay.Link
	joined, lastActive time.Duration
}

func (c *tcpClient) traffic(direction tcp.Direction) *TCPTraffic {
	if direction == tcp.Up {
		return &c.proxy.totals.Up
	}
	return &c.proxy.totals.Down
}

func (c *tcpClient) Transmitted(sent tcp.Transmission) {
	t := c.traffic(sent.Direction)
	t.Packets++
	c.lastActive = sent.At
	if sent.Again {
		t.Retransmissions++
	}
	if sent.Drop != 0 {
		t.Dropped[sent.Drop.String()]++
	}
}

func (c *tcpClient) Delivered(direction tcp.Direction, bytes int, written, at time.Duration) {
	t, ms := c.traffic(direction), (at-written).Seconds()*1000
	t.Bytes += int64(bytes)
	t.Writes++
	t.MeanDelay += (ms - t.MeanDelay) / float64(t.Writes)
	t.MaxDelay = max(t.MaxDelay, ms)
}

func (c *tcpClient) Unreachable(err *transport.DialError) {
	c.proxy.warnOnce("the target %s takes no connection (%v): check that the server is running there, and speaks TCP", c.proxy.config.Target, err)
}

func (c *tcpClient) Rebound(time.Duration) {
	c.proxy.totals.Rebinds++
	c.proxy.config.Note("client %s is reset, as no connection outlives a rebind", c.address)
}

func (c *tcpClient) Closed(time.Duration) {
	delete(c.proxy.clients, c)
	c.proxy.config.Note("client %s left", c.address)
}

func (*tcpClient) Entered(tcp.Direction, time.Duration, int)            {}
func (*tcpClient) Passed(tcp.Direction)                                 {}
func (*tcpClient) Stranded(tcp.Direction, time.Duration, time.Duration) {}
