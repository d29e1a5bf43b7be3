package teeworlds

import (
	"strconv"
	"time"

	"github.com/loadbot-project/loadbot/bots"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/session"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/snapshot"
	"github.com/loadbot-project/loadbot/bots/teeworlds/internal/wire"
	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

const (
	// maxCatchUp is the most ticks of a plan that one late frame makes up for.
	maxCatchUp = 12
	// maxClockJump is how far a snapshot may be ahead of the time that has
	// passed. Datagrams carry no checksum of their own, and one corrupt tick
	// would make every later snapshot look old.
	maxClockJump = 5 * time.Second
)

// A client enters each map that the server loads, and plays on it.
type client struct {
	game     *game
	config   driver.BotConfig
	session  *session.Session
	pilot    *bots.Pilot
	frames   *bots.Accumulator
	controls controls
	round    round
	tracker  play.Tracker
	// tracked is the room for the views that the tracker is shown.
	tracked play.View

	hasPlayed, hasSpectated bool
	// datagramSize is that of the datagram being read.
	datagramSize int
	message      []byte
}

// A round is what is forgotten when the map changes, as the server's ticks
// then start again.
type round struct {
	world     world
	snapshots snapshot.Decoder
	clock     inputClock
	// download is nil unless the bot is fetching the map.
	download *download

	entered, playing bool
	// gotDelta is set once the server sends deltas. Until then it sends few
	// snapshots on purpose.
	gotDelta bool
	// newest is the tick of the last snapshot, which came at newestAt.
	newest   int32
	newestAt time.Duration
}

func (c *client) init(g *game, config driver.BotConfig, s *session.Session) {
	c.game, c.config, c.session, c.tracker = g, config, s, play.NewTracker(config.Track)
	c.pilot = bots.NewPilot(config, tick, c.round.world.look)
	c.frames = bots.NewAccumulator(config.Client, tick, config.Start, config.Seed)
	c.controls.input.Weapon = wire.Gun
	c.newRound()
}

func (c *client) newRound() {
	// An input waits half a frame on average, so it is due that much sooner.
	lead := c.game.InputMargin + c.config.Client.Frame/2
	c.round = round{clock: inputClock{recorder: c.config.Recorder, lead: lead}}
}

func (c *client) introduce(now time.Duration) {
	c.session.SendVital(now, wire.AppendInfo(nil, c.game.Password))
}

// framed says that inputs wait for a frame. With no render rate, each is sent when due.
func (c *client) framed() bool { return c.config.Client.Frame > 0 }

func (c *client) deadline() time.Duration {
	switch {
	case c.round.download != nil:
		return c.round.download.giveUpAt
	case !c.round.playing:
		return driver.Never
	case c.framed():
		return max(c.frames.Deadline(), c.round.newestAt)
	}
	return max(c.round.clock.deadline(), c.round.newestAt)
}

// advance sends the input that is due. Like the game's own client, it sends
// none for ticks that went by between two frames.
func (c *client) advance(now time.Duration) {
	if now < c.deadline() {
		return
	}
	if c.round.download != nil {
		c.endDownload(now)
		return
	}
	if c.framed() {
		c.frames.Frame(now, 1)
	}
	r := &c.round
	ticks := r.clock.advance(now)
	if ticks == 0 || c.frames.Paused(now) {
		return
	}
	for range min(ticks, maxCatchUp) {
		step := c.pilot.Step(now)
		_, wobble := c.pilot.Wobble()
		c.controls.follow(step, wobble, &r.world)
	}
	c.message = c.controls.input.Append(c.message[:0], r.snapshots.Acknowledged(), r.clock.last)
	r.clock.noteSent(now, c.session.Send(now, c.message))
}

func (c *client) beginDatagram(size int) {
	c.datagramSize, c.round.clock.echo = size, sentInput{}
}

// take acts on a message from the server. Most are of no interest to a bot.
func (c *client) take(now time.Duration, message []byte) {
	r := wire.NewReader(message)
	switch kind := wire.Kind(r.Int()); kind {
	case wire.MapChange:
		c.changeMap(now, &r)
	case wire.MapData:
		c.takeMapData(now, r.Rest())
	case wire.ConReady:
		c.session.SendVital(now, wire.AppendStartInfo(nil, "loadbot "+strconv.Itoa(c.config.Number)))
	case wire.ReadyToEnter:
		c.round.entered, c.session.Expecting = true, false
		c.session.SendVital(now, wire.EnterGame.Append(nil))
	case wire.Snap, wire.SnapSingle, wire.SnapEmpty:
		if err := c.takeSnapshotPart(now, kind, &r); err != nil {
			c.config.Recorder.CountCause(snapshotsRejected, now, err.Error(), 1)
		}
	case wire.InputTiming:
		n, timeLeft := r.Int(), r.Int()
		if r.OK() {
			c.round.clock.noteReport(n, time.Duration(timeLeft)*time.Millisecond)
		}
	default:
		c.takeNews(now, kind, &r)
	}
}

func (c *client) takeSnapshotPart(now time.Duration, kind wire.Kind, fields *wire.Reader) error {
	r := &c.round
	if !r.entered {
		return nil // of the map before
	}
	part, err := snapshot.ReadPart(kind, fields)
	if err != nil {
		return err
	}
	if r.playing && serverTime(part.Tick)-serverTime(r.newest) > now-r.newestAt+maxClockJump {
		return snapshot.ErrMalformed
	}
	c.config.Recorder.Observe(metric.SnapshotSize, now, float64(c.datagramSize))
	r.clock.noteEcho(now, part.Tick)
	s, err := r.snapshots.Add(part)
	if s == nil {
		return err
	}

	c.config.Recorder.Count(metric.Snapshots, now, 1)
	c.config.Recorder.Observe(snapshotParts, now, float64(part.Count))
	if r.gotDelta {
		c.config.Recorder.Observe(metric.SnapshotGap, now, metric.Ms(now-r.newestAt))
	}
	if !r.playing {
		r.clock.start(now, s.Tick, c.session.RTT())
	}
	c.hasPlayed, r.playing, r.gotDelta = true, true, r.gotDelta || part.Base != snapshot.None
	r.newest, r.newestAt = s.Tick, now
	r.clock.noteSnapshot(now, s.Tick)
	r.world.update(now, s, c.pilot.Notice)
	if c.tracker.PredictedDue(now) {
		r.world.look(&c.tracked)
		c.tracker.View(now, &c.tracked)
	}
	return nil
}

// takeNews reads what the game says about its players.
func (c *client) takeNews(now time.Duration, kind wire.Kind, r *wire.Reader) {
	w := &c.round.world
	switch kind {
	case wire.GameInfo:
		w.hasTeams = r.Int()&wire.GameHasTeams != 0
	case wire.ClientInfo:
		if n, isSelf, team := r.Int(), r.Int() != 0, r.Int(); r.OK() && isClient(n) {
			if isSelf {
				w.self = n
			}
			c.setTeam(now, n, team, isSelf)
		}
	case wire.Team:
		if n, team := r.Int(), r.Int(); r.OK() && isClient(n) {
			c.setTeam(now, n, team, n == w.self)
		}
	case wire.WeaponPickup:
		if weapon := wire.Weapon(r.Int()); weapon > wire.Gun && weapon < wire.Ninja {
			c.controls.input.Weapon = weapon
		}
	case wire.Kill:
		switch killer, victim := r.Int(), r.Int(); {
		case !r.OK():
		case victim == w.self:
			if !isClient(killer) {
				killer = victim
			}
			c.pilot.Notice(play.Event{Kind: eventDied, Time: now, Other: play.EntityID(killer)})
		case killer == w.self:
			c.config.Recorder.Count(kills, now, 1)
			c.pilot.Notice(play.Event{Kind: eventKilled, Time: now, Other: play.EntityID(victim)})
		}
	}
}

func (c *client) setTeam(now time.Duration, n, team int32, isSelf bool) {
	c.round.world.players[n].team = team
	if isSelf && team == wire.Spectators && !c.hasSpectated {
		c.hasSpectated = true
		c.config.Recorder.Count(botsSpectating, now, 1)
	}
}
