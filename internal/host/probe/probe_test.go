package probe

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/result"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var systems = []string{"input", "physics", "snapshots"}

// A script plays ticks on a clock of its own.
type script struct{ now time.Duration }

func (s *script) server() Config {
	return Config{Systems: systems, Now: func() time.Duration { return s.now }}
}

// tick plays a tick that is due now, in which each system takes the given time.
func (s *script) tick(p driver.Probe, took ...time.Duration) {
	p.Begin(s.now)
	for system, d := range took {
		p.Enter(system)
		s.now += d
	}
	p.End()
}

func onRealClock() Config {
	start := time.Now()
	return Config{Systems: systems, Now: func() time.Duration { return time.Since(start) }}
}

func TestTimingOfATick(t *testing.T) {
	s := &script{now: 105 * ms}
	p := (*Profiler)(nil).Watch(s.server()).Probe(0)
	p.Begin(100 * ms)
	s.now += 3 * ms
	got, ok := p.End()
	if want := (driver.TickTiming{Late: 5 * ms, Took: 3 * ms}); !ok || got != want {
		t.Errorf("End() = %v, %v; want %v, true", got, ok, want)
	}
}

func TestSharesCoverTheWindowOverAllMatches(t *testing.T) {
	s := &script{}
	server := s.server()
	server.From, server.Until = time.Second, 2*time.Second
	ticks := New(false, nil).Watch(server)
	first, second := ticks.Probe(0), ticks.Probe(1)

	s.tick(first, 900*ms)
	if got := ticks.Report(); got != nil {
		t.Errorf("a tick of the warm-up is reported: %+v", got)
	}
	s.now = time.Second
	s.tick(first, 1*ms, 2*ms, 1*ms)
	s.tick(second, 0, 5*ms, 1*ms)
	s.now = 3 * time.Second
	s.tick(second, 900*ms)

	want := []result.SystemShare{
		{Name: "input", Seconds: 0.001, Share: 0.1},
		{Name: "physics", Seconds: 0.007, Share: 0.7},
		{Name: "snapshots", Seconds: 0.002, Share: 0.2},
	}
	if diff := cmp.Diff(want, ticks.Report().Systems, cmpopts.EquateApprox(1e-9, 0)); diff != "" {
		t.Error(diff)
	}
}

func TestServerWithoutSystemsHasOne(t *testing.T) {
	s := &script{}
	ticks := New(true, nil).Watch(Config{Now: s.server().Now})
	s.tick(ticks.Probe(0), 2*ms)
	want := []result.SystemShare{{Name: "tick", Seconds: 0.002, Share: 1}}
	if diff := cmp.Diff(want, ticks.Report().Systems); diff != "" {
		t.Error(diff)
	}
}

func TestSlowestTicksAreKeptInOrder(t *testing.T) {
	s := &script{}
	ticks := New(false, nil).Watch(s.server())
	p := ticks.Probe(7)
	for i := range 500 {
		s.now = time.Duration(i) * time.Second
		// 1 to 500 ms, shuffled: 500 comes at i = 27.
		s.tick(p, ms/2, 0, time.Duration(i*37%500+1)*ms-ms/2)
	}
	slowest := ticks.Report().Slowest
	var took []float64
	for _, tick := range slowest {
		took = append(took, tick.TookMs)
	}
	if diff := cmp.Diff([]float64{500, 499, 498, 497, 496, 495, 494, 493, 492, 491}, took); diff != "" {
		t.Error(diff)
	}
	want := result.SlowTick{At: 27, Match: 7, TookMs: 500, System: "snapshots", SystemMs: 499.5}
	if diff := cmp.Diff(want, slowest[0], cmpopts.IgnoreFields(want, "WaitedMs", "GC")); diff != "" {
		t.Error(diff)
	}
}

func TestWaitingIsToldFromWorking(t *testing.T) {
	if _, ok := threadCPU(); !ok {
		t.Skip("this system has no CPU clock for threads")
	}
	ticks := New(false, nil).Watch(onRealClock())
	p := ticks.Probe(0)
	p.Begin(0)
	time.Sleep(40 * ms)
	for before, _ := threadCPU(); ; {
		if used, _ := threadCPU(); used-before >= 20*ms {
			break
		}
	}
	p.End()
	tick := ticks.Report().Slowest[0]
	if waited, worked := *tick.WaitedMs, tick.TookMs-*tick.WaitedMs; waited < 35 || worked < 19 {
		t.Errorf("waited %.1f ms and worked %.1f ms; want at least 40 and 20", waited, worked)
	}
}

func TestCollectionsAreBlamedOnlyWhenTheyOverlap(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	runtime.GC()
	ticks := New(false, nil).Watch(onRealClock())
	for match, work := range []func(){func() {}, runtime.GC, func() {}} {
		time.Sleep(20 * ms) // The collector's times come from a clock that may be coarse.
		p := ticks.Probe(match)
		p.Begin(0)
		time.Sleep(20 * ms)
		work()
		p.End()
	}
	runtime.GC()
	for _, tick := range ticks.Report().Slowest {
		if want := tick.Match == 1; tick.GC != want {
			t.Errorf("match %d: GC = %v, want %v", tick.Match, tick.GC, want)
		}
	}
}

