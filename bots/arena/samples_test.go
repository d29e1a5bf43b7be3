package arena

import (
	"math"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/games/arena/game"
	"github.com/loadbot-project/loadbot/internal/games/arena/wire"
)

// samples keeps each metric's total, and the time of its last sample.
type samples struct {
	metric.Discard
	total [metric.JournalOverflow + 1]float64
	at    [metric.JournalOverflow + 1]time.Duration
}

func (s *samples) Observe(id metric.ID, at time.Duration, value float64) {
	s.total[id], s.at[id] = s.total[id]+value, at
}

func (s *samples) Count(id metric.ID, at time.Duration, n int) { s.Observe(id, at, float64(n)) }

func (s *samples) ObserveCause(id metric.ID, at time.Duration, _ string, value float64) {
	s.Observe(id, at, value)
}

func (s *samples) CountCause(id metric.ID, at time.Duration, _ string, n int) { s.Count(id, at, n) }

func (s *samples) expect(t *testing.T, totals map[metric.ID]float64) {
	t.Helper()
	for id, want := range totals {
		if math.Abs(s.total[id]-want) > 1e-6 {
			t.Errorf("%s is %v, want %v", metric.Standard()[id].Name, s.total[id], want)
		}
	}
}

// firstTurn tells a bot that stands still of its first input's turn, when it
// has made 11. The snapshot agrees with its prediction until change is applied.
func firstTurn(record wire.Record, change func(*mockServer)) (*mockServer, *samples) {
	m, recorded := newMockServer(driver.Decay, pressing()), new(samples)
	for range 10 {
		m.Advance(m.Deadline())
	}
	m.config.Recorder = recorded
	m.snapshot.Epoch, m.snapshot.Ack, m.snapshot.Avatar = 1, 1, m.client.predicted(1)
	record.Epoch, record.Seq, record.Turn = 1, 1, wire.Ran
	change(m)
	m.tell(record)
	return m, recorded
}

func TestEachSampleOfATurnHasItsExactValueAndTime(t *testing.T) {
	record := wire.Record{Wait: 123, Timing: wire.Timing{Measured: true, Late: 10_000, Took: 7000}}
	m, recorded := firstTurn(record, func(m *mockServer) {
		m.snapshot.Echoes, m.snapshot.Echo = true, wire.StampOf(m.Deadline()-100*time.Millisecond)
	})
	recorded.expect(t, map[metric.ID]float64{
		metric.RTT: 100, metric.InputQueueDelay: 12.3, metric.InputLatency: 10 * 16, metric.InputsRun: 1,
		metric.TickLateness: 10, metric.TickTime: 7, metric.TickOverruns: 1, metric.MatchTicks: 1,
		metric.Dilation: 5, metric.BufferTarget: 1, metric.Corrections: 0, metric.JournalOverflow: 0,
	})
	if ago := m.now - recorded.at[metric.InputQueueDelay]; ago != 50*time.Millisecond {
		t.Errorf("the turn was put %v before its snapshot arrived, want half the round trip", ago)
	}
}

func TestTicksThatTheJournalSkipsAreCounted(t *testing.T) {
	_, recorded := firstTurn(wire.Record{}, func(m *mockServer) { m.snapshot.Tick += 5 })
	recorded.expect(t, map[metric.ID]float64{metric.JournalOverflow: 5, metric.PlayerTicks: 1})
}

func TestCorrectionIsMeasuredInThePresent(t *testing.T) {
	_, moved := firstTurn(wire.Record{}, func(m *mockServer) { m.snapshot.Avatar.Position.X += 3 * game.Metre })
	moved.expect(t, map[metric.ID]float64{metric.Corrections: 1, metric.CorrectionDistance: 3, metric.ReplayDepth: 10})

	// This timer has run out by the present, so the player sees nothing.
	_, unseen := firstTurn(wire.Record{}, func(m *mockServer) { m.snapshot.Avatar.Recoil = 2 })
	unseen.expect(t, map[metric.ID]float64{metric.Corrections: 0, metric.ReplayDepth: 0})
}
