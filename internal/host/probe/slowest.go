package probe

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/internal/result"
)

// reviewAfter is long enough for a collection that was under way to have ended.
const reviewAfter = time.Second

type slowTick struct {
	driver.TickTiming
	began      time.Duration
	beganWall  time.Time
	match      int
	system     string
	systemTook time.Duration
	waited     time.Duration
	waitKnown  bool
	// gc says that a collection is known to have overlapped the tick, and
	// gcAtEnd is what may yet prove it.
	gc      bool
	gcAtEnd gcReading
	trace   *savedTrace
}

// slowest keeps the longest ticks. New records soon become rare, so nearly
// every tick gets by with two atomic loads.
type slowest struct {
	flight *FlightRecorder
	// floor is what a tick must outlast to be kept, plus 1 so that 0 admits all.
	floor atomic.Int64
	// reviewAt is when to look at the collector again, or 0.
	reviewAt atomic.Int64

	mu sync.Mutex
	// ticks holds at most result.MaxSlowTicks, the longest first.
	ticks []slowTick
	gc    gcReader
}

func (s *slowest) admits(took time.Duration) bool { return int64(took) >= s.floor.Load() }

func (s *slowest) add(tick slowTick) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.admits(tick.Took) {
		return // Another match has raised the floor since.
	}
	tick.gcAtEnd = s.review()
	tick.gc = s.gc.lastEnd().After(tick.beganWall)
	tick.trace = s.flight.capture(tick)
	s.reviewAt.Store(int64(tick.began + tick.Took + reviewAfter))

	s.ticks = append(s.ticks, tick)
	slices.SortStableFunc(s.ticks, func(a, b slowTick) int { return cmp.Compare(b.Took, a.Took) })
	if len(s.ticks) > result.MaxSlowTicks {
		s.flight.release(s.ticks[result.MaxSlowTicks].trace)
		s.ticks = s.ticks[:result.MaxSlowTicks]
	}
	if len(s.ticks) == result.MaxSlowTicks {
		s.floor.Store(int64(s.ticks[len(s.ticks)-1].Took) + 1)
	}
}

func (s *slowest) reviewIfDue(now time.Duration) {
	if at := s.reviewAt.Load(); at != 0 && int64(now) >= at && s.reviewAt.CompareAndSwap(at, 0) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.review()
	}
}

// review marks the ticks that ended during a collection which has since finished.
func (s *slowest) review() gcReading {
	now := s.gc.read()
	for i := range s.ticks {
		tick := &s.ticks[i]
		tick.gc = tick.gc || tick.gcAtEnd.wasCollecting(now)
	}
	return now
}

func (s *slowest) report() []result.SlowTick {
	s.flight.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.review()
	var ticks []result.SlowTick
	for _, tick := range s.ticks {
		slow := result.SlowTick{
			At:       tick.began.Seconds(),
			Match:    tick.match,
			TookMs:   metric.Ms(tick.Took),
			LateMs:   metric.Ms(tick.Late),
			System:   tick.system,
			SystemMs: metric.Ms(tick.systemTook),
			GC:       tick.gc,
			Trace:    s.flight.file(tick.trace),
		}
		if tick.waitKnown {
			slow.WaitedMs = new(metric.Ms(tick.waited))
		}
		ticks = append(ticks, slow)
	}
	return ticks
}
