package arena

import (
	"bytes"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

const (
	// retryEvery is how often a hello, connect or goodbye is repeated.
	retryEvery = 200 * time.Millisecond
	// heldMax stands for a socket's buffer, which fills while a client is frozen.
	heldMax = 256
)

// A stepper is game.Step. Tests plant errors in it.
type stepper func(*game.Rules, int, *game.Avatar, *game.Input, *game.Outside) game.Buttons

// A bot is a connection: it joins, hands snapshots and frames to its client, and leaves.
// It holds its parts by value, so that the tester can prefetch it in one piece.
type bot struct {
	config driver.BotConfig
	step   stepper
	status driver.Status

	handshake handshake
	// seated says that the server's welcome has come, and with it the client.
	seated bool
	client client

	// heard is when the server last sent something sound.
	heard time.Duration
	// resendAt is when a bot that joins or leaves next repeats itself.
	resendAt time.Duration
	// leftAt is when the bot began its goodbye, or else driver.Never.
	leftAt time.Duration
	// held keeps the snapshots that come during a pause, for the next frame.
	held []heldSnapshot
}

type heldSnapshot struct {
	arrived time.Duration
	body    wire.Body
	size    int
}

func newBot(config driver.BotConfig, step stepper) *bot {
	return &bot{
		config: config, step: step, resendAt: config.Start, leftAt: driver.Never,
		handshake: handshake{nonce: uint32(config.Seed >> 32)},
	}
}

func (b *bot) Status() driver.Status { return b.status }

// LastSnapshot tells the tester since when the server has been silent.
func (b *bot) LastSnapshot() time.Duration { return b.heard }

// Reported tells the tester how much of the bot's time has figures.
func (b *bot) Reported() time.Duration { return b.client.reported }

func (b *bot) leaving() bool { return b.leftAt != driver.Never }

func (b *bot) Deadline() time.Duration {
	switch {
	case b.leaving():
		return min(b.resendAt, b.leftAt+b.config.Client.Timeout)
	case b.status.State == driver.Joining:
		return min(b.resendAt, b.config.Start+b.config.JoinTimeout)
	default:
		return b.client.accumulator.Deadline()
	}
}

func (b *bot) Advance(now time.Duration) {
	switch {
	case now < b.Deadline():
	case b.leaving():
		b.keepLeaving(now)
	case b.status.State == driver.Joining:
		b.keepJoining(now)
	case now-b.heard > wire.LongestSilence(b.config.Client.Timeout, b.client.rules.Tick):
		b.sayGoodbye()
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
	default:
		b.client.frame(now)
		b.release(now)
	}
}

func (b *bot) Receive(now time.Duration, packet []byte) {
	kind, body, flaw := wire.Open(packet)
	switch {
	case flaw != wire.Sound:
	case kind == wire.KindSnapshot:
		flaw = b.snapshot(now, body, len(packet))
	case kind == wire.KindGoodbye, kind == wire.KindFarewell:
		flaw = b.parted(now, body)
	default:
		flaw = b.answered(now, kind, body)
	}
	b.reject(now, flaw)
}

// reject counts a datagram that was ignored, unless it is sound.
func (b *bot) reject(now time.Duration, flaw wire.Flaw) {
	if flaw != wire.Sound {
		b.config.Recorder.CountCause(metric.PacketsRejected, now, string(flaw), 1)
	}
}

func (b *bot) snapshot(now time.Duration, body wire.Body, size int) wire.Flaw {
	if !b.seated {
		return wire.Unexpected
	}
	if b.status.State == driver.Playing && !b.leaving() && (len(b.held) > 0 || b.client.accumulator.Paused(now)) {
		b.heard = now
		if len(b.held) < heldMax {
			b.held = append(b.held, heldSnapshot{now, bytes.Clone(body), size})
		}
		return wire.Sound
	}
	flaw := b.client.receive(now, now, body, size)
	if flaw == wire.Sound {
		b.heard, b.status.State = now, driver.Playing
	}
	return flaw
}

func (b *bot) release(now time.Duration) {
	for _, held := range b.held {
		b.reject(now, b.client.receive(now, held.arrived, held.body, held.size))
	}
	b.held = nil
}

func (b *bot) Leave(now time.Duration) {
	if !b.seated {
		b.status = driver.Status{State: driver.Left}
		return
	}
	b.client.stopAt, b.leftAt = now, now
	b.release(now)
	b.keepLeaving(now)
}

func (b *bot) keepLeaving(now time.Duration) {
	if now-b.leftAt >= b.config.Client.Timeout {
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
		return
	}
	b.sayGoodbye()
	b.resendAt = now + retryEvery
}

func (b *bot) sayGoodbye() {
	for range wire.GoodbyeCopies {
		b.say(wire.KindGoodbye, &wire.Parting{Nonce: b.handshake.nonce, Token: b.client.token})
	}
}

func (b *bot) say(kind wire.Kind, message wire.Message) {
	b.config.Send(wire.Write(nil, kind, message))
}

// parted takes the server's goodbye, or its answer to the bot's.
func (b *bot) parted(now time.Duration, body wire.Body) wire.Flaw {
	var parting wire.Parting
	switch {
	case !wire.Read(body, &parting):
		return wire.Malformed
	case !b.seated || parting.Token != b.client.token:
		return wire.BadToken
	case parting.Reason == wire.Silent:
		b.status = driver.Status{State: driver.Dropped, Reason: "server heard nothing"}
		if b.client.begun && b.client.accumulator.Paused(now) {
			b.status.Hint = "the bot was frozen by client.pause for longer than the server waits"
		}
	case b.leaving():
		b.status = driver.Status{State: driver.Left}
	default:
		b.status = driver.Status{State: driver.Dropped, Reason: "server shut down"}
	}
	if b.status.State == driver.Dropped && !b.client.begun {
		// Without a snapshot, the bot never got in.
		b.status.State = driver.Failed
	}
	return wire.Sound
}
