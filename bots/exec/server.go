package exec

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

const portPoll = 20 * time.Millisecond

// A server is a process that loadbot has started for the bots to play on.
type server struct {
	process
	address netip.AddrPort
	// announced is closed when it prints options.ready_when, and done when it has finished.
	announced, done chan struct{}
	announce        func()
	ready           atomic.Bool
}

// startServer starts the server with this number, and does not wait for it.
func (g *game) startServer(r runner, number int, at netip.AddrPort) *server {
	s := &server{address: at, announced: make(chan struct{}), done: make(chan struct{})}
	s.announce = sync.OnceFunc(func() { close(s.announced) })
	s.game, s.program, s.listener, s.onFinish = g, g.server, s, s.conclude
	s.speaker, s.transcript.awaited, s.unowned = "the server", g.options.ReadyWhen, g.run.RecorderIn("", number)
	if g.options.BotsPerServer > 0 {
		s.speaker = fmt.Sprint("server-", number)
	}
	given := values{serverNumber: strconv.Itoa(number)}
	given.setAddress(at.String())
	s.start(r, given)

	g.mu.Lock()
	defer g.mu.Unlock()
	g.servers[number] = s
	return s
}

// serverFor returns the server that was started for a bot, or nil.
func (g *game) serverFor(bot int) *server {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.servers[g.serverOf(bot)]
}

func (s *server) awaited() { s.announce() }

func (s *server) samples(b batch) bool {
	s.file(b, nil)
	return true
}

func (*server) message(record) *rejection { return nil }

func (s *server) conclude() {
	if e := s.ending.Load(); s.ready.Load() && !e.asked {
		s.report(s.speaker, strings.Replace(e.how, "exited", "exited during the run", 1), "It")
	}
	close(s.done)
}

// hasFailed reports whether the server is gone too soon for a bot. It may end cleanly once the bot is leaving.
func (s *server) hasFailed(leaving bool) bool {
	e := s.ending.Load()
	return e != nil && (!e.clean || !leaving)
}

// startServers starts this shard's servers on the real clock, waits until they
// are ready, and returns their addresses.
func (g *game) startServers(ctx context.Context) (addresses []string, err error) {
	free, err := g.freeAddresses()
	if err != nil {
		return nil, err
	}
	var servers []*server
	for i, number := range g.run.Servers {
		servers, addresses = append(servers, g.startServer(g.realtime, number, free[i])), append(addresses, free[i].String())
	}
	timeout := time.After(g.options.ReadyTimeout)
	for i, s := range servers {
		if err := s.await(ctx, timeout); err != nil {
			s.stop()
			<-s.done
			return nil, s.withLastLines(err)
		}
		s.ready.Store(true)
		if g.run.Watch != nil {
			s.starting.Lock()
			g.run.Watch(g.run.Servers[i], s.pid)
			s.starting.Unlock()
		}
	}
	return addresses, nil
}

func (s *server) await(ctx context.Context, timeout <-chan time.Time) error {
	for poll := time.Tick(portPoll); !s.isReady(); {
		select {
		case <-s.announced:
		case <-poll:
		case <-s.done:
			return s.errExited()
		case <-timeout:
			return s.errNotReady()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *server) isReady() bool {
	return chans.IsClosed(s.announced) || s.game.options.ReadyWhen == "" && isOpen(s.game.protocol.networks(), s.address.Port())
}

func (s *server) errExited() error {
	return errors.New(s.speaker + " " + strings.Replace(s.ending.Load().how, "exited", "exited before it was ready", 1))
}

func (s *server) errNotReady() error {
	o := s.game.options
	inTime := "within the options.ready_timeout of " + units.FormatDuration(o.ReadyTimeout)
	if o.ReadyWhen != "" {
		return fmt.Errorf("%s did not print %s %s: it must %s", s.speaker, units.Quote(o.ReadyWhen), inTime, flushEachLine)
	}
	return fmt.Errorf("%s did not open %s port %d %s: pass it {port}, or give its own address as the target",
		s.speaker, strings.ToUpper(strings.Join(s.game.protocol.networks(), "/")), s.address.Port(), inTime)
}

func (s *server) withLastLines(err error) error {
	return fmt.Errorf("%w%s", err, indented(s.tail()))
}
