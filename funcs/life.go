package funcs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/inbox"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/path"
)

// unsentBytesMax bounds the datagrams that wait for the worker.
const unsentBytesMax = 1 << 20

// A life is a bot's function as the engine sees it. It carries what the
// function's goroutines have done to the worker's, and judges how they fare.
type life struct {
	participant.Life
	game   *game
	config driver.BotConfig
	status driver.Status
	// culprit is set once the life has ended badly.
	culprit blame.Party
	// cancel is nil until the function is started.
	cancel context.CancelFunc
	// leaveAt is Never until the bot is told to leave.
	leaveAt time.Duration
	// Each tick the worker starts a canary, a goroutine that only sets canaryRan.
	pulseAt, canaryAt time.Duration
	canary            func()

	// These are set before the function starts.
	target     *path.Target
	local      netip.AddrPort
	serverName string
	streams    *path.Streams
	// inMemory says that the server's connections are.
	inMemory bool

	// The function's goroutines share the rest.
	samples           participant.SampleQueue
	planner           relayedPlanner
	track             relayedTrack
	conns             packetConns
	sent              inbox.Inbox[*packetFlow]
	unsent            atomic.Int64
	joined, canaryRan atomic.Bool
	overflowed        atomic.Bool
	exitStatus        atomic.Pointer[exitStatus]
}

// An exitStatus is how the function returned.
type exitStatus struct {
	err error
	// asked says that its context had ended.
	asked bool
}

// A failure is why a life ends badly. Its culprit stands unless the wire shows another.
type failure struct {
	reason, hint string
	culprit      blame.Party
}

var (
	serverExited = failure{blame.ServerExited, "", blame.Server}
	sentNothing  = failure{"bot sent nothing", "its function must dial through its funcs.Bot", blame.Client}
)

func newLife(g *game, config driver.BotConfig, engine participant.Life) *life {
	l := &life{Life: engine, game: g, config: config, leaveAt: driver.Never, pulseAt: config.Start}
	l.planner.wake, l.planner.fetchAt, l.sent.Limit = l.Wake, driver.Never, unsentBytesMax
	l.canary = func() { l.canaryRan.Store(true) }
	l.canary()
	return l
}

func (l *life) Status() driver.Status   { return l.status }
func (l *life) Deadline() time.Duration { return min(l.pulseAt, l.planner.fetchAt) }

// Receive has nothing to do, since each flow has given the packet to its connection.
func (*life) Receive(time.Duration, []byte) {}

func (l *life) Leave(now time.Duration) {
	l.leaveAt = now
	if l.cancel == nil {
		l.status.State = driver.Left
		return
	}
	l.cancel()
}

func (l *life) Advance(now time.Duration) {
	if l.cancel == nil {
		l.start(now)
	}
	exit := l.exitStatus.Load() // before the rest, so that nothing it did last is missed
	l.sent.Drain((*packetFlow).send)
	if n := l.unsent.Load(); n > 0 {
		l.config.Recorder.CountCause(metric.PacketsDropped, now, metric.CauseMachine, int(n))
		l.unsent.Add(-n)
	}
	l.planner.exchange(now, l.config.Planner)
	l.track.handTo(l.config.Track)
	if now >= l.pulseAt || exit != nil {
		l.pulse(now)
	}
	if l.status.State == driver.Joining && l.joined.Load() {
		// The engine must see it playing before it can see it leave.
		l.status.State = driver.Playing
		if exit != nil {
			l.Wake()
		}
	} else if exit != nil {
		l.returned(exit)
	} else if f := l.overdue(now); f.reason != "" {
		l.end(f)
	}
}

func (l *life) queue(s participant.Sample) {
	if _, ok := l.samples.Put(s); !ok {
		l.overflowed.Store(true)
	}
}

func (l *life) start(now time.Duration) {
	g := l.game
	if target := l.Path.Target(); target != nil {
		l.target, l.local, l.serverName = target, l.Path.Addr(), target.Name()
	}
	if g.spec.Streams {
		l.streams = l.Path.Streams()
		if server, ok := l.Process.(process); ok && server.pipes != nil {
			l.inMemory = true
			l.streams.Through(now, server.pipes.Dial)
		}
	}
	bot := &Bot{BotConfig: l.config, Group: l.Group, life: l}
	bot.Send, bot.Recorder, bot.Planner = nil, g.recorder(l.queue), &l.planner
	if bot.Track != nil {
		bot.Track = l.track.put
	}

	var ctx context.Context
	ctx, l.cancel = context.WithCancel(g.ctx)
	stopWatching := context.AfterFunc(g.ctx, l.conns.closeAll) // for a run that is cut short
	g.lives.Go(func() {
		defer stopWatching()
		err := g.guard("bot", func() error { return g.spec.Play(ctx, bot) })
		l.exitStatus.Store(&exitStatus{err, ctx.Err() != nil})
		if g.ctx.Err() == nil {
			l.Wake()
		}
		l.conns.closeAll()
	})
}

