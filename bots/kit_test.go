package bots

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
)

const (
	ms   = time.Millisecond
	tick = 16 * ms
)

var usual = driver.ClientSettings{Pacer: driver.Decay, MaxDilation: 0.05, BufferDecay: 2, MinBuffer: 1, MaxBuffer: 8, Window: 64}

func stepsIn(a *Accumulator, span time.Duration, speed float64) (total int) {
	for end := a.Deadline() + span; a.Deadline() < end; {
		steps, _ := a.Frame(a.Deadline(), speed)
		total += steps
	}
	return total
}

func TestAccumulatorCarriesItsRemainder(t *testing.T) {
	for name, c := range map[string]struct {
		client driver.ClientSettings
		speed  float64
		want   int
	}{
		"nominal":       {speed: 1, want: 10_000},
		"dilated":       {speed: 1.01, want: 10_100},
		"slow renderer": {client: driver.ClientSettings{Frame: 40 * ms}, speed: 1, want: 10_000},
		"fast renderer": {client: driver.ClientSettings{Frame: 7 * ms}, speed: 0.95, want: 9_500},
		"fast clock":    {client: driver.ClientSettings{ClockDrift: 1e-3}, speed: 1, want: 10_010},
	} {
		if got := stepsIn(NewAccumulator(c.client, tick, 0, 1), 10_000*tick, c.speed); got < c.want-1 || got > c.want+1 {
			t.Errorf("%s: %d steps, want %d", name, got, c.want)
		}
	}
}

func TestLateFrameShiftsNoOtherAndForfeitsWhatItCannotMakeUp(t *testing.T) {
	a := NewAccumulator(usual, tick, 0, 1)
	first := a.Deadline()
	if steps, forfeited := a.Frame(first+3*tick+ms, 1); steps != 4 || forfeited != 0 || a.Deadline() != first+4*tick {
		t.Errorf("a late frame took %d steps, forfeited %v, and the next is %v on", steps, forfeited, a.Deadline()-first)
	}
	if steps, forfeited := a.Frame(first+103*tick, 1); steps != 16 || forfeited != 100*tick-catchUpMax {
		t.Errorf("a very late frame took %d steps and forfeited %v", steps, forfeited)
	}
}

func TestNoFrameFallsInAPause(t *testing.T) {
	a := NewAccumulator(driver.ClientSettings{Pause: driver.Pause{At: time.Second, Every: time.Second, For: 100 * ms}}, tick, 0, 1)
	gaps := 0
	for last := a.Deadline(); last < 3500*ms; last = a.Deadline() {
		if a.Paused(last) {
			t.Fatalf("a frame was due at %v", last)
		}
		a.Frame(last, 1)
		if a.Deadline()-last > 100*ms {
			gaps++
		}
	}
	if gaps != 3 {
		t.Errorf("there were %d pauses, want 3", gaps)
	}
}

func TestDecayPacerFollowsItsRule(t *testing.T) {
	p := NewPacer(usual, tick)
	for _, c := range []struct {
		at            time.Duration
		feedback      Feedback
		target, speed float64
	}{
		{50 * ms, Feedback{Depth: 1}, 1, 1},
		{100 * ms, Feedback{Depth: 0, Repeats: 3}, 4, 1.05},
		{150 * ms, Feedback{Depth: 0, Repeats: 9}, 8, 1.05},
		{400 * ms, Feedback{Depth: 7}, 7.5, 1.025},
		{9 * time.Second, Feedback{Depth: 7}, 1, 0.95},
	} {
		p.Snapshot(c.at, c.feedback)
		if p.Target() != c.target || math.Abs(p.Speed()-c.speed) > 1e-9 {
			t.Errorf("at %v: target %v and speed %v, want %v and %v", c.at, p.Target(), p.Speed(), c.target, c.speed)
		}
	}
}

func TestAdaptivePacerRemembersTheLargestNeedAndThenForgetsIt(t *testing.T) {
	client := usual
	client.Pacer = driver.Adaptive
	p, seq := NewPacer(client, tick), int64(0)
	arrive := func(inputs int, early time.Duration) {
		for range inputs {
			seq++
			taken := time.Duration(seq) * tick
			p.Sent(taken, seq)
			p.Arrived(seq, taken, early)
			p.Snapshot(taken, Feedback{})
		}
	}
	arrive(20, 20*ms)
	if p.Speed() != 1 {
		t.Errorf("with a tick to spare the speed is %v", p.Speed())
	}
	arrive(2, -44*ms)
	arrive(100, 20*ms)
	if p.Speed() != 1.05 || p.Target() < 3 {
		t.Errorf("after two late inputs the speed is %v and the target %v", p.Speed(), p.Target())
	}
	arrive(50, 20*ms)
	if p.Speed() != 1 || p.Target() != 1 {
		t.Errorf("long after it the speed is %v and the target %v", p.Speed(), p.Target())
	}
}

