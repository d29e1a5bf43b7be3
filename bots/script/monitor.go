package script

import (
	"fmt"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/loadbot-project/loadbot/internal/base/chans"
	"github.com/loadbot-project/loadbot/internal/base/units"
)

// lookEvery is how often the monitor looks. It counts looks and not time, so a machine that stands still accuses no script.
const lookEvery = 20 * time.Millisecond

// Tests lower these limits.
var (
	// callMax is how long one call into a script may last.
	callMax = 3 * time.Second
	// The process's live memory may grow by heapBytesMax, and by heapBytesPerBot for each bot.
	heapBytesMax, heapBytesPerBot int64 = 512e6, 1e6
)

// goja cannot interrupt a regular expression that backtracks. This makes the match throw.
func init() { regexp2.DefaultMatchTimeout = 3 * callMax }

// A monitor interrupts a script that loops or allocates without end. It is the
// only part of the driver that has a clock, and acts only to end a run.
type monitor struct {
	// tripped says that a script has been interrupted. No script is called after that.
	tripped       atomic.Bool
	done, stopped chan struct{}
	allowed, base int64

	mu   sync.Mutex
	seen map[*runtime]*sighting
}

// A sighting is the call that a runtime was last seen in, and for how many looks.
type sighting struct {
	call  uint64
	looks int
}

func startMonitor(bots int) *monitor {
	m := &monitor{
		done: make(chan struct{}), stopped: make(chan struct{}), seen: map[*runtime]*sighting{},
		allowed: heapBytesMax + int64(bots)*heapBytesPerBot, base: liveBytes(),
	}
	go func() {
		defer close(m.stopped)
		for !chans.ClosesWithin(m.done, lookEvery) {
			m.look()
		}
	}()
	return m
}

func (m *monitor) stop() {
	close(m.done)
	<-m.stopped
}

func (m *monitor) add(r *runtime) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.seen[r] = new(sighting)
	m.allowed = max(m.allowed, heapBytesMax+int64(len(m.seen))*heapBytesPerBot) // for a run that is steered up
}

func (m *monitor) remove(r *runtime) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.seen, r)
}

// look lays too much memory on the call that has lasted longest, since allocating takes time.
func (m *monitor) look() {
	m.mu.Lock()
	defer m.mu.Unlock()
	var longest *runtime
	for r, s := range m.seen {
		call := r.calls.Load()
		if call != s.call || call%2 == 0 {
			*s = sighting{call: call}
		}
		s.looks++
		if call%2 == 1 && (longest == nil || s.looks > m.seen[longest].looks) {
			longest = r
		}
	}
	switch {
	case longest == nil:
	case m.tripped.Load():
		longest.Interrupt("was stopped")
	case liveBytes()-m.base > m.allowed:
		longest.Interrupt(fmt.Sprintf("took memory past the limit of %s", units.FormatSize(m.allowed)))
	case time.Duration(m.seen[longest].looks)*lookEvery > callMax:
		longest.Interrupt(fmt.Sprintf("ran for over %s without returning", units.FormatDuration(callMax)))
	}
}

func liveBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
