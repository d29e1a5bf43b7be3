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
	// It wavers by a tenth. One result or page that was kept each minute would add more than a quarter.
	if early, late := max(heap[0], heap[1]), min(heap[4], heap[5]); late > early+early/4 {
		t.Errorf("the heap grew from %d bytes to %d", early, late)
	}
}
