package server

import (
	"math"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/tally"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// catchUpMax is the most time that a stalled match makes up for.
const catchUpMax = 2 * time.Second

// A match runs one world on a fixed tick.
type match struct {
	settings driver.ServerSettings
	rules    *game.Rules
	config   driver.MatchConfig
	gate     *gate
	world    *game.World
	// players is in the order of their seats. The world stands still without any.
	players []*player
	// ports are those of the players, so that finding one does not load them all.
	ports     []uint16
	snapshots *snapshotter

	// due is when the next tick is.
	due time.Duration
	// timing is how the last tick went.
	timing wire.Timing
	// tallied is false when nobody reads the server's own figures.
	tallied bool

	reader  wire.InputsReader
	decoded []game.Input
}

func newMatch(s *Server, config driver.MatchConfig) *match {
	// Starting anywhere makes ordinary runs cross the wrap of 16-bit ticks.
	firstTick := game.RewindTicksMax + 1 + int64(uint16(config.Seed))
	_, discarded := config.Recorder.(metric.Discard)
	return &match{
		settings: s.settings, rules: s.rules, config: config, due: config.Start, tallied: !discarded,
		gate:      newGate(driver.GateConfig{Secret: config.Secret, Send: config.Send, Recorder: config.Recorder}),
		world:     game.NewWorld(s.rules, firstTick),
		snapshots: newSnapshotter(s.rules, s.settings.SnapshotEvery),
	}
}

func (m *match) Deadline() time.Duration {
	if len(m.players) == 0 {
		return driver.Never
	}
	return m.due
}

func (m *match) Advance(now time.Duration) {
	if now < m.Deadline() {
		return
	}
	m.tick(now)
	m.due += m.rules.Tick
	m.skipTo(now - catchUpMax)
}

// skipTo gives up the ticks that were due before t, keeping the match's phase.
func (m *match) skipTo(t time.Duration) {
	if behind := t - m.due; behind > 0 {
		m.due += (behind + m.rules.Tick - 1) / m.rules.Tick * m.rules.Tick
	}
}

func (m *match) tick(now time.Duration) {
	probe := m.config.Probe
	probe.Begin(m.due)
	m.world.Tick++

	probe.Enter(inputsSystem)
	m.prefetchTurns()
	m.dropSilent()
	for _, p := range m.players {
		p.takeTurn(now, m.world)
	}
	for i := range game.Systems {
		probe.Enter(firstGameSystem + i)
		game.Systems[i].Run(m.world)
	}
	probe.Enter(snapshotsSystem)
	m.completeJournals()
	if m.world.Tick%int64(m.settings.SnapshotEvery) == 0 {
		m.sendSnapshots(now)
	}

	timing, measured := probe.End()
	m.timing = wire.Timing{Measured: measured, Late: microseconds(timing.Late), Took: microseconds(timing.Took)}
}

func microseconds(d time.Duration) uint32 {
	return uint32(max(0, min(d.Microseconds(), math.MaxUint32)))
}

// completeJournals adds what the systems did to this tick's records. The first
// player who is under way also gets the last tick's timing, so it counts once.
func (m *match) completeJournals() {
	for _, p := range m.players {
		records := p.completeTurn(m.world)
		if m.timing.Measured && p.queue.started {
			records[0].Timing, m.timing = m.timing, wire.Timing{}
		}
		for i := 0; m.tallied && i < len(records); i++ {
			tally.Record(m.config.Recorder, m.rules, m.due, &records[i])
		}
	}
}

func (m *match) sendSnapshots(now time.Duration) {
	m.prefetchJournals()
	m.snapshots.capture(m.world)
	for _, p := range m.players {
		datagram := m.snapshots.write(now, m.world, p)
		m.config.Send(p.address, datagram)
		if m.tallied {
			m.config.Recorder.Observe(metric.SnapshotSize, m.due, float64(len(datagram)))
		}
	}
}
