//go:build long

package dashboard_test

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"testing"
	"time"
)

func heapInUse() int64 {
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAnHourOfWatchingAndSteeringLeaksNothing(t *testing.T) {
	var heap []int64
	// So long a run has few points of its timeline in the first hour. Those are bounded, and would hide a leak.
	rig{profile: "bots: 2\nduration: 100h\nserver: {tick: 100ms}\nthresholds: [rtt.p99 < 1s]\n"}.play(t, func(r *rig) {
		for minute := 1; minute <= 60; minute++ {
			r.expect(http.StatusOK, "", change, fmt.Sprintf(`{"bots": %d, "network": %q}`, 1+minute%2*3, []string{"4g", "wifi"}[minute%2]))
			page := r.open("GET /api/page", "")
			if _, err := io.CopyN(io.Discard, page.Body, 1000); err != nil {
				t.Error(err)
			}
			for range 12 { // The reader stalls meanwhile.
				time.Sleep(5 * time.Second)
				r.status()
			}
			page.Body.Close()
			if minute%10 == 0 {
				heap = append(heap, heapInUse())
			}
		}
		r.expect(http.StatusOK, "", "POST /api/stop", "")
	})
	t.Logf("every ten minutes, the heap held %v bytes", heap)
	if last := heap[len(heap)-1]; last > heap[1]+heap[1]/10 {
		t.Errorf("the heap grew from %d bytes after 20 minutes to %d", heap[1], last)
	}
}
