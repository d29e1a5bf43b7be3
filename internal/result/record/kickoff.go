package record

import (
	"sync/atomic"
	"time"

	"github.com/loadbot-project/loadbot/driver/metric"
)

// A Kickoff is the start of a match, which is known only once it has come. It is safe for concurrent use.
type Kickoff struct{ at atomic.Pointer[time.Duration] }

// Set notes when the match began, unless it has already.
func (k *Kickoff) Set(at time.Duration) { k.at.CompareAndSwap(nil, &at) }

// At tells when the match began, if it has.
func (k *Kickoff) At() (at time.Duration, began bool) {
	if known := k.at.Load(); known != nil {
		return *known, true
	}
	return 0, false
}

// kickoffOf returns the one that the samples of a target wait for, or nil.
func (s *Spec) kickoffOf(target int) *Kickoff {
	switch {
	case len(s.Kickoffs) == 1:
		return &s.Kickoffs[0]
	case 0 <= target && target < len(s.Kickoffs):
		return &s.Kickoffs[target]
	}
	return nil
}

// admits reports whether a sample from before playFrom counts. One that is due to the lobby and comes after it does not.
func (r *Recorder) admits(id metric.ID, at time.Duration) bool {
	if r.inLobby {
		r.heedKickoff(at)
		return true
	}
	routes := r.collector.routes
	return r.kickoff == nil || int(id) < len(routes) && routes[id].wholeRun
}

// WarmupEnd tells when the bot's figures begin. While that is unknown, it is later than any time.
func (r *Recorder) WarmupEnd() time.Duration {
	end := r.collector.layout.spec.Warmup
	if r.kickoff == nil {
		return end
	}
	if began, ok := r.kickoff.At(); ok {
		return max(end, began)
	}
	return forever
}

// heedKickoff ends the recorder's wait if the match had begun by this time.
func (r *Recorder) heedKickoff(at time.Duration) {
	began, ok := r.kickoff.At()
	if !ok || at < began {
		return
	}
	r.playFrom = began
	connected := r.connected
	r.changeConnected(began, -connected)
	r.inLobby, r.accumulators, r.stays = false, r.collector.accumulatorsOf(int(r.group), false), nil
	clear(r.segments)
	r.changeConnected(began, connected)
}

// pastWarmup reports whether the overall figures take what falls at the cursor.
func (r *Recorder) pastWarmup() bool { return r.collector.cursor.measured && !r.inLobby }
