package probe

import (
	"context"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/result"
)

// wholeTick is the one system of a server that does not name its own.
const wholeTick = "tick"

// Config describes the server whose ticks are to be timed.
type Config struct {
	// Systems is what the server's driver.Profiled names, if it is one.
	Systems []string
	// Now tells the run's time, to any goroutine.
	Now func() time.Duration
	// Ticks that are due before From or after Until are timed for their match,
	// but left out of the report. An Until of 0 sets no end.
	From, Until time.Duration
}

// Ticks sums up the ticks of all the matches of one server. It keeps nothing
// about a match, so matches may come and go without end.
type Ticks struct {
	config   Config
	profiler *Profiler
	labels   []context.Context
	// spent is each system's time in nanoseconds.
	spent   []atomic.Int64
	slowest *slowest
}

// Watch starts to sum up the ticks of a server.
func (p *Profiler) Watch(config Config) *Ticks {
	if p == nil {
		p = &Profiler{}
	}
	if len(config.Systems) == 0 {
		config.Systems = []string{wholeTick}
	}
	if config.Until == 0 {
		config.Until = driver.Never
	}
	return &Ticks{
		config:   config,
		profiler: p,
		labels:   p.systemLabels(config.Systems),
		spent:    make([]atomic.Int64, len(config.Systems)),
		slowest:  &slowest{flight: p.flight},
	}
}

// Probe returns the probe for the match with this number.
func (t *Ticks) Probe(match int) driver.Probe {
	return &matchProbe{ticks: t, match: match, spent: make([]time.Duration, len(t.spent))}
}

// Report returns the profile of the ticks, or nil if there were none. It is
// for when the matches have stopped, and waits for traces to be saved.
func (t *Ticks) Report() *result.TickProfile {
	if t == nil {
		return nil
	}
	profile := &result.TickProfile{Slowest: t.slowest.report()}
	if len(profile.Slowest) == 0 {
		return nil
	}
	for i, name := range t.config.Systems {
		seconds := time.Duration(t.spent[i].Load()).Seconds()
		profile.Systems = append(profile.Systems, result.SystemShare{Name: name, Seconds: seconds})
	}
	return result.MergeTicks(profile)
}

// A matchProbe times the ticks of one match.
type matchProbe struct {
	ticks *Ticks
	match int

	due, began time.Duration
	// cpuBefore is the CPU time that the thread had used when the tick began.
	cpuBefore time.Duration
	// system has been running since entered.
	system  int
	entered time.Duration
	// spent is each system's time in this tick.
	spent []time.Duration
	// The regions are nil unless an execution trace is being taken.
	tickRegion, systemRegion *trace.Region
}

// Begin charges the time before the first Enter to the first system.
func (m *matchProbe) Begin(due time.Duration) {
	// The thread's CPU clock is the tick's only while the tick has the thread.
	runtime.LockOSThread()
	m.cpuBefore, _ = threadCPU()
	if trace.IsEnabled() {
		m.tickRegion = trace.StartRegion(context.Background(), wholeTick)
	}
	clear(m.spent)
	m.due, m.began = due, m.ticks.config.Now()
	m.start(0, m.began)
}

func (m *matchProbe) Enter(system int) {
	if system != m.system {
		m.start(system, m.finish())
	}
}

func (m *matchProbe) End() (driver.TickTiming, bool) {
	t := m.ticks
	ended := m.finish()
	timing := driver.TickTiming{Late: max(m.began-m.due, 0), Took: ended - m.began}
	if m.due >= t.config.From && m.due <= t.config.Until {
		if t.slowest.admits(timing.Took) {
			t.slowest.add(m.describe(timing))
		}
		for i, spent := range m.spent {
			t.spent[i].Add(int64(spent))
		}
	}
	t.slowest.reviewIfDue(ended)
	if m.tickRegion != nil {
		m.tickRegion.End()
		m.tickRegion = nil
	}
	t.profiler.Label(Matches)
	runtime.UnlockOSThread()
	return timing, true
}

func (m *matchProbe) start(system int, now time.Duration) {
	m.system, m.entered = system, now
	if labels := m.ticks.labels; labels != nil {
		pprof.SetGoroutineLabels(labels[system])
	}
	if m.tickRegion != nil {
		m.systemRegion = trace.StartRegion(context.Background(), m.ticks.config.Systems[system])
	}
}

// finish ends the running system and returns the time.
func (m *matchProbe) finish() time.Duration {
	if m.tickRegion != nil {
		m.systemRegion.End()
	}
	now := m.ticks.config.Now()
	m.spent[m.system] += now - m.entered
	return now
}

func (m *matchProbe) describe(timing driver.TickTiming) slowTick {
	tick := slowTick{TickTiming: timing, began: m.began, match: m.match}
	if cpu, ok := threadCPU(); ok {
		tick.waited, tick.waitKnown = max(timing.Took-(cpu-m.cpuBefore), 0), true
	}
	tick.beganWall = time.Now().Add(m.began - m.ticks.config.Now())
	for i, spent := range m.spent {
		if i == 0 || spent > tick.systemTook {
			tick.system, tick.systemTook = m.ticks.config.Systems[i], spent
		}
	}
	return tick
}
