package flight

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/metric"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/internal/result/story"
)

const tick = time.Second / 60

func noWarmup() time.Duration { return 0 }

func unmasked(text string) string { return text }

// A game gives a recorder what a bot does in a tick.
type game struct{ packets, others int }

var likeTheArena = game{packets: 1, others: 11}

func (g game) tick(r *Recorder, n int) {
	now := time.Duration(n) * tick
	for i := range time.Duration(g.packets) {
		r.Packet(path.Transmission{At: now + i*instant, Bytes: 32, Delay: 100 * time.Millisecond})
	}
	r.Observe(metric.InputQueueDepth, now, 2)
	r.Observe(metric.InputLead, now, 130)
	r.Observe(metric.BufferTarget, now, 2)
	if n%3 == 0 {
		r.Packet(path.Transmission{At: now, Direction: path.Down, Bytes: 160, Delay: 100 * time.Millisecond})
		r.Track(play.Sighting{At: now, Position: play.Vec{X: 15, Y: 15, Z: 1}})
		r.Track(play.Sighting{At: now - 15*tick, Of: play.Confirmed, Position: play.Vec{X: 15, Y: 15, Z: 1}})
	}
	for id := g.others; id > 0 && n%12 == 0; id-- {
		r.Track(play.Sighting{At: now, Of: play.Other, ID: play.EntityID(id), Position: play.Vec{X: 15 + float64(id), Y: 15, Z: 1}})
	}
}

// record plays for 30 s, with a lone correction at 5 s and three at the worst tick.
func (g game) record(worst int) *result.Recording {
	r := NewRecorder(1800*tick, noWarmup)
	for n := range 1800 {
		g.tick(r, n)
		r.Count(metric.Corrections, time.Duration(n)*tick, map[int]int{300: 1, worst: 3}[n])
	}
	return r.Recording(driver.Never, unmasked)
}

// An audience keeps some of what it is played.
type audience struct {
	metric.Discard
	packets   []time.Duration
	sightings []play.Sighting
}

func (a *audience) Packet(p path.Transmission)             { a.packets = append(a.packets, p.At) }
func (a *audience) Track(seen play.Sighting)               { a.sightings = append(a.sightings, seen) }
func (a *audience) Status(time.Duration, driver.Status)    {}
func (a *audience) Preceded(time.Duration, estimate.Signs) {}

func played(t *testing.T, kept *result.Recording) *audience {
	t.Helper()
	a := new(audience)
	if err := Play(kept, a); err != nil {
		t.Fatal(err)
	}
	return a
}

func spanOf(kept *result.Recording, at time.Duration) time.Duration {
	for _, span := range kept.Full {
		if story.Holds([]story.Span{span}, result.Seconds(at)) {
			return time.Duration(span.Until - span.From)
		}
	}
	return 0
}

func TestThreeSecondsAreKeptWhereverTheWorstMomentIs(t *testing.T) {
	for _, g := range []game{likeTheArena, {packets: 1, others: 100}, {packets: 2}} {
		for _, worst := range []int{1, 100, 320, 400, 450, 900, 1600, 1740, 1799} {
			if kept := g.record(worst); spanOf(kept, time.Duration(worst)*tick) < 3*time.Second {
				t.Errorf("%+v: with the worst moment at %v, it keeps %v", g, kept.Worst, kept.Full)
			}
		}
	}
}

func TestASpanThatIsSaidToBeFullHasEveryPacket(t *testing.T) {
	for _, g := range []game{likeTheArena, {packets: 10}, {packets: 50}} {
		kept := g.record(900)
		var want, got int
		for n := range 1800 {
			for i := range g.packets + map[int]int{0: 1}[n%3] {
				if at := time.Duration(n)*tick + time.Duration(i%g.packets)*instant; story.Holds(kept.Full, result.Seconds(at.Truncate(instant))) {
					want++
				}
			}
		}
		for _, at := range played(t, kept).packets {
			if story.Holds(kept.Full, result.Seconds(at)) {
				got++
			}
		}
		if got != want || spanOf(kept, 900*tick) == 0 || spanOf(kept, 1799*tick) == 0 {
			t.Errorf("%+v: %v has %d packets of %d", g, kept.Full, got, want)
		}
	}
}

