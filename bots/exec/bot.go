package exec

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// planPoll is how often a bot looks for a plan that is late.
const planPoll = 2 * time.Millisecond

// A bot stands between a client and its link, and judges how the client fares.
type bot struct {
	game   *game
	config driver.BotConfig
	client *client // nil before the first Advance
	mail   mail
	status driver.Status

	// heardAt is when the server's last datagram came, if heard.
	heard   bool
	heardAt time.Duration
	// leaveAt is when the bot was told to leave. It then stops the client, once
	// the server has shown that it is still there.
	leaveAt  time.Duration
	stopping bool

	// view waits for the open question, if any, whose answer is due at answerAt.
	view     *play.View
	answerAt time.Duration
	// pulseAt comes every tick, though the bot has nothing to do then, so that
	// the tester sees how punctually it relays the client's datagrams.
	pulseAt time.Duration
}

func (g *game) NewBot(config driver.BotConfig) driver.Bot {
	return &bot{game: g, config: config, leaveAt: driver.Never, answerAt: driver.Never}
}

func (b *bot) Status() driver.Status { return b.status }

func (b *bot) Deadline() time.Duration {
	if b.client == nil {
		return b.config.Start
	}
	return min(b.giveUpAt(), b.answerAt, b.pulseAt)
}

func (b *bot) giveUpAt() time.Duration {
	switch {
	case b.stopping:
		return driver.Never // the client is sure to end, and that wakes the bot
	case b.status.State == driver.Playing:
		return b.heardAt + b.config.Client.Timeout
	case b.leaveAt != driver.Never:
		return min(b.config.Start+b.config.JoinTimeout, b.leaveAt+b.config.Client.Timeout)
	}
	return b.config.Start + b.config.JoinTimeout
}

func (b *bot) Receive(now time.Duration, packet []byte) {
	if b.client == nil {
		return
	}
	b.client.deliver(packet)
	b.heard, b.heardAt = true, now
	if b.game.options.JoinedWhen == "" {
		b.status.State = driver.Playing
	}
	if b.leaveAt != driver.Never && !b.stopping {
		b.stopping = true
		b.client.stop()
	}
}

func (b *bot) Leave(now time.Duration) {
	b.leaveAt = min(b.leaveAt, now)
	if b.client == nil {
		b.status.State = driver.Left
	}
}

func (b *bot) Advance(now time.Duration) {
	if b.client == nil {
		b.client = b.game.startClient(b.config)
	}
	if now >= b.pulseAt {
		b.pulseAt = now + b.game.options.Schema.tick()
	}
	b.client.mailbox.collect(&b.mail)
	b.forward(now)
	b.plan(now)
	if b.mail.announced && b.status.State == driver.Joining {
		b.status.State = driver.Playing
		if !b.heard {
			b.heardAt = now
		}
	}
	switch {
	case b.mail.ending != "" && b.stopping:
		b.status.State = driver.Left
	case b.mail.ending != "":
		b.fail("client "+b.mail.ending, "a client must keep playing until it is told to end")
	case now >= b.giveUpAt():
		b.fail(b.diagnose())
	}
}

// forward passes on the client's datagrams and samples.
func (b *bot) forward(now time.Duration) {
	b.client.sent.Drain(func(_ struct{}, _ time.Duration, _ netip.AddrPort, datagram []byte) { b.config.Send(datagram) })
	for _, s := range b.mail.samples {
		s.record(b.config.Recorder)
	}
	if b.mail.lostDatagrams > 0 {
		b.config.Recorder.CountCause(metric.PacketsDropped, now, metric.CauseMachine, b.mail.lostDatagrams)
	}
	if b.mail.lostSamples > 0 {
		b.config.Recorder.CountCause(samplesRejected, now, causeOverflow, b.mail.lostSamples)
		b.game.notes.add(causeOverflow, b.client.output.speaker+" printed samples faster than they could be recorded, so some are missing.")
	}
}

// plan relays the behaviour's answer, and asks about the newest view.
func (b *bot) plan(now time.Duration) {
	b.view = supersede(b.view, b.mail.view)
	if now >= b.answerAt {
		b.answerAt = now + planPoll
		if plan := b.config.Planner.Answer(now); plan != nil {
			b.answerAt = driver.Never
			b.relay(plan)
		}
	}
	if b.view != nil && b.answerAt == driver.Never {
		b.answerAt = now + play.PlanDelay
		b.view.Time, b.view.Start, b.view.Tick = now, b.answerAt, b.game.options.Schema.tick()
		b.config.Planner.Ask(b.view)
		b.view = nil
	}
}

func (b *bot) relay(plan *play.Plan) {
	line, err := formatPlan(plan, &b.game.schema)
	switch {
	case err != nil:
		b.game.notes.add("bad plan", "a behaviour's plan could not be passed on:", err.Error())
	case !b.client.tell(line):
		b.game.notes.add("unread plans", b.client.output.speaker+" prints views but does not read the plans on its standard input.")
	}
}

// diagnose tells why the bot's time ran out.
func (b *bot) diagnose() (reason, hint string) {
	select {
	case <-b.game.serverExited:
		return "server exited", ""
	default:
	}
	switch {
	case b.client.route.Load() == nil:
		return "client sent nothing", "it must send UDP to LOADBOT_ADDRESS, which is {address} in options.command; if it is slow to start, raise join.timeout"
	case b.status.State == driver.Playing:
		return driver.TimedOut, ""
	case b.heard:
		return "client never joined", "it must print the text of options.joined_when, and flush its output"
	}
	return driver.NoAnswer, ""
}

func (b *bot) fail(reason, hint string) {
	state := driver.Dropped
	if b.status.State == driver.Joining {
		state = driver.Failed
	}
	b.status = driver.Status{State: state, Reason: reason, Hint: hint}
	b.client.output.report(reason)
	b.client.stop()
}
