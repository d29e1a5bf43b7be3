package child

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Waits follows how long the threads of a process and its descendants were ready to run and had no core. Only Linux tells.
type Waits struct {
	PID int
	// sofar is by thread.
	sofar map[string]time.Duration
}

// Longest is the most that one thread has waited since the last call.
func (w *Waits) Longest() (longest time.Duration) {
	sofar := map[string]time.Duration{}
	for pids := []string{strconv.Itoa(w.PID)}; len(pids) > 0; pids = pids[1:] {
		threads, _ := os.ReadDir("/proc/" + pids[0] + "/task") // one that has gone waits no more
		for _, thread := range threads {
			dir := "/proc/" + pids[0] + "/task/" + thread.Name()
			children, _ := os.ReadFile(dir + "/children")
			pids = append(pids, strings.Fields(string(children))...)
			stat, _ := os.ReadFile(dir + "/schedstat")
			var ran, waited int64
			if _, err := fmt.Sscan(string(stat), &ran, &waited); err == nil {
				sofar[dir], longest = time.Duration(waited), max(longest, time.Duration(waited)-w.sofar[dir])
			}
		}
	}
	w.sofar = sofar
	return longest
}
