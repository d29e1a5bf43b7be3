package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/loadbot-project/loadbot/driver"
	"github.com/loadbot-project/loadbot/driver/play"
	"github.com/loadbot-project/loadbot/internal/engine/participant"
	"github.com/loadbot-project/loadbot/internal/host/probe"
)

// The virtual clock moves in rounds, after each of which the workers meet to
// report progress and see whether to stop. Within a round, a worker takes one
// wave of matches at a time to its end, while they are in the processor's cache.
// A wave moves in slices of play.PlanDelay, between which its plans are fetched.
// None of these sizes changes a figure.
const (
	// A round that took less real time than roundBrief is doubled, since each
	// has to bring every match back into the cache.
	roundFirst, roundMax, roundBrief = time.Second, 8 * time.Second, 500 * time.Millisecond
	// roundBotTicks bounds a worker's round, so that a huge run still answers Ctrl-C.
	roundBotTicks = 400_000
	// programCost is about how many bots cost as much as one that is a program.
	programCost = 100
	// pluginWaveBots makes calls to a plugin process worth their fixed cost.
	pluginWaveBots = 600
	// instantEventsMax is how many events for each bot may share one instant
	// before the driver counts as stuck.
	instantEventsMax = 100_000
)

// A virtualWorker is a worker on the virtual clock. It runs the matches too.
type virtualWorker struct {
	*worker
	now time.Duration
	// waveSize is in matches.
	waveSize int
	// polled says that packets wait to be polled, where direct ones arrive at once.
	polled bool
	// Every event writes now, which must not share a cache line with another worker's.
	_ cpu.CacheLinePad
}

// A counterpart is what moves a match's server on.
type counterpart interface {
	Deadline() time.Duration
	Advance(now time.Duration)
	Close(now time.Duration)
}

// runVirtual plays the matches, and returns when it was cut short, or Never.
func (e *Engine) runVirtual(ctx context.Context) (stopped time.Duration, err error) {
	c := &e.config
	if len(c.Matches) == 0 {
		return driver.Never, nil
	}
	workers := make([]*virtualWorker, min(c.Workers, len(c.Matches)))
	// Each worker gets all its matches before the next, so that they share few cache lines.
	for i := range workers {
		if workers[i], err = e.newVirtualWorker(); err != nil {
			return 0, err
		}
		for m := i; m < len(c.Matches); m += len(workers) {
			if err := workers[i].addMatch(c.Matches[m]); err != nil {
				return 0, err
			}
		}
	}

	bots := time.Duration(len(workers[0].matches) * c.MatchSize)
	if c.Lineup.Scheduled {
		bots *= programCost
	}
	longest := max(min(roundBotTicks*c.Tick/bots, roundMax).Truncate(play.PlanDelay), play.PlanDelay)
	round := min(roundFirst, longest)
	// Ctrl-C cuts no round short, so that a partial result covers all bots alike.
	whole := context.WithoutCancel(ctx)
	var reported time.Time
	for now := time.Duration(0); slices.ContainsFunc(e.workers, (*worker).busy); {
		if ctx.Err() != nil {
			for _, v := range workers {
				v.stop(now)
			}
			return now, nil
		}
		if c.Progress != nil && now > 0 && time.Since(reported) >= progressEvery {
			reported = time.Now()
			c.Profiler.Unlabel()
			for _, v := range workers {
				v.collector.Publish(now)
			}
			c.Progress(now)
		}
		began := time.Now()
		playRound(whole, workers, now, now+round)
		now += round
		if time.Since(began) < roundBrief {
			round = min(2*round, longest)
		}
	}
	return driver.Never, nil
}

func playRound(ctx context.Context, workers []*virtualWorker, from, until time.Duration) {
	var others sync.WaitGroup
	for _, v := range workers[1:] {
		others.Go(func() { v.play(ctx, from, until) })
	}
	workers[0].play(ctx, from, until)
	others.Wait()
}

func (e *Engine) newVirtualWorker() (v *virtualWorker, err error) {
	c := &e.config
	v = &virtualWorker{waveSize: 1}
	if c.Plugins.HasProcesses() {
		v.waveSize = max(pluginWaveBots/c.MatchSize, 1)
	}
	network := c.Fleet.Network(v.clock)
	v.polled = !network.Immediate() && !c.Lineup.Scheduled
	v.worker, err = e.newWorker(network)
	return v, err
}

