//go:build long

package hunt

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/result"
	"github.com/loadbot-project/loadbot/internal/trial/finding"
)

// The log has the table of docs/measurements.md. A search that finds nothing counts as its whole budget.
func TestPlantedFaultsAreFoundSoonerThanAtRandom(t *testing.T) {
	const seeds = 10
	var allHunted, allDrawn int
	for _, fault := range slices.Sorted(maps.Keys(faults)) {
		var shrunk, hunted, drawn int
		for seed := range seeds {
			p := plan(plantedProfile(fault, 1+100*seed), VirtualRuns)
			drawn += runsAtRandom(t.Context(), p)
			h := carryOut(t.Context(), p)
			if h.Found == nil {
				hunted += VirtualRuns
				continue
			}
			hunted += 1 + slices.IndexFunc(h.Tried, func(run finding.Run) bool { return run.Verdict == result.Fail })
			if keysOf(h.Found) == faults[fault].keys {
				shrunk++
			} else {
				t.Logf("%s on seed %d: %v", fault, p.base.Seed, h.Found.Set)
			}
		}
		t.Logf("%s: found and shrunk on %d of %d seeds, after %.0f runs against %.0f at random", fault, shrunk, seeds, float64(hunted)/seeds, float64(drawn)/seeds)
		allHunted, allDrawn = allHunted+hunted, allDrawn+drawn
		if shrunk < 9 {
			t.Errorf("%s: want %s on 9 seeds or more", fault, faults[fault].keys)
		}
	}
	if 3*allHunted > 2*allDrawn {
		t.Errorf("the hunts took %d runs to their first failures, and random search %d", allHunted, allDrawn)
	}
}

// runsAtRandom draws each key, moment and direction evenly, until a run fails.
func runsAtRandom(ctx context.Context, p *Plan) int {
	j := journal{Plan: p, until: p.budget, ran: func(*outcome) {}, mu: new(sync.Mutex)}
	j.mu.Lock()
	defer j.mu.Unlock()
	random := rand.New(rand.NewPCG(p.base.Seed, 1))
	for !j.spent(ctx) {
		s := scenario{seed: random.Uint64()}
		for k, key := range p.keys {
			s.settings[k].level = key.levelAt(random.Float64())
			if key.isEvent() {
				s.settings[k].from = time.Duration(random.Int64N(int64(p.base.Duration - key.length(s.settings[k].level)))).Truncate(time.Millisecond)
				s.settings[k].direction = direction(random.IntN(int(directions)))
			}
		}
		if j.try(ctx, s).fails() {
			break
		}
	}
	return len(j.outcomes)
}
