package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/host/probe"
	"github.com/loadbot-project/loadbot/internal/path/transport"
	"github.com/loadbot-project/loadbot/profiles"
)

// The virtual clock moves in strides, after each of which the workers meet to
// report progress and see whether to stop. Within a stride, a worker takes one
// wave of squads at a time to its end, while they are in the processor's cache.
// A wave moves in slices of play.PlanDelay, between which its plans are fetched.
// None of these sizes changes a figure.
const (
	strideMax = time.Second
	// strideBotTicks bounds a worker's stride, so that a huge run still answers Ctrl-C.
	strideBotTicks = 400_000
	// pluginWaveBots makes calls to a plugin process worth their fixed cost.
	pluginWaveBots = 600
	// instantEventsMax is how many events for each bot may share one instant
	// before the driver counts as stuck.
	instantEventsMax = 100_000
)

// A simulator is a worker on the virtual clock. It runs the matches too.
type simulator struct {
	*worker
	now time.Duration
	// waveSize is in squads.
	waveSize int
	// overVNet says that packets wait to be polled, where direct ones arrive at once.
	overVNet bool
}

// runVirtual plays the matches, and returns when it was cut short, or Never.
func (s *session) runVirtual(ctx context.Context, matches []int) (stopped time.Duration, err error) {
	if len(matches) == 0 {
		return driver.Never, nil
	}
	simulators := make([]*simulator, min(s.options.workers(), len(matches)))
	for i := range simulators {
		if simulators[i], err = s.newSimulator(); err != nil {
			return 0, err
		}
	}
	for i, number := range matches {
		if err := simulators[i%len(simulators)].addMatch(number); err != nil {
			return 0, err
		}
	}

	bots := time.Duration(len(simulators[0].squads) * s.profile.Server.MatchSize)
	stride := min(strideBotTicks*s.profile.Server.Tick/bots, strideMax).Truncate(play.PlanDelay)
	stride = max(stride, play.PlanDelay)
	// Ctrl-C cuts no stride short, so that a partial result covers all bots alike.
	whole := context.WithoutCancel(ctx)
	var reported time.Time
	for now := time.Duration(0); slices.ContainsFunc(s.workers, (*worker).busy); now += stride {
		if ctx.Err() != nil {
			for _, v := range simulators {
				v.stop(now)
			}
			return now, nil
		}
		if s.options.Progress != nil && now > 0 && time.Since(reported) >= progressEvery {
			reported = time.Now()
			s.profiler.Unlabel()
			for _, v := range simulators {
				v.collector.Publish(now)
			}
			s.options.Progress(s.layout.Progress(now))
		}
		strideAll(whole, simulators, now, now+stride)
	}
	return driver.Never, nil
}

func strideAll(ctx context.Context, simulators []*simulator, from, until time.Duration) {
	var others sync.WaitGroup
	for _, v := range simulators[1:] {
		others.Go(func() { v.stride(ctx, from, until) })
	}
	simulators[0].stride(ctx, from, until)
	others.Wait()
}

func (v *simulator) stop(now time.Duration) {
	v.abandon(now)
	for _, q := range v.squads {
		q.match.close(now)
	}
	v.settle()
}

func (s *session) newSimulator() (*simulator, error) {
	v := &simulator{waveSize: 1, overVNet: s.profile.Transport == profiles.VNet}
	if s.hasPlugins() {
		v.waveSize = max(pluginWaveBots/s.profile.Server.MatchSize, 1)
	}
	newNetwork := transport.Direct
	if v.overVNet {
		newNetwork = transport.VNet
	}
	var err error
	v.worker, err = s.newWorker(newNetwork(func() time.Duration { return v.now }))
	return v, err
}

func (v *simulator) addMatch(number int) error {
	m, err := v.newMatch(number, v.station)
	if err != nil {
		return err
	}
	return v.newSquad(number, m)
}

// stride takes all of the squads from one time to just before another.
func (v *simulator) stride(ctx context.Context, from, until time.Duration) {
	for wave := range slices.Chunk(v.squads, v.waveSize) {
		for slice := from; slice < until; slice += play.PlanDelay {
			for _, q := range wave {
				if err := v.simulate(q, slice, slice+play.PlanDelay); err != nil {
					v.abort(err)
					return
				}
			}
			v.profiler.Label(probe.Plugins)
			if err := v.batcher.Exchange(ctx); err != nil {
				v.halt()
				return
			}
		}
	}
}

// simulate runs a squad's events from one time to just before another. Of
// simultaneous ones, packets go first, up before down and as they were sent;
// then bots, by number; then the match.
func (v *simulator) simulate(q *squad, from, until time.Duration) error {
	v.now = from
	for atOnce := 0; q.present > 0; atOnce++ {
		next := min(q.next(), q.match.deadline)
		if next >= until {
			return nil
		}
		if next > v.now {
			v.now, atOnce = next, 0
		} else if atOnce > instantEventsMax*len(q.seats) {
			return fmt.Errorf("driver %s is stuck at %v: after Advance, a bot's or match's Deadline must move on", v.profile.Driver, v.now)
		}

		if q.up.Next() <= v.now {
			v.profiler.Label(probe.Links)
			packet, _ := q.up.Pop(v.now)
			packet.Tag.releaseUp(packet)
		} else if q.down.Next() <= v.now {
			v.profiler.Label(probe.Bots)
			packet, _ := q.down.Pop(v.now)
			packet.Tag.releaseDown(packet)
		} else if first := q.agenda.first(); first.at <= v.now {
			v.profiler.Label(probe.Bots)
			q.seats[first.entry].step(v.now)
		} else {
			q.match.advance(v.now)
		}
		if v.overVNet {
			v.settle()
		}
	}
	q.match.close(v.now)
	v.settle()
	return nil
}

// settle delivers what has been sent, and the answers to it.
func (v *simulator) settle() {
	v.profiler.Label(probe.Links)
	for t := v.station.Totals(); t.Sent > t.Received+t.Lost; t = v.station.Totals() {
		v.station.Poll()
	}
}
