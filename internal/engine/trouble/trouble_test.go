package trouble

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/internal/path"
	"github.com/loadbot-project/loadbot/internal/result/estimate"
	"github.com/loadbot-project/loadbot/netem"
)

const ms = time.Millisecond

func always(time.Duration) bool { return true }

func newGroup(events ...netem.Event) *Group {
	return NewGroup(2*time.Second, time.Minute, 12, func(int) []netem.Event { return events }, driver.Pause{})
}

// play sends a packet up every 20 ms and down every 40 ms, over links of 50 ms. One that alter leaves no bytes is not sent.
func play(d *Detector, from, until time.Duration, alter func(*path.Transmission)) {
	for at := from; at < until; at += 20 * ms {
		for _, direction := range []path.Direction{path.Up, path.Down} {
			p := path.Transmission{At: at, Direction: direction, Bytes: 30, Delay: 50 * ms}
			if direction == path.Down && at%(40*ms) != 0 {
				continue
			}
			alter(&p)
			d.Packet(p)
		}
	}
}

func TestEachTroubleShowsWhenItCouldReachTheBot(t *testing.T) {
	drop := func(p *path.Transmission) { p.Drop = netem.Lost }
	delay := func(p *path.Transmission) { p.Delay += 100 * ms }
	hush := func(p *path.Transmission) { p.Bytes = 0 }
	for name, c := range map[string]struct {
		direction path.Direction
		alter     func(*path.Transmission)
		want      estimate.Kind
	}{
		"loss up":       {path.Up, drop, estimate.UplinkLoss},
		"TCP again":     {path.Up, func(p *path.Transmission) { p.Again = true }, estimate.UplinkLoss},
		"loss down":     {path.Down, drop, estimate.DownlinkGap},
		"delay up":      {path.Up, delay, estimate.DelaySpike},
		"delay down":    {path.Down, delay, estimate.DownlinkGap},
		"silent client": {path.Up, hush, estimate.ClientStall},
		"silent server": {path.Down, hush, estimate.ServerStall},
		"no trouble":    {path.Up, func(*path.Transmission) {}, estimate.Nothing},
	} {
		d := New(newGroup(), 0, always)
		d.Start(0)
		play(d, 0, 3200*ms, func(p *path.Transmission) {
			if p.Direction == c.direction && p.At >= 2000*ms && p.At < 2200*ms {
				c.alter(p)
			}
		})
		for at, want := range map[time.Duration]estimate.Kind{2020 * ms: estimate.Nothing, 2280 * ms: c.want, 3000 * ms: estimate.Nothing} {
			if got := d.Corrected(at, 1).Kinds(); !slices.Equal(got, []estimate.Kind{want}) && (at != 2020*ms || c.want != estimate.ClientStall) {
				t.Errorf("%s: a correction at %v came after %v, want %v", name, at, got, want)
			}
		}
	}
}

func TestSteadyJitterOnTheDownlinkShowsWhereItLeavesAGap(t *testing.T) {
	d := New(newGroup(), 0, always)
	d.Start(0)
	play(d, 0, 3000*ms, func(p *path.Transmission) {
		if p.Direction == path.Down { // The delay falls by 10 ms three times, and then rises by 30 ms.
			p.Delay -= p.At % (160 * ms) / 4
		}
	})
	for at, want := range map[time.Duration]estimate.Kind{2610 * ms: estimate.DownlinkGap, 2670 * ms: estimate.Nothing} {
		if got := d.Corrected(at, 1).Kinds(); !slices.Equal(got, []estimate.Kind{want}) {
			t.Errorf("a correction at %v came after %v, want %v", at, got, want)
		}
	}
}

func TestAServerThatHearsNothingHasNotStalled(t *testing.T) {
	d := New(newGroup(), 0, always)
	d.Start(0)
	play(d, 0, 3000*ms, func(p *path.Transmission) {
		switch {
		case p.At < 2000*ms || p.At >= 2400*ms:
		case p.Direction == path.Up:
			p.Drop = netem.Outage
		default:
			p.Bytes = 0
		}
	})
	if got := d.Corrected(2480*ms, 1).Kinds(); !slices.Equal(got, []estimate.Kind{estimate.UplinkLoss}) {
		t.Errorf("the correction came after %v", got)
	}
}

func TestOnlyTimeThatCountsAndHasPacketsIsWeighed(t *testing.T) {
	weighed := func(sends bool) int64 {
		group := newGroup()
		d := New(group, 0, func(at time.Duration) bool { return at >= 10*time.Second })
		d.Start(0)
		for at := time.Duration(0); at < 30*time.Second; at += time.Second {
			if sends {
				play(d, at, at+time.Second, func(*path.Transmission) {})
			}
			d.Corrected(at+500*ms, 1)
		}
		d.Stop(30 * time.Second)
		e := (*estimate.Estimate)(nil).With("all", &group.Tally)
		e.Conclude()
		return e.Corrections
	}
	if with, without := weighed(true), weighed(false); with != 20 || without != 0 {
		t.Errorf("%d corrections were weighed with packets and %d without, want 20 and 0", with, without)
	}
}

func TestADetectorAllocatesNothing(t *testing.T) {
	d, now := New(newGroup(), 0, always), time.Duration(0)
	d.Start(0)
	allocations := testing.AllocsPerRun(20, func() {
		for end := now + time.Second; now < end; now += 10 * ms {
			d.Packet(path.Transmission{At: now, Direction: path.Direction(now / (10 * ms) % 2), Bytes: 30, Delay: now % (7 * time.Second)})
			d.Corrected(now, 1)
		}
	})
	if allocations > 0 {
		t.Errorf("a second allocates %v times", allocations)
	}
}

func TestTheTimesOfEventsThatHitAllBotsAreSetApart(t *testing.T) {
	const s = time.Second
	// Each letter is the middle of a second: e is set apart, a only if it has signs, and a dot never.
	for _, c := range []struct {
		event netem.Event
		want  string
	}{
		{netem.Event{From: 3 * s, For: s}, "...eaa......"},
		{netem.Event{From: 3 * s, Until: 6 * s}, "...eeeaa...."},
		{netem.Event{From: 9 * s}, ".........eee"},
		{netem.Event{From: s, Every: 4 * s, For: s, Until: 7 * s}, ".eaa.eaa...."},
		{netem.Event{From: 3 * s, Rebind: true}, "...aa......."},
		{netem.Event{Every: 4 * s, For: s, Stagger: true}, "............"},
		{netem.Event{From: s}, "............"},
	} {
		c.event.Until = cmp.Or(c.event.Until, time.Hour)
		group, got := newGroup(c.event), ""
		for at := s / 2; at < 12*s; at += s {
			switch {
			case group.isScheduled(at, 0):
				got += "e"
			case group.isScheduled(at, estimate.Lost):
				got += "a"
			default:
				got += "."
			}
		}
		if got != c.want {
			t.Errorf("%+v gives %s, want %s", c.event, got, c.want)
		}
	}
}