func TestOfACrowdTheNearestAreKept(t *testing.T) {
	others := slices.DeleteFunc(played(t, game{packets: 1, others: 100}.record(900)).sightings, func(s play.Sighting) bool { return s.Of != play.Other })
	if len(others) < 200 || slices.ContainsFunc(others, func(s play.Sighting) bool { return s.ID > 14 }) {
		t.Errorf("it keeps %d sightings, some of them far off", len(others))
	}
}

func TestWordsAreBoundedAndMasked(t *testing.T) {
	r := NewRecorder(time.Minute, noWarmup)
	r.Status(0, driver.Status{State: driver.Dropped, Reason: "bad token hunter2"})
	for i := range 1000 {
		r.CountCause(metric.Corrections, time.Second, fmt.Sprint("hunter2 pushed ", i), 1)
	}
	r.Track(play.Sighting{Position: play.Vec{X: math.NaN()}})
	kept := r.Recording(driver.Never, strings.NewReplacer("hunter2", "***").Replace)
	var sum int64
	for _, n := range kept.Causes {
		sum += n
	}
	if all := fmt.Sprint(kept.Words, kept.Causes); sum != 1000 || len(kept.Words) > wordsMax || strings.Contains(all, "hunter2") || played(t, kept).sightings != nil {
		t.Errorf("of %d corrections: %s", sum, all)
	}
}

func TestARecorderAllocatesNothingAsItGoes(t *testing.T) {
	r, n := NewRecorder(time.Hour, noWarmup), 0
	allocations := testing.AllocsPerRun(5, func() {
		for range 3600 {
			n++
			likeTheArena.tick(r, n)
			r.CountCause(metric.Corrections, time.Duration(n)*tick, metric.CauseCollision, 1)
		}
	})
	if allocations > 0 {
		t.Errorf("a minute allocates %v times", allocations)
	}
}

// BenchmarkARecordersLife gives in B/op all that a recorder allocates in an hour of play.
func BenchmarkARecordersLife(b *testing.B) {
	const ticks = 60 * 3600
	b.ReportAllocs()
	for b.Loop() {
		r := NewRecorder(time.Hour, noWarmup)
		for n := range ticks {
			likeTheArena.tick(r, n)
		}
		runtime.KeepAlive(r)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/ticks, "ns/tick")
}

func FuzzPlay(f *testing.F) {
	f.Add(likeTheArena.record(900).Tape[:200])
	f.Fuzz(func(_ *testing.T, tape []byte) {
		_ = Play(&result.Recording{Words: []string{""}, Tape: seal(slices.Clip(tape))}, new(audience)) // It must only not panic.
	})
}

func TestASpanThatIsSaidToBeFullHasEveryCorrection(t *testing.T) {
	r := NewRecorder(1800*tick, noWarmup)
	for n := range 1800 { // The corrections fill their tape sooner than the packets do theirs.
		r.Packet(path.Transmission{At: time.Duration(n) * tick, Bytes: 20})
		r.Count(metric.Corrections, time.Duration(n)*tick, 1)
	}
	kept := r.Recording(driver.Never, unmasked)
	for n := range 1800 {
		if at := result.Seconds(time.Duration(n) * tick); story.Holds(kept.Full, at) && !story.Holds(kept.Listed, at) || spanOf(kept, 1799*tick) == 0 {
			t.Fatalf("%v is said to be full, and %v is listed", kept.Full, kept.Listed)
		}
	}
}

// A bot's figures hand on only the metrics in Kept, so one that is missing there would drop out of stories.
func TestKeptMarksExactlyTheMetricsThatChangeARecording(t *testing.T) {
	recording := func(give func(*Recorder)) string {
		r := NewRecorder(time.Minute, noWarmup)
		give(r)
		return fmt.Sprint(*r.Recording(driver.Never, unmasked))
	}
	empty := recording(func(*Recorder) {})
	for id := range metric.Custom(1) {
		changed := empty != recording(func(r *Recorder) {
			r.Observe(id, time.Second, 1000)
			r.Count(id, time.Second, 1)
		})
		if marked := int(id) < len(Kept) && Kept[id]; marked != changed {
			t.Errorf("metric %d is marked: %v, and changes a recording: %v", id, marked, changed)
		}
	}
}