func (v *virtualWorker) clock() time.Duration { return v.now }

func (v *virtualWorker) addMatch(number int) error {
	if c := &v.engine.config; c.Lineup.Scheduled {
		scheduler := c.Fleet.Servers[number].Scheduler // A match is the bots of one server.
		scheduler.Begin(v.clock)
		return v.addMatchBots(number, nil, scheduler)
	}
	m, err := v.engine.newMatch(number, v.station)
	if err != nil {
		return err
	}
	return v.addMatchBots(number, m, m)
}

func (v *virtualWorker) addMatchBots(number int, m *match, other counterpart) error {
	if err := v.newMatchBots(number, m); err != nil {
		return err
	}
	v.matches[len(v.matches)-1].counterpart = other
	return nil
}

func (v *virtualWorker) stop(now time.Duration) {
	v.abandon(now)
	for _, mb := range v.matches {
		mb.counterpart.Close(now)
	}
	v.flush()
}

// play takes all of the matches from one time to just before another.
func (v *virtualWorker) play(ctx context.Context, from, until time.Duration) {
	for wave := range slices.Chunk(v.matches, v.waveSize) {
		for slice := from; slice < until; slice += play.PlanDelay {
			for _, mb := range wave {
				if err := v.simulate(mb, slice, slice+play.PlanDelay); err != nil {
					v.engine.abort(err)
					return
				}
			}
			v.profiler.Label(probe.Plugins)
			if err := v.batcher.Exchange(ctx); err != nil {
				v.engine.halt()
				return
			}
		}
	}
}

// simulate runs a match's events from one time to just before another. Of
// simultaneous ones, bots that were woken go first; then packets, up before
// down and as they were sent; then bots, by number; then the match.
func (v *virtualWorker) simulate(mb *matchBots, from, until time.Duration) error {
	v.now = from
	if scheduler, ok := mb.counterpart.(participant.Scheduler); ok && mb.present > 0 {
		scheduler.Resume()
		defer scheduler.Pause()
	}
	for atOnce := 0; mb.present > 0; atOnce++ {
		next, woken := min(mb.next(), mb.counterpart.Deadline()), mb.woken.Load()
		switch {
		case woken || next <= v.now:
			if atOnce > instantEventsMax*len(mb.bots) {
				return fmt.Errorf("driver %s is stuck at %v: after Advance, a bot's or match's Deadline must move on", v.engine.config.Driver, v.now)
			}
		case next >= until:
			return nil
		default:
			v.now, atOnce = next, 0
		}

		if woken {
			v.profiler.Label(probe.Bots)
			mb.wake(v.clock)
		} else if mb.paths.NextUp() <= v.now {
			v.profiler.Label(probe.Links)
			mb.releaseUp()
		} else if due := mb.paths.NextDown(); due <= v.now {
			v.profiler.Label(probe.Bots)
			entry, packet := mb.paths.PopDown()
			mb.bots[entry].receive(due, packet)
		} else if mb.paths.NextStream() <= v.now {
			v.profiler.Label(probe.Links)
			mb.paths.AdvanceStreams(v.now)
		} else if first := mb.timers.first(); first.at <= v.now {
			v.profiler.Label(probe.Bots)
			mb.bots[first.entry].step(v.now)
		} else {
			v.profiler.Label(probe.Matches)
			mb.counterpart.Advance(v.now)
			if v.engine.config.Lineup.Scheduled {
				v.station.Poll()
			}
		}
		if v.polled {
			v.flush()
		}
		for active := mb.paths.HasStreams(); active; {
			active = mb.paths.PollStreams(v.clock)
		}
	}
	mb.counterpart.Close(v.now)
	v.flush()
	return nil
}

// flush delivers what has been sent, and the answers to it.
func (v *virtualWorker) flush() {
	v.profiler.Label(probe.Links)
	for t := v.station.Totals(); v.polled && t.Sent > t.Received+t.Lost; t = v.station.Totals() {
		v.station.Poll()
	}
}
