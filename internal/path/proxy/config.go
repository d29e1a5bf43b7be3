package proxy

import (
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/netem"
)

// Config says what a proxy does.
type Config struct {
	Target  netip.AddrPort
	Network *netem.Network
	Seed    uint64
	// MaxClients is the most clients at once. Others are turned away.
	MaxClients int
	// Idle is how long a client is kept with no traffic either way.
	Idle time.Duration
	// Note hears of clients that come and go, and Warn of each kind of trouble, once.
	Note, Warn func(format string, args ...any)
	// OnClient, unless nil, is called for each client that is let in.
	OnClient func()
	// Switch, unless nil, gives networks that take the place of Network, for every client.
	// Packets that are under way keep their fate, and events count from the switch.
	Switch <-chan *netem.Network
}

// links returns those of the client with this number, whose events count from the given time.
func (c *Config) links(client int64, from time.Duration) (up, down netem.Link) {
	return c.Network.Postponed(from).Links(c.Seed<<32 ^ c.Seed>>32 ^ uint64(client))
}

func (c *Config) joined(client netip.AddrPort) {
	if c.Note("client %s joined", transport.Unmapped(client)); c.OnClient != nil {
		c.OnClient()
	}
}

// warnings tells of each kind of trouble once.
type warnings struct {
	warn   func(format string, args ...any)
	warned map[string]bool
}

func newWarnings(c Config) warnings { return warnings{c.Warn, map[string]bool{}} }

func (w warnings) warnOnce(format string, args ...any) {
	if !w.warned[format] {
		w.warned[format] = true
		w.warn(format, args...)
	}
}

func (w warnings) warnFull(client netip.AddrPort, most int) {
	w.warnOnce("%s is turned away, as the limit of clients at once is %d: raise --max-clients", transport.Unmapped(client), most)
}

func checkTarget(target, own netip.AddrPort) error {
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
