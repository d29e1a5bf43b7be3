package script

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/dop251/goja"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
)

// checkEvery is how often a bot sees whether it has timed out.
const checkEvery = 100 * time.Millisecond

// A bot is one life of a script, as the engine sees it.
type bot struct {
	participant.Life
	game    *game
	group   *group
	config  driver.BotConfig
	status  driver.Status
	culprit blame.Party

	// js is nil until the life begins.
	js           *runtime
	now, checkAt time.Duration
	timers       timers
	// events holds what the sockets have yet to tell the script.
	events  []func()
	onLeave goja.Callable
	printed []string

	sockets []*socket
	// tookOwnFlow says that a socket has had the flow that the engine opened for the life.
	tookOwnFlow bool
	// masks is the chance that WebSockets need.
	masks *rand.Rand

	// A script follows its behaviour through at most one of these.
	predictor *predictor
	pilot     *bots.Pilot
	lastStep  stepCache
	// view is the latest argument of bot.step.
	view goja.Value
	// tracker takes what a predictor's client does not, and team is the player's when its behaviour last looked.
	tracker play.Tracker
	team    int
}

func newBot(g *game, config driver.BotConfig, life participant.Life) *bot {
	config.Recorder = g.recorder(life.Group, config.Recorder)
	return &bot{
		Life: life, game: g, group: g.groups[life.Group], config: config, checkAt: config.Start,
		masks: rand.New(rand.NewPCG(config.Seed, streamSockets)), tracker: play.NewTracker(config.Track),
	}
}

func (b *bot) Status() driver.Status { return b.status }

// Culprit tells the engine who ended the life.
func (b *bot) Culprit() blame.Party { return b.culprit }

// LastSnapshot tells the engine since when the server has been silent. Only a script that predicts expects snapshots.
func (b *bot) LastSnapshot() time.Duration {
	if !b.predicts() {
		return driver.Never
	}
	return b.predictor.LastSnapshot()
}

func (b *bot) predicts() bool { return b.predictor != nil && b.predictor.Joined() }

func (b *bot) isOver() bool { return b.status.State > driver.Playing }

func (b *bot) Deadline() time.Duration {
	due := min(b.checkAt, b.timers.next())
	if b.predictor != nil {
		due = min(due, b.predictor.Deadline())
	}
	return due
}

// Receive has the packet among its events already, since each flow tells its own socket.
func (b *bot) Receive(now time.Duration, _ []byte) {
	b.now = now
	b.tellEvents()
}

func (b *bot) Advance(now time.Duration) {
	b.now = now
	if b.js == nil {
		b.js = newRuntime()
		b.game.monitor.add(b.js)
		b.enter(b.begin)
	}
	b.tellEvents()
	for b.timers.next() <= now {
		b.enter(b.timers.pop(now))
	}
	if b.predictor != nil && b.predictor.Deadline() <= now {
		b.enter(func() { b.predictor.Advance(now) })
	}
	if now >= b.checkAt {
		b.checkAt = now + checkEvery
		b.checkTimeouts()
	}
}

func (b *bot) begin() {
	b.setGlobals()
	b.js.assign(b.js.GlobalObject(), fields{entryHook: action(func(c goja.FunctionCall) {
		call(b.js.function(c.Argument(0), "the script's default export"), b.newAPI())
	})})
	must(b.js.RunProgram(b.group.program))
}

func (b *bot) Leave(now time.Duration) {
	b.now = now
	if b.js != nil {
		b.enter(b.leave)
	}
	b.end(driver.Status{State: driver.Left}, "")
}

// leave lets the script say goodbye.
func (b *bot) leave() {
	if onLeave := b.onLeave; onLeave != nil {
		b.onLeave = nil
		call(onLeave)
	}
	b.dropIfStalled(true)
	b.end(driver.Status{State: driver.Left}, "")
}

func (b *bot) dropIfStalled(leaving bool) {
	if !b.predicts() {
		return
	}
	if status, stalled := b.predictor.Stalled(leaving); stalled {
		b.end(status, "")
	}
}

// post keeps an event for when the script is not running.
func (b *bot) post(event func()) { b.events = append(b.events, event) }

// tellEvents leaves those that come meanwhile for the next turn.
func (b *bot) tellEvents() {
	told := len(b.events)
	for i := range told {
		b.enter(b.events[i])
	}
	b.events = slices.Delete(b.events, 0, told)
}

// enter does work that calls the script, unless the life is over, and ends the life if that crashes.
func (b *bot) enter(work func()) {
	if b.game.monitor.tripped.Load() {
		b.end(driver.Status{State: driver.Left}, "")
	}
	if b.isOver() {
		return
	}
	switch c := b.js.run(work); {
	case c == nil:
	case c.interrupted:
		b.abort(fmt.Errorf("the script %s%s", c.text, c.place()))
	case !b.isOver():
		reason := "script threw" + c.place()
		b.game.note(reason, b.config.Number, fmt.Sprintf("the script of bot %d threw %s", b.config.Number, c.trace()))
		b.fail(reason, "", blame.Client)
	}
}

// abort ends the run, and makes it invalid.
func (b *bot) abort(err error) {
	if !b.game.monitor.tripped.Swap(true) {
		b.game.run.Abort(err)
	}
	b.end(driver.Status{State: driver.Left}, "")
}

func (b *bot) join() {
	if b.status.State == driver.Joining {
		b.status.State = driver.Playing
		b.game.notePredicts(b.Group, b.predictor != nil)
	}
}

// fail ends the life badly. Its culprit stands unless the wire shows another.
func (b *bot) fail(reason, hint string, culprit blame.Party) {
	status := driver.Status{State: driver.Dropped, Reason: reason, Hint: hint}
	if b.status.State == driver.Joining {
		status.State = driver.Failed
	}
	b.end(status, culprit)
}

func (b *bot) end(status driver.Status, culprit blame.Party) {
	if b.isOver() {
		return
	}
	b.status, b.culprit = status, culprit
	for _, s := range slices.Clone(b.sockets) {
		s.close()
	}
	b.game.monitor.remove(b.js)
}

func (b *bot) checkTimeouts() {
	dog, timeout := &b.Path.Watchdog, b.config.Client.Timeout
	_, served := dog.LastServed()
	switch {
	case b.predicts():
		if b.now-b.predictor.LastSnapshot() >= timeout {
			b.fail(dog.Unanswered(driver.TimedOut), "", "")
		}
	case b.status.State == driver.Playing:
		if reason := dog.TimedOut(b.now, timeout); reason != "" {
			b.fail(reason, "", "")
		}
	case b.now-b.config.Start < b.config.JoinTimeout:
	case served:
		b.fail("bot never joined", "the server answered; once the bot is in the game, its script must call bot.joined or give its client a snapshot", blame.Client)
	case !dog.HasSent():
		b.fail("bot sent nothing", "its script must send on a socket from bot.udp, bot.tcp or bot.webSocket", blame.Client)
	default:
		b.fail(dog.Unanswered(driver.NoAnswer), "", "")
	}
}
