package game

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/loadbot-project/loadbot/internal/dev/testenv"
)

func TestMain(m *testing.M) {
	testenv.SeedProperties(30)
	os.Exit(m.Run())
}

// traceEverything is what traceSwept is a shortcut for.
func traceEverything(w *World, ray Ray, team uint8, then Moment, poses []Pose) Impact {
	for e := range poses {
		poses[e] = poseAt(w, Entity(e), then)
	}
	return Trace(w.rules, ray, team, poses)
}

// brawl runs ticks in which players mill about the middle, fight, leave and join.
func brawl(m *testMatch, random *rand.Rand, ticks int) {
	for range ticks {
		for seat := range m.inputs {
			input := &m.inputs[seat]
			if random.IntN(20) == 0 {
				input.Keys = Keys{Heading: uint8(random.Uint32()), Throttle: FullThrottle, Buttons: Buttons(random.UintN(1 << ButtonCount))}
				input.Aim = Aim{Yaw: Angle(random.Uint32())}
				if x := m.Avatar(seat).Position.X; abs(x) > 8*Metre {
					input.Heading = uint8(x>>31&128) + 128 + uint8(random.IntN(60)) - 30
				}
			}
			if random.IntN(3000) == 0 {
				m.Leave(seat)
				m.Join(seat)
			}
		}
		m.run(1)
	}
}

type shot struct {
	ray  Ray
	team uint8
	then Moment
}

// anyShot goes close to where some entity was, so that many graze it.
func anyShot(w *World, random *rand.Rand) shot {
	then := MomentOf(w.Tick) - Moment(random.Int64N(int64(w.rules.Moments(w.rules.MaxRewind))+1))
	shooter := PlayerAt(random.IntN(w.rules.Seats))
	near := func() int32 { return random.Int32N(2*Metre) - Metre }
	mark := poseAt(w, Entity(random.IntN(w.rules.Solids())), then).Centre().Add(Vec{near(), near(), near()})
	ray := rayBetween(Eye(w.body[shooter].Position), mark)
	ray.length = shotRange
	return shot{ray, w.identity[shooter].Team, then}
}

func TestSweptBoundsJudgeAsRewindingEverythingWould(t *testing.T) {
	struck := map[Kind]int{}
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		m := newTestMatch(Settings{
			Tick: time.Duration(rapid.IntRange(7, 50).Draw(t, "tick")) * time.Millisecond, Seats: rapid.IntRange(2, 16).Draw(t, "seats"),
			MaxRewind: time.Duration(rapid.IntRange(0, 1000).Draw(t, "rewind")) * time.Millisecond,
			Map:       MapID(rapid.IntRange(0, 1).Draw(t, "map")), Damage: true,
		})
		poses := make([]Pose, m.rules.Solids())
		for range 100 {
			brawl(m, random, 1+random.IntN(10))
			for range 30 {
				s := anyShot(m.World, random)
				got, want := traceSwept(m.World, s.ray, s.team, s.then), traceEverything(m.World, s.ray, s.team, s.then, poses)
				if got != want {
					t.Fatalf("tick %d, shot %+v: the shortcut gives %+v, want %+v", m.Tick, s, got, want)
				}
				if got.Entity != Nobody {
					struck[poses[got.Entity].Kind]++
				}
			}
		}
	})
	for _, kind := range []Kind{Player, Door, Platform, Payload} {
		if struck[kind] < 100 {
			t.Errorf("only %d shots struck an entity of kind %d", struck[kind], kind)
		}
	}
}

// BenchmarkRewind reports the shortcut's time as a share of rewinding everything.
func BenchmarkRewind(b *testing.B) {
	for _, seats := range []int{12, 64} {
		b.Run(fmt.Sprint(seats, "_players"), func(b *testing.B) {
			random, settings := rand.New(rand.NewPCG(1, 0)), usual
			settings.Seats = seats
			m := newTestMatch(settings)
			brawl(m, random, 600)
			shots, poses := make([]shot, 1000), make([]Pose, m.rules.Solids())
			for i := range shots {
				shots[i] = anyShot(m.World, random)
			}
			var swept, everything time.Duration
			for b.Loop() {
				start := time.Now()
				for _, s := range shots {
					traceSwept(m.World, s.ray, s.team, s.then)
				}
				between := time.Now()
				for _, s := range shots {
					traceEverything(m.World, s.ray, s.team, s.then, poses)
				}
				swept, everything = swept+between.Sub(start), everything+time.Since(between)
			}
			b.ReportMetric(float64(swept)/float64(b.N*len(shots)), "ns/shot")
			b.ReportMetric(float64(swept)/float64(everything), "of-everything")
		})
	}
}
