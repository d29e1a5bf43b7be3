//go:build linux

package vclock

import (
	"sync"
	"testing"
)

// Each job of a round waits for the others, so the round ends only if all cores work at once.
func TestAPoolWorksOnItsSpareCoresAndTheCallers(t *testing.T) {
	const rounds = 20
	for _, spare := range []int{0, 1, 3} {
		pool, own := NewPool(spare), new(Core)
		var used sync.Map
		for range rounds {
			var met sync.WaitGroup
			met.Add(spare + 1)
			var jobs []*Job
			for range spare + 1 {
				jobs = append(jobs, pool.Start(func(core *Core) {
					used.Store(core, true)
					met.Done()
					met.Wait()
				}))
			}
			for _, job := range jobs {
				pool.Wait(job, own)
			}
		}
		cores := 0
		for range used.Range {
			cores++
		}
		if cores != spare+1 {
			t.Errorf("with %d spare cores, it used %d in all", spare, cores)
		}
	}
}
