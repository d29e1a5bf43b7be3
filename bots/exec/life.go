package exec

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/watchdog"
)

const (
	// firstSendGrace is how long a client that has joined may take to use its link, when it is time to leave.
	firstSendGrace = time.Second
	// exitGrace is how long past its stop_timeout a client may take to be killed and read out.
	exitGrace = 1500 * time.Millisecond
	// linger lets the worker poll the endpoint once more, for the client's goodbye.
	linger = 2 * time.Millisecond
	// reportGrace lets a client print what a silence has cost it, which it learns from the packet that ends it.
	reportGrace = watchdog.Noticeable / 2
)

// A lifeState is how far a bot's life has come.
type lifeState struct {
	watchdog         *watchdog.Watchdog
	sentAt, joinedAt time.Duration
	// The last packet reached the bot at heardAt, and the last to end a silence at resumedAt.
	heardAt, resumedAt time.Duration
	// The bot is told to leave at leaveAt. Once both ends have shown that they are
	// still there, it tells the client at stopAt, and is gone at endAt.
	leaveAt, stopAt, endAt time.Duration
	// starved is as much of the client's starvation as has been dealt with.
	starved  time.Duration
	saidLeft bool
	// fault, unless nil, ends the life.
	fault *fault
	// culprit is set once it has ended badly.
	culprit blame.Party
}

// A fault is why a life ends badly.
type fault struct {
	reason, hint string
	// culprit is "" if only the wire can tell.
	culprit blame.Party
}

func newLifeState(start time.Duration, dog *watchdog.Watchdog) lifeState {
	return lifeState{watchdog: dog, joinedAt: start, leaveAt: driver.Never, stopAt: driver.Never, endAt: driver.Never}
}

// noteSent takes the time at which the client sent something, and returns it as one that never goes back.
func (b *bot) noteSent(at time.Duration) time.Duration {
	b.sentAt = max(b.sentAt, at, b.config.Start)
	return b.sentAt
}

func (b *bot) noteHeard(at time.Duration) {
	if at-b.heardAt > watchdog.Noticeable && b.status.State == driver.Playing {
		b.resumedAt = at
	}
	b.heardAt = at
	if !b.announces() {
		b.join(at)
	}
}

func (b *bot) join(now time.Duration) {
	if b.status.State == driver.Joining {
		b.status.State, b.joinedAt = driver.Playing, now
		b.game.coverage.note(b.group.client, joinedFact)
		b.client.inGame.Store(true)
	}
}

// review moves the life on, or ends it.
func (b *bot) review(now time.Duration) {
	b.watchdog.Alive(time.Duration(b.client.printedAt.Load()))
	b.reportStarvation()
	switch f := b.diagnose(now); {
	case now >= b.endAt:
		b.noteUnprovenPlay()
		b.end(driver.Status{State: driver.Left}, false)
	case b.endAt != driver.Never:
	case b.client.exitStatus.Load() != nil && !b.client.finished.Load(): // its last lines are still to come
	case f != nil:
		b.fail(f)
	case b.stopAt == driver.Never && b.mayStop(now):
		b.stopAt = now
		b.client.stopBot(b.config.Number)
	case b.stopAt != driver.Never && b.hasStopped(now):
		b.endAt = now + linger
	}
}

// noteUnprovenPlay tells of a life in which nothing but the server's first answer says that the bot played.
// A lobby sends packets too, and at any pace. The client's own words may tell the reader.
func (b *bot) noteUnprovenPlay() {
	const (
		shown   = 3
		heading = "not tested: nothing shows that the bots played a match, and did not sit in a lobby; set options.playing_when to text that a program prints once it has begun."
	)
	g := b.game
	if b.status.State != driver.Playing || b.announces() || g.options.PlayingWhen != "" || g.hasSamplesOf(b.group.client) {
		return
	}
	if lines := b.client.tail(); len(lines) > 0 {
		g.notes.add("unproven play", heading+" A client last printed:", lines[max(len(lines)-shown, 0):]...)
	} else {
		g.notes.add("unproven play", heading)
	}
}

// mayStop reports whether it is time to leave, and both ends have been seen alive since.
func (b *bot) mayStop(now time.Duration) bool {
	if b.leaveAt == driver.Never || b.endpoint == nil {
		return b.leaveAt != driver.Never
	}
	serverDone := b.server != nil && b.server.exitStatus.Load() != nil
	servedAt, _ := b.watchdog.LastServed()
	return (servedAt >= b.leaveAt || serverDone) && b.watchdog.ClientSeenSince(b.leaveAt) && now >= b.resumedAt+reportGrace
}

func (b *bot) hasStopped(now time.Duration) bool {
	if b.saidLeft || b.client.finished.Load() {
		return true
	}
	// The engine allows a goodbye little more than client.timeout.
	limit := min(b.stopAt+b.group.options.StopTimeout, b.leaveAt+b.config.Client.Timeout)
	if !b.group.holdsMany() {
		return now >= limit+exitGrace
	}
	if now >= limit {
		b.game.notes.add("no left", fmt.Sprintf(`%s did not answer {"stop": %d} with {"left": %[2]d} within options.stop_timeout.`, b.client.speaker, b.config.Number))
	}
	return now >= limit
}

