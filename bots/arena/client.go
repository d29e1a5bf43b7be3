package arena

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// A client plays in one seat. This file is its frame: take inputs, predict,
// send. snapshot.go is its other half.
type client struct {
	config *driver.BotConfig
	rules  *game.Rules
	step   stepper
	seat   int
	self   game.Entity
	token  uint32
	// extrapolates says that the server allows guessing ahead of the newest snapshot.
	extrapolates bool
	// stopAt is when the bot began to leave, or else driver.Never.
	stopAt time.Duration

	// begun says that the first snapshot has come, and with it the next four.
	begun       bool
	accumulator bots.Accumulator
	predictor   bots.Predictor[command, game.Avatar]
	pilot       bots.Pilot
	pacing      pacing
	clock       bots.ServerClock
	// tickOfSeq is what to add to an input's number for the tick that should run it.
	tickOfSeq int64

	keyboard keyboard
	aim      game.Aim
	scene    scene
	senses   senses
	ledger   ledger
	hits     []predictedHit
	tracker  play.Tracker

	inbound inbound
	// reported is the length of the ticks that have been recorded, and of the first frame and round trip.
	reported time.Duration
	// window holds the inputs of the last datagram, from windowLast down.
	window     []game.Input
	windowLast int64
	datagram   []byte
	trial      trial
}

// A trial holds the arguments of a step, which as locals would be allocated.
type trial struct {
	avatar  game.Avatar
	input   game.Input
	outside game.Outside
}

// A command is an input, and what the client made of it.
type command struct {
	game.Input
	// tick and push are the latest prediction's guess at the game.Outside.
	tick int64
	push game.Vec
	// acted is what the step returned.
	acted game.Buttons
	// firstAt is where the first prediction put the player.
	firstAt game.Vec
}

func (c *command) guess() game.Outside { return game.Outside{Tick: c.tick, Push: c.push} }

// lastRules lets the bots share one copy of the rules, which then stays in the processor's cache.
var lastRules atomic.Pointer[game.Rules]

func sharedRules(settings game.Settings) *game.Rules {
	rules := lastRules.Load()
	if rules == nil || rules.Settings != settings {
		rules = game.NewRules(settings)
		lastRules.Store(rules)
	}
	return rules
}

func newClient(config *driver.BotConfig, welcome *wire.Welcome, step stepper, now, roundTrip time.Duration) client {
	rules := sharedRules(welcome.Settings)
	c := client{
		config: config, rules: rules, step: step, seat: welcome.Seat, self: game.PlayerAt(welcome.Seat),
		token: welcome.Token, extrapolates: welcome.Extrapolate, stopAt: driver.Never,
		scene:   scene{rules: rules},
		tracker: play.NewTracker(config.Track),
		inbound: inbound{tick: welcome.Tick, arrived: now, timed: wire.RecentAfter(welcome.Tick)},
		ledger:  ledger{confirmed: game.NewAvatar(rules, welcome.Seat)},
	}
	c.clock.Echo(roundTrip)
	c.reported = roundTrip
	return c
}

// begin starts to play, on the first snapshot.
func (c *client) begin(now time.Duration, snapshot *wire.Snapshot) {
	// Starting anywhere makes ordinary runs cross the wrap of 16-bit numbers.
	first := int64(uint16(c.config.Seed)) + 1
	c.accumulator = *bots.NewAccumulator(c.config.Client, c.rules.Tick, now, c.config.Seed)
	c.predictor = *bots.NewPredictor(c.config.Client, first, snapshot.Avatar, c.predict)
	c.pilot = *bots.NewPilot(*c.config, c.rules.Tick, c.look)
	c.begun = true
	c.reported += c.accumulator.Deadline() - now
	hold := 0
	if c.config.Client.StartLead {
		hold = c.config.Client.MinBuffer
	}
	c.beginEpoch(now, hold)
}

// predict is the predictor's step. Of all that acts on a player from outside,
// only the platform and what stands in the way can be guessed.
func (c *client) predict(seq int64, avatar *game.Avatar, command *command) {
	command.tick, command.push = max(1, seq+c.tickOfSeq), game.Vec{}
	if !avatar.Dead {
		command.push = game.Repel(c.rules, game.Nobody, avatar.Body, c.scene.around(avatar.Position, c.self))
	}
	c.trial.outside = command.guess()
	command.acted = c.step(c.rules, c.seat, avatar, &command.Input, &c.trial.outside)
}

func (c *client) frame(now time.Duration) {
	due := c.accumulator.Deadline()
	steps, forfeited := c.accumulator.Frame(now, c.pacing.pacer.Speed())
	if forfeited > 0 {
		c.resync(now)
		// The server starts afresh, so there is nothing to make up for.
		steps = max(1, int(c.config.Client.Frame/c.rules.Tick))
	}
	if steps == 0 {
		return
	}
	first := c.predictor.Newest() + 1
	for ; steps > 0 && !c.predictor.Full(); steps-- {
		c.takeInput(now)
	}
	if made := c.predictor.Newest() - first + 1; made > 0 {
		c.config.Recorder.Count(metric.InputsSent, due, int(made))
		c.pacing.pacer.Sent(now, first)
		c.trackScreen(now)
	}
	// With nothing new to send, the old inputs may be what the server waits for.
	c.send(now, due)
}

func (c *client) takeInput(now time.Duration) {
	step := c.pilot.Step(now)
	c.turnTo(now, &step.Aim)
	prediction := c.predictor.Predict(now, command{Input: game.Input{Keys: c.keyboard.press(step), Aim: c.wobbled()}})
	prediction.Input.firstAt = prediction.State.Position
	if prediction.Input.acted&game.Fire != 0 {
		c.shoot(now, prediction)
	}
}

func (c *client) send(now, due time.Duration) {
	first, last := c.predictor.Window()
	if first > last {
		return
	}
	c.slideWindow(first, last)
	header := wire.InputsHeader{
		Token: c.token, Newest: last, Stamp: wire.StampOf(now), Ack: c.inbound.tick,
		Epoch: c.pacing.epoch, Starting: c.pacing.starting, Start: c.pacing.start,
	}
	c.datagram = wire.WriteInputs(c.datagram, &header, c.window)
	c.config.Send(c.datagram)
	c.config.Recorder.Observe(metric.InputWindow, due, float64(header.Count))
	c.config.Recorder.Observe(metric.InputSize, due, float64(len(c.datagram)))
}

// slideWindow fetches only the inputs that the last datagram lacked, since the
// predictor's ring is too spread out to stay in the processor's cache.
func (c *client) slideWindow(first, last int64) {
	size := int(last - first + 1)
	fresh := int(min(last-c.windowLast, int64(size)))
	if fresh+len(c.window) < size {
		fresh = size
	}
	c.window, c.windowLast = slices.Grow(c.window, max(0, size-len(c.window)))[:size], last
	copy(c.window[fresh:], c.window)
	for i := range fresh {
		c.window[i] = c.predictor.At(last - int64(i)).Input.Input
	}
}
