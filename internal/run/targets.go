package run

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const (
	lookupTimeout = 8 * time.Second
	lookupsAtOnce = 32
	// targetsNamed is how many targets one message names.
	targetsNamed = 5
)

// A target is a server elsewhere, and what the workers have seen of it.
type target struct {
	name string
	addr netip.AddrPort
	// used says that some bot of this shard plays on it.
	used bool

	tried, answered atomic.Bool
	// refused says that its machine has told a bot that nothing listens there.
	refused atomic.Bool
	// givenUp says that a bot has failed to join it.
	givenUp atomic.Bool
}

// findTargets launches the game, if it needs that, and looks its targets up.
func (s *session) findTargets(ctx context.Context, matches []int) error {
	names := s.profile.Targets
	if s.launcher != nil {
		launched, err := s.launcher.Launch(ctx, driver.LaunchConfig{Targets: names, Now: s.clock.now, Recorder: s.shared})
		switch {
		case err != nil:
			return &SetupError{err}
		case len(names) == 0 && launched == "":
			return &SetupError{fmt.Errorf("driver %s started no server: name one with --target HOST:PORT", units.Printable(s.profile.Driver))}
		case len(names) == 0:
			names = []string{launched}
		}
	}
	if len(names) == 0 {
		return nil
	}

	for _, name := range names {
		s.targets = append(s.targets, &target{name: name})
	}
	for _, match := range matches {
		for bot, end := s.roster.players(match); bot < end; bot++ {
			s.targets[s.roster.target(bot, len(names))].used = true
		}
	}
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(lookupsAtOnce)
	for _, t := range s.targets {
		if t.used {
			lookups.Go(func() error { return t.lookUp(ctx) })
		}
	}
	if err := lookups.Wait(); err != nil {
		return &SetupError{err}
	}
	return nil
}

// lookUp finds the target's address. Of several it takes the lowest, which is
// IPv4 if any is, so that all shards choose alike.
func (t *target) lookUp(ctx context.Context) error {
	if addr, err := netip.ParseAddrPort(t.name); err == nil {
		t.addr = addr
		return nil
	}
	host, service, err := net.SplitHostPort(t.name)
	port, portErr := strconv.ParseUint(service, 10, 16)
	if err != nil || portErr != nil {
		return fmt.Errorf("target %s is not HOST:PORT", units.Quote(t.name))
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(dns.Err)
	}
	if err != nil {
		return fmt.Errorf("target %s: cannot look up %s: %w; check the name, or give an IP address", t, units.Quote(host), err)
	}
	for i, ip := range ips {
		ips[i] = ip.Unmap()
	}
	t.addr = netip.AddrPortFrom(slices.MinFunc(ips, netip.Addr.Compare), uint16(port))
	return nil
}

// String gives the name, and the address too if that is news.
func (t *target) String() string {
	if !t.addr.IsValid() || t.name == t.addr.String() {
		return units.Printable(t.name)
	}
	return fmt.Sprintf("%s (%s)", units.Printable(t.name), t.addr)
}

func (t *target) dialError(err error) error {
	return fmt.Errorf("cannot open a socket to %s: %w", t, socketError(err))
}

// watchTarget notes how a life ended. Once every target has let a bot time out
// without a word, it ends the run rather than sit out a long ramp.
func (s *session) watchTarget(bot *seat, status driver.Status) {
	t := bot.target
	if bot.socket.Refused() {
		raise(&t.refused)
	}
	if status.State != driver.Failed || t.givenUp.Swap(true) {
		return
	}
	hope := slices.ContainsFunc(s.targets, func(t *target) bool { return t.used && !t.givenUp.Load() })
	if !hope && s.silence() != nil {
		s.halt()
	}
}

// silence returns an error if targets were tried and none answered.
func (s *session) silence() error {
	silent := s.silent()
	if len(silent) == 0 || s.anyJoined.Load() || slices.ContainsFunc(s.targets, func(t *target) bool { return t.answered.Load() }) {
		return nil
	}
	return errors.New(describeSilence(silent))
}

// silentTargets warns of the targets that never answered, when others did.
func (s *session) silentTargets() []string {
	if silent := s.silent(); len(silent) > 0 {
		return []string{describeSilence(silent)}
	}
	return nil
}

// silent lists the targets that were sent something and let a bot time out, and never answered.
func (s *session) silent() []*target {
	return slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool {
		return !t.tried.Load() || !t.givenUp.Load() || t.answered.Load()
	})
}

func describeSilence(silent []*target) string {
	var names []string
	for _, t := range silent[:min(len(silent), targetsNamed)] {
		names = append(names, t.String())
	}
	list := strings.Join(names, ", ")
	if more := len(silent) - len(names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	if slices.ContainsFunc(silent, func(t *target) bool { return !t.refused.Load() }) {
		return fmt.Sprintf("no answer from %s: check that the server runs there, speaks this driver's protocol, and that UDP gets through", list)
	}
	return fmt.Sprintf("no answer from %s: nothing is listening there; start the server, or check the port", list)
}
