package arena

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// A mockServer welcomes one bot, and then tells it whatever a test likes.
type mockServer struct {
	*bot
	now      time.Duration
	snapshot wire.Snapshot
	writer   wire.SnapshotWriter
}

func newMockServer(pacer driver.Pacer, plan script) *mockServer {
	m := &mockServer{bot: newBot(driver.BotConfig{
		JoinTimeout: time.Second, Send: func([]byte) {}, Recorder: metric.Discard{},
		Planner: &scripted{script: plan},
		Client: driver.ClientSettings{
			Timeout: time.Minute, Pacer: pacer, MaxDilation: 0.05, MinBuffer: 1, MaxBuffer: 8, Window: 64, PredictImpactsBelow: time.Hour,
		},
	}, game.Step)}
	m.snapshot.Tick = 5000
	m.Receive(0, wire.Write(nil, wire.KindWelcome, &wire.Welcome{
		Tick: m.snapshot.Tick, Extrapolate: true,
		Settings: game.Settings{Tick: 16 * time.Millisecond, Seats: 2, MaxRewind: 100 * time.Millisecond},
	}))
	m.snapshot.World = &wire.Frame{Poses: make([]game.Pose, m.client.rules.Entities())}
	m.tell(wire.Record{})
	return m
}

// tell runs a frame of the bot, and sends it the next tick with this record.
func (m *mockServer) tell(record wire.Record) {
	m.now = m.Deadline()
	m.Advance(m.now)
	s := &m.snapshot
	s.Tick++
	record.Outside.Tick = s.Tick
	s.Journal = []wire.Record{record}
	m.Receive(m.now, m.writer.Write(s, nil))
}

func TestInputsThatTheBotNeverMadeDoNotSteerIt(t *testing.T) {
	for _, record := range []wire.Record{{Epoch: 1, Seq: 20_000}, {Epoch: 1, Seq: 0}, {Epoch: 7, Seq: 1}} {
		m := newMockServer(driver.Adaptive, pressing())
		m.snapshot.Epoch, m.snapshot.Ack = 1, record.Seq
		record.Turn, record.Depth = wire.Ran, 1
		for range 100 {
			m.tell(record)
		}
		if m.client.inbound.tick != m.snapshot.Tick || m.client.pacing.pacer.Speed() != 1 {
			t.Errorf("told of %+v, the bot ignored the snapshots or changed its speed", record)
		}
	}
}

func TestBotOutlivesAnyWellFormedSnapshots(t *testing.T) {
	for n := range uint64(60) {
		random := rand.New(rand.NewPCG(n, 0))
		extreme := func() int32 {
			return []int32{0, 0, 1, -1, 3000, math.MinInt32, math.MaxInt32, int32(random.Uint32())}[random.IntN(8)]
		}
		vec := func() game.Vec { return game.Vec{X: extreme(), Y: extreme(), Z: extreme()} }
		m := newMockServer([]driver.Pacer{driver.Decay, driver.Adaptive}[n%2], zigzagging(firing))
		c, s := &m.client, &m.snapshot
		for range 300 {
			s.Epoch, s.Ack = c.pacing.epoch+uint8(random.IntN(10)/9), c.predictor.Newest()-3+int64(random.IntN(50)/49)*int64(extreme())
			s.Slack, s.Echoes, s.Echo = extreme(), true, wire.Stamp(extreme())
			s.Avatar = game.Avatar{Body: game.Body{Position: vec(), Velocity: vec()}, Gear: game.Gear{Ammo: uint8(random.IntN(32))}}
			for e := range s.World.Poses {
				s.World.Poses[e] = game.Pose{Position: vec(), Drift: game.Drift{X: int16(extreme())},
					Status: game.Status{Kind: game.Kind(random.IntN(int(game.KindCount))), Team: uint8(random.IntN(4)), Alive: true}}
			}
			m.tell(wire.Record{
				Seq: s.Ack - int64(random.IntN(10)/9)*int64(extreme()), Epoch: s.Epoch, Turn: wire.Turn(random.IntN(4)),
				Wait: wire.Span(extreme()), Depth: uint16(extreme()),
				Outside: game.Outside{Push: vec(), Knockback: vec(), Fate: game.Fate(random.IntN(3))},
				Mishaps: wire.Mishaps{Late: uint16(extreme()), LatestBack: extreme(), LatestBy: wire.Span(extreme())},
				Verdict: game.Verdict{Outcome: game.ShotOutcome(random.IntN(int(game.OutcomeCount))), Victim: game.Entity(extreme()), TargetAt: vec()},
			})
		}
		if c.inbound.tick != s.Tick || len(c.scene.frames) > framesMax || len(c.hits) > 300 {
			t.Fatalf("seed %d: the bot is at tick %d of %d, with %d frames and %d hits", n, c.inbound.tick, s.Tick, len(c.scene.frames), len(c.hits))
		}
	}
}
