package proxy

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/path/relay"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/internal/path/transport"
)

// A tcpCarrier takes each connection for a client, with links of its own.
type tcpCarrier struct {
	*Proxy
	relay         *relay.Relay
	stopListening func()
	clients       map[*tcpClient]bool
	count         Clients
	// traffic is by tcp.Direction.
	traffic [2]TCPTraffic
}

// A tcpClient observes its link.
type tcpClient struct {
	*tcpCarrier
	address    netip.AddrPort
	seed       uint64
	link       *relay.Link
	lastActive time.Duration
}

// ListenTCP takes connections at an address, and returns it with its port.
func (p *Proxy) ListenTCP(at netip.AddrPort) (netip.AddrPort, error) {
	listener, err := transport.ListenTCP(at.String())
	if err != nil {
		return at, err
	}
	t := &tcpCarrier{Proxy: p, relay: relay.New(), clients: map[*tcpClient]bool{}}
	t.traffic[tcp.Up].Dropped, t.traffic[tcp.Down].Dropped = map[string]int64{}, map[string]int64{}
	t.stopListening, err = t.relay.Accept(nil, listener, nil, t.join, func(err error) {
		p.warnOnce("clients have to wait, as no connection can be taken: %v", err)
	})
	if err != nil {
		return at, err
	}
	p.carriers = append(p.carriers, t)
	return netip.ParseAddrPort(listener.Addr().String())
}

func (t *tcpCarrier) join(now time.Duration, from netip.AddrPort) *relay.Link {
	seed, ok := t.admit(from, len(t.clients), &t.count)
	if !ok {
		return nil
	}
	c := &tcpClient{tcpCarrier: t, address: from, seed: seed, lastActive: now}
	up, down := t.network(now).Links(seed)
	c.link = t.relay.NewLink(&up, &down, c)
	c.link.Lead(now, &relay.Server{Addr: t.config.Target, Observer: c})
	c.link.CloseBy(now, driver.Never)
	t.clients[c] = true
	return c.link
}

func (t *tcpCarrier) pass(now time.Duration) (due time.Duration) {
	due = t.relay.Next()
	t.relay.Poll(t.now)
	t.relay.Advance(now + slot/2) // which is nearer to this pass than to the next
	return due
}

func (t *tcpCarrier) sweep(now time.Duration) {
	for c := range t.clients {
		if idle := t.config.TCPIdle; idle > 0 && now-c.lastActive >= idle {
			t.count.Expired++
			c.link.CloseBy(now, now)
		}
	}
}

func (t *tcpCarrier) relink(now time.Duration) {
	network := t.network(now)
	for c := range t.clients {
		up, down := network.Links(c.seed)
		c.link.Switch(now, up, down)
	}
}

func (t *tcpCarrier) close() {
	t.stopListening()
	t.relay.Close()
	t.totals.TCP = &TCPTotals{t.count, t.traffic[tcp.Up], t.traffic[tcp.Down]}
}

func (*tcpClient) Opened(time.Duration) relay.ConnObserver { return nil }

func (c *tcpClient) Transmitted(sent tcp.Transmission) {
	t := &c.traffic[sent.Direction]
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
	t, ms := &c.traffic[direction], (at-written).Seconds()*1000
	t.Bytes += int64(bytes)
	t.Writes++
	t.MeanDelay += (ms - t.MeanDelay) / float64(t.Writes)
	t.MaxDelay = max(t.MaxDelay, ms)
}

func (c *tcpClient) Unreachable(err *transport.DialError) {
	c.warnOnce("the target %s takes no connection (%v): check that the server is running there, and speaks TCP", c.config.Target, err)
}

func (c *tcpClient) Rebound(time.Duration) {
	c.count.Rebinds++
	c.config.Note("client %s is reset, as no connection outlives a rebind", c.address)
}

func (c *tcpClient) Closed(time.Duration) {
	delete(c.clients, c)
	c.config.Note("client %s left", c.address)
}

func (*tcpClient) Entered(tcp.Direction, time.Duration, int)            {}
func (*tcpClient) Dialled(netip.AddrPort)                               {}
func (*tcpClient) Carried(tcp.Direction, int)                           {}
func (*tcpClient) Passed(tcp.Direction)                                 {}
func (*tcpClient) Stranded(tcp.Direction, time.Duration, time.Duration) {}