func TestAdaptivePacerWillNotPassForAFixedOne(t *testing.T) {
	client := usual
	client.Pacer = driver.Adaptive
	p := NewPacer(client, tick)
	for range 2 * arrivalSilenceMax {
		p.Snapshot(0, Feedback{Repeats: 3})
	}
	defer func() {
		if recover() == nil {
			t.Error("a driver that never calls Arrived went unnoticed")
		}
	}()
	for range 2 * arrivalSilenceMax {
		p.Snapshot(0, Feedback{Depth: 1})
	}
}

// summing predicts a sum, and has made the inputs 1 to count, numbered from 101.
func summing(client driver.ClientSettings, count int) *Predictor[int, int] {
	p := NewPredictor(client, 101, 0, func(_ int64, sum, input *int) { *sum += *input })
	for input := 1; input <= count; input++ {
		p.Predict(0, input)
	}
	return p
}

func TestPredictorReplaysOnlyWhenTheServerDisagrees(t *testing.T) {
	p := summing(usual, 100)
	if _, corrected := p.Reconcile(103, 6); corrected {
		t.Error("a right prediction was corrected")
	}
	if got, _ := p.Reconcile(104, 1010); got != (Correction[int]{Before: 5050, After: 6050, Replayed: 96}) {
		t.Errorf("the correction is %+v", got)
	}
	if _, corrected := p.Reconcile(103, 0); corrected {
		t.Error("an older snapshot corrected the client")
	}
}

func TestInputsWhoseTurnHasPassedAreSentButNotRun(t *testing.T) {
	p := summing(usual, 2)
	p.Window()
	p.Reconcile(104, 7)
	for input := 3; input <= 5; input++ {
		p.Predict(0, input)
	}
	if first, last := p.Window(); *p.Present() != 12 || first != 103 || last != 105 {
		t.Errorf("the present is %d, and the window %d to %d", *p.Present(), first, last)
	}
}

func TestWindowAndRedundancy(t *testing.T) {
	sizes := func(client driver.ClientSettings) (sizes []int64) {
		p := summing(client, 0)
		for frame, steps := range []int{1, 1, 1, 1, 4, 1} {
			for range steps {
				p.Predict(0, 0)
			}
			if frame == 5 {
				p.Reconcile(107, 0)
			}
			first, last := p.Window()
			sizes = append(sizes, last-first+1)
		}
		return sizes
	}
	if got := sizes(driver.ClientSettings{Window: 6}); !slices.Equal(got, []int64{1, 2, 3, 4, 6, 2}) {
		t.Errorf("a window of 6 carried %v", got)
	}
	if got := sizes(driver.ClientSettings{Window: 6, Redundancy: 3}); !slices.Equal(got, []int64{1, 2, 3, 3, 4, 3}) {
		t.Errorf("a redundancy of 3 carried %v", got)
	}
}

func TestServerClockAveragesJitterAway(t *testing.T) {
	var clock ServerClock
	const ahead = time.Hour
	for n := range time.Duration(100) {
		sent := n * 50 * ms
		jitter := (n%2*2 - 1) * 20 * ms
		clock.Snapshot(sent+60*ms+jitter, sent+ahead)
		clock.Echo(120*ms + jitter)
	}
	if off := clock.Now(time.Minute) - (time.Minute + ahead); off.Abs() > 2*ms {
		t.Errorf("the estimate is out by %v", off)
	}
}

func TestServerClockFollowsADriftingOne(t *testing.T) {
	for _, rate := range []float64{1 - 200e-6, 1 + 200e-6} {
		var clock ServerClock
		local := func(server time.Duration) time.Duration { return time.Duration(float64(server) * rate) }
		for sent := time.Duration(0); sent < time.Hour; sent += 50 * ms {
			clock.Snapshot(local(sent+20*ms), sent)
			clock.Echo(local(40 * ms))
		}
		if off := clock.Now(local(time.Hour)) - time.Hour; off.Abs() > ms {
			t.Errorf("after an hour at a rate of %v, the estimate is out by %v", rate, off)
		}
	}
}