// diagnose tells what has gone wrong by now, if anything.
func (b *bot) diagnose(now time.Duration) *fault {
	stopping := b.stopAt != driver.Never
	if e := b.client.exitStatus.Load(); e != nil && !b.excuses(e) {
		if b.status.State == driver.Playing && b.watchdog.HungUp() {
			return silenceFault(watchdog.ServerHungUp)
		}
		return &fault{"client " + e.how, "a client must keep playing until it is told to end", blame.Client}
	}
	switch {
	case stopping:
		return nil
	case b.fault != nil:
		return b.fault
	case b.saidLeft && b.watchdog.HungUp():
		return silenceFault(watchdog.ServerHungUp)
	case b.saidLeft:
		return &fault{reason: "client left", hint: `a client prints "left" before it reads "stop" only if it has lost that bot`, culprit: blame.Client}
	case b.server != nil && b.server.hasFailed(b.leaveAt != driver.Never):
		return &fault{reason: blame.ServerExited, culprit: blame.Server}
	case b.status.State == driver.Joining && now >= min(b.config.Start+b.config.JoinTimeout, later(b.leaveAt, b.config.Client.Timeout)):
		return b.whyNotJoined()
	case b.status.State == driver.Playing && b.endpoint != nil:
		return b.whySilent(now)
	}
	return nil
}

// excuses reports whether the client was free to end. One that holds many may, once it is told that they stop.
func (b *bot) excuses(e *exitStatus) bool {
	return e.asked || b.stopAt != driver.Never && (b.saidLeft || e.clean && b.group.holdsMany())
}

// later adds to a time that may be Never.
func later(at, by time.Duration) time.Duration { return min(at, driver.Never-by) + by }

func (b *bot) whyNotJoined() *fault {
	switch _, served := b.watchdog.LastServed(); {
	case b.endpoint != nil && !served:
		return b.whyUnanswered()
	case b.group.holdsMany():
		return &fault{"client never joined", `with options.bots_per_process above 1, it must print {"joined": NUMBER} for each bot, and ` + flushEachLine, blame.Client}
	}
	return &fault{"client never joined", "it must print the text of options.joined_when, and " + flushEachLine, blame.Client}
}

func (b *bot) whyUnanswered() *fault {
	switch {
	case !b.watchdog.HasSent() && b.group.holdsMany():
		return &fault{"client sent nothing", `with options.bots_per_process above 1, it must read {"start": …} from its standard input, and send to that address`, blame.Client}
	case !b.watchdog.HasSent():
		return &fault{"client sent nothing", "it must send to LOADBOT_ADDRESS, which is {address} in options.command; if it is slow to start, raise join.timeout", blame.Client}
	case b.link.Target() == nil:
		return &fault{reason: "client named no server", hint: `give a target, or options.server to start one, or have the client print {"connect": "HOST:PORT"}`, culprit: blame.Client}
	}
	return silenceFault(b.watchdog.Unanswered(driver.NoAnswer))
}

// whySilent asks the watchdog, unless the client has joined without using its link.
func (b *bot) whySilent(now time.Duration) *fault {
	reason := b.watchdog.TimedOut(now, b.config.Client.Timeout)
	switch {
	case !b.watchdog.HasSent() && (reason != "" || now >= max(b.leaveAt, b.joinedAt+firstSendGrace)):
		return b.whyUnanswered()
	case reason == "":
		return nil
	case b.link.Target() == nil:
		return b.whyUnanswered()
	}
	return silenceFault(reason)
}

// silenceFault adds advice to one of the watchdog's reasons.
func silenceFault(reason string) *fault {
	switch reason {
	case watchdog.ClientHung:
		return &fault{reason, "it stopped sending while the server still answered; if it only pauses, as to load a level, raise client.timeout", blame.Client}
	case watchdog.ServerHungUp:
		return &fault{reason, "it refused or dropped the client, and its own log may say why", blame.Server}
	}
	return &fault{reason: reason}
}

// Culprit tells the engine who ended the life.
func (b *bot) Culprit() blame.Party { return b.culprit }

func (b *bot) fail(f *fault) {
	state := driver.Dropped
	if b.status.State == driver.Joining {
		state = driver.Failed
	}
	b.client.report(fmt.Sprint("bot ", b.config.Number), f.reason, "Its client")
	b.culprit = f.culprit
	b.end(driver.Status{State: state, Reason: f.reason, Hint: f.hint}, f.culprit == blame.Client)
}

func (b *bot) end(status driver.Status, blamed bool) {
	b.status = status
	b.client.release(b.config.Number, blamed)
	if b.endpoint != nil {
		b.endpoint.close()
	}
}
