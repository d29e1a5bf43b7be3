package server

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

func TestStalledMatchCatchesUpOnlySoFar(t *testing.T) {
	settings := usual
	settings.Timeout = time.Minute
	b := newBench(t, settings)
	b.join(0)
	first := b.world.Tick
	for b.now = 10 * time.Second; b.Deadline() <= b.now; {
		b.Advance(b.now)
	}
	if ticks, want := b.world.Tick-first, int64(catchUpMax/tick)+2; ticks != want || b.due%tick != 0 {
		t.Errorf("the match ran %d ticks and is next due at %v, want %d ticks and its old phase", ticks, b.due, want)
	}
}

func TestJournalIsBoundedUntilItIsAcknowledged(t *testing.T) {
	settings := usual
	settings.Timeout = time.Hour
	c := newBench(t, settings).join(0)
	c.run(3 * wire.JournalMax)
	if kept := len(c.players[0].journal); kept > wire.JournalMax || kept < wire.JournalMax/2 {
		t.Errorf("the journal holds %d records", kept)
	}
	c.header.Ack = c.world.Tick - 2
	c.send(1, 1)
	if len(c.players[0].journal) != 2 {
		t.Errorf("after an acknowledgement the journal holds %d records, want 2", len(c.players[0].journal))
	}
}

type fixedProbe struct{ driver.NoProbe }

func (fixedProbe) End() (driver.TickTiming, bool) {
	return driver.TickTiming{Late: time.Millisecond, Took: 70 * time.Microsecond}, true
}

func TestOnePlayerIsToldEachTicksTiming(t *testing.T) {
	b := newBench(t, usual)
	b.config.Probe = fixedProbe{}
	b.join(0)
	b.join(1).send(1, 1)
	b.join(2).send(1, 1)
	b.run(10)
	var told [3]int
	for seat, p := range b.players {
		for _, record := range p.journal {
			if record.Timing == (wire.Timing{Measured: true, Late: 1000, Took: 70}) {
				told[seat]++
			}
		}
	}
	if told != [3]int{0, 9, 0} {
		t.Errorf("the seats were told of %v ticks, want only the first that plays", told)
	}
}

// A melee is a full match on the arena map, whose players all run, aim and fire.
type melee struct {
	*bench
	clients []*fakeClient
	random  *rand.Rand
	inputs  [][1]game.Input
	seq     int64
}

func newMelee(t failer, players int) *melee {
	settings := usual
	settings.Map, settings.MatchSize = "arena", players
	m := &melee{bench: newBench(t, settings), random: rand.New(rand.NewPCG(1, 2)), inputs: make([][1]game.Input, players)}
	for n := range players {
		m.clients = append(m.clients, m.join(n))
	}
	// Buffers reach their size, and the teams meet.
	for range 24_000 / players {
		m.feed()
		m.run(1)
	}
	return m
}

func (m *melee) feed() {
	m.seq++
	for seat, c := range m.clients {
		input, towardsMiddle := &m.inputs[seat][0], uint8(128)
		if m.world.Avatar(seat).Position.X < 0 {
			towardsMiddle = 0
		}
		if m.random.IntN(15) == 0 {
			input.Keys = game.Keys{Heading: towardsMiddle + uint8(m.random.IntN(160)) - 80, Throttle: 7, Buttons: game.Buttons(m.random.UintN(128))&^game.Reload | game.Fire}
		}
		input.Yaw = game.Angle(towardsMiddle)<<8 + game.Angle(m.random.IntN(2000)) - 1000
		input.Claim = game.Claim{Made: true, Seen: uint32(game.MomentOf(m.world.Tick-9)+5) % (1 << game.SeenBits), Target: game.Nobody}
		c.header.Ack = max(c.header.Ack, (m.world.Tick-3)/3*3)
		c.sendInputs(m.seq, m.inputs[seat][:])
	}
}

func TestBusyTickAllocatesNothing(t *testing.T) {
	m := newMelee(t, 12)
	hits := m.counts.totals[metric.HitsConfirmed]
	allocations := testing.AllocsPerRun(1, func() {
		for range 600 {
			m.feed()
			m.run(1)
		}
	})
	if hits = m.counts.totals[metric.HitsConfirmed] - hits; allocations != 0 || hits < 20 {
		t.Errorf("busy ticks, with %d hits, allocated %v times", hits, allocations)
	}
}

func TestHeldOverEntitiesTakeTurns(t *testing.T) {
	m := newMelee(t, game.SeatsMax)
	var longest uint8
	for range 60 {
		m.feed()
		m.run(1)
		for _, p := range m.players {
			if p.sight.heldFor[game.PlayerAt(p.seat)] > 0 {
				t.Fatalf("seat %d was not sent itself", p.seat)
			}
			for _, snapshots := range p.sight.heldFor {
				longest = max(longest, snapshots)
			}
		}
	}
	if longest == 0 || longest > 8 {
		t.Errorf("an entity was left out of %d snapshots in a row, want 1 to 8", longest)
	}
}

// BenchmarkTick times a match's tick with its snapshots, and sets it against
// the work of taking in the same tick's inputs.
func BenchmarkTick(b *testing.B) {
	for name, players := range map[string]int{"12_players": 12, "64_players": 64} {
		b.Run(name, func(b *testing.B) {
			m := newMelee(b, players)
			m.tallied = false
			var ticking time.Duration
			b.ReportAllocs()
			for b.Loop() {
				m.feed()
				start := time.Now()
				m.run(1)
				ticking += time.Since(start)
			}
			b.ReportMetric(float64(ticking)/float64(b.N), "ns/tick")
			b.ReportMetric(float64(ticking)/float64(b.Elapsed()-ticking), "times-the-inputs")
		})
	}
}

func TestNoTimeoutOutlastsTheNumbersOfInputs(t *testing.T) {
	settings := usual
	settings.Timeout = time.Hour
	c := newBench(t, settings).join(0)
	c.send(1, 1)
	c.run(wire.SilentTicksMax)
	if len(c.players) != 1 {
		t.Fatal("the player was dropped early")
	}
	c.run(2)
	if len(c.players) != 0 {
		t.Error("a player kept their seat, though their next input would be taken for an old one")
	}
}
