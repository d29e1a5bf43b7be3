package host

import (
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/clock"
)

const tick = time.Second / 60

// A busyMatch takes a while for each tick, and keeps how late the worst began.
type busyMatch struct {
	due   time.Duration
	worst *time.Duration
}

func (m *busyMatch) Advance(now time.Duration) {
	*m.worst = max(*m.worst, now-m.due)
	m.due += tick
	time.Sleep(100 * time.Microsecond)
}

func (m *busyMatch) Deadline() time.Duration                     { return m.due }
func (*busyMatch) Receive(time.Duration, netip.AddrPort, []byte) {}
func (*busyMatch) Close(time.Duration)                           {}

func TestAHostKeepsUpThoughEachPollIsSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The ticks need a third of the time, and a poll waits for others to leave the core.
		h := Host{Now: clock.Start().Elapsed, Poll: func() { time.Sleep(2 * time.Millisecond) }, Slot: time.Millisecond}
		var worst time.Duration
		for number := range 60 {
			h.Add(NewMatch(&busyMatch{due: Phase(number, tick), worst: &worst}))
		}
		stop := make(chan struct{})
		time.AfterFunc(time.Second, func() { close(stop) })
		h.Run(stop)
		if worst == 0 || worst > tick/2 {
			t.Errorf("a tick began %v late, want a few milliseconds", worst)
		}
	})
}

func TestAllRestUntilTheSameMoments(t *testing.T) {
	const us = time.Microsecond
	for _, c := range []struct{ began, now, want time.Duration }{
		{0, 0, 1000 * us},
		{100 * us, 300 * us, 1000 * us},
		{700 * us, 1200 * us, 2000 * us},
		{700 * us, 1700 * us, 1700 * us},
	} {
		synctest.Test(t, func(t *testing.T) {
			epoch := clock.Start()
			Rest(c.began, c.now, time.Millisecond)
			if woke := c.now + epoch.Elapsed(); woke != c.want {
				t.Errorf("after work from %v to %v it went on at %v, want %v", c.began, c.now, woke, c.want)
			}
		})
	}
}
