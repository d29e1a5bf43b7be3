package path

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

const lookupTimeout = 8 * time.Second

// ErrTooManyBots is in the error of a run for which the machine has too few sockets.
var ErrTooManyBots = errors.New("too many bots for this machine")

// SocketError marks an error that fewer bots would avoid.
func SocketError(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, transport.ErrNoPort) {
		return fmt.Errorf("%w: %w", ErrTooManyBots, err)
	}
	return err
}

// A Target is a server that paths lead to, and what they have seen of it.
type Target struct {
	name   string
	addr   netip.AddrPort
	hosted bool
	// Waits is shared by the watchdogs of its bots.
	Waits watchdog.Waits

	tried, answered flag
	// refused says that its machine has told a bot that nothing listens there.
	refused flag
	// streamed says that it was tried over TCP.
	streamed flag
	// givenUp says that a bot has failed to join it.
	givenUp flag
}

// A flag is read by many goroutines, so it is written only once.
type flag struct{ atomic.Bool }

func (f *flag) raise() {
	if !f.Load() {
		f.Store(true)
	}
}

// At returns the target with an address.
func At(addr netip.AddrPort) *Target { return &Target{name: addr.String(), addr: addr} }

// Hosted returns the target for a match that the run itself hosts.
func Hosted(addr netip.AddrPort) *Target {
	return &Target{name: addr.String(), addr: addr, hosted: true}
}

// Name is the target's HOST:PORT, as it was written.
func (t *Target) Name() string { return t.name }

// Addr is the address that the name stands for.
func (t *Target) Addr() netip.AddrPort { return t.addr }

// String gives the name, and the address too if that is news.
func (t *Target) String() string {
	if t.name == t.addr.String() {
		return units.Printable(t.name)
	}
	return fmt.Sprintf("%s (%s)", units.Printable(t.name), t.addr)
}

func (t *Target) dialError(source netip.Addr, err error) error {
	if source.IsValid() {
		return fmt.Errorf("cannot open a socket from the source %s to %s: %w", source, t, SocketError(err))
	}
	return fmt.Errorf("cannot open a socket to %s: %w", t, SocketError(err))
}

// lookUp finds a target's address. Of several it takes the lowest, which is
// IPv4 if any is, so that all shards choose alike.
func lookUp(ctx context.Context, name string) (*Target, error) {
	if addr, err := netip.ParseAddrPort(name); err == nil {
		return &Target{name: name, addr: addr}, nil
	}
	host, service, err := net.SplitHostPort(name)
	port, portErr := strconv.ParseUint(service, 10, 16)
	if err != nil || portErr != nil {
		return nil, fmt.Errorf("target %s is not HOST:PORT", units.Quote(name))
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(dns.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("target %s: cannot look up %s: %w; check the name, or give an IP address", units.Printable(name), units.Quote(host), err)
	}
	for i, ip := range ips {
		ips[i] = ip.Unmap()
	}
	return &Target{name: name, addr: netip.AddrPortFrom(slices.MinFunc(ips, netip.Addr.Compare), uint16(port))}, nil
}
