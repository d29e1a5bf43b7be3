package exec

import (
	"fmt"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

const (
	// steadySends is how often a client must have sent for its silence to mean that it hangs.
	steadySends = 10
	// firstSendGrace is how long a client that has joined may take to use its link, when it is time to leave.
	firstSendGrace = time.Second
	// exitGrace is how long past its stop_timeout a client may take to be killed and read out.
	exitGrace = 1500 * time.Millisecond
	// linger lets the worker poll the endpoint once more, for the client's goodbye.
	linger = 2 * time.Millisecond
	// never is when what has not happened yet last happened.
	never time.Duration = -1
)

// vitals are what a bot's life is judged by.
type vitals struct {
	sends int
	// The client last sent at sentAt, and the server was last heard at heardAt.
	sentAt, heardAt, joinedAt time.Duration
	// The bot is told to leave at leaveAt. Once both ends have shown that they are
	// still there, it tells the client at stopAt, and is gone at endAt.
	leaveAt, stopAt, endAt time.Duration
	saidLeft               bool
	// fault, unless nil, ends the life.
	fault *fault
}

// A fault is why a life ends badly.
type fault struct {
	reason, hint string
	// ofClient blames the process.
	ofClient bool
}

func newVitals(start time.Duration) vitals {
	return vitals{sentAt: never, heardAt: never, joinedAt: start, leaveAt: driver.Never, stopAt: driver.Never, endAt: driver.Never}
}

// noteSent takes the time at which the client sent something, and returns it as one that never goes back.
func (b *bot) noteSent(at time.Duration) time.Duration {
	b.sends++
	b.sentAt = max(b.sentAt, at, b.config.Start)
	return b.sentAt
}

func (b *bot) noteHeard(at time.Duration) {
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
	switch f := b.diagnose(now); {
	case now >= b.endAt:
		b.end(driver.Status{State: driver.Left}, false)
	case b.endAt != driver.Never:
	case b.client.ending.Load() != nil && !b.client.finished.Load(): // its last lines are still to come
	case f != nil:
		b.fail(f)
	case b.stopAt == driver.Never && b.mayStop():
		b.stopAt = now
		b.client.stopBot(b.config.Number)
	case b.stopAt != driver.Never && b.hasStopped(now):
		b.endAt = now + linger
	}
}

// mayStop reports whether it is time to leave, and both ends have been seen alive since.
func (b *bot) mayStop() bool {
	if b.leaveAt == driver.Never || b.endpoint == nil {
		return b.leaveAt != driver.Never
	}
	serverDone := b.server != nil && b.server.ending.Load() != nil
	return (b.heardAt >= b.leaveAt || serverDone) && (!b.isSteady() || b.aliveAt() >= b.leaveAt)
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

func (b *bot) isSteady() bool { return b.sends >= steadySends }

// aliveAt is when the client last sent or printed.
func (b *bot) aliveAt() time.Duration { return max(b.sentAt, time.Duration(b.client.printedAt.Load())) }

// diagnose tells what has gone wrong by now, if anything.
func (b *bot) diagnose(now time.Duration) *fault {
	stopping := b.stopAt != driver.Never
	if e := b.client.ending.Load(); e != nil && !b.excuses(e) {
		if b.status.State == driver.Playing && b.hungUp() {
			return serverHungUp
		}
		return &fault{"client " + e.how, "a client must keep playing until it is told to end", true}
	}
	switch {
	case stopping:
		return nil
	case b.fault != nil:
		return b.fault
	case b.saidLeft && b.hungUp():
		return serverHungUp
	case b.saidLeft:
		return &fault{reason: "client left", hint: `a client prints "left" before it reads "stop" only if it has lost that bot`}
	case b.server != nil && b.server.hasFailed(b.leaveAt != driver.Never):
		return &fault{reason: "server exited"}
	case b.status.State == driver.Joining && now >= min(b.config.Start+b.config.JoinTimeout, later(b.leaveAt, b.config.Client.Timeout)):
		return b.whyNotJoined()
	case b.status.State == driver.Playing && b.endpoint != nil:
		return b.whySilent(now)
	}
	return nil
}

// excuses reports whether the client was free to end. One that holds many may, once it is told that they stop.
func (b *bot) excuses(e *ending) bool {
	return e.asked || b.stopAt != driver.Never && (b.saidLeft || e.clean && b.group.holdsMany())
}

// later adds to a time that may be Never.
func later(at, by time.Duration) time.Duration { return min(at, driver.Never-by) + by }

func (b *bot) whyNotJoined() *fault {
	switch {
	case b.endpoint != nil && b.heardAt == never:
		return b.whyUnanswered()
	case b.group.holdsMany():
		return &fault{"client never joined", `with options.bots_per_process above 1, it must print {"joined": NUMBER} for each bot, and ` + flushEachLine, true}
	}
	return &fault{"client never joined", "it must print the text of options.joined_when, and " + flushEachLine, true}
}

func (b *bot) whyUnanswered() *fault {
	switch {
	case b.sends == 0 && b.group.holdsMany():
		return &fault{"client sent nothing", `with options.bots_per_process above 1, it must read {"start": …} from its standard input, and send to that address`, true}
	case b.sends == 0:
		return &fault{"client sent nothing", "it must send to LOADBOT_ADDRESS, which is {address} in options.command; if it is slow to start, raise join.timeout", true}
	case b.link.Target() == nil:
		return &fault{reason: "client named no server", hint: `give a target, or options.server to start one, or have the client print {"connect": "HOST:PORT"}`}
	case b.status.State == driver.Playing:
		return &fault{reason: driver.TimedOut}
	}
	return &fault{reason: driver.NoAnswer}
}

// whySilent blames whichever end fell silent first, once one has been so for too long.
func (b *bot) whySilent(now time.Duration) *fault {
	timeout := b.config.Client.Timeout
	serverSilent := now >= max(b.heardAt, b.joinedAt)+timeout
	neverSent := b.sends == 0 && now >= max(b.leaveAt, b.joinedAt+firstSendGrace)
	switch {
	case b.heardAt == never && (serverSilent || neverSent):
		return b.whyUnanswered()
	case serverSilent && b.hungUp():
		return serverHungUp
	case serverSilent && b.sentAt <= b.heardAt, b.isSteady() && now >= b.aliveAt()+timeout && b.sentAt <= b.heardAt:
		return &fault{"client hung", "it stopped sending while the server still answered; if it only pauses, as to load a level, raise client.timeout", true}
	case serverSilent:
		return &fault{reason: driver.TimedOut}
	}
	return nil
}

func (b *bot) fail(f *fault) {
	state := driver.Dropped
	if b.status.State == driver.Joining {
		state = driver.Failed
	}
	b.client.report(fmt.Sprint("bot ", b.config.Number), f.reason, "Its client")
	b.end(driver.Status{State: state, Reason: f.reason, Hint: f.hint}, f.ofClient)
}

func (b *bot) end(status driver.Status, blamed bool) {
	b.status = status
	b.client.release(b.config.Number, blamed)
	if b.endpoint != nil {
		b.endpoint.close()
	}
}
