package teeworlds

import (
	"time"

	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/session"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

const (
	// shortestStay avoids the ban that a server puts on the whole address of a
	// client who leaves within a second of connecting.
	shortestStay = 1200 * time.Millisecond
	goodbyeEvery = 100 * time.Millisecond
	// goneAfter is the silence, beyond a round trip, which shows that the
	// server has heard the goodbye. It sends no other answer.
	goneAfter = 300 * time.Millisecond
)

// A bot keeps one connection from the handshake to the goodbye. What is said
// over it is the business of its client.
type bot struct {
	config  driver.BotConfig
	session *session.Session
	client  client
	status  driver.Status

	// Each of these is Never until it happens. The goodbye begins after
	// leaveAt, with a datagram that shows the server to be still there.
	heardAt, onlineAt, leaveAt, firstGoodbye, lastGoodbye time.Duration
}

func (g *game) NewBot(config driver.BotConfig) driver.Bot {
	b := &bot{config: config, heardAt: driver.Never, onlineAt: driver.Never, leaveAt: driver.Never, firstGoodbye: driver.Never}
	b.session = session.New(session.Config{
		Token: wire.Token(config.Seed>>32 ^ config.Seed), Start: config.Start, Send: config.Send, Deliver: b.client.take,
	})
	b.client.init(g, config, b.session)
	return b
}

func (b *bot) Status() driver.Status { return b.status }

func (b *bot) Leave(now time.Duration) { b.leaveAt = min(b.leaveAt, now) }

func (b *bot) sayingGoodbye() bool { return b.firstGoodbye != driver.Never }

// LastSnapshot tells the tester since when the server has been silent. Between
// maps and until it sends deltas, the server holds snapshots back on purpose.
func (b *bot) LastSnapshot() time.Duration {
	if round := &b.client.round; round.gotDelta {
		return round.newestAt
	}
	return b.heardAt
}

func (b *bot) Deadline() time.Duration {
	if b.sayingGoodbye() {
		return min(b.lastGoodbye+goodbyeEvery, b.goneAt())
	}
	return min(b.giveUpAt(), b.session.Deadline(), b.client.deadline())
}

func (b *bot) goneAt() time.Duration {
	return min(b.heardAt+b.session.RTT()+goneAfter, b.firstGoodbye+b.config.Client.Timeout)
}

func (b *bot) giveUpAt() time.Duration {
	switch {
	case b.status.State == driver.Playing:
		return b.heardAt + b.config.Client.Timeout
	case b.leaveAt != driver.Never:
		return min(b.config.Start+b.config.JoinTimeout, b.leaveAt+b.config.Client.Timeout)
	}
	return b.config.Start + b.config.JoinTimeout
}

func (b *bot) Receive(now time.Duration, datagram []byte) {
	if b.sayingGoodbye() {
		b.heardAt = now
		return
	}
	b.client.beginDatagram(len(datagram))
	if err := b.session.Receive(now, datagram); err != nil {
		b.config.Recorder.CountCause(metric.PacketsRejected, now, err.Error(), 1)
		return
	}
	b.heardAt = now
	if b.client.hasPlayed {
		b.status.State = driver.Playing
	}
	switch b.session.State() {
	case session.Closed:
		b.end(explain(b.session.Reason()))
	case session.Online:
		if b.onlineAt == driver.Never {
			b.onlineAt = now
			b.client.introduce(now)
		}
		if now >= b.leaveAt && now >= b.onlineAt+shortestStay {
			b.firstGoodbye = now
			b.sayGoodbye(now)
		}
	case session.AwaitingToken, session.AwaitingAccept:
	}
}

func (b *bot) Advance(now time.Duration) {
	switch {
	case b.sayingGoodbye() && now >= b.goneAt():
		b.status.State = driver.Left
		if b.client.hasSpectated {
			b.status.Reason, b.status.Hint = "some bots could only watch", "raise sv_player_slots on the server, or give it fewer bots"
		}
	case b.sayingGoodbye():
		b.sayGoodbye(now)
	case now >= b.giveUpAt():
		b.giveUp(now)
	default:
		b.client.advance(now)
		b.session.Advance(now)
	}
}

func (b *bot) sayGoodbye(now time.Duration) {
	b.lastGoodbye = now
	b.session.SayGoodbye(now)
}

func (b *bot) giveUp(now time.Duration) {
	if now-shortestStay >= b.onlineAt {
		b.session.SayGoodbye(now) // in case only the way back is cut
	}
	switch {
	case b.status.State == driver.Playing:
		b.end(driver.TimedOut, "")
	case b.heardAt == driver.Never:
		b.end(driver.NoAnswer, "the server must speak Teeworlds 0.7; its port is 8303 unless sv_port says otherwise")
	default:
		b.end("joining took too long", "on a network that loses much, raise join.timeout")
	}
}

func (b *bot) end(reason, hint string) {
	state := driver.Failed
	if b.status.State == driver.Playing {
		state = driver.Dropped
	}
	b.status = driver.Status{State: state, Reason: reason, Hint: hint}
}