// pulse comes every tick. The worker can be punctual while the goroutines wait
// for a core, so a canary that has waited since the last pulse makes this frame late.
func (l *life) pulse(now time.Duration) {
	if l.samples.Flush(l.config.Recorder) > 0 {
		l.Path.Watchdog.Alive(now)
	}
	if l.overflowed.Load() {
		l.game.run.Abort(fmt.Errorf("a bot recorded over %d samples in a tick, so some are missing", participant.SamplesMax))
	}
	tick := l.game.settings.Server.Tick
	punctual := now-l.pulseAt <= tick
	l.pulseAt += tick
	if !punctual {
		l.pulseAt = now + tick
	}
	if l.game.run.Virtual {
		return
	}
	if l.canaryRan.Swap(false) {
		l.canaryAt = now
		go l.canary()
	} else if punctual && now-l.canaryAt >= tick/2 {
		l.config.Recorder.Count(metric.FramesLate, now, 1)
		l.config.Recorder.Observe(metric.BotLateness, now, metric.Ms(now-l.canaryAt))
	}
}

// overdue tells why a function that is still running should be given up on, if it should.
func (l *life) overdue(now time.Duration) failure {
	dog, server := &l.Path.Watchdog, l.game.server
	_, served := dog.LastServed()
	switch {
	case server != nil && chans.IsClosed(server.exited):
		return serverExited
	case l.leaveAt != driver.Never:
		if now-l.leaveAt >= l.config.Client.Timeout {
			return failure{"bot ignored its context", "its function must return when that ends", blame.Client}
		}
	case l.status.State == driver.Playing:
		reason := dog.TimedOut(now, l.config.Client.Timeout)
		if reason != "" && !dog.HasSent() {
			return sentNothing
		}
		return failure{reason: reason}
	case now-l.config.Start < l.config.JoinTimeout:
	case served:
		return failure{"bot never joined", "its function must call Joined once it is in the game", blame.Client}
	case !dog.HasSent():
		return sentNothing
	default:
		return failure{reason: dog.Unanswered(driver.NoAnswer)}
	}
	return failure{}
}

func (l *life) returned(e *exitStatus) {
	switch server := l.game.server; {
	case errors.Is(e.err, errPanicked):
		l.end(failure{e.err.Error(), "", blame.Client})
	case server != nil && chans.IsClosed(server.exited):
		l.end(serverExited)
	case e.asked: // Libraries end with all kinds of error once they are told to.
		l.status.State = driver.Left
	case e.err != nil && !l.Path.Watchdog.HasSent():
		l.end(failure{reasonOf(e.err), "it had sent nothing over its link, and any library must dial through its funcs.Bot", blame.Client})
	case e.err != nil:
		l.end(failure{reasonOf(e.err), "", blame.Client})
	case l.status.State == driver.Joining && l.isUnanswered():
		l.end(failure{reason: l.Path.Watchdog.Unanswered(driver.NoAnswer)})
	case l.status.State == driver.Joining:
		l.end(failure{"bot never joined", "its function returned without a call of Joined", blame.Client})
	default:
		l.end(failure{"bot returned early", "its function must play until its context ends; for shorter lives, set stay", blame.Client})
	}
}

func (l *life) isUnanswered() bool {
	_, served := l.Path.Watchdog.LastServed()
	return l.Path.Watchdog.HasSent() && !served
}

// Culprit tells the engine who ended the life.
func (l *life) Culprit() blame.Party { return l.culprit }

// reasonOf leaves out the bot's own address, which would make each error a cause of its own.
func reasonOf(err error) string {
	text := err.Error()
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Source != nil {
		text = strings.Replace(text, op.Source.String()+"->", "", 1)
	}
	return text
}

func (l *life) end(f failure) {
	state := driver.Dropped
	if l.status.State == driver.Joining {
		state = driver.Failed
	}
	l.status, l.culprit = driver.Status{State: state, Reason: f.reason, Hint: f.hint}, f.culprit
	l.samples.Flush(l.config.Recorder)
	l.cancel()
	l.conns.closeAll()
}
