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

	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path"
)

const portPoll = 20 * time.Millisecond

// A server is a process that loadbot has started for the bots to play on.
type server struct {
	process
	number    int
	address   netip.AddrPort
	scheduler scheduler // nil on the real clock
	// announced is closed when it prints options.ready_when, and done when it has finished.
	announced, done chan struct{}
	announce        func()
	ready           atomic.Bool
}

// startServer starts the server with this number, and does not wait for it.
func (g *game) startServer(r runner, number int, at netip.AddrPort) *server {
	s := &server{number: number, address: at, announced: make(chan struct{}), done: make(chan struct{})}
	s.announce = sync.OnceFunc(func() { close(s.announced) })
	s.game, s.program, s.listener, s.onFinish = g, g.server, s, s.conclude
	s.speaker, s.transcript.awaited, s.unowned = "the server", g.options.ReadyWhen, g.run.Recorder("", number)
	s.name, s.server = fmt.Sprint("server-", number), number
	if g.options.BotsPerServer > 0 {
		s.speaker = fmt.Sprint("server-", number)
	}
	given := values{serverNumber: strconv.Itoa(number)}
	given.setAddress(at.String())
	s.start(r, given)
	return s
}

// PID is 0 on the virtual clock, where nothing can be made of a server's use of the machine.
func (s *server) PID() int {
	if s.scheduler != nil {
		return 0
	}
	return s.process.PID()
}

func (s *server) Exited() bool { return s.exitStatus.Load() != nil }

// Admit does for a bot of another game what the server's own do by themselves.
func (s *server) Admit(bot int, recorder metric.Recorder, life participant.Life) (collect func()) {
	if s.game.groupNamed(life.Group) != nil {
		return nil
	}
	account := s.game.directory.Open(bot, recorder, life.Wake)
	life.Path.OnAddress = func(peer netip.AddrPort) { s.game.directory.AddPeer(peer, bot) }
	if s.scheduler != nil {
		life.Path.OnPassed = func(towards path.Direction) {
			if towards == path.Up {
				s.handle.poke()
			}
		}
	}
	return account.Record
}

func (s *server) awaited() { s.announce() }

func (s *server) samples(b batch) bool {
	s.file(b, nil)
	return true
}

func (*server) message(record) *rejection { return nil }

func (s *server) conclude() {
	if e := s.exitStatus.Load(); s.ready.Load() && !e.asked {
		s.report(s.speaker, strings.Replace(e.how, "exited", "exited during the run", 1), "It")
		if !e.clean {
			s.game.serverCrashed.Store(true)
		}
	}
	close(s.done)
}

// hasFailed reports whether the server is gone too soon for a bot. It may end cleanly once the bot is leaving.
func (s *server) hasFailed(leaving bool) bool {
	e := s.exitStatus.Load()
	return e != nil && (!e.clean || !leaving)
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
	return errors.New(s.speaker + " " + strings.Replace(s.exitStatus.Load().how, "exited", "exited before it was ready", 1))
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
