package watchdog

import (
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/internal/base/blame"
	"github.com/loadbot-project/loadbot/internal/path/tcp"
	"github.com/loadbot-project/loadbot/netem"
)

const frozen = 12 * time.Second

// losing is an uplink that loses what is sent in some ticks, which are named by their times.
func losing(tick time.Duration, times ...time.Duration) sender {
	return func(now time.Duration, _ bool) bool { return !slices.Contains(times, now.Truncate(tick)) }
}

// asking sends again after each answer, and otherwise after a time-out.
func asking(think, timeout time.Duration) sender {
	due := ms
	return func(now time.Duration, prompted bool) bool {
		if prompted {
			due = now + think
		}
		if now != due {
			return false
		}
		due = now + timeout
		return true
	}
}

func TestALostPacketHidesNoFreeze(t *testing.T) {
	for _, tick := range []time.Duration{40 * ms, 100 * ms, 200 * ms, 250 * ms, 500 * ms} {
		for name, losses := range map[string][]time.Duration{
			"as the only one":         {frozen - tick},
			"after another":           {20 * tick, frozen - tick},
			"before another":          {frozen - tick, 17 * time.Second},
			"with one as it thaws":    {20 * tick, frozen - tick, frozen + 3*time.Second},
			"with only one to thaw":   {frozen - tick, frozen + 3*time.Second},
			"with another soon after": {20 * tick, frozen - tick, frozen + 3*time.Second + 2*tick},
		} {
			freezes := every(tick).but(frozen, 3*time.Second, time.Hour)
			for party, sides := range map[blame.Party][2]sender{blame.Server: {answers, freezes}, blame.Client: {freezes, answers}} {
				w, l := start()
				talkDropping(netem.Lost, w, sides[0], sides[1], losing(tick, losses...), nil)
				if l.lost[party] < 2500*ms || len(l.lost) > 1 {
					t.Errorf("with a tick of %v and a loss %s, the blame is %q, want 3s of the %s", tick, name, l, party)
				}
			}
		}
	}
}

func TestALostPacketHidesNoFreezeOfAClientThatIsAnswered(t *testing.T) {
	const tick = 40 * ms
	w, l := start()
	talk(w, every(tick).but(frozen, 3*time.Second, time.Hour), answers, losing(tick, 20*tick, frozen-tick), nil)
	if l.String() != "client 3s" {
		t.Errorf("the blame is %q", l)
	}
}

func TestAHurriedHandshakeHidesNoFreeze(t *testing.T) {
	const tick = 100 * ms
	w, l := start()
	for i := range time.Duration(6) {
		w.Sent(port, tcp.Up, (i+1)*10*ms)
	}
	w.Start(60*ms, l, l)
	talk(w, answers, every(tick).but(frozen, 3*time.Second, time.Hour), losing(tick, frozen-tick), nil)
	if l.String() != "server 3s" {
		t.Errorf("the blame is %q", l)
	}
}

func TestASideThatWaitsForALostAnswerHasNotFrozen(t *testing.T) {
	for _, c := range []struct{ timeout, lossEvery time.Duration }{{time.Second, 4 * time.Second}, {time.Second, 12 * time.Second}, {2 * time.Second, 6 * time.Second}} {
		uplink := func(now time.Duration, _ bool) bool { return now%c.lossEvery < c.lossEvery-50*ms }
		for _, sides := range [][2]sender{{answers, asking(40*ms, c.timeout)}, {asking(40*ms, c.timeout), answers}} {
			w, l := start()
			talk(w, sides[0], sides[1], uplink, nil)
			if l.lost[blame.Server]+l.lost[blame.Client] > 0 {
				t.Errorf("with %+v, the blame is %q", c, l)
			}
		}
	}
}
