//go:build long && linux

package faults

import (
	"net/netip"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
)

var (
	mockPacket  = []byte{'x'}
	mockMetrics = metric.Set{Standard: []metric.ID{metric.Snapshots}}
)

// mockCores is the mock game as a driver of cores.
type mockCores struct{ *scenario }

func (mockCores) Name() string                                   { return "mock" }
func (g mockCores) Prepare(driver.Settings) (driver.Game, error) { return g, nil }
func (mockCores) Metrics() metric.Set                            { return mockMetrics }

func (mockCores) Schema() play.Schema {
	return play.Schema{Game: "mock", Dimensions: play.Dimensions{X: true, Y: true}, Kinds: []string{"player"}}
}

func (g mockCores) NewBot(config driver.BotConfig) driver.Bot {
	return &mockBot{BotConfig: config, talker: newClient(&g.client, config.Seed, config.Start), testerFrozen: manner{Frozen: g.tester}, frameAt: config.Start}
}

type mockBot struct {
	driver.BotConfig
	talker *talker
	status driver.Status
	// The bot holds up the tester's goroutine at the times of testerFrozen. It is due each frame, so that this shows.
	testerFrozen manner
	frameAt      time.Duration
}

func (b *mockBot) Status() driver.Status   { return b.status }
func (b *mockBot) Deadline() time.Duration { return min(b.frameAt, b.talker.due()) }
func (b *mockBot) Leave(time.Duration)     { b.status.State = driver.Left }

func (b *mockBot) Receive(now time.Duration, _ []byte) {
	b.status.State = driver.Playing
	b.talker.hear(now)
	b.Recorder.Count(metric.Snapshots, now, 1)
}

func (b *mockBot) Advance(now time.Duration) {
	if wait := b.testerFrozen.thaw(now) - now; wait > 0 {
		time.Sleep(wait)
		return
	}
	b.frameAt = now + time.Second/60
	switch {
	case b.status.State == driver.Joining && now-b.Start >= b.JoinTimeout:
		b.status = driver.Status{State: driver.Failed, Reason: driver.NoAnswer}
	case b.talker.met && now-b.talker.heardAt >= b.Client.Timeout:
		b.status = driver.Status{State: driver.Dropped, Reason: driver.TimedOut}
	case b.talker.due() <= now && b.talker.speak(now):
		b.Send(mockPacket)
	}
}

func (g mockCores) NewMatch(config driver.MatchConfig) driver.Match {
	return &mockMatch{config, room[netip.AddrPort]{manner: &g.server}}
}

type mockMatch struct {
	driver.MatchConfig
	room room[netip.AddrPort]
}

func (m *mockMatch) Receive(now time.Duration, from netip.AddrPort, _ []byte) { m.room.hear(from, now) }
func (m *mockMatch) Deadline() time.Duration                                  { return m.room.due() }
func (m *mockMatch) Close(time.Duration)                                      {}

func (m *mockMatch) Advance(now time.Duration) {
	m.room.speak(now, func(to netip.AddrPort) { m.Send(to, mockPacket) })
}