func TestCollectionThatOutlastsTheTickIsBlamed(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	// A long list takes long to mark, since it cannot be split.
	type node struct{ next *node }
	var list *node
	for range 1 << 20 {
		list = &node{list}
	}
	defer runtime.KeepAlive(list)

	// The scheduler may let a collection slip by, so try until a tick falls within one.
	for range 50 {
		runtime.GC()
		var gc gcReader
		idle := gc.read()
		cycles := gc.stats.NumGC
		var finished atomic.Bool
		go func() { runtime.GC(); finished.Store(true) }()
		for gc.read() == idle && !finished.Load() {
			runtime.Gosched()
		}
		ticks := New(false, nil).Watch(onRealClock())
		p := ticks.Probe(0)
		p.Begin(0)
		p.End()
		gc.read()
		within := gc.stats.NumGC == cycles
		for !finished.Load() {
			time.Sleep(ms)
		}
		if within && ticks.Report().Slowest[0].GC {
			return
		}
	}
	t.Error("no tick in the middle of a collection was marked")
}

func TestLabelsFollowTheWork(t *testing.T) {
	labelled := func(want string) {
		t.Helper()
		var dump strings.Builder
		if err := pprof.Lookup("goroutine").WriteTo(&dump, 1); err != nil {
			t.Fatal(err)
		}
		_, got, _ := strings.Cut(dump.String(), "# labels: ")
		if got, _, _ = strings.Cut(got, "\n"); got != want {
			t.Errorf("labels are %s, want %s", got, want)
		}
	}
	defer pprof.SetGoroutineLabels(t.Context())

	for _, off := range []*Profiler{nil, New(false, nil)} {
		off.Label(Bots)
		p := off.Watch(onRealClock()).Probe(0)
		p.Begin(0)
		labelled("")
		p.End()
	}
	on := New(true, nil)
	on.Label(Links)
	labelled(`{"part":"links"}`)
	p := on.Watch(onRealClock()).Probe(0)
	p.Begin(0)
	p.Enter(1)
	labelled(`{"part":"server", "system":"physics"}`)
	p.End()
	labelled(`{"part":"server"}`)
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	defer pprof.SetGoroutineLabels(t.Context())
	s := &script{}
	p := New(true, nil).Watch(s.server()).Probe(0)
	for range result.MaxSlowTicks {
		s.tick(p, 9*ms)
	}
	if n := testing.AllocsPerRun(100, func() { s.tick(p, ms, ms, ms) }); n != 0 {
		t.Errorf("a tick allocates %v times", n)
	}
}

func TestOnlyTheSlowestTicksKeepTheirTraces(t *testing.T) {
	dir := t.TempDir()
	flight, err := StartFlightRecorder(8*ms, dir)
	if err != nil {
		t.Fatal(err)
	}
	s := &script{}
	ticks := New(false, flight).Watch(s.server())
	p := ticks.Probe(3)
	traces := func() []string {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		return files
	}

	s.tick(p, 7*ms)
	if got := ticks.Report().Slowest[0].Trace; got != "" || len(traces()) > 0 {
		t.Errorf("a tick under the limit has the trace %q; files: %v", got, traces())
	}
	s.tick(p, 8*ms)
	early := ticks.Report().Slowest[0].Trace
	if want := filepath.Join(dir, "slow-tick-0.007s-match-3.trace"); early != want {
		t.Errorf("trace = %q, want %q", early, want)
	}
	for range result.MaxSlowTicks {
		s.tick(p, ms, 20*ms)
	}
	slowest := ticks.Report().Slowest
	if err := flight.Stop(); err != nil {
		t.Error(err)
	}

	if _, err := os.Stat(early); err == nil {
		t.Error("the trace of a tick that fell off the list is still there")
	}
	for _, tick := range slowest {
		data, err := os.ReadFile(tick.Trace)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.HasPrefix(data, []byte("go 1.")) || !bytes.Contains(data, []byte("match 3 took 21ms, 20ms of it in physics")) {
			t.Errorf("%s is not a trace with the slow tick in it", tick.Trace)
		}
	}
}

func TestTraceThatCannotBeSavedIsAnError(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "traces")
	if _, err := StartFlightRecorder(ms, dir); err == nil || !strings.Contains(err.Error(), dir) {
		t.Errorf("starting without the folder: %v", err)
	}

	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	flight, err := StartFlightRecorder(ms, dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(dir); err != nil {
		t.Error(err)
	}
	s := &script{}
	ticks := New(false, flight).Watch(s.server())
	s.tick(ticks.Probe(0), 2*ms)
	if got := ticks.Report().Slowest[0].Trace; got != "" {
		t.Errorf("the report names %s, which was never written", got)
	}
	if err := flight.Stop(); err == nil {
		t.Error("Stop hid the failure")
	}
}

// BenchmarkProbe measures what the probe adds to a tick of twelve systems.
func BenchmarkProbe(b *testing.B) {
	server := onRealClock()
	server.Systems = strings.Fields("a b c d e f g h i j k l")
	for _, c := range []struct {
		name  string
		probe driver.Probe
	}{
		{"none", driver.NoProbe{}},
		{"timed", New(false, nil).Watch(server).Probe(0)},
		{"labelled", New(true, nil).Watch(server).Probe(0)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c.probe.Begin(0)
				for system := range server.Systems {
					c.probe.Enter(system)
				}
				c.probe.End()
			}
		})
	}
}
