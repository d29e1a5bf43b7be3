//go:build long && linux

package faults

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
)

// lockstepCores is a game whose server runs a tick only once it has every player's input for it. A client
// runs up to a lead of ticks ahead. When it has waited for its manner's Retry, it sends those inputs again.
type lockstepCores struct{ mockCores }

func (g lockstepCores) Prepare(driver.Settings) (driver.Game, error) { return g, nil }

func (g lockstepCores) NewBot(config driver.BotConfig) driver.Bot {
	b := &lockstepBot{BotConfig: config, manner: g.client, lead: g.lead, inputAt: config.Start, heardAt: config.Start}
	b.Frozen = nil
	for i, when := range g.client.Frozen {
		if i%g.bots == config.Number { // The players freeze by turns.
			b.Frozen = append(b.Frozen, when)
		}
	}
	return b
}

type lockstepBot struct {
	driver.BotConfig
	manner
	lead                      uint16
	status                    driver.Status
	tick, input               uint16
	inputAt, retryAt, heardAt time.Duration
}

func (b *lockstepBot) Status() driver.Status { return b.status }
func (b *lockstepBot) Leave(time.Duration)   { b.status.State = driver.Left }
func (b *lockstepBot) waits() bool           { return b.input >= b.tick+b.lead }

func (b *lockstepBot) Deadline() time.Duration {
	if b.waits() {
		return b.thaw(b.retryAt)
	}
	return b.thaw(max(b.inputAt, b.heardAt))
}

func (b *lockstepBot) Receive(now time.Duration, packet []byte) {
	b.status.State, b.heardAt, b.tick = driver.Playing, now, max(b.tick, binary.BigEndian.Uint16(packet))
	b.Recorder.Count(metric.Snapshots, now, 1)
}

func (b *lockstepBot) Advance(now time.Duration) {
	switch {
	case b.Deadline() > now:
		return
	case now-b.heardAt >= b.Client.Timeout:
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
		return
	}
	first := b.tick + 1
	if !b.waits() {
		b.input++
		first = b.input
	}
	b.inputAt, b.retryAt = now+b.Every, now+b.Retry
	b.Send(binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, first), b.input))
}

func (g lockstepCores) NewMatch(config driver.MatchConfig) driver.Match {
	return &lockstepMatch{MatchConfig: config, scenario: g.scenario, due: driver.Never}
}

type lockstepMatch struct {
	driver.MatchConfig
	scenario *scenario
	players  []netip.AddrPort
	// inputs holds the last of each player's that has come with all before it, and owed those who lack the tick.
	inputs []uint16
	owed   []netip.AddrPort
	tick   uint16
	due    time.Duration
}

func (m *lockstepMatch) Deadline() time.Duration { return m.due }
func (m *lockstepMatch) Close(time.Duration)     {}

func (m *lockstepMatch) Receive(now time.Duration, from netip.AddrPort, packet []byte) {
	first, last := binary.BigEndian.Uint16(packet), binary.BigEndian.Uint16(packet[2:])
	if !slices.Contains(m.players, from) {
		m.players, m.inputs = append(m.players, from), append(m.inputs, 0)
	}
	if input := &m.inputs[slices.Index(m.players, from)]; first <= *input+1 {
		*input = max(*input, last)
	}
	if (first <= m.tick || m.tick == 0) && !slices.Contains(m.owed, from) {
		m.owed = append(m.owed, from)
	}
	m.due = m.scenario.server.thaw(now)
}

func (m *lockstepMatch) Advance(now time.Duration) {
	if m.due > now {
		return
	}
	if len(m.players) == m.scenario.bots && slices.Min(m.inputs) > m.tick {
		m.tick, m.owed = slices.Min(m.inputs), m.players
	}
	for _, to := range m.owed {
		m.Send(to, binary.BigEndian.AppendUint16(nil, m.tick))
	}
	m.owed, m.due = nil, driver.Never
}
