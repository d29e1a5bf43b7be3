package probe

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A gcReading is the state of the garbage collector at one moment.
//
// The runtime says when a collection ended, but not when it began or whether
// one is under way. A collection stops the world as it begins and as it ends,
// though, so the pauses outnumber twice the finished collections by one more
// while one runs. Now and then a collection pauses a third time, which raises
// the excess for good. Only a later, lower excess is therefore proof.
type gcReading struct {
	excessPauses int64
}

// wasCollecting reports whether a later reading proves that a collection was
// under way at this one.
func (r gcReading) wasCollecting(later gcReading) bool {
	return later.excessPauses < r.excessPauses
}

// A gcReader reads the collector's state without stopping the world. It
// allocates only on first use.
type gcReader struct {
	samples []metrics.Sample
	stats   debug.GCStats
}

func (g *gcReader) read() gcReading {
	if g.samples == nil {
		g.samples = []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/sched/pauses/stopping/gc:seconds"}}
	}
	for {
		metrics.Read(g.samples)
		cycles := int64(g.samples[0].Value.Uint64())
		var pauses int64
		for _, n := range g.samples[1].Value.Float64Histogram().Counts {
			pauses += int64(n)
		}
		// A collection that ended between the two counts would skew them.
		debug.ReadGCStats(&g.stats)
		if g.stats.NumGC == cycles {
			return gcReading{excessPauses: pauses - 2*cycles}
		}
	}
}

// lastEnd is when the last collection before the last read ended.
func (g *gcReader) lastEnd() time.Time { return g.stats.LastGC }
