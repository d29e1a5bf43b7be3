// Package proxy puts a network's links between UDP or TCP clients and their server.
//
// Each client has its own two links and its own socket to the server, so the
// server still tells clients apart by their addresses.
package proxy

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/clock"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

const (
	// slot is the time between passes, so that a busy proxy wakes once for many packets.
	slot = time.Millisecond
	// sweepEvery is how often it looks for clients that are idle or refused.
	sweepEvery = 20 * time.Millisecond
)

// Config says what a proxy does.
type Config struct {
	Target  netip.AddrPort
	Network *netem.Network
	Seed    uint64
	// MaxClients is the most clients of one protocol at once. Others are turned away.
	MaxClients int
	// A client is kept for so long with no traffic either way, or for ever at 0.
	UDPIdle, TCPIdle time.Duration
	// Note hears of clients that come and go, and Warn of each kind of trouble, once.
	Note, Warn func(format string, args ...any)
	// Switch, unless nil, gives networks that take the place of Network, for every client.
	// Packets that are under way keep their fate, and events count from the switch.
	Switch <-chan *netem.Network
}

// A Proxy impairs the traffic that comes to its sockets. One goroutine does all the work.
type Proxy struct {
	config   Config
	now      transport.Clock
	carriers []carrier
	warned   map[string]bool
	totals   Totals
}

// A carrier serves the clients of one protocol.
type carrier interface {
	// pass moves what has come or is due, and returns when the first of that was.
	pass(now time.Duration) (due time.Duration)
	sweep(now time.Duration)
	// relink puts every client on the proxy's network.
	relink(now time.Duration)
	close()
}

// New returns a proxy that listens nowhere yet. Once it does, it must be run.
func New(config Config) *Proxy {
	return &Proxy{config: config, now: clock.Start().Elapsed, warned: map[string]bool{}}
}

// Run carries traffic until ctx ends, then closes every socket.
func (p *Proxy) Run(ctx context.Context) Totals {
	for sweepAt := sweepEvery; ctx.Err() == nil; {
		now := p.now()
		select {
		case p.config.Network = <-p.config.Switch:
			for _, c := range p.carriers {
				c.relink(now)
			}
		default:
		}
		for _, c := range p.carriers {
			p.totals.MaxLateness = max(p.totals.MaxLateness, now-c.pass(now))
		}
		if now >= sweepAt {
			for _, c := range p.carriers {
				c.sweep(now)
			}
			sweepAt = now + sweepEvery
		}
		time.Sleep(now + slot - p.now())
	}
	for _, c := range p.carriers {
		c.close()
	}
	return p.totals
}

// admit counts a new client and returns its seed, unless so many others leave no room.
func (p *Proxy) admit(from netip.AddrPort, others int, count *Clients) (seed uint64, ok bool) {
	if others >= p.config.MaxClients {
		count.TurnedAway++
		p.warnOnce("%s is turned away, as the limit of clients at once is %d: raise --max-clients", transport.Unmapped(from), p.config.MaxClients)
		return 0, false
	}
	seed = p.config.Seed<<32 ^ p.config.Seed>>32 ^ uint64(count.Admitted)
	count.Admitted++
	p.config.Note("client %s joined", transport.Unmapped(from))
	return seed, true
}

// network counts its time from now, so that a player meets every event however late the game is started.
func (p *Proxy) network(now time.Duration) *netem.Network { return p.config.Network.Postponed(now) }

func (p *Proxy) warnOnce(format string, args ...any) {
	if !p.warned[format] {
		p.warned[format] = true
		p.config.Warn(format, args...)
	}
}

// CheckTarget refuses a target whose traffic would come back to a proxy that listens at own.
func CheckTarget(target, own netip.AddrPort) error {
	if reaches(target, own) {
		return fmt.Errorf("the target %s is the proxy itself: listen on another port than the server's", target)
	}
	return nil
}

// reaches reports whether what is sent to target comes to a socket bound at own.
func reaches(target, own netip.AddrPort) bool {
	to, at := target.Addr().Unmap(), own.Addr().Unmap()
	switch {
	case target.Port() != own.Port():
		return false
	case !at.IsUnspecified():
		return to == at || to.IsUnspecified() && at.IsLoopback()
	}
	// Only an address of this machine can be bound.
	probe, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(to, 0)))
	if err == nil {
		probe.Close()
	}
	return err == nil
}
