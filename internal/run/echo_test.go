package run

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

// echo is the least game that uses all of the tester: each tick a bot sends
// the time, and its server sends that back. Its fields make it misbehave.
type echo struct {
	// frame, unless nil, is called in each of a bot's frames.
	frame func(bot int, now time.Duration)
	// tick, unless nil, is called in each of a match's ticks.
	tick func(now time.Duration)
	// stubborn bots never time out, and stuck ones never move their deadline.
	stubborn, stuck bool

	server driver.ServerSettings
	// openMatches and seated count what has not been closed, or has not left.
	openMatches, seated atomic.Int64
}

// A packet is one of these bytes and the time when the bot sent it.
const (
	echoPing byte = iota
	echoBye
)

func (*echo) Name() string { return "echo" }

func (e *echo) Prepare(s driver.Settings) (driver.Game, error) {
	e.server = s.Server
	return e, nil
}

func (*echo) Schema() play.Schema {
	return play.Schema{Game: "echo", Dimensions: play.Dimensions{X: true, Y: true}, Kinds: []string{"player"}}
}

func (*echo) Metrics() metric.Set {
	return metric.Set{Standard: []metric.ID{metric.RTT, metric.InputsSent, metric.Snapshots, metric.Shots}}
}

func (e *echo) NewBot(config driver.BotConfig) driver.Bot {
	return &echoBot{game: e, BotConfig: config, due: config.Start, heard: config.Start}
}

type echoBot struct {
	driver.BotConfig
	game       *echo
	status     driver.Status
	due, heard time.Duration
	packet     [9]byte
	view       play.View
	asking     bool
}

func (b *echoBot) Status() driver.Status   { return b.status }
func (b *echoBot) Deadline() time.Duration { return b.due }
func (b *echoBot) Leave(time.Duration)     { b.packet[0] = echoBye }

func (b *echoBot) Advance(now time.Duration) {
	if b.game.frame != nil {
		b.game.frame(b.Number, now)
	}
	for b.due <= now && !b.game.stuck {
		b.due += b.game.server.Tick
	}
	switch silence := now - b.heard; {
	case b.game.stubborn:
	case b.status.State == driver.Joining && b.packet[0] == echoBye:
		b.status.State = driver.Left
	case b.status.State == driver.Joining && silence >= b.JoinTimeout:
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
	case b.status.State == driver.Playing && silence >= b.Client.Timeout:
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
	}
	if b.status.State > driver.Playing {
		return
	}
	b.think(now)
	binary.LittleEndian.PutUint64(b.packet[1:], uint64(now))
	b.Recorder.Count(metric.InputsSent, now, 1)
	b.Send(b.packet[:])
}

// think counts a shot for each plan that heads east, so that plans reach the digest.
func (b *echoBot) think(now time.Duration) {
	if b.asking {
		plan := b.Planner.Answer(now)
		if plan == nil {
			return
		}
		if plan.Steps[0].Move.X > 0 {
			b.Recorder.Count(metric.Shots, now, 1)
		}
	}
	b.view = play.View{Time: now, Start: now + play.PlanDelay, Tick: b.game.server.Tick, Self: play.Entity{Alive: true}}
	b.Planner.Ask(&b.view)
	b.asking = true
}

func (b *echoBot) Receive(now time.Duration, packet []byte) {
	sent := time.Duration(binary.LittleEndian.Uint64(packet[1:]))
	if sent < b.Start {
		return // an earlier life's
	}
	b.heard, b.status.State = now, driver.Playing
	if packet[0] == echoBye {
		b.status.State = driver.Left
	}
	b.Recorder.Count(metric.Snapshots, now, 1)
	b.Recorder.Observe(metric.RTT, now, metric.Ms(now-sent))
	if b.Track != nil {
		b.Track(play.Sighting{At: sent, Of: play.Confirmed})
	}
}

func (e *echo) NewMatch(config driver.MatchConfig) driver.Match {
	e.openMatches.Add(1)
	return &echoMatch{game: e, MatchConfig: config, due: config.Start}
}

type echoMatch struct {
	driver.MatchConfig
	game    *echo
	due     time.Duration
	players []netip.AddrPort
}

func (m *echoMatch) Deadline() time.Duration { return m.due }
func (m *echoMatch) Close(time.Duration)     { m.game.openMatches.Add(-1) }

func (m *echoMatch) Advance(now time.Duration) {
	if m.game.tick != nil {
		m.game.tick(now)
	}
	m.due += m.game.server.Tick
}

func (m *echoMatch) Receive(_ time.Duration, from netip.AddrPort, packet []byte) {
	switch i := slices.Index(m.players, from); {
	case i < 0 && packet[0] == echoPing:
		m.players = append(m.players, from)
		m.game.seated.Add(1)
	case i >= 0 && packet[0] == echoBye:
		m.players = slices.Delete(m.players, i, i+1)
		m.game.seated.Add(-1)
	}
	m.Send(from, packet)
}
